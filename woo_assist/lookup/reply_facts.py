"""All that a saved reply may say of an order. Nothing here comes from its notes.

Each described field of `ReplyFacts` is a placeholder, and its example fills the admin's preview. A value
holds no wording of ours, so that it serves any language.
"""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta

from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import money, still_to_ship, units
from woo_assist.lookup.reply_values import ReplyFacts, Situation
from woo_assist.shop.delivery import Delivery
from woo_assist.shop.remedies import RefundRequest, is_replacement, requested
from woo_assist.woo.links import pay_url, tracking_url
from woo_assist.woo.orders import LineItem, Order, Refund
from woo_assist.woo.subscriptions import Subscription

# For this long, a refund of part of an order is likelier to be what the customer asks about than its delivery is.
_RECENT = timedelta(days=14)


def reply_facts(
    order: Order,
    delivery: Delivery,
    status: str,
    refunds: Iterable[Refund],
    requests: Sequence[RefundRequest],
    made: Sequence[Order],
    subscriptions: Sequence[Subscription],
    context: ToolContext,
) -> ReplyFacts:
    paused = next((each for each in subscriptions if each.status == "on-hold"), None)
    facts = ReplyFacts(
        first_name=order.billing.first_name,
        full_name=order.billing.name,
        order_number=order.number,
        order_date=context.store.local(order.date_created_gmt).date(),
        status=status,
        items=_listed(order.line_items),
        total=money(order, order.total, context),
        payment_method=order.payment_method_title,
        pay_link=pay_url(context.store, order),
        shipping_method=", ".join(line.method_title for line in order.shipping_lines),
        shipping_address="\n".join(order.shipping.lines) if order.shipping.address_1 and not order.is_collected else "",
        tracking="\n".join(
            f"{one} {tracking_url(context.store, one) or ''}".strip() for one in delivery.shipments if one.number
        ),
        shipped_date=_day_it_left(order, delivery, context),
        items_to_ship="\n".join(still_to_ship(delivery)),
        backordered_items=_listed([item for item in order.line_items if _is_backordered(item)]),
        refund_amount=money(order, order.refunded, context) if order.refunded else "",
        replacement_number=next((each.number for each in reversed(made) if is_replacement(each)), ""),
        refund_date=max((context.store.local(refund.date_created_gmt).date() for refund in refunds), default=None),
        refund_due=money(order, requested(requests), context) if requested(requests) else "",
        paused_subscription=str(paused.id) if paused else "",
        currency=order.currency,
        requested=requested(requests),
    )
    return facts.model_copy(update={"situation": _situation(order, delivery, requests, facts, context)})


def _day_it_left(order: Order, delivery: Delivery, context: ToolContext) -> date | None:
    """A store dates a shipment when it is typed in, which for an order completed earlier may be long after it left."""
    day, completed = delivery.last_day, order.date_completed_gmt
    if day and completed and order.status == "completed" and context.store.local(completed).date() < day:
        return None
    return day


def _situation(
    order: Order,
    delivery: Delivery,
    requests: Sequence[RefundRequest],
    facts: ReplyFacts,
    context: ToolContext,
) -> Situation:
    """The first that holds."""
    today, is_open = context.today(), order.status == "processing"
    holds: dict[Situation, object] = {
        "awaiting_return": any(request.state == "awaiting_return" for request in requests),
        "cancelled_with_refund": order.status == "cancelled" and facts.refund_due,
        "refund_on_its_way": facts.refund_due,
        "refunded": order.status == "refunded" or (facts.refund_date and today - facts.refund_date <= _RECENT),
        "cancelled": order.status == "cancelled",
        "replacement_sent": facts.replacement_number,
        "payment_failed": order.status == "failed" and not order.date_paid_gmt,
        "awaiting_payment": order.status == "pending" and not order.date_paid_gmt,
        "awaiting_transfer": order.status == "on-hold" and order.payment_method == "bacs" and not order.date_paid_gmt,
        "partly_shipped": delivery.state == "partly shipped",
        "shipped": delivery.state == "shipped",
        "backordered": is_open and facts.backordered_items,
        "not_yet_shipped": is_open and order.needs_processing and not order.is_collected,
        "completed": order.status == "completed",
    }
    return next((situation for situation, is_so in holds.items() if is_so), "anything_else")


def _is_backordered(item: LineItem) -> bool:
    """The checkout marks the line, in the shop's language. Only the English mark is known here."""
    return any(meta.key == "Backordered" for meta in item.meta_data)


def _listed(items: Sequence[LineItem]) -> str:
    return "\n".join(units(item.quantity, item.name) for item in items)
