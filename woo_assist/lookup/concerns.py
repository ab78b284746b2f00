"""What is unusual about an order and can cost money, in the same words for its card, its previews and the model."""

import asyncio
from collections.abc import Iterator
from decimal import Decimal

from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import clip, day, money
from woo_assist.lookup.orders import ORDERS
from woo_assist.shop.duplicates import holds_money, looks_the_same
from woo_assist.shop.effects.payments import (
    BuyerWithdrew,
    ChargedBack,
    Concern,
    DisputeOpen,
    FailedAfterPayment,
    HeldAfterPayment,
    LikelyDuplicate,
    OnlyAuthorised,
    PaymentNotKnown,
    PendingAfterPayment,
    RefundFailed,
)
from woo_assist.shop.order import OrderFacts, is_withdrawn, notes_that_matter
from woo_assist.shop.payment import PaymentState, payment_of
from woo_assist.shop.remedies import Remedies
from woo_assist.shop.status import Stage
from woo_assist.woo.orders import Order
from woo_assist.woo.products import only


def concerns_of(facts: OrderFacts | Remedies, context: ToolContext, *, with_notes: bool = False) -> list[Concern]:
    """The gravest first. `with_notes` is for a preview, which has no other place for the notes that explain one."""
    quoted = (
        f"“{clip(' '.join(note.note.split()), 300)}” ({day(note.date_created_gmt, context)})"
        for note in notes_that_matter(facts.notes or ())
    )
    return list(_concerns(facts, "; ".join(quoted) * with_notes, context)) if facts.order.is_live else []


async def duplicates_of(facts: OrderFacts, context: ToolContext) -> list[Concern]:
    """Attention finds them, so that other orders' cards cost no search. What it found is checked again here."""
    order, statuses, rules = facts.order, context.statuses, context.attention
    if not (rules and facts.stage.is_open and holds_money(order, facts.stage, facts.payment.state)):
        return []
    listed = await context.once("last attention reading", lambda: asyncio.to_thread(rules.last_reading))
    ids = [item.twin_id for item in listed.items if item.twin_id and item.order_id == order.id]
    return [
        LikelyDuplicate(number=twin.number)
        for twin in (await context.reader.rows(Order, ORDERS, only(ids)) if ids else ())
        if looks_the_same(order, twin)
        and holds_money(twin, statuses.stage(twin.status), payment_of(twin, statuses).state)
    ]


def gateway_name(facts: OrderFacts | Remedies) -> str:
    gateway, order = facts.payment.gateway, facts.order
    return gateway.name if gateway else order.payment_method_title or order.payment_method or "the store's accounts"


def _concerns(facts: OrderFacts | Remedies, notes: str, context: ToolContext) -> Iterator[Concern]:
    def amount(value: Decimal | None) -> str:
        return money(facts.order, value, context) if value else ""

    payment, gateway = facts.payment, gateway_name(facts)
    match payment.state:
        case PaymentState.DISPUTED:
            yield DisputeOpen(gateway=gateway, respond_by=payment.dispute.respond_by if payment.dispute else "")
        case PaymentState.CHARGED_BACK:
            yield ChargedBack(amount=amount(payment.charged_back) or "the money", rest=amount(payment.kept))
        case PaymentState.HELD:
            stopped = {Stage.FAILED: FailedAfterPayment, Stage.AWAITING_PAYMENT: PendingAfterPayment}
            yield stopped.get(facts.stage, HeldAfterPayment)(notes=notes, may_be_reserved=payment.is_only_marked)
        case PaymentState.UNKNOWN if payment.is_online:
            yield PaymentNotKnown(basis=payment.basis, gateway=gateway, notes=notes)
        case PaymentState.AUTHORISED:
            yield OnlyAuthorised(gateway=gateway, amount=amount(payment.total))
    if failed := payment.failed_refund:
        yield RefundFailed(amount=amount(failed.amount), reason=failed.reason)
    if is_withdrawn(facts.order) and facts.stage is not Stage.REFUNDED:
        yield BuyerWithdrew()
