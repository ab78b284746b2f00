"""The subscription card."""

import asyncio
from collections.abc import Sequence

from woo_assist.agent.tools import ToolError
from woo_assist.cards.base import Card, Headline
from woo_assist.cards.markup import Markup, dotted, fact, facts, lines, quiet, table, tag, warning
from woo_assist.cards.order import AddressField
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import LABELS, day, units
from woo_assist.lookup.statuses import store_statuses
from woo_assist.lookup.subscriptions import find_subscription, orders_of, outlook, price, read_moves
from woo_assist.phrases import counted
from woo_assist.search.orders import OrderRow, order_rows
from woo_assist.shop.status import PENDING
from woo_assist.shop.subscriptions import ACTIVE, ENDING, PAUSED, is_active, is_paused, status_name
from woo_assist.values import Reference
from woo_assist.woo.store_time import moment_text

ACTIONS = {"pause": "Pause", "resume": "Resume", "cancel_at_period_end": "Cancel at period end"}
RECENT_ORDERS = 6
_COLOURS = {ACTIVE: "green", PAUSED: "orange", ENDING: "orange", PENDING: "yellow"}


class SubscriptionCard(Card):
    icon = "autorenew"

    status: str
    buyer: str
    email: str
    customer: str
    """The id of the buyer's customer card."""
    price: str
    outlook: str
    started: str
    payment_method: str
    items: tuple[str, ...]
    shipping_address: tuple[str, ...]
    warning: str
    recent_orders: tuple[OrderRow, ...]
    order_count: int
    limits: tuple[str, ...]
    """What its gateway rules out."""
    action_choices: tuple[str, ...]
    takes_date: bool
    shipping_fields: tuple[AddressField, ...]
    """Empty once it has ended."""

    def headline(self) -> Headline:
        details = dotted(self.buyer, self.price, self.outlook)
        return Headline(self.title, status_name(self.status), _COLOURS.get(self.status, "gray"), details)

    def body(self) -> Markup:
        orders = ((f"#{order.number}", order.date, order.status, order.total) for order in self.recent_orders)
        more = self.order_count > len(self.recent_orders)
        return tag(
            "div.card",
            warning(self.warning),
            facts(
                fact("Billing", tag("b", self.outlook), self.price, quiet(self.started and f"Since {self.started}")),
                fact("Customer", self.buyer, self.email),
                fact("Ship to", lines(self.shipping_address)),
                fact("Each renewal", *self.items, self.payment_method, *map(quiet, self.limits)),
            ),
            table(("Its orders", "Placed", "Status", "Total"), orders),
            quiet(f"It has {counted(self.order_count, 'order')} in all." if more else ""),
        )

    def records(self) -> Sequence[Reference]:
        return [self.reference, *(Reference("order", str(order.id)) for order in self.recent_orders)]


async def resolve_subscriptions(ids: Sequence[str], context: ToolContext) -> Sequence[Card | ToolError]:
    return await asyncio.gather(*(_card(id, context) for id in ids))


async def _card(id: str, context: ToolContext) -> SubscriptionCard | ToolError:
    try:
        found = context.fetched.get(Reference("subscription", id)) or await find_subscription(id, context)
    except ToolError as error:
        return error
    orders, statuses = await asyncio.gather(orders_of(found, context), store_statuses(context))
    moves = await read_moves(found, orders, context)
    alarm = ""
    if is_paused(found.status) and moves.unpaid:
        alarm = (
            f"Its order #{moves.unpaid.number} is {statuses.name(moves.unpaid.status)}, which may be why it is paused."
        )
    elif is_active(found.status) and not (found.next_payment_date_gmt or found.end_date_gmt):
        alarm = "It is active with no payment scheduled, so it will not renew."
    return SubscriptionCard(
        family="subscription",
        id=str(found.id),
        title=f"Subscription #{found.id}",
        link=context.link("Open in wp-admin", "subscription", found.id),
        as_of=moment_text(context.now()),
        status=found.status,
        buyer=found.billing.name,
        email=found.billing.email,
        customer=str(found.customer_id or ""),
        price=price(found, context),
        outlook=outlook(found, context),
        started=day(found.start_date_gmt, context) if found.start_date_gmt else "",
        payment_method=found.payment_method_title if moves.gateway else "The customer pays each renewal by hand",
        items=tuple(units(item.quantity, item.name) for item in found.line_items),
        shipping_address=found.shipping.lines,
        warning=alarm,
        recent_orders=order_rows(orders[:RECENT_ORDERS], statuses, context),
        order_count=len(orders),
        limits=moves.gateway_limits(),
        action_choices=tuple(action for action in ACTIONS if not moves.why_not(action)),
        takes_date=not moves.why_no_date(),
        shipping_fields=()
        if moves.why_no_address()
        else tuple(
            AddressField(name=name, label=text, value=getattr(found.shipping, name)) for name, text in LABELS.items()
        ),
    )
