"""Where an order's money is. This is the one definition of paid."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from enum import StrEnum

from woo_assist.shop.plugins.gateway import Dispute, FailedRefund, GatewayFindings, GatewayPlugin, PaymentRecords
from woo_assist.shop.plugins.paypal import PAYPAL
from woo_assist.shop.plugins.stripe import STRIPE
from woo_assist.shop.plugins.woopayments import WOOPAYMENTS
from woo_assist.shop.status import COMPLETED, PROCESSING, Stage, Statuses
from woo_assist.woo.orders import Note, Order, OrderBrief, Refund, RefundLine

GATEWAYS = (STRIPE, WOOPAYMENTS, PAYPAL)
BANK_TRANSFER, ON_DELIVERY = "bacs", "cod"
_OFFLINE = ("", BANK_TRANSFER, "cheque", ON_DELIVERY, "other")
_PAYS_LATER = re.compile("klarna|kco|mollie|amazon|riverty|billie|svea|nets|quickpay|vipps")
"""Gateways with no module that often charge only when an order goes out, though it has a paid date."""
_NOTED_WITHIN = timedelta(minutes=2)


class PaymentState(StrEnum):
    UNPAID = "unpaid"
    AUTHORISED = "authorised"
    """The money is reserved on the buyer's card or account, and has not been taken."""
    PAID = "paid"
    HELD = "held"
    """Paid, and since made pending, on hold or failed outside the console. Only its notes say why."""
    DISPUTED = "disputed"
    CHARGED_BACK = "charged_back"
    """The buyer's bank has returned the money."""
    UNKNOWN = "unknown"


class Basis(StrEnum):
    """What a state rests on."""

    PAID_DATE = "paid_date"
    STATUS = "status"
    """A custom status that an admin has said means paid."""
    NO_PAID_DATE = "no_paid_date"
    GATEWAY = "gateway"
    """Its meta data and notes."""
    GATEWAY_PENDING = "gateway_pending"
    """The buyer has paid, or begun to, and the gateway has not confirmed it."""
    MAY_BE_REVERSED = "may_be_reversed"
    """The order is cancelled, and it was a plugin that stopped it after payment."""
    TRANSACTION_ONLY = "transaction_only"
    """A gateway with no module gave a transaction id, and the order has no paid date."""


class RefundState(StrEnum):
    SENT = "sent"
    PENDING = "pending"
    RECORDED = "recorded"
    """Nothing shows that money moved. Staff may have sent it another way."""
    CHARGEBACK = "chargeback"
    """Not a refund: the gateway's record of a lost dispute."""
    UNREAD = "unread"


class MoneyMove(StrEnum):
    """What the gateway does when the status changes."""

    NONE = "none"
    CHARGES = "charges"
    RELEASES = "releases"
    """The authorisation is given up."""
    MAY_CHARGE = "may_charge"
    MAY_RETURN = "may_return"
    """By releasing or refunding."""
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class RefundFacts:
    id: int
    amount: Decimal
    reason: str
    state: RefundState
    at: datetime | None = None


