"""What a change of status does to the money, and what staff must know of an order's payment before they act on it."""

from typing import ClassVar

from woo_assist.shop.effects.base import Effect, Severity, Sign, Wording, note_sign
from woo_assist.shop.payment import Basis, MoneyMove

_GATEWAYS_RECORDS = (
    *(Sign(field=f"meta.{prefix}*") for prefix in ("_stripe_", "_wcpay_", "_intention_status", "_ppcp_")),
    Sign(field="transaction_id"),
)


# What a change of status does


class NoMoneyMoves(Effect):
    says = "No money moves."


class GetsPaidDate(Effect):
    says = "Gives the order a paid date."
    lasting = "The paid date stays, whatever the status becomes."
    depends_on = ("paid",)
    shows_as = (Sign(field="date_paid"),)


class MarkedPaid(GetsPaidDate):
    total: str
    says = "Marks the order as paid. No money moves: the {total} is not collected."


class PaymentKept(Effect):
    amount: str
    is_cancelled: bool
    depends_on = ("paid", "refunded")

    def sentence(self) -> str:
        then = "" if self.is_cancelled else " The customer can be asked to pay again."
        return f"No money moves: it was paid, and {self.amount} of its total is not refunded.{then}"


class RefundStays(Effect):
    amount: str
    says = "The order is Refunded. Its refund of {amount} stays on record."
    depends_on = ("refunded",)


class ChargesBuyer(Effect):
    gateway: str
    amount: str
    by_default: bool = False
    severity = Severity.WARNING
    lasting = "Only a refund gives the {amount} back."
    shows_as = (
        *_GATEWAYS_RECORDS,
        note_sign("Stripe charge complete .*"),
        note_sign("Unable to capture charge.*|Could not capture the payment.*", denies=True),
    )

    def sentence(self) -> str:
        unless = ", unless the store has switched that off" * self.by_default
        return f"Charges the buyer: {self.gateway} takes the {self.amount} that is authorised{unless}."


class ReleasesAuthorisation(Effect):
    gateway: str
    amount: str
    says = "{gateway} releases the {amount} that is authorised. The buyer was not charged, so no refund is due."
    lasting = "The buyer would have to pay again."
    shows_as = (*_GATEWAYS_RECORDS, note_sign("Pre-Authorization for .* voided."))


class AuthorisationStays(Effect):
    gateway: str
    amount: str
    says = "No money moves: {amount} stays authorised at {gateway}, and is neither charged nor released."


class GatewayUnknown(Effect):
    gateway: str
    says = "The console cannot tell whether the gateway ({gateway}) moves money on this change."


class GatewayMayAct(Effect):
    gateway: str
    move: MoneyMove
    severity = Severity.WARNING

    def sentence(self) -> str:
        if self.move is MoneyMove.MAY_CHARGE:
            return f"The gateway ({self.gateway}) may charge the buyer on this change."
        return (
            f"The gateway ({self.gateway}) may release or refund the payment on this change. "
            "Look there before any refund is made."
        )


# What is unusual about an order. Its card shows these too.


class Concern(Effect):
    label: ClassVar[str]
    """For a row of a list."""
    severity = Severity.WARNING


class DisputeOpen(Concern):
    gateway: str
    respond_by: Wording = ""
    label = "Payment disputed"

    def sentence(self) -> str:
        due = f" The store must answer by {self.respond_by}." if self.respond_by else ""
        return (
            f"The buyer has disputed this payment at {self.gateway}.{due} "
            "A refund or more goods now could pay them twice."
        )


class ChargedBack(Concern):
    amount: str
    rest: str = ""
    """What the store still holds."""
    label = "Charged back"

    def sentence(self) -> str:
        then = f"The store still holds {self.rest}." if self.rest else "Nothing is owed."
        return f"A dispute was lost, and the bank has returned {self.amount} to the buyer. {then}"


class _ReadItsNotes(Concern):
    notes: Wording = ""

    def _notes(self) -> str:
        return f" Its latest notes: {self.notes}" if self.notes else ""


class HeldAfterPayment(_ReadItsNotes):
    may_be_reserved: bool = False
    label = "On hold after payment"

    def sentence(self) -> str:
        why = "Gateways do this for a dispute, a chargeback or a fraud check."
        why += " The money may also be only reserved, and never collected." * self.may_be_reserved
        return f"{self.label}. {why} Read its notes before you give goods or money.{self._notes()}"


class FailedAfterPayment(HeldAfterPayment):
    label = "Failed after payment"


class PendingAfterPayment(HeldAfterPayment):
    label = "Pending again after payment"


class PaymentNotKnown(_ReadItsNotes):
    basis: Basis
    gateway: str
    label = "Payment not confirmed"

    def sentence(self) -> str:
        whys = {
            Basis.GATEWAY_PENDING: "The store has no confirmation of this payment.",
            Basis.MAY_BE_REVERSED: "It was paid, and the gateway may have taken the payment back since.",
            Basis.TRANSACTION_ONLY: "It has a transaction id and no paid date: it may be unpaid, authorised or paid.",
            Basis.NO_PAID_DATE: "It has no paid date, and its status does not show whether the buyer has paid.",
        }
        why = whys.get(self.basis, "The store's records do not show where the money is.")
        return f"{why} Check at the gateway ({self.gateway}) before you give goods or money.{self._notes()}"


class RefundFailed(Concern):
    amount: str = ""
    reason: Wording = ""
    label = "Refund failed"

    def sentence(self) -> str:
        of, why = f" of {self.amount}" * bool(self.amount), f" ({self.reason})" * bool(self.reason)
        return f"A refund{of} failed at the gateway{why}. The buyer is still owed it."


class OnlyAuthorised(Concern):
    gateway: str
    amount: str
    label = "Authorised, not charged"
    says = "{amount} is authorised at {gateway}, and has not been charged. Most authorisations lapse after a week."


class BuyerWithdrew(Concern):
    label = "Withdrawn by the buyer"
    says = "The buyer has withdrawn from this order, or from part of it. Its notes say which."


class LikelyDuplicate(Concern):
    number: str
    label = "Likely duplicate"
    says = "This may be a duplicate of order #{number}, which has the same buyer, goods and total, within a day."
