"""The analytics card: sales with a chart, or top sellers."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import Literal

from woo_assist.agent.tools import ToolError
from woo_assist.cards.base import Card, Fold, Headline
from woo_assist.cards.markup import Markup, dotted, fact, facts, phrase, quiet, table, tag, text_only, warning
from woo_assist.lookup.analytics_query import SalesQuery, read_card_id
from woo_assist.lookup.analytics_reports import SalesReport, TopReport, read_sales, read_top_sellers
from woo_assist.lookup.context import ToolContext
from woo_assist.phrases import counted
from woo_assist.values import Frozen, Reference
from woo_assist.woo.analytics import Bucket, Figures, Interval, Revenue, TopSeller
from woo_assist.woo.money import Currency
from woo_assist.woo.store_time import Days, day_text, moment_text

MEASURES = {
    "total_sales": "Total sales",
    "net_revenue": "Net sales",
    "orders_count": "Orders",
    "avg_order_value": "Average order value",
    "num_items_sold": "Items sold",
    "gross_sales": "Gross sales",
    "refunds": "Returns",
    "coupons": "Coupons",
    "taxes": "Taxes",
    "shipping": "Shipping",
}
"""The store's names for its figures, and the words on its Analytics screen."""
NOTHING_SOLD = "Nothing was sold in these days."
_HEADLINE_FIGURES = 4


class Figure(Frozen):
    label: str
    value: str
    earlier: str = ""
    """The same figure for the days compared with."""
    change: str = ""
    """Such as "+12%". Empty with no comparison, or one with zero."""

    def markup(self) -> Markup:
        trend = "span" if self.change == "+0%" else "span.down" if self.change.startswith("-") else "span.up"
        before = tag("span.quiet", self.earlier and f"{self.change and ' '}from {self.earlier}")
        return fact(self.label, tag("div.big", self.value), phrase("div", tag(trend, self.change), before))


class Point(Frozen):
    label: str
    """The interval ("3 Mar 2026"), or the product's name."""
    value: float
    """What to draw: total sales, or items sold."""
    text: str
    """The value as staff read it."""
    detail: str
    """Such as "3 orders"."""
    start: datetime | None = None
    """For sales, when the interval starts, in the store's time."""


class Series(Frozen):
    name: str
    points: tuple[Point, ...]


class AnalyticsCard(Card):
    icon = "monitoring"

    kind: Literal["sales", "top_sellers"]
    period: str
    compared_with: str = ""
    figures: tuple[Figure, ...] = ()
    """For sales. The first four are the headline."""
    measure: str
    """What the series hold: "Total sales by day", "Items sold"."""
    currency: str
    series: tuple[Series, ...]
    """Sales run oldest first, and a second series is the comparison, to be drawn point against point; it can be a point
    longer or shorter. Top sellers are one series, best first."""
    definition: str
    freshness: str
    lag: str = ""
    """A warning that orders may be missing."""
    mixed: str = ""
    """A warning that the amounts add up several currencies."""

    @property
    def caption(self) -> str:
        return f"{self.definition} {self.freshness}"

    def headline(self) -> Headline:
        badge = "Behind" if self.lag else "Mixed currencies" if self.mixed else ""
        return Headline(self.title, badge, "orange", self.figures[0].value if self.figures else "")

    def body(self) -> Markup:
        main = facts(*(figure.markup() for figure in self.figures[:_HEADLINE_FIGURES]))
        chart = [f"{point.label}: {dotted(point.text, point.detail)}" for one in self.series for point in one.points]
        drawn = text_only(*chart or [NOTHING_SOLD], self.caption)
        return tag("div.card", warning(self.lag), warning(self.mixed), main, quiet(self.measure), drawn)

    def folds(self) -> Sequence[Fold]:
        return [Fold("figures", "All figures", tag("div.card", self._all_figures()))] if self.series[0].points else []

    def _all_figures(self) -> Markup:
        if self.kind == "top_sellers":
            sellers = ((point.label, point.detail, point.text) for point in self.series[0].points)
            return table(("Product", "Sales", "Items"), sellers)
        if not self.compared_with:
            return table(("", self.period), ((each.label, each.value) for each in self.figures))
        rows = ((each.label, each.value, each.earlier, each.change) for each in self.figures)
        return table(("", self.period, self.compared_with, "Change"), rows)


