"""Analytics: everyone who has an account or has ordered, guests included. A row's `id` is not a user id."""

from collections import defaultdict
from datetime import UTC

from woo_assist.demo.rest.dates import date_fields, wall_time
from woo_assist.demo.rest.params import IDS, STRING, as_list, one_of
from woo_assist.demo.rest.replies import PAGING, number, page_of
from woo_assist.demo.rest.routing import RestReply, RestRequest, Routes
from woo_assist.demo.shop.records import ZERO, Customer, Json, StoredOrder
from woo_assist.demo.shop.sales import buyer_of, imported_orders, sales_of
from woo_assist.demo.shop.state import Shop
from woo_assist.demo.shop.text import fold

routes = Routes("/wc-analytics")
_SEARCHED = {"name": ("name",), "username": ("username",), "email": ("email",), "all": ("name", "username", "email")}
_PLACE = ("country", "city", "state", "postcode")
_SORTS = (
    "username",
    "name",
    "first_name",
    "last_name",
    "email",
    "location",
    *_PLACE,
    "date_registered",
    "date_last_active",
    "orders_count",
    "total_spend",
    "avg_order_value",
)
_FILTERS = PAGING | {
    "orderby": one_of(*_SORTS, default="date_registered"),
    "user_type": one_of("all", "registered", "guest", default="all"),
    **dict.fromkeys(("search", "searchby", "email_includes"), STRING),
    **dict.fromkeys(("customers", "users"), IDS),
}


def _rows(shop: Shop, args: Json) -> list[Json]:
    accounts = {customer.email.lower(): customer for customer in shop.customers.values()}
    orders = defaultdict[str, list[StoredOrder]](
        list, {email: [] for email, a in accounts.items() if a.role == "customer"}
    )
    for order in imported_orders(shop):
        if email := buyer_of(shop, order):
            orders[email].append(order)
    people = (
        ({"id": id_} | _person(shop, accounts.get(email), own), own)
        for id_, (email, own) in enumerate(orders.items(), 1)
    )
    return [person | _spending(shop, own) for person, own in people if _is_wanted(person, args)]


def _person(shop: Shop, account: Customer | None, orders: list[StoredOrder]) -> Json:
    billing = account.billing if account else orders[-1].billing
    first, last = (account.first_name, account.last_name) if account else (billing["first_name"], billing["last_name"])
    active = max((order.created for order in orders), default=None)
    return {
        "user_id": account.id if account else 0,
        "username": account.username if account else "",
        "name": f"{first} {last}",
        "first_name": first,
        "last_name": last,
        "email": account.email if account else billing["email"],
        **{name: billing[name] for name in _PLACE},
        **date_fields(shop, registered=account.created if account else None),
        # WooCommerce has these two the wrong way round.
        "date_last_active": wall_time(active, UTC),
        "date_last_active_gmt": wall_time(active, shop.zone),
    }


def _spending(shop: Shop, orders: list[StoredOrder]) -> Json:
    sales = sales_of(shop, orders)
    count, spend = sum(sale.is_order for sale in sales), sum((sale.total for sale in sales), ZERO)
    last = max(filter(None, (sale.date("date_created") for sale in sales)), default=None)
    return {
        "date_last_order": wall_time(last, shop.zone, " "),
        "orders_count": count,
        "total_spend": number(spend),
        "avg_order_value": number(spend / count) if count else 0,
    }


def _is_wanted(row: Json, args: Json) -> bool:
    searched = " ".join(row[name] for name in _SEARCHED.get(args.get("searchby", ""), ("name",)))
    emails = as_list(args.get("email_includes", "").lower())
    return (
        fold(args.get("search", "").strip()) in fold(searched)
        and (not emails or row["email"].lower() in emails)
        and (not args.get("customers") or row["id"] in args["customers"])
        and (not args.get("users") or (row["user_id"] and row["user_id"] in args["users"]))
        and args["user_type"] in ("all", "registered" if row["user_id"] else "guest")
    )


@routes.on("GET", "/customers", _FILTERS)
@routes.on("GET", "/reports/customers", _FILTERS)
def list_customers(call: RestRequest) -> RestReply:
    rows = _rows(call.shop, call.args)
    key = call.args["orderby"].replace("location", "state")
    rows.sort(key=lambda row: (row[key] is not None, row[key]), reverse=call.args["order"] == "desc")
    return page_of(call, rows, lambda call, row: row)
