"""`analytics_orders` and `analytics_products`."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from woo_assist.agent.tools import Failure, ToolError, ToolResult
from woo_assist.cards.analytics import MEASURES, AnalyticsCard, measure_of, sales_card, seller_name, top_card
from woo_assist.clock import Clock
from woo_assist.lookup.analytics_query import SalesQuery, TopQuery, natural_interval, previous_period, previous_year
from woo_assist.lookup.analytics_reports import SalesReport, read_sales, read_top_sellers
from woo_assist.lookup.context import ToolContext
from woo_assist.phrases import counted
from woo_assist.tools.arguments import Dated, Keyword, PerPage
from woo_assist.tools.commands import WrongUse, look_up
from woo_assist.tools.definition import Command, ReadDefinition, Script
from woo_assist.tools.periods import PERIOD_HELP, read_period
from woo_assist.values import JsonObject, Reference
from woo_assist.woo.analytics import Figures, Interval
from woo_assist.woo.money import Currency
from woo_assist.woo.store_time import Days, Period, period_days

_DEFAULT_PERIOD: Period = "this_month"
_COMMAND_PERIOD = {"period": "last_30_days"}
_EARLIEST_YEAR = 2000
_INTERVAL_COLUMNS = ("orders_count", "total_sales", "net_revenue")


def _comparison(typed: Any) -> Any:
    """Models often take `compare` for a switch."""
    return {"true": "previous_period", "false": None, "none": None}.get(str(typed).lower(), typed)


_Comparison = Annotated[
    Annotated[Literal["previous_period", "previous_year"], Keyword] | None, BeforeValidator(_comparison)
]


class _PeriodRead(Dated, ReadDefinition):
    def _days(self, context: ToolContext) -> Days:
        if self.before and not self.after:
            raise ToolError("Give the first day (after) as well as the last.", Failure.BAD_ARGUMENTS)
        days = self.days(context) or period_days(_DEFAULT_PERIOD, context.today(), context.store.first_weekday)
        if days.first > context.today():
            raise ToolError(f"{days.first} is in the future: today is {context.today()}.", Failure.BAD_ARGUMENTS)
        if days.first.year < _EARLIEST_YEAR:
            raise ToolError(f"The first day must be in {_EARLIEST_YEAR} or later.", Failure.BAD_ARGUMENTS)
        return Days(days.first, min(days.last, context.today()))

    def _when(self) -> str:
        if self.after:
            return f"from {self.after}" + (f" to {self.before}" if self.before else "")
        if isinstance(self.period, int):
            return f"for the last {counted(self.period, 'day')}"
        return f"for {(self.period or _DEFAULT_PERIOD).replace('_', ' ')}"


class AnalyticsOrders(_PeriodRead):
    """Sales, orders, refunds and tax for a period (default this_month), as in the store's Analytics."""

    tool = "analytics_orders"
    title = "Sales figures"

    interval: Annotated[Interval, Keyword] | None = None
    compare: _Comparison = None

    @classmethod
    def commands(cls) -> list[Command]:
        return [
            Command(
                "/sales",
                "/sales [period]",
                "Show sales against the period before",
                _sales_command,
                ("revenue", "report"),
            )
        ]

    def doing(self) -> str:
        return f"Reading sales {self._when()}"

    async def run(self, context: ToolContext) -> ToolResult:
        days = self._days(context)
        query = SalesQuery(days, self.interval or natural_interval(days), self._earlier(days))
        report = await read_sales(query, context)
        card = sales_card(report, context)
        context.fetched[card.reference] = card
        return ToolResult(
            _about(card, days) | _sales(report, card, context.store.currency),
            _sales_summary(report, card),
            references=(card.reference,),
        )

    def _earlier(self, days: Days) -> Days | None:
        period = None if self.after else self.period or _DEFAULT_PERIOD
        if self.compare == "previous_period":
            return previous_period(days, period)
        return previous_year(days, period) if self.compare else None


