"""`products_list`."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from woo_assist.agent.tools import ToolResult
from woo_assist.clock import Clock
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.product_text import rows_of, sentence_of, stock_status_text
from woo_assist.lookup.products import find_categories, parents_of, remember
from woo_assist.phrases import page_sentence
from woo_assist.tools.arguments import Keyword, PageNumber, PerPage
from woo_assist.tools.commands import (
    WrongUse,
    look_up,
    required,
)
from woo_assist.tools.definition import Command, ReadDefinition, Script
from woo_assist.tools.products.arguments import STATUSES, Status, StockStatus
from woo_assist.values import JsonObject
from woo_assist.woo.products import PRODUCTS, Product, fetch_by_sku, fetch_low_stock

_PLURAL_S = re.compile(r"(?<=[a-z]{2}[a-rt-z])s\b", re.IGNORECASE)


class ProductsList(ReadDefinition):
    """Find products and variations, with price and stock."""

    tool = "products_list"
    title = "Product search"

    search: str | None = Field(None, description="Words of a name or SKU")
    sku: str | None = Field(None, description="Exact SKU")
    category: str | None = Field(None, description="Its name")
    status: Status | None = None
    stock_status: StockStatus | None = None
    low_stock: bool = Field(False, description="Running low or sold out, variations too")
    orderby: Annotated[Literal["date", "title", "price", "popularity"], Keyword] | None = None
    page: PageNumber = 1
    per_page: PerPage = 20

    @model_validator(mode="after")
    def _store_can_answer(self) -> Self:
        if self.status and self.status not in (*STATUSES, "trash", "any"):
            raise ValueError(f"status must be one of {', '.join(STATUSES)}")
        if self.low_stock and (self.search or self.sku or self.category or self.stock_status or self.orderby):
            raise ValueError("the store cannot search, filter or sort its low stock list; send low_stock alone")
        if self.sku and self.category:
            raise ValueError("give either sku or category")
        if self.search and self.sku and self.search.casefold() != self.sku.casefold():
            raise ValueError("give either search or sku")
        # The store drops the word "0", and with no word left it returns everything.
        if self.search and not set(_search_words(self.search).split()) - {"0"}:
            raise ValueError(f"the store cannot search for {self.search}; give more of the name or SKU")
        return self

    @classmethod
    def commands(cls) -> list[Command]:
        return [
            Command(
                "/product",
                "/product TEXT or SKU",
                "Find products",
                _product_command,
                ("sku", "item"),
                ("products", "sku"),
            ),
            Command("/category", "/category NAME", "List a category's products", _category_command, ("categories",)),
            Command("/low-stock", "/low-stock", "List what is running out", _low_stock_command, ("low", "inventory")),
        ]

    def doing(self) -> str:
        if self.low_stock:
            return "Checking what is low in stock"
        wanted = self.sku or self.search
        return f"Looking for the product “{wanted}”" if wanted else "Listing products"

    async def run(self, context: ToolContext) -> ToolResult:
        items, total = await self._find(context)
        # Staff ask about "headlamps", and the store finds only words that a name contains.
        if not total and self.search and (singular := _PLURAL_S.sub("", self.search)) != self.search:
            result = await self.model_copy(update={"search": singular}).run(context)
            if not result.empty:
                return result
        filters = self.model_dump(exclude={"page", "per_page"}, exclude_defaults=True)
        structured: JsonObject = {
            "total": total,
            "page": self.page,
            "more": self.page * self.per_page < total,
            "filters": filters,
        }
        if caveat := self._caveat(context, total):
            structured["note"] = caveat
        return ToolResult(
            structured | rows_of("products", items, context),
            f"{self._summary(items, total, context)} {caveat}".strip(),
            empty=not items,
            references=remember(items, context),
            related=parents_of(items),
        )

    async def _find(self, context: ToolContext) -> tuple[list[Product], int]:
        status = None if self.status == "any" else self.status
        params: dict[str, str | int] = {"page": self.page, "per_page": self.per_page}
        if status:
            params["status"] = status
        if self.low_stock:
            return await fetch_low_stock(context.reader, params)
        if self.sku:
            found = await fetch_by_sku(context.reader, self.sku)
            found = [i for i in found if status in (None, i.status) and self.stock_status in (None, i.stock_status)]
            return found[(self.page - 1) * self.per_page :][: self.per_page], len(found)
        if self.search:
            # A version that lacks the second filter would return everything, and one that has it drops the first.
            params |= dict.fromkeys(("search", "search_name_or_sku"), _search_words(self.search))
        if self.category:
            params["category"] = ",".join(str(each.id) for each in await find_categories(self.category, context))
        if self.stock_status:
            params["stock_status"] = self.stock_status
        if orderby := self.orderby or ("title" if self.search else None):
            params |= {"orderby": orderby, "order": "asc" if orderby in ("title", "price") else "desc"}
        items, total = await context.reader.page(Product, PRODUCTS, params)
        if self.search and not total and not _searches_both(context):
            del params["search"], params["search_name_or_sku"]
            items, total = await context.reader.page(Product, PRODUCTS, params | {"search_sku": self.search})
        if self.search and not self.orderby:
            wanted = self.search.casefold()
            items.sort(key=lambda item: wanted not in (item.sku.casefold(), item.name.casefold()))
        return items, total

    def _summary(self, items: Sequence[Product], total: int, context: ToolContext) -> str:
        conditions = [
            "low in stock or sold out" if self.low_stock else "",
            stock_status_text(self.stock_status).lower() if self.stock_status else "",
            f"with the SKU {self.sku}" if self.sku else "",
            f"with “{self.search}” in the name or SKU" if self.search and not self.sku else "",
            f"in the category {self.category}" if self.category else "",
            f"with the status {self.status}" if self.status not in (None, "any") else "",
        ]
        where = ", ".join(filter(None, conditions)) or "in the store"
        found = page_sentence("product", where, total, self.page, self.per_page)
        return f"{found} {sentence_of(items[0], context)}" if total == len(items) == 1 else found

    def _caveat(self, context: ToolContext, total: int) -> str:
        if self.search and not self.sku and total and not _searches_both(context):
            return "This version of WooCommerce searches SKUs only when no name matches."
        if self.low_stock:
            return "The store leaves out what is on backorder and what it does not count."
        if self.stock_status and not (self.search or self.sku):
            return "Single variations are not listed here; sold-out ones are in the low stock list."
        return ""


def _searches_both(context: ToolContext) -> bool:
    """Whether one request can search names and SKUs."""
    return context.store.at_least(9, 9)


def _search_words(typed: str) -> str:
    """The store matches each word as saved, where `&` may be `&amp;` and a quote may be straight or curly."""
    return " ".join(re.sub(r"['‘’\"“”]", " ", typed).replace("&", "& ").split())


def _product_command(typed: str, _: Clock) -> Script:
    return look_up(ProductsList.call(search=required(typed)))


def _category_command(typed: str, _: Clock) -> Script:
    return look_up(ProductsList.call(category=required(typed)))


def _low_stock_command(typed: str, _: Clock) -> Script:
    if typed:
        raise WrongUse
    return look_up(ProductsList.call(low_stock=True))
