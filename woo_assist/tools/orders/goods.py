"""Putting goods on an order. The store takes any id and any quantity, so what can be sold is checked here."""

import asyncio
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import units
from woo_assist.lookup.product_text import reference_of
from woo_assist.lookup.products import first_variations
from woo_assist.phrases import joined
from woo_assist.shop.effects.base import Effect
from woo_assist.shop.effects.goods import GoesOnBackorder
from woo_assist.tools.orders.items import Item
from woo_assist.values import JsonObject
from woo_assist.woo.money import shortest
from woo_assist.woo.orders import LineItem, Meta, Order
from woo_assist.woo.products import Product, fetch_by_sku, fetch_products
from woo_assist.woo.taxes import Charge, Taxes, fetch_taxes

_TAX_SERVICES = re.compile("avatax|avalara|taxjar|taxcloud|simple-sales-tax|stripe-tax|quaderno|vertex")


@dataclass(frozen=True)
class NewLine:
    product: Product
    quantity: int
    subtotal: Decimal = Decimal()
    total: Decimal = Decimal()
    details: Sequence[Meta] = ()
    """What the buyer entered for the line that it stands in for, such as an engraving."""

    def __str__(self) -> str:
        return units(Decimal(self.quantity), self.product.full_name)

    @property
    def item(self) -> JsonObject:
        return {"sku": f"id:{self.product.id}", "quantity": self.quantity}

    @property
    def ids(self) -> tuple[int, int]:
        """Its product's, and its variation's or 0."""
        return (self.product.parent_id, self.product.id) if self.product.is_variation else (self.product.id, 0)

    @property
    def charge(self) -> Charge:
        return Charge(total=self.total, tax_class=self.product.tax_class, tax_status=self.product.tax_status)

    @property
    def payload(self) -> JsonObject:
        product = self.product
        ids = {"product_id": product.parent_id, "variation_id": product.id}
        meta = [{"key": each.key, "value": each.value} for each in self.details]
        return {
            **(ids if product.is_variation else {"product_id": product.id}),
            "quantity": self.quantity,
            "subtotal": shortest(self.subtotal),
            "total": shortest(self.total),
            **({"meta_data": meta} if meta else {}),
        }

    def at_todays_price(self, order: Order, taxes: Taxes, context: ToolContext) -> "NewLine":
        product = self.product
        if order.currency != context.store.currency.code:
            raise ToolError(f"Order #{order.number} is in {order.currency}, and the store's prices are not.")
        if product.price is None:
            raise ToolError(f"{product.full_name} has no price.")
        amount = product.price * self.quantity
        amount = taxes.net(amount, product.tax_class) if product.tax_status == "taxable" else amount
        return replace(self, subtotal=amount, total=amount)


async def read_taxes(context: ToolContext) -> Taxes:
    """Raises `ToolError` where the tax on a changed or new order cannot be worked out in advance."""
    taxes, setup = await asyncio.gather(fetch_taxes(context.reader), context.setup())
    service = next((each.name for each in setup.plugins if _TAX_SERVICES.search(each.plugin)), None)
    if taxes and not service:
        return taxes
    why = f"{service} works out this store's tax" if service else "This store has too many tax rates to read"
    raise ToolError(f"{why}, so the total cannot be worked out in advance. A free replacement needs no tax.")


async def products_on(order: Order, context: ToolContext) -> dict[int, Product]:
    return await fetch_products(context.reader, sorted({line.goods_id for line in order.line_items} - {0}))


async def find_goods(
    items: Sequence[Item], order: Order, on_order: Mapping[int, Product], context: ToolContext
) -> list[NewLine]:
    """Each product once, at no charge. Raises `ToolError`."""
    products = await asyncio.gather(*(_find(item, order, on_order, context) for item in items))
    counts = Counter[int]()
    for item, product in zip(items, products, strict=True):
        counts[product.id] += item.quantity
    return [NewLine(product, counts[id]) for id, product in {each.id: each for each in products}.items()]


async def _find(item: Item, order: Order, on_order: Mapping[int, Product], context: ToolContext) -> Product:
    if named := {line.goods_id for line in order.line_items if item.names(line)} & on_order.keys():
        found = [on_order[id] for id in named]
    elif item.id:
        found = list((await fetch_products(context.reader, [item.id])).values())
    else:
        found = await fetch_by_sku(context.reader, item.sku)
    if not found or found[0].status == "trash":
        raise ToolError(f"The store has no product “{item.sku}”.", Failure.NOT_FOUND)
    product = found[0]
    if product.is_variable or len(found) > 1:
        options = await first_variations(product, context) or found
        choices = joined((f"{each.options or each.name} (id:{each.id})" for each in options[:12]), "or")
        raise ToolError(f"Say which {product.name} is meant: {choices}.", Failure.BAD_ARGUMENTS)
    if product.type not in ("simple", "variation"):
        raise ToolError(f"{product.name} is a {product.type} product, which can be put on an order only in wp-admin.")
    # A SKU that the store has is no invention, but any small number is some product's id.
    if item.id and not named:
        context.require_known(reference_of(product), product.full_name, product.sku, str(product.id))
    return product


def own_details(line: LineItem, product: Product | None) -> list[Meta]:
    """What the buyer entered, as opposed to what makes the line this variation, and the store's own marks."""
    options = {attribute.option.casefold() for attribute in product.attributes} if product else set()
    return [
        meta
        for meta in line.meta_data
        if not meta.key.startswith("_")
        and meta.key != "Backordered"
        and not options & {str(meta.value).casefold(), str(meta.display_value).casefold()}
    ]


def backorders(taking: Sequence[NewLine], returning: Sequence[NewLine] = ()) -> list[Effect]:
    """A warning for each line that is not in stock. Raises `ToolError` for one that cannot be backordered."""
    needed = Counter[int]()
    for lines, sign in ((taking, 1), (returning, -1)):
        for line in lines:
            needed[_counted_as(line.product)] += sign * line.quantity
    warnings: list[Effect] = []
    for product in (line.product for line in taking):
        there = product.stock_quantity or 0
        is_short = not product.has_in_stock(needed[_counted_as(product)])
        if is_short and not product.takes_backorders:
            left = f"has only {there} in stock" if product.manage_stock and there > 0 else "is out of stock"
            raise ToolError(f"{product.full_name} {left}, and takes no backorders. Nothing was proposed.")
        if is_short:
            warnings.append(GoesOnBackorder(name=product.full_name))
    return warnings


def _counted_as(product: Product) -> int:
    return product.parent_id if product.stock_keeper == "parent" else product.id


def contents(lines: Sequence[tuple[int, Decimal | int]]) -> str:
    """Products' ids with their quantities, in a form that compares."""
    return " ".join(sorted(f"{id}:{shortest(Decimal(quantity))}" for id, quantity in lines))
