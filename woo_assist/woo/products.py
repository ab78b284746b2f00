"""Products and variations, and the ways to read them."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Literal, Self, TypeVar

from pydantic import BeforeValidator

from woo_assist.woo.connection import Params
from woo_assist.woo.reader import PAGE, StoreReader
from woo_assist.woo.records import Listed, Record, Text
from woo_assist.woo.store_time import GmtTime

PRODUCTS = "wc/v3/products"

Price = Annotated[Decimal | None, BeforeValidator(lambda price: None if price == "" or price is False else price)]
_VariationId = Annotated[int, BeforeValidator(lambda each: each.get("id") if isinstance(each, dict) else each)]
"""A plugin may put each whole variation in place of its id."""
StockKeeper = Literal["own", "parent", "none"]


class Attribute(Record):
    name: Text = ""
    option: Text = ""
    """A variation's."""
    options: Listed[Text] = ()
    """A product's."""


class Category(Record):
    id: int
    name: Text = ""


class Product(Record):
    """A product or a variation: the product routes return both, with the same price and stock fields."""

    id: int
    parent_id: int = 0
    type: str = "variation"
    name: Text = ""
    sku: Text = ""
    status: str
    price: Price = None
    regular_price: Price = None
    sale_price: Price = None
    on_sale: bool = False
    virtual: bool = False
    downloadable: bool = False
    tax_status: Text = "taxable"
    tax_class: Text = ""
    date_on_sale_from_gmt: GmtTime | None = None
    date_on_sale_to_gmt: GmtTime | None = None
    manage_stock: bool | Literal["parent"] = False
    stock_quantity: int | float | None = None
    stock_status: str
    backorders: str = "no"
    attributes: Listed[Attribute] = ()
    variations: Listed[_VariationId] = ()
    categories: Listed[Category] = ()

    @property
    def is_variation(self) -> bool:
        return self.type.endswith("variation")

    @property
    def is_variable(self) -> bool:
        return self.type.startswith("variable")

    @property
    def has_own_price(self) -> bool:
        return not self.is_variable and self.type != "grouped"

    @property
    def sale(self) -> Decimal | None:
        """The sale price, running or not. The store reports a sale price of 0 as none."""
        is_free = self.has_own_price and self.on_sale and self.sale_price is None and self.price == 0
        return self.price if is_free else self.sale_price

    @property
    def stock_keeper(self) -> StockKeeper:
        """Whose count the quantity is."""
        if self.manage_stock == "parent":
            return "parent"
        return "own" if self.manage_stock else "none"

    @property
    def options(self) -> str:
        """What sets a variation apart: "Blue, Large"."""
        return ", ".join(attribute.option for attribute in self.attributes if attribute.option)

    @property
    def full_name(self) -> str:
        # With three attributes or more, the store names a variation just as its parent.
        return self.name if self.name.endswith(self.options) else f"{self.name} - {self.options}"

    @property
    def takes_backorders(self) -> bool:
        return self.backorders != "no" if self.manage_stock else self.stock_status == "onbackorder"

    def has_in_stock(self, count: int = 1) -> bool:
        return max(self.stock_quantity or 0, 0) >= count if self.manage_stock else self.stock_status == "instock"

    def sale_is_over(self, now: datetime) -> bool:
        return self.date_on_sale_to_gmt is not None and self.date_on_sale_to_gmt < now

    def under(self, parent_id: int, parent_name: str) -> Self:
        """A variation with its whole name, which the variation routes leave out."""
        name = f"{parent_name} - {self.options}" if self.options else parent_name
        return self.model_copy(update={"parent_id": parent_id, "name": name})


class Dimensions(Record):
    length: Text = ""
    width: Text = ""
    height: Text = ""


class ProductDetails(Product):
    permalink: Text = ""
    weight: Text = ""
    dimensions: Dimensions | None = None
    short_description: str = ""
    description: str = ""
    categories: Listed[Category] = ()
    total_sales: int = 0


P = TypeVar("P", bound=Product)


class _LowStockRow(Record):
    id: int
    parent_id: int = 0
    name: Text


def variations_route(parent_id: int) -> str:
    return f"{PRODUCTS}/{parent_id}/variations"


def only(ids: Sequence[int]) -> Params:
    """The filter for up to 100 ids. With none, the store would return everything."""
    return {"include": ",".join(map(str, ids)) or "0", "per_page": max(len(ids), 1), "orderby": "include"}


async def fetch_products(reader: StoreReader, ids: Sequence[int]) -> dict[int, Product]:
    """Those of the ids that exist, whether products, variations or in the trash."""
    return await fetch_as(Product, reader, ids)


async def fetch_as(entity: type[P], reader: StoreReader, ids: Sequence[int]) -> dict[int, P]:
    listed = await reader.rows(entity, PRODUCTS, only(ids)) if len(ids) > 1 else []
    found = {product.id: product for product in listed}
    # A list leaves out variations and the trash.
    rest = await asyncio.gather(*(reader.one(entity, f"{PRODUCTS}/{id}") for id in ids if id not in found))
    return found | {product.id: product for product in rest if product}


async def fetch_by_sku(reader: StoreReader, sku: str) -> list[Product]:
    """The store splits a SKU at commas, and ignores the filter where SKUs are off, so its answer is checked."""
    rows = await reader.rows(Product, PRODUCTS, {"sku": sku, "per_page": PAGE})
    return [row for row in rows if row.sku.casefold() == sku.casefold()]


async def fetch_variations(reader: StoreReader, parent: Product, params: Params) -> tuple[list[Product], int]:
    rows, total = await reader.page(Product, variations_route(parent.id), {"orderby": "id", "order": "asc", **params})
    return [row.under(parent.id, parent.name) for row in rows], total


async def fetch_low_stock(reader: StoreReader, params: Params) -> tuple[list[Product], int]:
    """What the store counts as low, sold-out items and variations included. The stock report leaves out the sold out.

    The route's rows have no SKU or price, so the records themselves are read too.
    """
    rows, total = await reader.page(_LowStockRow, "wc-analytics/products/low-in-stock", params)
    parents = dict.fromkeys(row.parent_id for row in rows)
    pages = await asyncio.gather(
        *(
            reader.rows(
                Product,
                variations_route(parent) if parent else PRODUCTS,
                only([row.id for row in rows if row.parent_id == parent]),
            )
            for parent in parents
        )
    )
    records = {record.id: record for page in pages for record in page}
    found = [records[row.id].model_copy(update=row.model_dump()) for row in rows if row.id in records]
    return found, total