@dataclass(frozen=True)
class Payment:
    state: PaymentState
    basis: Basis
    total: Decimal
    """The order's present total. No field keeps the amount that was paid, and an edit moves the total."""
    method: str
    gateway: GatewayPlugin | None = None
    """None for an offline method, and for a plugin that has no module."""
    paid_at: datetime | None = None
    refunds: tuple[RefundFacts, ...] = ()
    """Newest first. A failed one is not among them, as gateways delete it."""
    failed_refund: FailedRefund | None = None
    """One that nothing has made good since, so the buyer is still owed it."""
    dispute: Dispute | None = None
    wants_notes: bool = False
    """The notes were not read, and could change the state."""

    @property
    def is_paid(self) -> bool:
        """Whether the store took the buyer's money, whatever has become of it since."""
        taken = PaymentState.PAID, PaymentState.HELD, PaymentState.DISPUTED, PaymentState.CHARGED_BACK
        return self.state in taken or (self.state is PaymentState.UNKNOWN and self.paid_at is not None)

    @property
    def is_in_doubt(self) -> bool:
        """Whether a person should look before goods or money are given."""
        return self.state not in (PaymentState.UNPAID, PaymentState.AUTHORISED, PaymentState.PAID)

    @property
    def is_online(self) -> bool:
        return self.method not in _OFFLINE

    @property
    def is_only_marked(self) -> bool:
        """A gateway with no module may give an order its paid date when it has only reserved the money."""
        return self.is_online and self.gateway is None and bool(self.total)

    @property
    def refunded(self) -> Decimal:
        return sum((each.amount for each in self.refunds if each.state is not RefundState.CHARGEBACK), Decimal())

    @property
    def charged_back(self) -> Decimal:
        """All that was not refunded, unless the gateway recorded the amount."""
        if self.state is not PaymentState.CHARGED_BACK:
            return Decimal()
        recorded = sum((each.amount for each in self.refunds if each.state is RefundState.CHARGEBACK), Decimal())
        return recorded or max(self.total - self.refunded, Decimal())

    @property
    def kept(self) -> Decimal:
        """What the store still holds of the buyer's money, which is the most that can be refunded."""
        return max(self.total - self.refunded - self.charged_back, Decimal()) if self.is_paid else Decimal()

    def move_on(self, status: str, statuses: Statuses) -> MoneyMove:
        """What giving the order this status does to the money."""
        if not (self.is_online and self.total):
            return MoneyMove.NONE
        if self.gateway is None:
            stage = statuses.stage(status)
            if stage.is_called_off and self.state is not PaymentState.UNPAID:
                return MoneyMove.MAY_RETURN
            may_be_reserved = self.state in (PaymentState.UNKNOWN, PaymentState.HELD) or _PAYS_LATER.search(self.method)
            return MoneyMove.MAY_CHARGE if stage.gives_goods and may_be_reserved else MoneyMove.UNKNOWN
        captures, releases = status in self.gateway.captures_on, status in self.gateway.releases_on
        if self.state is PaymentState.AUTHORISED:
            return MoneyMove.CHARGES if captures else MoneyMove.RELEASES if releases else MoneyMove.NONE
        # An authorisation can outlive a cancellation or a failed capture, and the gateway then tries again.
        if self.basis is Basis.GATEWAY and not self.is_paid and captures:
            return MoneyMove.MAY_CHARGE
        return MoneyMove.NONE


def payment_of(
    order: OrderBrief,
    statuses: Statuses,
    notes: Sequence[Note] | None = None,
    refunds: Mapping[int, Refund] | None = None,
) -> Payment:
    """`notes` are newest first. A list has neither them nor the refunds, and gets what the order alone shows."""
    gateway = next((each for each in GATEWAYS if each.took(order)), None)
    own = None if notes is None else [note for note in notes if not (note.by_person or note.by_console)]
    found = gateway.read(PaymentRecords(order, statuses, own, refunds or {})) if gateway else GatewayFindings()
    state, basis = _state(order, statuses, notes, found, gateway)
    return Payment(
        state,
        basis,
        order.total,
        order.payment_method,
        gateway,
        # A change of status gives an order a paid date, whether or not the gateway took the money.
        paid_at=None if found.charge else order.date_paid_gmt,
        refunds=tuple(_refund(line, (refunds or {}).get(line.id), found) for line in order.refunds),
        failed_refund=found.failed_refund,
        dispute=found.dispute,
        wants_notes=notes is None
        and (found.wants_notes or state is PaymentState.HELD or _may_hide_a_reversal(order, statuses, gateway)),
    )


def fixes_total(order: OrderBrief, statuses: Statuses) -> bool:
    """Whether a gateway has, or may have, taken or reserved exactly this total, so that it must not move."""
    stage = statuses.stage(order.status)
    if order.date_paid_gmt or order.refunds or statuses.means_paid(order.status):
        return True
    if stage is Stage.ON_HOLD:
        return bool(order.transaction_id) or order.payment_method not in _OFFLINE
    return not stage.is_waiting and order.payment_method != ON_DELIVERY


def gets_paid_date(order: Order, status: str) -> bool:
    """Cash on delivery, and an order of downloads alone, get one only when they are completed."""
    when_processing = order.needs_processing and order.payment_method != ON_DELIVERY
    return not order.date_paid_gmt and (status == COMPLETED or (status == PROCESSING and when_processing))


