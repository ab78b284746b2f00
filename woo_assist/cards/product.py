"""The product and variation cards."""

import asyncio
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, Literal

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.cards.about import About, read_about
from woo_assist.cards.base import Card, Fold, Headline
from woo_assist.cards.markup import Markup, dotted, fact, facts, quiet, table, tag
from woo_assist.lookup import product_text as wording
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.products import first_variations
from woo_assist.values import Link, Reference
from woo_assist.woo.products import Product, ProductDetails, fetch_as, fetch_by_sku
from woo_assist.woo.store_time import moment_text

_ID = re.compile(r"#?(?:(?P<parent>[0-9]{1,18})\s*/\s*)?(?P<id>[0-9]{1,18})")
_MAX_VARIATIONS_IN_FULL = 3
_STOCK_COLOURS = {"instock": "green", "onbackorder": "orange", "outofstock": "red"}

StockForm = Literal["quantity", "status", "none"]


class ItemCard(Card):
    """What product and variation cards share."""

    icon = "inventory_2"

    sku: str
    status: str
    """Such as "Published", "Draft"; for a variation, "Enabled" or "Disabled"."""
    is_published: bool
    price: str
    """What a customer pays now: "$18.00", or "$18.00 to $22.00"."""
    on_sale: bool
    sale: str
    """A running, scheduled or past sale in words, or empty."""
    stock: str
    """Such as "12 in stock", "Out of stock"."""

    about: About = About()

    has_price_form: bool
    regular_price: str
    """This and `sale_price` are what a price form starts with: "18.00", or empty."""
    sale_price: str
    currency: str
    stock_form: StockForm
    """`quantity` takes `stock_quantity` or `stock_change`, and `status` takes `stock_status`."""
    stock_quantity: int | float | None
    stock_status: str
    """The store's own word: `instock`, `outofstock` or `onbackorder`."""

    def headline(self) -> Headline:
        details = dotted(self.sku, self.price, "" if self.is_published else self.status)
        return Headline(self.title, self.stock, _STOCK_COLOURS.get(self.stock_status, "gray"), details)

    def folds(self) -> Sequence[Fold]:
        return self.about.folds()

    def links(self) -> Sequence[Link]:
        return [link for link in (self.about.shop_link, self.link) if link]

    def _facts(self, *kind: str) -> Markup:
        return facts(
            fact("Price", tag("div.big", self.price), quiet(self.sale)),
            fact("Stock", tag("div.big", self.stock)),
            fact("SKU", self.sku),
            fact("Status", self.status, quiet(*kind)),
        )


class VariationCard(ItemCard):
    options: str
    """Such as "Blue, Large"."""

    def body(self) -> Markup:
        return tag("div.card", self._facts("Variation", self.options), self.about.markup())

    def cells(self) -> Sequence[str]:
        stock = dotted(self.stock, "" if self.is_published else self.status)
        return self.options, self.sku, stock, f"{self.price} (sale)" if self.on_sale else self.price


class ProductCard(ItemCard):
    kind: str
    """Such as "Simple", "Variable"."""
    variations: tuple[VariationCard, ...] = ()
    variation_count: int = 0
    """It can be more than the card lists."""

    def body(self) -> Markup:
        unlisted = self.variation_count - len(self.variations)
        return tag(
            "div.card",
            self._facts(self.kind),
            self.about.markup(),
            table(("Variation", "SKU", "Stock", "Price"), (variation.cells() for variation in self.variations)),
            quiet(f"{unlisted} more are in wp-admin." if unlisted > 0 else ""),
        )

    def records(self) -> Sequence[Reference]:
        return [self.reference, *(variation.reference for variation in self.variations)]


async def resolve_items(ids: Sequence[str], context: ToolContext) -> list[Card | ToolError]:
    """Serves both families, since products and variations share one run of ids. A SKU is taken too."""
    at_hand = {item.id: item for item in context.fetched.values() if isinstance(item, Product)}
    numbers = dict.fromkeys(int(match["id"]) for id in ids if (match := _ID.fullmatch(id)))
    # What a list returned has no description, which a long run of variations goes without.
    unread = [each for each in numbers if not (each in at_hand and _is_enough(at_hand[each], len(ids)))]
    at_hand |= await fetch_as(ProductDetails, context.reader, unread)
    return await asyncio.gather(*(_resolve(id, at_hand, context) for id in ids))


def _is_enough(item: Product, cards: int) -> bool:
    return isinstance(item, ProductDetails) or (item.is_variation and cards > _MAX_VARIATIONS_IN_FULL)


async def _resolve(id: str, at_hand: dict[int, Product], context: ToolContext) -> Card | ToolError:
    if match := _ID.fullmatch(id):
        item = at_hand.get(int(match["id"]))
    else:
        found = [each.id for each in await fetch_by_sku(context.reader, id)]
        item = next(iter((await fetch_as(ProductDetails, context.reader, found[:1])).values()), None)
    if match and match["parent"] and (item is None or item.parent_id != int(match["parent"])):
        return ToolError(f"Product {match['parent']} has no variation {match['id']}.", Failure.NOT_FOUND)
    if item is None:
        return ToolError(f"There is no product with the {'id' if match else 'SKU'} {id}.", Failure.NOT_FOUND)
    if item.is_variation:
        return _variation_card(item, context).model_copy(update={"about": await read_about(item, context)})
    variations, about = await asyncio.gather(_variations_of(item, context), read_about(item, context))
    return ProductCard(
        **_shared(item, context, variations),
        about=about,
        kind=item.type.capitalize(),
        variations=tuple(_variation_card(variation, context) for variation in variations),
        variation_count=len(item.variations),
    )


async def _variations_of(product: Product, context: ToolContext) -> list[Product]:
    references = [Reference("variation", f"{product.id}/{id}") for id in sorted(product.variations)]
    if all(reference in context.fetched for reference in references):
        return [context.fetched[reference] for reference in references]
    return await first_variations(product, context)


def _variation_card(item: Product, context: ToolContext) -> VariationCard:
    return VariationCard(**_shared(item, context), options=item.options)


def _shared(item: Product, context: ToolContext, variations: Sequence[Product] = ()) -> dict[str, Any]:
    def for_form(price: Decimal | None) -> str:
        return "" if price is None else context.store.currency.typeable(price)

    reference = wording.reference_of(item)
    return {
        "family": reference.family,
        "id": reference.id,
        "title": item.full_name,
        "link": wording.link_to(item, context),
        "as_of": moment_text(context.now()),
        "sku": item.sku,
        "status": wording.status_text(item.status, item),
        "is_published": item.status == "publish",
        "price": wording.price_text(item, context, variations),
        "on_sale": item.on_sale,
        "sale": wording.sale_text(item, context),
        "stock": wording.stock_text(item),
        "has_price_form": item.has_own_price and item.status != "trash",
        "regular_price": for_form(item.regular_price),
        # A form sends back what it starts with, and sending a past sale's price would start that sale again.
        "sale_price": "" if item.sale_is_over(context.now()) else for_form(item.sale),
        "currency": context.store.currency.code,
        "stock_form": _stock_form(item),
        "stock_quantity": None if item.stock_keeper == "none" else item.stock_quantity,
        "stock_status": item.stock_status,
    }


def _stock_form(item: Product) -> StockForm:
    if item.status == "trash" or item.type in ("grouped", "external") or item.stock_keeper == "parent":
        return "none"
    if item.stock_keeper == "own":
        return "quantity"
    return "none" if item.is_variable else "status"
