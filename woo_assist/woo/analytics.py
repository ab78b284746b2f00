"""WooCommerce Analytics, asked as its own screens ask it. The older `wc/v3/reports` answer zeros on many stores."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, time
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BeforeValidator

from woo_assist.values import Frozen
from woo_assist.woo.connection import Params
from woo_assist.woo.errors import StoreMisshapen, StoreRefused
from woo_assist.woo.options import fetch_option
from woo_assist.woo.profile import StoreProfile
from woo_assist.woo.reader import PAGE, StoreReader, parse
from woo_assist.woo.records import Money, Record, Text
from woo_assist.woo.replies import Reply
from woo_assist.woo.store_time import Days, moment_text

Interval = Literal["hour", "day", "week", "month", "quarter", "year"]
DateType = Literal["date_paid", "date_created", "date_completed"]

_OFF = "Analytics is switched off on this store, so it has no sales figures."


class AnalyticsOff(StoreRefused):
    def __init__(self) -> None:
        super().__init__(
            f"{_OFF} It is switched on in WooCommerce under Settings, Advanced, Features.", 404, "rest_no_route"
        )


class Figures(Frozen):
    orders_count: int
    num_items_sold: int
    gross_sales: Decimal
    refunds: Decimal
    coupons: Decimal
    net_revenue: Decimal
    taxes: Decimal
    shipping: Decimal
    total_sales: Decimal
    avg_order_value: Decimal


class Bucket(Frozen):
    """Its times are the store's own, with no offset."""

    date_start: datetime
    date_end: datetime
    subtotals: Figures


class Revenue(Frozen):
    totals: Figures
    intervals: list[Bucket]


class _SellerInfo(Frozen):
    name: Text = ""
    sku: str = ""


class TopSeller(Frozen):
    product_id: int
    items_sold: int
    net_revenue: Decimal
    orders_count: int
    # PHP sends an empty object as a list.
    extended_info: Annotated[_SellerInfo, BeforeValidator(lambda info: info or {})] = _SellerInfo()


class Buyer(Record):
    """An account or a guest. Its figures count orders on hold, and leave out pending, failed and cancelled ones."""

    user_id: int | None = None
    name: Text = ""
    email: Text = ""
    orders_count: int = 0
    total_spend: Money = Decimal()
    date_last_order: datetime | None = None


class _ImportStatus(Frozen):
    mode: Literal["immediate", "scheduled"]
    last_processed_date: datetime | None = None
    next_scheduled: datetime | None = None


class _OrderDates(Frozen):
    currency: str = ""
    date_created: datetime | None = None
    date_paid: datetime | None = None
    date_completed: datetime | None = None


@dataclass(frozen=True)
class Freshness:
    """How orders reach Analytics. Times are in the store's zone."""

    mode: Literal["immediate", "scheduled", "off"]
    imported_until: datetime | None = None
    next_import: datetime | None = None

    def misses_part_of(self, days: Days) -> bool:
        return self.mode == "scheduled" and (self.imported_until is None or self.imported_until.date() <= days.last)

    @property
    def text(self) -> str:
        if self.mode == "off":
            return _OFF
        if self.mode == "immediate":
            return "Analytics imports each order shortly after it changes."
        last = f"last did at {moment_text(self.imported_until)}" if self.imported_until else "has not yet done so"
        following = f"the next import is due at {moment_text(self.next_import)}" if self.next_import else "none is due"
        return f"Analytics imports orders on a schedule and {last}; {following}."


async def fetch_freshness(reader: StoreReader, store: StoreProfile) -> Freshness:
    """A new store imports every 12 hours, so its figures can be half a day behind. Raises `StoreError`."""
    try:
        status = parse(_ImportStatus, (await _get(reader, "imports/status", {})).data)
    except AnalyticsOff:
        # Versions from before scheduled imports lack the route too.
        return Freshness("immediate" if await _has_reports(reader) else "off")
    last, following = (
        moment.replace(tzinfo=store.zone) if moment else None
        for moment in (status.last_processed_date, status.next_scheduled)
    )
    return Freshness(status.mode, last, following)


async def fetch_date_type(reader: StoreReader) -> DateType:
    """Which of an order's dates the store's revenue report goes by."""
    chosen = await fetch_option(reader, "wc_admin", "woocommerce_date_type")
    others: tuple[DateType, ...] = ("date_created", "date_completed")
    return next((other for other in others if other == chosen), "date_paid")


async def fetch_revenue(reader: StoreReader, days: Days, interval: Interval) -> Revenue:
    """The totals and every interval, oldest first."""
    query = {**_bounds(days), "interval": interval, "order": "asc", "per_page": PAGE}
    end = datetime.combine(days.last, time(23, 59, 59))
    intervals: list[Bucket] = []
    # The intervals show where the list ends, since a host may drop X-WP-TotalPages.
    while True:
        reply = await _get(reader, "reports/revenue/stats", {**query, "page": len(intervals) // PAGE + 1})
        page = parse(Revenue, reply.data)
        intervals += page.intervals
        if len(page.intervals) < PAGE or intervals[-1].date_end >= end:
            return Revenue(totals=page.totals, intervals=intervals)
        if intervals[-1] in intervals[:-1]:
            raise StoreMisshapen("The store's Analytics sent the same intervals twice.")


async def fetch_top_sellers(reader: StoreReader, days: Days, count: int) -> tuple[list[TopSeller], int]:
    """The products that sold most items, and how many products sold at all."""
    fields = "product_id,items_sold,net_revenue,orders_count,extended_info.name,extended_info.sku"
    query = {"orderby": "items_sold", "order": "desc", "extended_info": "true", "per_page": str(count)}
    with _expecting_analytics():
        return await reader.page(
            TopSeller, "wc-analytics/reports/products", {**_bounds(days), **query, "_fields": fields}
        )


async def fetch_buyers(reader: StoreReader, params: Params) -> tuple[list[Buyer], int]:
    with _expecting_analytics():
        query = {"per_page": PAGE, "force_cache_refresh": True, **params}
        return await reader.page(Buyer, "wc-analytics/reports/customers", query)


@dataclass(frozen=True)
class RecentSales:
    """The last orders of some days, read from the orders themselves."""

    times: list[datetime]
    """When Analytics should count the last few."""
    currencies: set[str]


async def fetch_recent_sales(reader: StoreReader, days: Days, date_type: DateType) -> RecentSales:
    params: Params = {**days.as_filter(), "status": "processing,completed", "per_page": PAGE}
    rows = await reader.rows(_OrderDates, "wc/v3/orders", params)
    times: list[datetime | None] = [getattr(row, date_type) for row in rows[:10]]
    currencies = {row.currency for row in rows if row.currency}
    return RecentSales([moment for moment in times if moment and moment.date() in days], currencies)


def _bounds(days: Days) -> Params:
    # Both ends are included, in store time. Analytics has a cache of its own, which only this flag passes.
    return {"after": f"{days.first}T00:00:00", "before": f"{days.last}T23:59:59", "force_cache_refresh": True}


async def _get(reader: StoreReader, route: str, params: Params) -> Reply:
    with _expecting_analytics():
        return await reader.get(f"wc-analytics/{route}", params)


@contextmanager
def _expecting_analytics() -> Iterator[None]:
    try:
        yield
    except StoreRefused as error:
        if error.code == "rest_no_route":
            raise AnalyticsOff from None
        raise


async def _has_reports(reader: StoreReader) -> bool:
    try:
        await _get(reader, "reports/revenue/stats", {"per_page": 1})
    except AnalyticsOff:
        return False
    return True