def measure_of(figures: Figures, name: str, currency: Currency) -> Decimal | int:
    """The store sends floats with noise, which its screen rounds."""
    value: Decimal | int = getattr(figures, name)
    return currency.round(value) if isinstance(value, Decimal) else value


def seller_name(seller: TopSeller) -> str:
    return seller.extended_info.name or f"Deleted product {seller.product_id}"


def sales_card(report: SalesReport, context: ToolContext) -> AnalyticsCard:
    query, currency = report.query, context.store.currency
    runs = [(query.days, report.revenue), (query.earlier, report.earlier)]
    return AnalyticsCard(
        family="analytics",
        id=query.card_id,
        title=f"Sales, {query.days}",
        link=context.link("Open Analytics in wp-admin", "revenue"),
        as_of=moment_text(context.now()),
        kind="sales",
        period=str(query.days),
        compared_with=str(query.earlier or ""),
        figures=tuple(_figure(name, report, currency) for name in MEASURES),
        measure=f"Total sales by {query.interval}",
        currency=currency.code,
        series=tuple(_series(days, revenue, query.interval, currency) for days, revenue in runs if days and revenue),
        definition=report.definition,
        freshness=report.freshness,
        lag=report.lag,
        mixed=report.mixed,
    )


def top_card(report: TopReport, context: ToolContext) -> AnalyticsCard:
    days, currency = report.query.days, context.store.currency
    points = [
        Point(
            label=seller_name(seller),
            value=seller.items_sold,
            text=f"{seller.items_sold} sold",
            detail=f"{currency.text(seller.net_revenue)} net sales in {counted(seller.orders_count, 'order')}",
        )
        for seller in report.sellers
    ]
    return AnalyticsCard(
        family="analytics",
        id=report.query.card_id,
        title=f"Top sellers, {days}",
        link=context.link("Open Analytics in wp-admin", "top_sellers"),
        as_of=moment_text(context.now()),
        kind="top_sellers",
        period=str(days),
        measure="Items sold",
        currency=currency.code,
        series=(Series(name=str(days), points=tuple(points)),),
        definition=report.definition,
        freshness=report.freshness,
        lag=report.lag,
        mixed=report.mixed,
    )


async def resolve_reports(card_ids: Sequence[str], context: ToolContext) -> list[Card | ToolError]:
    return await asyncio.gather(*(_resolve(card_id, context) for card_id in card_ids))


async def _resolve(card_id: str, context: ToolContext) -> Card | ToolError:
    card: Card | None = context.fetched.get(Reference("analytics", card_id))
    if card:
        return card
    try:
        query = read_card_id(card_id)
        if isinstance(query, SalesQuery):
            return sales_card(await read_sales(query, context), context)
        return top_card(await read_top_sellers(query, context), context)
    except ToolError as error:
        return error


def _figure(name: str, report: SalesReport, currency: Currency) -> Figure:
    def text(value: Decimal | int) -> str:
        return currency.text(value) if isinstance(value, Decimal) else str(value)

    now = measure_of(report.revenue.totals, name, currency)
    if report.earlier is None:
        return Figure(label=MEASURES[name], value=text(now))
    was = measure_of(report.earlier.totals, name, currency)
    change = (
        f"{int((Decimal(now - was) * 100 / abs(Decimal(was))).quantize(Decimal(1), ROUND_HALF_UP)):+}%" if was else ""
    )
    return Figure(label=MEASURES[name], value=text(now), earlier=text(was), change=change)


def _series(days: Days, revenue: Revenue, interval: Interval, currency: Currency) -> Series:
    points = [
        Point(
            label=_bucket_label(bucket, interval),
            value=float(currency.round(bucket.subtotals.total_sales)),
            text=currency.text(bucket.subtotals.total_sales),
            detail=counted(bucket.subtotals.orders_count, "order"),
            start=bucket.date_start,
        )
        for bucket in revenue.intervals
    ]
    return Series(name=str(days), points=tuple(points))


def _bucket_label(bucket: Bucket, interval: Interval) -> str:
    if interval == "hour":
        return moment_text(bucket.date_start)
    if interval == "day":
        return day_text(bucket.date_start)
    # The first and last intervals are cut to the days asked for, so "March" could be untrue.
    return str(Days(bucket.date_start.date(), bucket.date_end.date()))
