"""Reading subscriptions, their orders, and what their gateways let staff do."""

import re
from dataclasses import dataclass
from datetime import datetime

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.lookup.as_if import subscription_as_if
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import day
from woo_assist.lookup.orders import Wanted
from woo_assist.values import Reference
from woo_assist.woo.orders import OrderBrief
from woo_assist.woo.reader import PAGE
from woo_assist.woo.setup import Capability, Gateway
from woo_assist.woo.subscriptions import SUBSCRIPTIONS, Subscription, fetch_subscription, fetch_subscriptions_of

_STATUSES = {"on-hold": "Paused", "pending-cancel": "Ending", "pending": "Awaiting its first payment"}


def status_name(status: str) -> str:
    return _STATUSES.get(status) or status.replace("-", " ").capitalize()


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
    if subscription.status == "active" and due:
        return f"{'Next payment' if due > context.now() else 'Payment overdue since'} {day(due, context)}"
    if subscription.status == "on-hold":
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


@dataclass(frozen=True)
class Moves:
    """Why each change is impossible, or None. The store answers a move that it forbids with a crash."""

    subscription: Subscription
    gateway: Gateway | None
    """None where it is renewed by hand, and so has no gateway to object."""
    unpaid: OrderBrief | None
    """Its first order or its latest, if the store counts that as owed."""
    now: datetime

    def why_not(self, action: str) -> str | None:
        return {"pause": self._pause, "resume": self._resume, "cancel_at_period_end": self._cancel}[action]()

    def why_no_date(self) -> str | None:
        return self._unless("active", "on-hold") or self._keeps_schedule()

    def why_no_address(self) -> str | None:
        return self._unless("pending", "active", "on-hold", "pending-cancel")

    def _pause(self) -> str | None:
        return self._unless("active") or self._lacks("suspension", "pause a subscription")

    def _resume(self) -> str | None:
        end, is_ending = self.subscription.end_date_gmt, self.subscription.status == "pending-cancel"
        is_over = end <= self.now if end else is_ending
        return (
            self._unless("on-hold", "pending-cancel")
            or ("Its term is over." if is_over else None)
            or self._lacks("reactivation", "resume a subscription")
            or (self._keeps_schedule() if is_ending else None)
        )

    def _cancel(self) -> str | None:
        due = self.subscription.next_payment_date_gmt
        owes = self.unpaid and self.subscription.status == "on-hold"
        at_once = "No paid period is left, so it would end at once. That cannot be undone, and is done in wp-admin."
        return (
            self._unless("active", "on-hold")
            or self._lacks("cancellation", "cancel a subscription")
            or (at_once if owes or not due or due <= self.now else None)
        )

    def _unless(self, *statuses: str) -> str | None:
        status = self.subscription.status
        return None if status in statuses else f"It is {status_name(status).lower()}."

    def _lacks(self, feature: str, doing: str) -> str | None:
        if self.gateway and f"subscription_{feature}" not in self.gateway.method_supports:
            return f"Its gateway, {self.gateway.title or self.gateway.id}, cannot {doing}."
        return None

    def _keeps_schedule(self) -> str | None:
        """The store would take a date all the same, and the gateway would charge on its own."""
        if self.gateway and "gateway_scheduled_payments" in self.gateway.method_supports:
            return f"Its gateway, {self.gateway.title or self.gateway.id}, keeps its own schedule."
        return self._lacks("date_changes", "move a payment")


async def read_moves(subscription: Subscription, orders: list[OrderBrief], context: ToolContext) -> Moves:
    gateway = None
    if subscription.payment_method and not subscription.requires_manual_renewal:
        gateway = (await context.setup()).gateway(subscription.payment_method)
        if gateway is None:
            # It may have been installed since the last check. If it is gone, the store renews by hand.
            gateways = await context.reader.rows(Gateway, "wc/v3/payment_gateways")
            gateway = next((each for each in gateways if each.id == subscription.payment_method), None)
    counted = [*orders[:1], *(order for order in orders if order.id == subscription.parent_id)]
    unpaid = next((order for order in counted if order.status in ("pending", "on-hold", "failed", "cancelled")), None)
    return Moves(subscription, gateway, unpaid, context.now())