def _state(
    order: OrderBrief,
    statuses: Statuses,
    notes: Sequence[Note] | None,
    found: GatewayFindings,
    gateway: GatewayPlugin | None,
) -> tuple[PaymentState, Basis]:
    stage = statuses.stage(order.status)
    if found.charge == "pending":
        return PaymentState.UNKNOWN, Basis.GATEWAY_PENDING
    if found.charge:
        states = {"authorised": PaymentState.AUTHORISED, "released": PaymentState.UNPAID}
        return states.get(found.charge, PaymentState.UNKNOWN), Basis.GATEWAY
    if found.dispute:
        states = {"open": PaymentState.DISPUTED, "lost": PaymentState.CHARGED_BACK}
        return states.get(found.dispute.outcome, PaymentState.UNKNOWN), Basis.GATEWAY
    if _may_hide_a_reversal(order, statuses, gateway) and _was_stopped_by_a_plugin(order, statuses, notes or ()):
        return PaymentState.UNKNOWN, Basis.MAY_BE_REVERSED
    if order.date_paid_gmt:
        # WooPayments fails an order whose full refund did not go through.
        is_explained = (stage is Stage.FAILED and found.failed_refund) or _was_set_here(order, statuses, notes or ())
        is_held = stage.is_waiting and order.total and not is_explained
        return PaymentState.HELD if is_held else PaymentState.PAID, Basis.PAID_DATE
    if statuses.means_paid(order.status):
        return PaymentState.PAID, Basis.STATUS
    if order.payment_method not in _OFFLINE and order.total:
        if order.transaction_id and not gateway and stage is not Stage.FAILED and not stage.is_called_off:
            return PaymentState.UNKNOWN, Basis.TRANSACTION_ONLY
        if stage.gives_goods or (stage is Stage.ON_HOLD and not gateway):
            return PaymentState.UNKNOWN, Basis.NO_PAID_DATE
    is_unexplained = stage is Stage.OTHER or stage.is_done
    return PaymentState.UNKNOWN if is_unexplained and order.total else PaymentState.UNPAID, Basis.NO_PAID_DATE


def _may_hide_a_reversal(order: OrderBrief, statuses: Statuses, gateway: GatewayPlugin | None) -> bool:
    """A paid order that is cancelled looks as if its refund were due, even where the bank has returned the money."""
    is_silent = order.payment_method not in _OFFLINE and (gateway is None or gateway.cancels_on_reversal)
    is_kept = order.date_paid_gmt is not None and order.refunded < order.total
    return is_silent and is_kept and statuses.stage(order.status) is Stage.CANCELLED


def _was_stopped_by_a_plugin(order: OrderBrief, statuses: Statuses, notes: Sequence[Note]) -> bool:
    """The store credits a change of status that staff made to them."""
    stops = statuses.at(Stage.CANCELLED, Stage.ON_HOLD, Stage.FAILED)
    for note in notes:
        is_automatic = not (note.is_credited or note.by_console or note.customer_note)
        if is_automatic and order.date_paid_gmt and note.date_created_gmt >= order.date_paid_gmt:
            change = statuses.change_in(note.note)
            if change and change[1] in stops:
                return True
    return False


def _was_set_here(order: OrderBrief, statuses: Statuses, notes: Sequence[Note]) -> bool:
    """The store notes a change of status by its name, credited to the key's user, and the console's note follows."""
    name = statuses.name(order.status)
    change = next((note for note in notes if not (note.by_console or note.customer_note) and name in note.note), None)
    return bool(
        change
        and change.is_credited
        and any(
            note.by_console and note.id > change.id and note.date_created_gmt - change.date_created_gmt < _NOTED_WITHIN
            for note in notes
        )
    )


def _refund(line: RefundLine, refund: Refund | None, found: GatewayFindings) -> RefundFacts:
    if found.dispute and line.id in found.dispute.refund_ids:
        state = RefundState.CHARGEBACK
    elif line.id in found.pending_refunds:
        state = RefundState.PENDING
    elif line.id in found.sent_refunds or (refund and refund.refunded_payment):
        state = RefundState.SENT
    else:
        state = RefundState.RECORDED if refund else RefundState.UNREAD
    return RefundFacts(line.id, abs(line.total), line.reason, state, refund.date_created_gmt if refund else None)
