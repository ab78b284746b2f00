"""The shapes that all routes share: pages, `_fields`, links, meta data and batches."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, Protocol, TypeVar

from woo_assist.demo.rest.dates import parse_time
from woo_assist.demo.rest.params import BOOLEAN, DATE_TIME, IDS, INTEGER, STRING, one_of
from woo_assist.demo.rest.routing import Handler, RestReply, RestRequest
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import Json, StoredMeta
from woo_assist.demo.shop.text import as_int, as_text

BATCH_LIMIT = 100
PAGING: Json = {
    "page": {"type": "integer", "minimum": 1, "default": 1},
    "per_page": {"type": "integer", "minimum": 1, "maximum": 100, "default": 10},
    "order": one_of("asc", "desc", default="desc"),
}
LISTING: Json = PAGING | {
    "offset": INTEGER,
    "search": STRING,
    "include": IDS,
    "exclude": IDS,
    "orderby": one_of("date", "id", "include", "title", "slug", "modified", default="date"),
    "dates_are_gmt": BOOLEAN,
    **dict.fromkeys(("after", "before", "modified_after", "modified_before"), DATE_TIME),
}


class Created(Protocol):
    id: int
    created: datetime

    @property
    def modified(self) -> datetime: ...


T = TypeVar("T")
D = TypeVar("D", bound=Created)


def select(
    call: RestRequest, records: Iterable[D], sort_keys: Mapping[str, Callable[[D], Any]] | None = None
) -> list[D]:
    """Filter and sort by the arguments that every collection takes. Date bounds are exclusive."""
    args = call.args
    include, exclude = args.get("include"), args.get("exclude", [])
    found = [record for record in records if record.id in (include or [record.id]) and record.id not in exclude]
    for prefix, moment in (("", "created"), ("modified_", "modified")):
        if after := _bound(call, f"{prefix}after"):
            found = [record for record in found if getattr(record, moment) > after]
        if before := _bound(call, f"{prefix}before"):
            found = [record for record in found if getattr(record, moment) < before]
    if args["orderby"] == "include" and include:
        return sorted(found, key=lambda record: include.index(record.id))
    keys: dict[str, Callable[[D], Any]] = {
        "date": lambda record: record.created,
        "id": lambda record: record.id,
        "modified": lambda record: record.modified,
    }
    key = {**keys, **(sort_keys or {})}.get(args["orderby"], keys["date"])
    return sorted(found, key=lambda record: (key(record), record.id), reverse=args["order"] == "desc")


def _bound(call: RestRequest, name: str) -> datetime | None:
    if name not in call.args:
        return None
    moment = parse_time(call.args[name], call.shop.zone)
    # WooCommerce turns the bound into store time and then reads that as UTC, so one with an offset is shifted twice.
    return moment.astimezone(call.shop.zone).replace(tzinfo=UTC) if call.args.get("dates_are_gmt") else moment


def page_of(call: RestRequest, records: Sequence[T], shape: Callable[[RestRequest, T], Json]) -> RestReply:
    page, size = call.args["page"], call.args["per_page"]
    start = abs(call.args.get("offset", 0)) or (page - 1) * size
    pages = math.ceil(len(records) / size)
    headers = {"X-WP-Total": str(len(records)), "X-WP-TotalPages": str(pages)}
    links = [
        f'<{call.url.include_query_params(page=number)}>; rel="{relation}"'
        for relation, number in (("prev", min(page - 1, pages)), ("next", page + 1))
        if 1 <= number <= pages
    ]
    if links:
        headers["Link"] = ", ".join(links)
    return RestReply([shape(call, record) for record in records[start : start + size]], headers=headers)


def only_fields(body: Any, fields: list[str]) -> Any:
    """Apply `_fields`. A dotted name reaches into objects but not into lists, and a single object keeps its links."""
    if not fields:
        return body
    if isinstance(body, list):
        return [_project(item, fields) for item in body]
    return _project(body, [*fields, "_links"]) or []


def _project(item: Json, fields: list[str]) -> Json:
    kept = {}
    for name, value in item.items():
        if name in fields:
            kept[name] = value
        elif isinstance(value, dict):
            inner = [field.removeprefix(f"{name}.") for field in fields if field.startswith(f"{name}.")]
            if inner:
                kept[name] = _project(value, inner)
    return kept


def links(call: RestRequest, collection: str, record_id: int | str) -> Json:
    address = f"{call.home}/wp-json/wc/v3/{collection}"
    return {"_links": {"self": [{"href": f"{address}/{record_id}"}], "collection": [{"href": address}]}}


def created(body: Json) -> RestReply:
    return RestReply(body, 201, {"Location": body["_links"]["self"][0]["href"]})


def number(amount: Decimal | float) -> int | float:
    """As PHP writes a float: without a fraction when it is whole."""
    return int(amount) if amount == int(amount) else float(amount)


def meta_shape(entries: list[StoredMeta]) -> list[Json]:
    return [{"id": entry.id, "key": entry.key, "value": entry.value} for entry in entries]


def write_meta(call: RestRequest, entries: list[StoredMeta]) -> None:
    for entry in call.args.get("meta_data", []):
        call.shop.set_meta(entries, as_text(entry.get("key")), entry.get("value"))


def require_force(call: RestRequest, kind: str) -> None:
    if not call.args.get("force"):
        raise RestError(501, "woocommerce_rest_trash_not_supported", f"{kind} do not support trashing.")


def refuse_second_trashing(status: str, kind: str) -> None:
    if status == "trash":
        raise RestError(410, "woocommerce_rest_already_trashed", f"The {kind} has already been deleted.")


def run_batch(call: RestRequest, create: Handler, update: Handler, delete: Handler) -> Json | list[Json]:
    """Items are not validated, a failed one does not stop the rest, and deleting is for good."""
    work = {
        "create": (create, "POST", call.args.get("create") or []),
        "update": (update, "PUT", call.args.get("update") or []),
        "delete": (delete, "DELETE", [{"id": id_, "force": True} for id_ in call.args.get("delete") or []]),
    }
    if sum(len(items) for _, _, items in work.values()) > BATCH_LIMIT:
        message = f"Unable to accept more than {BATCH_LIMIT} items for this request."
        raise RestError(413, "woocommerce_rest_request_entity_too_large", message)
    results = {
        action: [_batch_item(replace(call, method=method), handler, item) for item in items]
        for action, (handler, method, items) in work.items()
        if items
    }
    return results or []


def _batch_item(call: RestRequest, handler: Handler, item: Json) -> Any:
    given = {name: value for name, value in item.items() if value is not None}
    args = given | {"id": as_int(item.get("id")), "product_id": call.args.get("product_id")}
    try:
        result = handler(replace(call, args=args))
    except RestError as refusal:
        return {"id": 0 if call.method == "POST" else item.get("id"), "error": refusal.body}
    return result.body if isinstance(result, RestReply) else result
