"""Figures that follow the date or the store, read from its REST API. No tool's code is used, since that is on trial."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import date, timedelta
from html import unescape
from typing import Any

from woo_assist.woo.connection import Params
from woo_assist.woo.orders import CORE_STATUSES
from woo_assist.woo.reader import StoreReader

PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")
"""A figure, or a doubled brace, which stands for itself."""
PERIODS = ("today", "yesterday", "this_week", "last_week", "this_month", "last_month")


class NoFigure(Exception):
    """The store has no such figure, as when it has no orders."""


@dataclass(frozen=True)
class StoreFigures:
    reader: StoreReader
    today: date
    first_weekday: int

    async def value(self, figure: str) -> str:
        name, argument = _parts(figure)
        return str(await _FIGURES[name][0](self, argument))

    async def _sales(self, period: str) -> str:
        reply = await self.reader.get("wc-analytics/reports/revenue/stats", self._span(period) | {"interval": "year"})
        return f"{float(reply.data['totals']['total_sales']):.2f}"

    async def _top_product(self, period: str) -> str:
        rows = await self._top_sellers(period)
        return "|".join(unescape(row["extended_info"]["name"]) for row in rows)

    async def _top_units(self, period: str) -> object:
        return (await self._top_sellers(period))[0]["items_sold"]

    async def _orders_placed(self, period: str) -> object:
        # Unlike Analytics, a list leaves out what falls on its bounds.
        first, last = self._days(period)
        bounds = {"after": f"{first - timedelta(days=1)}T23:59:59", "before": f"{last + timedelta(days=1)}T00:00:00"}
        return (await self.reader.get("wc/v3/orders", bounds | {"_fields": "id"})).total

    async def _orders_with(self, status: str) -> object:
        return (await self.reader.get("wc/v3/orders", {"status": status, "_fields": "id"})).total

    async def _newest_order(self, field: str) -> object:
        order = await self._first("wc/v3/orders", {})
        return _given({**order, **order["billing"]}[field or "number"], f"The newest order has no {field}.")

    async def _newest_product(self, field: str) -> object:
        product = await self._first("wc/v3/products", {"type": "simple", "status": "publish"})
        return _given(product[field or "name"], f"The newest product has no {field}.")

    async def _first(self, route: str, params: Params) -> Any:
        if not (rows := (await self.reader.get(route, {**params, "per_page": 1})).data):
            raise NoFigure(f"The store has no {route.rpartition('/')[2]}.")
        return rows[0]

    async def _top_sellers(self, period: str) -> list[Any]:
        """All that share the first place."""
        ranking = {"orderby": "items_sold", "order": "desc", "extended_info": "true"}
        rows = (await self.reader.get("wc-analytics/reports/products", self._span(period) | ranking)).data
        if not rows:
            raise NoFigure(f"The store sold nothing {period.replace('_', ' ')}.")
        return [row for row in rows if row["items_sold"] == rows[0]["items_sold"]]

    def _span(self, period: str) -> dict[str, Any]:
        first, last = self._days(period)
        return {"after": f"{first}T00:00:00", "before": f"{last}T23:59:59"}

    def _days(self, period: str) -> tuple[date, date]:
        today, day = self.today, timedelta(days=1)
        week, month = today - day * ((today.weekday() - self.first_weekday) % 7), today.replace(day=1)
        return {
            "today": (today, today),
            "yesterday": (today - day, today - day),
            "this_week": (week, today),
            "last_week": (week - 7 * day, week - day),
            "this_month": (month, today),
            "last_month": ((month - day).replace(day=1), month - day),
        }[period]


_FIGURES: dict[str, tuple[Callable[[StoreFigures, str], Awaitable[object]], tuple[str, ...]]] = {
    "sales": (StoreFigures._sales, PERIODS),
    "top_product": (StoreFigures._top_product, PERIODS),
    "top_units": (StoreFigures._top_units, PERIODS),
    "orders_placed": (StoreFigures._orders_placed, PERIODS),
    "orders_with": (StoreFigures._orders_with, CORE_STATUSES),
    "newest_order": (StoreFigures._newest_order, ("", "total", "email", "last_name")),
    "newest_product": (StoreFigures._newest_product, ("", "sku", "price")),
}


def check_figure(figure: str) -> None:
    name, argument = _parts(figure)
    if name not in _FIGURES:
        raise ValueError(f"{{{figure}}} is not a figure. Choose from {', '.join(_FIGURES)}")
    if argument not in (allowed := _FIGURES[name][1]):
        raise ValueError(f"in {{{figure}}}, {name} is followed by one of {', '.join(filter(None, allowed))}")


def _parts(figure: str) -> tuple[str, str]:
    name, *words = figure.lower().split() or [""]
    return name, ("-" if name == "orders_with" else "_").join(words)


def _given(value: object, otherwise: str) -> str:
    if not value:
        raise NoFigure(otherwise)
    return unescape(str(value))
