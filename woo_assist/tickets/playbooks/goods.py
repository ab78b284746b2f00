"""Which of an order's items a request is about, and which product a customer's words mean."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

from woo_assist.folding import fold
from woo_assist.lookup.display import units
from woo_assist.tickets.playbooks.case import Case
from woo_assist.tickets.playbooks.resolution import Handling, Paragraph, say
from woo_assist.tickets.requests import Request, RequestedItem
from woo_assist.tools.orders.items import Item
from woo_assist.woo.orders import LineItem
from woo_assist.woo.products import Product

Picked = list[tuple[LineItem, int]]
"""Lines of the order, each with how many of it."""
_FILLER = frozenset({"a", "in", "the", "size", "colour", "color"})


class AlreadyHandled(Exception):
    """Another of the ticket's requests has dealt with all that this one is about."""


def everything(case: Case) -> Picked:
    """What can be shipped of the order, and has not been refunded."""
    order, products = case.order, case.facts.products
    return [
        (line, count)
        for line in order.order.line_items
        if (count := int(line.quantity - line.refunded_in(order.refunds.values()))) > 0
        and not (line.id in products and products[line.id].virtual)
    ]


def has_left(case: Case) -> Picked:
    """Everything, less what is known to be still to ship of a partly shipped order."""
    waiting = still_to_ship(case)
    return [(line, rest) for line, count in everything(case) if (rest := count - waiting.get(line.id, 0)) > 0]


def still_to_ship(case: Case) -> dict[int, int]:
    delivery = case.order.delivery
    return {line.id: int(count) for line, count in delivery.to_ship} if delivery.has_left else {}


def picked(request: Request, case: Case, otherwise: Picked) -> Picked:
    """What the request names, or else `otherwise`. Empty if it names anything that the order does not have."""
    if request.items_unclear:
        return []
    asked = _named(request.items, case) if request.items else otherwise
    free = [(line, min(count, int(line.quantity) - case.taken.get(line.id, 0))) for line, count in asked]
    if asked and not any(count > 0 for _, count in free):
        raise AlreadyHandled
    return [(line, count) for line, count in free if count > 0]


def _named(items: Sequence[RequestedItem], case: Case) -> Picked:
    order = case.order
    counts: dict[int, int] = {}
    for item in items:
        lines = [line for line in order.order.line_items if Item(sku=item.sku[:200] or "?").names(line)]
        if len({line.goods_id for line in lines}) != 1:
            return []
        unrefunded = sum(int(line.quantity - line.refunded_in(order.refunds.values())) for line in lines)
        wanted = item.quantity or unrefunded or 1
        for line in lines:
            share = min(wanted, int(line.quantity) - counts.get(line.id, 0))
            counts[line.id], wanted = counts.get(line.id, 0) + share, wanted - share
    return [(line, counts[line.id]) for line in order.order.line_items if counts.get(line.id)]


def only_one(goods: Picked) -> Picked:
    """The goods, if they are a single thing, so that nobody need say which."""
    return goods if sum(count for _, count in goods) == 1 else []


def ask_which(choices: Picked, *opening: Paragraph) -> Handling:
    if not choices:
        return Handling(opening=opening, notices=("Nothing of the order is left to choose from.",), needs_decision=True)
    [(line, count), *others] = choices
    how_many = say("how_many", count=str(count), item=line.name)
    return Handling(
        opening=(*opening, say("which_items", items=listed(choices)) if others or count == 1 else how_many),
        notices=("It is not clear which items are meant. If the message says, pick them.",),
        waits_for="customer",
    )


def listed(goods: Iterable[tuple[LineItem, int | Decimal]]) -> str:
    return "\n".join(units(Decimal(count), line.name) for line, count in goods)


def can_order(product: Product, count: int = 1) -> bool:
    return product.status != "trash" and (product.has_in_stock(count) or product.takes_backorders)


def variation_meant(words: str, variations: Sequence[Product], now: Product | None = None) -> Product | None:
    """The one that a SKU, an id or options such as "L" or "blue" name. The others stay as `now` has them."""
    for variation in variations:
        if words.strip().casefold() in (variation.sku.casefold() or None, f"id:{variation.id}"):
            return variation
    known = (text for each in variations for one in each.attributes for text in (one.name,))
    wanted = (
        _words(words)
        - _FILLER
        - _words(" ".join([*known, variations[0].name.rpartition(" - ")[0] if variations else ""]))
    )
    fitting = [each for each in variations if wanted and _is_named(each, wanted)]
    if len(fitting) > 1 and now:
        kept = [sum(option in now.attributes for option in each.attributes) for each in fitting]
        fitting = [each for each, count in zip(fitting, kept, strict=True) if count == max(kept)]
    return fitting[0] if len(fitting) == 1 else None


def _is_named(variation: Product, wanted: set[str]) -> bool:
    """Every word must be accounted for, so "extra large" never means Large. "L" and "large" stand for each other."""
    options = [_words(attribute.option) for attribute in variation.attributes]
    rest = wanted.difference(*(option for option in options if option <= wanted))
    single = [word for option in options if len(option) == 1 and not option <= wanted for word in option]
    return not rest or (len(rest) == 1 and any(_abbreviates(min(rest), word) for word in single))


def _abbreviates(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return short.isalpha() and long in ("small", "medium", "large") and short == long[0]


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+(?:[.,]\d+)?", fold(text)))
