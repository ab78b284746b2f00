"""What the console itself does, or cannot do, around a write."""

from woo_assist.shop.effects.base import Effect
from woo_assist.woo.orders import CONSOLE_NOTE


class LeavesConsoleNote(Effect):
    """No plan stores it, since the store's option can change while a proposal waits."""

    on_first_order: bool

    def sentence(self) -> str:
        where = "the subscription's first order" if self.on_first_order else "the order"
        return f"Leaves a private {CONSOLE_NOTE} note on {where}: what changed, who asked and who approved."


class SendsToPlugin(Effect):
    provider: str
    has_values: bool

    def sentence(self) -> str:
        sent = "exactly these values" if self.has_values else "the request, with no values,"
        return f"Sends {sent} to {self.provider}, once."


class CannotBeChecked(Effect):
    says = "The console cannot read this before or after: it cannot see what this changes, check it or undo it."
