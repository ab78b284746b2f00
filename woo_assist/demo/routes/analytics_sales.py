"""Analytics: revenue by interval, top sellers, and the state of the import. Its date bounds are inclusive."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from woo_assist.demo.rest.dates import parse_time, wall_time
from woo_assist.demo.rest.params import BOOLEAN, DATE_TIME, IDS, STRING, one_of
from woo_assist.demo.rest.replies import PAGING, number, page_of
from woo_assist.demo.rest.routing import RestReply, RestRequest, Routes
from woo_assist.demo.shop import catalog
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import Json
from woo_assist.demo.shop.sales import Sale, Sold, buyer_of, date_of, import_orders, imported_orders, sales_of
from woo_assist.demo.shop.state import Shop
from woo_assist.demo.shop.text import as_decimal, slug

routes = Routes("/wc-analytics")
_IMPORT_EVERY = timedelta(hours=12)
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_PERIOD = PAGING | {"after": DATE_TIME, "before": DATE_TIME, "force_cache_refresh": BOOLEAN}
_STATS = _PERIOD | {
    "interval": one_of("hour", "day", "week", *_MONTHS, default="week"),
    "date_type": one_of("date_paid", "date_created", "date_completed"),
    "status_is": {"type": "array", "items": STRING},
}
_TOP_SELLERS = _PERIOD | {
    "orderby": one_of(
        "date", "net_revenue", "orders_count", "items_sold", "product_name", "variations", "sku", default="date"
    ),
    "extended_info": BOOLEAN,
    "products": IDS,
}


def _period(call: RestRequest) -> tuple[datetime, datetime]:
    shop, args = call.shop, call.args
    after = parse_time(args["after"], shop.zone) if "after" in args else shop.now - timedelta(days=7)
    return after, parse_time(args["before"], shop.zone) if "before" in args else shop.now


def _dated_sales(call: RestRequest, date_type: str) -> list[tuple[datetime, Sale]]:
    after, before = _period(call)
    orders = [
        order
        for order in imported_orders(call.shop)
        if order.refunds or ((moment := date_of(order, date_type)) and after <= moment <= before)
    ]
    dated = ((sale.date(date_type), sale) for sale in sales_of(call.shop, orders))
    return [(moment, sale) for moment, sale in dated if moment and after <= moment <= before]


def _noisy_sum(amounts: Iterable[Decimal]) -> int | float:
    """Added as floats, as MySQL adds them, so that 1336.39 may arrive as 1336.3899999999999."""
    return number(sum(float(amount) for amount in amounts))


def _figures(shop: Shop, sales: list[Sale]) -> Json:
    orders = [sale for sale in sales if not sale.refund]
    coupons = [line for sale in orders for line in sale.order.coupon_lines]
    count = sum(sale.is_order for sale in sales)
    return {
        "orders_count": count,
        "num_items_sold": sum(sale.units for sale in sales),
        "gross_sales": _noisy_sum([*(sale.net for sale in orders), *(line.discount for line in coupons)]),
        "total_sales": _noisy_sum(sale.total for sale in sales),
        "coupons": _noisy_sum(line.discount for line in coupons),
        "coupons_count": len({line.coupon_id for line in coupons}),
        "refunds": _noisy_sum(-(sale.net + sale.tax + sale.shipping) for sale in sales if sale.net < 0),
        "taxes": _noisy_sum(sale.tax for sale in sales),
        "shipping": _noisy_sum(sale.shipping for sale in sales),
        "net_revenue": _noisy_sum(sale.net for sale in sales),
        "avg_items_per_order": number(round(sum(sale.units for sale in orders) / (count or 1), 4)),
        "avg_order_value": number(_noisy_sum(sale.net for sale in orders) / (count or 1)),
        "total_customers": len({buyer_of(shop, sale.order) for sale in sales}),
        "segments": [],
    }


def _interval_start(shop: Shop, local: datetime, interval: str) -> datetime:
    if interval == "hour":
        return local.replace(minute=0, second=0)
    day = local.replace(hour=0, minute=0, second=0)
    if interval == "week":
        return day - timedelta(days=(day.isoweekday() - shop.site["start_of_week"]) % 7)
    return day if interval == "day" else day.replace(month=day.month - (day.month - 1) % _MONTHS[interval], day=1)


def _intervals(call: RestRequest) -> Iterator[tuple[datetime, datetime]]:
    """The first and last second of each interval, in store time, cut to the period."""
    interval = call.args["interval"]
    start, before = (bound.astimezone(call.shop.zone) for bound in _period(call))
    step = timedelta(**{f"{interval}s": 1}) if interval not in _MONTHS else timedelta(days=31 * _MONTHS[interval])
    while True:
        following = _interval_start(call.shop, _interval_start(call.shop, start, interval) + step, interval)
        yield start, min(following - timedelta(seconds=1), before)
        if following > before:
            return
        start = following


def _label(start: datetime, interval: str) -> str:
    formats = {"hour": "%Y-%m-%d %H", "day": "%Y-%m-%d", "week": "%G-%V", "month": "%Y-%m", "year": "%Y"}
    return start.strftime(formats.get(interval, f"%Y-{(start.month + 2) // 3}"))


def _stats(call: RestRequest, date_type: str | None) -> RestReply:
    dated = _dated_sales(call, date_type or call.shop.option("date_type", "wc_admin") or "date_paid")
    if statuses := call.args.get("status_is"):
        dated = [(moment, sale) for moment, sale in dated if sale.order.status in statuses]

    def shape(call: RestRequest, bounds: tuple[datetime, datetime]) -> Json:
        start, end = (bound.astimezone(UTC) for bound in bounds)
        return {
            "interval": _label(bounds[0], call.args["interval"]),
            "date_start": wall_time(start, call.shop.zone, " "),
            "date_start_gmt": wall_time(start, UTC, " "),
            "date_end": wall_time(end, call.shop.zone, " "),
            "date_end_gmt": wall_time(end, UTC, " "),
            "subtotals": _figures(call.shop, [sale for moment, sale in dated if start <= moment <= end]),
        }

    page = page_of(call, sorted(_intervals(call), reverse=call.args["order"] == "desc"), shape)
    sales = [sale for _, sale in dated]
    totals = _figures(call.shop, sales) | {"products": len({sold.product_id for sale in sales for sold in sale.goods})}
    return RestReply({"totals": totals if page.body else None, "intervals": page.body}, headers=page.headers)


@routes.on("GET", "/reports/revenue/stats", _STATS)
def revenue_stats(call: RestRequest) -> RestReply:
    return _stats(call, call.args.get("date_type"))


@routes.on("GET", "/reports/orders/stats", _STATS)
def order_stats(call: RestRequest) -> RestReply:
    """The same figures as revenue, but `date_type` is ignored."""
    return _stats(call, None)


def _extended_info(call: RestRequest, product_id: int) -> Json:
    shop = call.shop
    product = shop.products.get(product_id)
    if product is None:
        return {"name": "(Deleted)", "variations": []}
    return {
        "name": product.name,
        "price": number(as_decimal(catalog.price_of(shop, product))),
        "image": "",
        "permalink": f"{call.home}/product/{slug(product.name)}/",
        "stock_status": catalog.stock_status_of(shop, product),
        "stock_quantity": product.stock_quantity or 0,
        "manage_stock": product.manage_stock,
        "low_stock_amount": catalog.low_stock_amount_of(shop, product),
        "category_ids": product.category_ids,
        "variations": [variation.id for variation in catalog.variations_of(shop, product)],
        "sku": product.sku,
    }


@routes.on("GET", "/reports/products", _TOP_SELLERS)
def top_sellers(call: RestRequest) -> RestReply:
    """By the day of the order, paid or not. Variations count for their parent."""
    by_product: dict[int, list[tuple[Sale, Sold]]] = defaultdict(list)
    for _, sale in _dated_sales(call, "date_created"):
        for sold in sale.goods:
            by_product[sold.product_id].append((sale, sold))
    rows: list[Json] = [
        {
            "product_id": product_id,
            "items_sold": sum(sold.quantity for _, sold in found),
            "net_revenue": _noisy_sum(sold.net for _, sold in found),
            "orders_count": len({sale.order.id for sale, _ in found if not sale.refund}),
            "extended_info": _extended_info(call, product_id),
        }
        for product_id, found in by_product.items()
        if product_id in (call.args.get("products") or by_product)
    ]
    key = call.args["orderby"].removeprefix("product_")
    rows.sort(key=lambda row: (row["extended_info"] | row).get(key, ""), reverse=call.args["order"] == "desc")
    return page_of(call, rows, lambda call, row: row if call.args.get("extended_info") else row | {"extended_info": {}})


@routes.on("GET", "/imports/status")
def import_status(call: RestRequest) -> Json:
    last, zone = call.shop.imported_at, call.shop.zone
    return {
        "mode": "scheduled" if last else "immediate",
        "last_processed_date": wall_time(last, zone, " "),
        "next_scheduled": wall_time(last and last + _IMPORT_EVERY, zone, " "),
        "import_in_progress_or_due": last and last + _IMPORT_EVERY <= call.shop.now,
    }


@routes.on("POST", "/imports/trigger")
def trigger_import(call: RestRequest) -> Json:
    if call.shop.imported_at is None:
        message = "Manual import is not available in immediate mode. Imports happen automatically."
        raise RestError(400, "woocommerce_rest_analytics_import_immediate_mode", message)
    import_orders(call.shop)
    return {"success": True, "message": "Batch import triggered successfully."}
