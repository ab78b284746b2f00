"""What a gateway's module is given, and what it can find."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from woo_assist.shop.status import Statuses
from woo_assist.woo.money import parse_amount
from woo_assist.woo.orders import Note, OrderBrief, Refund

REFUND_ID = re.compile(r"\b(?:re|pyr)_\w+")
"""Stripe's, which WooPayments runs on."""
_AMOUNT = re.compile(r"\d[\d.,]*\d|\d")


@dataclass(frozen=True)
class PaymentRecords:
    order: OrderBrief
    statuses: Statuses
    notes: Sequence[Note] | None
    """Those that the store and its plugins wrote, newest first. None where the notes were not read."""
    refunds: Mapping[int, Refund]


@dataclass(frozen=True)
class Dispute:
    outcome: Literal["open", "lost", "closed"]
    """`closed` where the records do not say who won. One that the store won is no longer a dispute."""
    note: Note | None = None
    respond_by: str = ""
    """As the gateway wrote it, in the store's date format."""
    refund_ids: Collection[int] = ()
    """Refunds with which the gateway recorded the loss."""


@dataclass(frozen=True)
class FailedRefund:
    amount: Decimal | None = None
    """The gateway deletes the refund, so only its note has the amount."""
    reason: str = ""
    note: Note | None = None


@dataclass(frozen=True)
class GatewayFindings:
    charge: Literal["authorised", "released", "pending", "doubtful"] | None = None
    """Set where the gateway knows better than the order's paid date."""
    dispute: Dispute | None = None
    failed_refund: FailedRefund | None = None
    sent_refunds: Collection[int] = ()
    """Those made at the gateway, which the store records as if no money had moved."""
    pending_refunds: Collection[int] = ()
    wants_notes: bool = False
    """The notes were not read, and could change what was found."""


@dataclass(frozen=True)
class GatewayPlugin:
    name: str
    took: Callable[[OrderBrief], bool]
    """Whether the order was paid through this plugin."""
    read: Callable[[PaymentRecords], GatewayFindings]
    captures_on: Collection[str]
    """The statuses that charge an authorised payment."""
    releases_on: Collection[str] = ()
    capture_is_a_setting: bool = False
    cancels_on_reversal: bool = False
    """When it takes a payment back it cancels the order, and records nothing else."""


def failed_refund(records: PaymentRecords, wording: re.Pattern[str], reason: str = "") -> FailedRefund | None:
    """For an order whose meta data says that a refund failed, which it goes on saying after another has been made."""
    order = records.order
    about = [(note, found[0]) for note in records.notes or () if (found := REFUND_ID.search(note.note))]
    # In any language, a refund is noted once when it is made and again when it fails.
    twice = (note for index, (note, id) in enumerate(about) if id in (older for _, older in about[index + 1 :]))
    note = next((note for note, _ in about if wording.search(note.note)), None) or next(twice, None)
    if note is None:
        return None if order.refunded >= order.total else FailedRefund(reason=reason)
    amount = _amount_in(REFUND_ID.split(note.note)[0], order)
    noted_since = bool(order.refunds) and about[0][0].id > note.id
    since = sum(
        abs(line.total)
        for line in order.refunds
        if line.id in records.refunds
        and (
            records.refunds[line.id].date_created_gmt > note.date_created_gmt
            or (noted_since and records.refunds[line.id].date_created_gmt == note.date_created_gmt)
        )
    )
    if order.refunded >= order.total or (since and (amount is None or since >= amount)):
        return None
    return FailedRefund(amount and amount - since, reason, note)


def _amount_in(text: str, order: OrderBrief) -> Decimal | None:
    if len(found := _AMOUNT.findall(re.sub(r"(?<=\d)\s(?=\d{3})", "", text))) == 1:
        with suppress(ValueError):
            return amount if 0 < (amount := parse_amount(found[0])) <= order.total else None
    return None
