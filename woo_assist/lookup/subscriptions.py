"""Reading subscriptions, their orders, and what their gateways let staff do."""

import re

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.lookup.as_if import subscription_as_if
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import day
from woo_assist.lookup.orders import Wanted
from woo_assist.shop.subscriptions import Moves, is_active, is_paused, owed_order
from woo_assist.values import Reference
from woo_assist.woo.orders import OrderBrief
from woo_assist.woo.reader import PAGE
from woo_assist.woo.setup import Capability, Gateway
from woo_assist.woo.subscriptions import SUBSCRIPTIONS, Subscription, fetch_subscription, fetch_subscriptions_of


def reference_to(subscription: Subscription) -> Reference:
    return Reference("subscription", str(subscription.id))


def price(subscription: Subscription, context: ToolContext) -> str:
    """Such as "$24.11 every 2 months"."""
    count, period = subscription.billing_interval, subscription.billing_period
    amount = context.store.currency.for_code(subscription.currency).text(subscription.total)
    return f"{amount} every {period if count == 1 else f'{count} {period}s'}"


def outlook(subscription: Subscription, context: ToolContext) -> str:
    """What comes next. A paused subscription keeps a date on which nothing is charged."""
    due, end = subscription.next_payment_date_gmt, subscription.end_date_gmt
    if is_active(subscription.status) and due:
        return f"{'Next payment' if due > context.now() else 'Payment overdue since'} {day(due, context)}"
    if is_paused(subscription.status):
        return "No payments while it is paused"
    if end:
        return f"{'Ends' if end > context.now() else 'Ended'} {day(end, context)}"
    return "No payment is scheduled"


async def find_subscription(typed: str, context: ToolContext) -> Subscription:
    try:
        id = Wanted.read(re.sub(r"(?i)^sub(scription)?\s*", "", typed.strip()), context).id
    except ToolError:
        id = None
    if id is None:
        raise ToolError(f"“{typed[:80]}” is not a subscription's number. Give one like 401.", Failure.BAD_ARGUMENTS)
    if subscription := await fetch_subscription(context.reader, id):
        return subscription
    raise ToolError(f"There is no subscription #{id} in {context.store.name}.", Failure.NOT_FOUND)


async def subscriptions_of(order: OrderBrief, context: ToolContext) -> list[Subscription]:
    """Those that the order began or renews. A guest can have none."""
    if not (order.customer_id and (await context.setup()).has(Capability.SUBSCRIPTIONS)):
        return []
    return [subscription_as_if(each, context) for each in await context.read(fetch_subscriptions_of, order.id)]


async def subscriptions_held(customer_id: int, context: ToolContext) -> list[Subscription]:
    if not (customer_id and (await context.setup()).has(Capability.SUBSCRIPTIONS)):
        return []
    return await context.reader.rows(Subscription, SUBSCRIPTIONS, {"customer": customer_id, "per_page": PAGE})


class TiedOrder(OrderBrief):
    order_type: str = ""


async def orders_of(subscription: Subscription, context: ToolContext) -> list[OrderBrief]:
    """Newest first."""
    return [*await _tied_orders(subscription, context)]


async def _tied_orders(subscription: Subscription, context: ToolContext) -> list[TiedOrder]:
    orders = await context.reader.rows(TiedOrder, f"{SUBSCRIPTIONS}/{subscription.id}/orders")
    return sorted(orders, key=lambda order: (order.date_created_gmt, order.id), reverse=True)


async def last_renewal_id(subscription: Subscription, context: ToolContext) -> int | None:
    """Of its renewals, only this one pauses it by failing, or makes it active by being paid."""
    orders = await _tied_orders(subscription, context)
    return next((order.id for order in orders if order.order_type == "renewal_order"), None)


async def read_moves(subscription: Subscription, orders: list[OrderBrief], context: ToolContext) -> Moves:
    gateway = None
    if subscription.payment_method and not subscription.requires_manual_renewal:
        gateway = (await context.setup()).gateway(subscription.payment_method)
        if gateway is None:
            # It may have been installed since the last check. If it is gone, the store renews by hand.
            gateways = await context.reader.rows(Gateway, "wc/v3/payment_gateways")
            gateway = next((each for each in gateways if each.id == subscription.payment_method), None)
    return Moves(subscription, gateway, owed_order(subscription, orders), context.now())
