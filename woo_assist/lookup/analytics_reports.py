"""Reading a report, along with how far it can be trusted."""

import asyncio
from dataclasses import dataclass
from datetime import datetime

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.lookup.analytics_query import SalesQuery, TopQuery
from woo_assist.lookup.context import ToolContext
from woo_assist.phrases import joined
from woo_assist.woo import analytics
from woo_assist.woo.analytics import DateType, Freshness, Revenue, TopSeller
from woo_assist.woo.store_time import Days, moment_text

_COUNTED_WHEN: dict[DateType, str] = {"date_paid": "paid", "date_created": "placed", "date_completed": "completed"}


@dataclass(frozen=True)
class SalesReport:
    query: SalesQuery
    revenue: Revenue
    earlier: Revenue | None
    definition: str
    freshness: str
    lag: str
    """Empty unless orders of these days may be missing."""
    mixed: str
    """Empty unless some of the orders are in another currency."""


@dataclass(frozen=True)
class TopReport:
    query: TopQuery
    sellers: list[TopSeller]
    total: int
    definition: str
    freshness: str
    lag: str
    mixed: str


async def read_sales(query: SalesQuery, context: ToolContext) -> SalesReport:
    reader = context.reader
    revenue, earlier, freshness, (date_type, recent) = await asyncio.gather(
        analytics.fetch_revenue(reader, query.days, query.interval),
        _earlier_revenue(query, context),
        analytics.fetch_freshness(reader, context.store),
        _recent_sales(query.days, context),
    )
    if recent.times and not revenue.totals.orders_count:
        raise _not_imported(query.days, freshness, context)
    definition = (
        f"Orders count on the day they were {_COUNTED_WHEN[date_type]}, and refunds on the day they were made. "
        "Total sales are after refunds and coupons, with tax and shipping; net sales leave out tax and shipping. "
        "Pending, failed and cancelled orders are left out, unless the store's Analytics settings differ. "
        "Analytics itself converts no currencies."
    )
    definition += _gap(revenue.totals, context)
    lag = _scheduled_lag(query.days, freshness) or _observed_lag(revenue, recent.times)
    if earlier and query.earlier and not earlier.totals.orders_count:
        _, before = await _recent_sales(query.earlier, context)
        if before.times:
            lag = f"{lag} The comparison is not reliable: Analytics lacks the orders of {query.earlier}.".strip()
    return SalesReport(query, revenue, earlier, definition, freshness.text, lag, _mixed(recent, context))


def _gap(totals: analytics.Figures, context: ToolContext) -> str:
    """Why gross sales less returns and coupons are not the net sales, where they are not."""
    currency = context.store.currency
    gap = currency.round(totals.net_revenue - (totals.gross_sales - totals.refunds - totals.coupons))
    side = "above" if gap > 0 else "below"
    lead = f" Net sales are {currency.text(abs(gap))} {side} gross sales less returns and coupons"
    if 0 < gap <= totals.refunds:
        return f"{lead}, because returns include refunded tax and shipping."
    return f"{lead}, and the store does not say why." if gap else ""


async def read_top_sellers(query: TopQuery, context: ToolContext) -> TopReport:
    (sellers, total), freshness, recent = await asyncio.gather(
        analytics.fetch_top_sellers(context.reader, query.days, query.count),
        analytics.fetch_freshness(context.reader, context.store),
        analytics.fetch_recent_sales(context.reader, query.days, "date_created"),
    )
    if not sellers and recent.times:
        raise _not_imported(query.days, freshness, context)
    definition = (
        "Ranked by items sold, less those refunded, on the day the order was placed. Variations count towards their "
        "product. Net sales leave out tax and shipping."
    )
    lag = _scheduled_lag(query.days, freshness)
    return TopReport(query, sellers, total, definition, freshness.text, lag, _mixed(recent, context))


async def _earlier_revenue(query: SalesQuery, context: ToolContext) -> Revenue | None:
    return await analytics.fetch_revenue(context.reader, query.earlier, query.interval) if query.earlier else None


async def _recent_sales(days: Days, context: ToolContext) -> tuple[DateType, analytics.RecentSales]:
    date_type = await context.once("date_type", lambda: analytics.fetch_date_type(context.reader))
    return date_type, await analytics.fetch_recent_sales(context.reader, days, date_type)


def _mixed(recent: analytics.RecentSales, context: ToolContext) -> str:
    code = context.store.currency.code
    if not (others := sorted(recent.currencies - {code})):
        return ""
    return (
        f"These amounts mix currencies: some orders are in {joined(others)}, and Analytics adds them up as if they "
        f"were in {code}, unless a multi-currency plugin converts them."
    )


def _not_imported(days: Days, freshness: Freshness, context: ToolContext) -> ToolError:
    """Analytics answers zeros for days that it has not imported, as it does for days with no sales."""
    advice = freshness.text if freshness.misses_part_of(days) else "Its import may be stuck, or may never have run."
    return ToolError(
        f"Analytics is behind: the store has orders for {days}, but Analytics has none of them yet. {advice}",
        Failure.STORE,
        link=context.link("Open Analytics in wp-admin", "revenue"),
    )


def _scheduled_lag(days: Days, freshness: Freshness) -> str:
    return f"The latest orders may be missing. {freshness.text}" if freshness.misses_part_of(days) else ""


def _observed_lag(revenue: Revenue, sale_times: list[datetime]) -> str:
    """A store that says it imports at once can still be stuck: an order then falls in an interval that has none."""
    empty = [bucket for bucket in revenue.intervals if not bucket.subtotals.orders_count]
    missing = [time for time in sale_times if any(bucket.date_start <= time <= bucket.date_end for bucket in empty)]
    if not missing:
        return ""
    return f"Analytics is behind, so these figures are too low: it lacks an order of {moment_text(min(missing))}."
