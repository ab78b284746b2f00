"""What an order's card says to "my payment did not go through", and to a bank that asks who paid."""

import re
from collections.abc import Sequence

from woo_assist.cards.base import Fold
from woo_assist.cards.markup import Markup, fact, facts, lines, tag, warning
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import clip, when
from woo_assist.shop.order import OrderFacts
from woo_assist.shop.status import FAILED, Stage, Statuses
from woo_assist.values import Frozen
from woo_assist.woo.links import pay_url
from woo_assist.woo.orders import Note

_WENT_WRONG = re.compile(r"fail|declin|denied|refus|reject|error|insufficient|expired|abgelehnt|rechaz", re.IGNORECASE)
_ABOUT_MAIL = re.compile(r"(E-?mail|Order details) ", re.IGNORECASE)
_LAST_SENTENCE = re.compile(r"(?:(.*[.!?:])\s+)?(.*)", re.DOTALL)


class PaymentDetails(Frozen):
    failure: str = ""
    pay_link: str = ""
    """Set while it can be paid. It holds the order's key."""
    transaction_id: str = ""
    ip_address: str = ""

    def markup(self) -> Markup:
        return warning(self.failure)

    def folds(self, billing_address: Sequence[str], *, is_guest: bool) -> list[Fold]:
        billing = facts(
            fact("Billing address", lines(billing_address or ["None given"])),
            fact("Transaction id", self.transaction_id or "None recorded"),
            fact("Placed from the IP address", self.ip_address or "None recorded"),
        )
        asks = "may ask for the order's billing email" if is_guest else "asks the customer to sign in"
        paying = Fold("pay", "Pay link", self.pay_link, f"Send it only to the buyer. The page {asks}.")
        return [*([paying] if self.pay_link else []), Fold("billing", "Billing", tag("div.card", billing))]


def payment_details(found: OrderFacts, statuses: Statuses, context: ToolContext) -> PaymentDetails:
    order, notes = found.order, found.notes
    has_failed = found.stage is Stage.FAILED and not found.payment.is_paid
    return PaymentDetails(
        failure=_failure(notes, statuses, context) if has_failed and notes is not None else "",
        pay_link="" if found.payment.is_paid else pay_url(context.store, order),
        transaction_id=order.transaction_id,
        ip_address=order.customer_ip_address,
    )


def _failure(notes: Sequence[Note], statuses: Statuses, context: ToolContext) -> str:
    """No field holds it. A gateway says it in a note of its own, or ahead of the words of the change of status."""
    failed = statuses.name(FAILED)
    others = [name for name in statuses.names.values() if name != failed]
    for note in notes:
        if note.by_person or note.by_console or _ABOUT_MAIL.match(note.note):
            continue
        text = " ".join(note.note.split())
        lead, last = _LAST_SENTENCE.findall(text)[0]
        is_transition = failed in last and any(name in last for name in others)
        if reason := lead if is_transition else _WENT_WRONG.search(text) and text:
            return f"The payment failed: “{clip(reason, 400)}” (noted {when(note.date_created_gmt, context)})"
    return "The order is marked as failed, and its notes give no reason. The gateway's own dashboard may."