class AnalyticsProducts(_PeriodRead):
    """Top sellers for a period (default this_month)."""

    tool = "analytics_products"
    title = "Top sellers"

    per_page: PerPage = 10

    @classmethod
    def commands(cls) -> list[Command]:
        return [Command("/top", "/top [period]", "List the best sellers", _top_command, ("best", "sellers", "popular"))]

    def doing(self) -> str:
        return f"Reading the top sellers {self._when()}"

    async def run(self, context: ToolContext) -> ToolResult:
        days = self._days(context)
        report = await read_top_sellers(TopQuery(days, self.per_page), context)
        card = top_card(report, context)
        context.fetched[card.reference] = card
        rows = [
            {
                "id": seller.product_id,
                "name": seller_name(seller),
                "sku": seller.extended_info.sku,
                "items_sold": seller.items_sold,
                "net_sales": context.store.currency.plain(seller.net_revenue),
                "orders": seller.orders_count,
            }
            for seller in report.sellers
        ]
        leaders = "; ".join(f"{point.label}, {point.text}" for point in card.series[0].points[:3])
        summary = f"Top sellers for {days}, of {counted(report.total, 'product')} sold: {leaders}."
        return ToolResult(
            _about(card, days) | {"total": report.total, "products": rows},
            f"{summary if rows else f'Analytics shows no products sold for {days}.'} {card.lag} {card.mixed}".strip(),
            empty=not rows,
            references=(card.reference,) if rows else (),
            related=tuple(Reference("product", str(seller.product_id)) for seller in report.sellers),
        )


def _about(card: AnalyticsCard, days: Days) -> JsonObject:
    return {
        "card_id": card.id,
        **_bounds(days),
        "currency": card.currency,
        "definition": card.definition,
        **({"mixed_currencies": card.mixed} if card.mixed else {}),
        **({"warning": card.lag} if card.lag else {"freshness": card.freshness}),
    }


def _bounds(days: Days) -> JsonObject:
    return {"first_day": str(days.first), "last_day": str(days.last)}


def _sales(report: SalesReport, card: AnalyticsCard, currency: Currency) -> JsonObject:
    def cell(figures: Figures, name: str) -> str | int:
        value = measure_of(figures, name, currency)
        return value if isinstance(value, int) else currency.plain(value)

    def totals(figures: Figures) -> JsonObject:
        return {_key(label): cell(figures, name) for name, label in MEASURES.items()}

    result: JsonObject = {"totals": totals(report.revenue.totals)}
    if report.earlier and report.query.earlier:
        result["compared_with"] = _bounds(report.query.earlier) | {"totals": totals(report.earlier.totals)}
        result["change"] = {_key(figure.label): figure.change for figure in card.figures if figure.change}
    start = "%Y-%m-%d %H:%M" if report.query.interval == "hour" else "%Y-%m-%d"
    return result | {
        "interval": report.query.interval,
        "columns": ["start", *(_key(MEASURES[name]) for name in _INTERVAL_COLUMNS)],
        "intervals": [
            [bucket.date_start.strftime(start), *(cell(bucket.subtotals, name) for name in _INTERVAL_COLUMNS)]
            for bucket in report.revenue.intervals
        ],
    }


def _key(label: str) -> str:
    return label.lower().replace(" ", "_")


def _sales_summary(report: SalesReport, card: AnalyticsCard) -> str:
    total, net = card.figures[:2]
    orders = counted(report.revenue.totals.orders_count, "order")
    sentences = [f"Total sales for {card.period}: {total.value} from {orders} (net sales {net.value})."]
    if card.compared_with:
        change = f", a change of {total.change}" if total.change else ""
        sentences.append(f"For {card.compared_with} they were {total.earlier}{change}.")
    return " ".join(filter(None, [*sentences, card.lag, card.mixed]))


def _sales_command(typed: str, clock: Clock) -> Script:
    return look_up(AnalyticsOrders.call(**_typed_period(typed, clock), compare=True))


def _top_command(typed: str, clock: Clock) -> Script:
    return look_up(AnalyticsProducts.call(**_typed_period(typed, clock)))


def _typed_period(typed: str, clock: Clock) -> JsonObject:
    period = read_period(typed, clock) if typed else _COMMAND_PERIOD
    if period is None:
        raise WrongUse(PERIOD_HELP)
    return period
