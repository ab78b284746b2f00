"""Subscriptions on the card of an order or a customer."""

from woo_assist.cards.markup import Markup, dotted, quiet, tag
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.subscriptions import outlook, price
from woo_assist.shop.subscriptions import status_name
from woo_assist.values import Frozen
from woo_assist.woo.subscriptions import Subscription


class SubscriptionRow(Frozen):
    """On another record's card."""

    id: str
    name: str
    details: str

    def markup(self) -> Markup:
        return tag("div", tag("b", self.name), quiet(self.details))


def subscription_rows(subscriptions: list[Subscription], context: ToolContext) -> tuple[SubscriptionRow, ...]:
    return tuple(
        SubscriptionRow(
            id=str(each.id),
            name=dotted(f"#{each.id}", status_name(each.status)),
            details=dotted(price(each, context), outlook(each, context)),
        )
        for each in subscriptions
    )


def in_brief(subscription: Subscription, context: ToolContext) -> str:
    (row,) = subscription_rows([subscription], context)
    return dotted(row.name, row.details)
