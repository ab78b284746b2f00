"""A store's order statuses, custom ones too, and what people type for them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.lookup.context import ToolContext
from woo_assist.woo.orders import DRAFT_STATUSES, Order
from woo_assist.woo.profile import fetch_statuses

_OTHER_WORDS = {
    "cancel": "cancelled",
    "canceled": "cancelled",
    "complete": "completed",
    "hold": "on-hold",
    "pendingpayment": "pending",
    "refund": "refunded",
    "draft": "checkout-draft",
    **dict.fromkeys(("trash", "trashed", "bin", "delete", "deleted"), "trash"),
}


@dataclass(frozen=True)
class Statuses:
    names: dict[str, str] = field(default_factory=dict)
    """By slug."""

    def name(self, slug: str) -> str:
        return self.names.get(slug) or slug.replace("-", " ").capitalize()

    @property
    def settable(self) -> list[str]:
        return [slug for slug in self.names if slug not in DRAFT_STATUSES | {"refunded", "trash"}]

    def slug(self, typed: str, offered: list[str]) -> str:
        """The status meant. `offered` is what to suggest if there is none."""
        spellings = (
            {word: slug for word, slug in _OTHER_WORDS.items() if slug in self.names or slug == "trash"}
            | {_letters(name): slug for slug, name in self.names.items()}
            | {_letters(slug): slug for slug in self.names}
        )
        if slug := spellings.get(_letters(typed.lower().removeprefix("wc-"))):
            return slug
        choices = ", ".join(map(self.name, offered))
        raise ToolError(f"This store has no order status “{typed}”. It has: {choices}.", Failure.BAD_ARGUMENTS)


async def store_statuses(context: ToolContext) -> Statuses:
    async def fetch() -> Statuses:
        return Statuses(await fetch_statuses(context.reader))

    return await context.once("order statuses", fetch)


async def statuses_to_show(orders: Iterable[Order], context: ToolContext) -> Statuses:
    """A turn makes do with those of the last connection check, as long as they name these orders' own."""
    checked = context.store.statuses
    if context.in_turn and all(order.status in checked for order in orders):
        return Statuses(checked)
    return await store_statuses(context)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())
