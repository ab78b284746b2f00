"""What a refund request does."""

from woo_assist.shop.effects.base import Effect, Severity
from woo_assist.shop.effects.emails import NO_MAIL


class RefundToMake(Effect):
    after_return: bool

    def sentence(self) -> str:
        listed = "once the goods are marked as received" if self.after_return else "until the store shows a refund"
        return f"No money moves, and no stock. It is listed under Attention as a refund to make in wp-admin {listed}."


class RefundStep(Effect):
    """A line of the request's note."""

    step: str
    says = "{step}"


class RefundDoubt(RefundStep):
    severity = Severity.WARNING


class LeftToRefund(Effect):
    total: str
    left: str
    says = "Of the total of {total}, that leaves {left} to refund or request."


class LeavesPrivateNote(Effect):
    says = "Leaves a private note on the order. Nobody is emailed."
    shows_as = NO_MAIL
