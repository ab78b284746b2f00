"""`subscriptions_list`."""

import asyncio

from pydantic import Field

from woo_assist.agent.tools import Failure, ToolError, ToolResult
from woo_assist.cards.subscription_rows import in_brief
from woo_assist.clock import Clock
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import clip, day, units
from woo_assist.lookup.matching import Email
from woo_assist.lookup.orders import find_order
from woo_assist.lookup.subscriptions import (
    find_subscription,
    orders_of,
    outlook,
    price,
    reference_to,
    subscriptions_held,
    subscriptions_of,
)
from woo_assist.phrases import page_sentence
from woo_assist.search.people import account_with
from woo_assist.shop.subscriptions import status_name
from woo_assist.tools.commands import EMAIL, WrongUse, leading_order, look_up, present
from woo_assist.tools.definition import Command, ReadDefinition, Script
from woo_assist.values import JsonObject
from woo_assist.woo.orders import OrderBrief
from woo_assist.woo.reader import PAGE
from woo_assist.woo.setup import Capability
from woo_assist.woo.subscriptions import SUBSCRIPTIONS, Subscription

MAX_LISTED = 10
MAX_WITH_ORDERS = 3
MAX_ORDERS = 6


class SubscriptionsList(ReadDefinition):
    """Subscriptions, with their state, next payment and orders."""

    tool = "subscriptions_list"
    title = "Subscription search"
    needs = Capability.SUBSCRIPTIONS

    email: Email | None = None
    order: str | None = Field(None, description="Its first order or a renewal")
    id: str | None = None

    @classmethod
    def commands(cls) -> list[Command]:
        about = "Show a subscription, by its number, its customer or one of its orders"
        return [Command("/subscription", "/subscription 401 or EMAIL", about, _command, aliases=("subscriptions",))]

    def doing(self) -> str:
        return "Looking for subscriptions"

    async def run(self, context: ToolContext) -> ToolResult:
        found, total, searched = await self._find(context)
        found = found[:MAX_LISTED]
        context.fetched.update({reference_to(each): each for each in found})
        detailed = found if len(found) <= MAX_WITH_ORDERS else []
        read = await asyncio.gather(*(orders_of(each, context) for each in detailed))
        orders = {each.id: own for each, own in zip(detailed, read, strict=True)}
        lead = page_sentence("subscription", searched, total, 1, MAX_LISTED, "newest first")
        return ToolResult(
            {"total": total, "subscriptions": [_row(each, orders.get(each.id, []), context) for each in found]},
            "\n".join([lead, *(in_brief(each, context) for each in found)]),
            empty=not found,
            references=tuple(map(reference_to, found)),
        )

    async def _find(self, context: ToolContext) -> tuple[list[Subscription], int, str]:
        if sum(map(bool, (self.id, self.order, self.email))) > 1:
            raise ToolError("Give only one of the email, the order and the id.", Failure.BAD_ARGUMENTS)
        if self.id:
            return [await find_subscription(self.id, context)], 1, ""
        if self.order:
            order = await find_order(self.order, context)
            found = await subscriptions_of(order, context)
            return found, len(found), f"tied to order #{order.number}"
        if self.email:
            found = await _by_email(self.email, context)
            return found, len(found), f"for {self.email}"
        return *await context.reader.page(Subscription, SUBSCRIPTIONS, {"per_page": MAX_LISTED}), "in the store"


async def _by_email(email: str, context: ToolContext) -> list[Subscription]:
    """The account's, and those billed to the address from another account."""
    account, billed = await asyncio.gather(
        account_with(email, context),
        context.reader.rows(Subscription, SUBSCRIPTIONS, {"search": email, "per_page": PAGE}),
    )
    found = await subscriptions_held(account.id, context) if account else []
    found += [each for each in billed if each.billing.email.lower() == email]
    return sorted({each.id: each for each in found}.values(), key=lambda each: -each.id)


def _row(subscription: Subscription, orders: list[OrderBrief], context: ToolContext) -> JsonObject:
    row = {
        "id": subscription.id,
        "status": status_name(subscription.status),
        "next": outlook(subscription, context),
        "price": price(subscription, context),
        "customer": subscription.billing.name,
        "email": subscription.billing.email,
        "items": clip(", ".join(units(item.quantity, item.name) for item in subscription.line_items), 200),
        "payment": subscription.payment_method_title,
        "shipping_address": ", ".join(subscription.shipping.lines),
        "latest_orders": [
            f"{order.number}: {order.status}, {day(order.date_created_gmt, context)}" for order in orders[:MAX_ORDERS]
        ],
    }
    return {name: value for name, value in row.items() if value}


def _command(typed: str, _: Clock) -> Script:
    if not typed:
        return (yield from look_up(SubscriptionsList.call()))
    if email := EMAIL.search(typed):
        return (yield from look_up(SubscriptionsList.call(email=email[0])))
    number, rest = leading_order(typed)
    if rest:
        raise WrongUse("To change a subscription, use the forms on its card.")
    results = [] if typed.lower().startswith("order") else (yield [SubscriptionsList.call(id=number)])
    if not any(result.ok for result in results):
        results = [*results, *(yield [SubscriptionsList.call(order=number)])]
    return (yield from present(results))
