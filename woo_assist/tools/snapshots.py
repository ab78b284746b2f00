"""A whole record as the store has it, field by field and in words, so that two readings can be compared.

It is built from whatever the store sends, and not from our models of it: a plugin's own fields count too.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from decimal import Decimal, InvalidOperation
from hashlib import sha256
from typing import Any

from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import clip, when
from woo_assist.lookup.orders import ORDERS, read_notes
from woo_assist.lookup.statuses import store_statuses
from woo_assist.shop.plan import RecordPlan
from woo_assist.shop.subscriptions import NAMES_IN_WP_ADMIN
from woo_assist.tools.orders.writing import FIELD_LABELS
from woo_assist.values import Frozen, JsonObject, compact_json
from woo_assist.woo.coupons import COUPONS
from woo_assist.woo.errors import StoreMisshapen
from woo_assist.woo.money import Currency
from woo_assist.woo.orders import Note
from woo_assist.woo.products import only
from woo_assist.woo.records import plain
from woo_assist.woo.setup import is_served
from woo_assist.woo.subscriptions import SUBSCRIPTIONS

# These only follow from other fields, move on every save, or differ from one reading to the next.
_IGNORED = {
    *("_links", "id", "version", "date_modified_gmt", "payment_url", "currency_symbol", "is_editable", "needs_payment"),
    *("needs_processing", "taxes", "price", "price_html", "on_sale", "purchasable", "backordered", "related_ids"),
    *("permalink", "permalink_template", "generated_slug", "yoast_head", "yoast_head_json", "parent_name"),
}
_LINES = {
    "line_items": "item",
    "shipping_lines": "shipping line",
    "fee_lines": "fee",
    "coupon_lines": "coupon",
    "tax_lines": "tax",
    "refunds": "refund",
}
_AMOUNTS = ("total", "tax", "price", "discount")
# A field goes by the name that plans give it.
_NAMES = {"billing.email": "billing_email", "date_expires": "expires"}
_LABELS = FIELD_LABELS | {
    "billing.address_1": "Billing street",
    "billing.address_2": "Billing apartment or unit",
    "date_paid": "Paid date",
    "date_completed": "Completed date",
    "customer_id": "Customer account",
    "total_tax": "Tax",
    "cart_tax": "Tax on the items",
    "stock_quantity": "Stock",
    "sku": "SKU",
    "_reduced_stock": "Stock taken",
}


class Fact(Frozen):
    label: str
    text: str
    raw: str = ""
    """What is compared: the store's own value, or a digest of a long one that is no note."""
    by_person: bool = False
    """For a note."""


Snapshot = dict[str, Fact]
"""By dotted path: `shipping.city`, `meta.KEY`, `line_items.ID.quantity`, `notes.ID`, `subscriptions.ID.status`.

Empty for a record that the store does not have, and for a plugin's.
"""


async def take_snapshots(records: Sequence[RecordPlan], context: ToolContext) -> dict[str, Snapshot]:
    """By the records' keys, which say what to read. They share their `route`. Raises `StoreError`."""
    kind = records[0].key.partition(":")[0]
    names = [record.key.partition(":")[2] for record in records]
    found = await SNAPSHOT_READERS[kind](names, records[0].route, context) if kind in SNAPSHOT_READERS else {}
    return {record.key: found.get(name.lower(), {}) for record, name in zip(records, names, strict=True)}


async def _orders(ids: Sequence[str], _route: str, context: ToolContext) -> dict[str, Snapshot]:
    rows, statuses = await asyncio.gather(_rows(ORDERS, only(list(map(int, ids))), context), store_statuses(context))

    async def whole(row: JsonObject) -> Snapshot:
        notes, subscriptions = await asyncio.gather(read_notes(row["id"], context), _tied_to(row["id"], context))
        wording = _Wording(context, statuses.names, str(row.get("currency") or ""))
        facts = dict(wording.facts(row)) | _notes(notes)
        for each in subscriptions:
            path, name = f"subscriptions.{each['id']}", f"subscription #{each.get('number') or each['id']}"
            tied = replace(wording, statuses=NAMES_IN_WP_ADMIN)
            facts[path] = Fact(label="A subscription", text=name)
            facts |= tied.facts(each, f"{path}.", f" of {name}")
        return facts

    return dict(zip((str(row["id"]) for row in rows), await asyncio.gather(*map(whole, rows)), strict=True))


async def _tied_to(order_id: int, context: ToolContext) -> list[JsonObject]:
    async def has_subscriptions() -> bool:
        # Asked each time, since the plugin may be newer than the store's last check.
        return await is_served(context.reader, f"{SUBSCRIPTIONS}/statuses")

    if await context.once("has subscriptions", has_subscriptions):
        return await _rows(f"{ORDERS}/{order_id}/subscriptions", {}, context)
    return []


async def _subscriptions(ids: Sequence[str], _route: str, context: ToolContext) -> dict[str, Snapshot]:
    found = {}
    for id in ids:
        for row in (await _rows(SUBSCRIPTIONS, {"include": id}, context))[:1]:
            wording = _Wording(context, NAMES_IN_WP_ADMIN, str(row.get("currency") or ""))
            notes = await context.reader.rows(Note, f"{SUBSCRIPTIONS}/{id}/notes")
            found[id] = dict(wording.facts(row)) | _notes(notes)
    return found


async def _products(ids: Sequence[str], route: str, context: ToolContext) -> dict[str, Snapshot]:
    rows = await _rows(route, only(list(map(int, ids))), context)
    return {str(row["id"]): dict(_Wording(context).facts(row)) for row in rows}


async def _coupons(codes: Sequence[str], _route: str, context: ToolContext) -> dict[str, Snapshot]:
    pages = await asyncio.gather(*(_rows(COUPONS, {"code": code}, context) for code in codes))
    return {plain(row["code"]).lower(): dict(_Wording(context).facts(row)) for rows in pages for row in rows}


SNAPSHOT_READERS: dict[str, Callable[[Sequence[str], str, ToolContext], Awaitable[dict[str, Snapshot]]]] = {
    "order": _orders,
    "subscription": _subscriptions,
    "product": _products,
    "coupon": _coupons,
}


def _notes(notes: Sequence[Note]) -> Snapshot:
    return {
        f"notes.{note.id}": Fact(
            label="A note to the customer" if note.customer_note else "A private note",
            text=clip(" ".join(note.note.split()), 300),
            raw=note.note.strip(),
            by_person=note.by_person,
        )
        for note in sorted(notes, key=lambda note: note.id)
        if not note.by_console
    }


async def _rows(route: str, params: Mapping[str, str | int], context: ToolContext) -> list[JsonObject]:
    rows = (await context.reader.get(route, params)).data
    if not isinstance(rows, list) or not all(isinstance(row, dict) and "id" in row for row in rows):
        raise StoreMisshapen("The store answered with something other than a list of records.")
    return rows


@dataclass(frozen=True)
class _Wording:
    context: ToolContext
    statuses: Mapping[str, str] = field(default_factory=dict)
    currency_code: str = ""

    @property
    def currency(self) -> Currency:
        return self.context.store.currency.for_code(self.currency_code)

    def facts(self, data: JsonObject, path: str = "", owner: str = "") -> Iterator[tuple[str, Fact]]:
        """`path` starts each key, and `owner` ends each label."""
        for name, value in data.items():
            if name in _IGNORED or f"{name}_gmt" in data or name == "date_modified":
                continue
            if name == "meta_data" and _is_list_of_records(value):
                yield from self._meta(value, path, owner)
            elif name in _LINES and _is_list_of_records(value):
                yield from self._lines(name, value, path, owner)
            else:
                is_address = name in ("billing", "shipping") and isinstance(value, dict)
                parts = {f"{name}.{part}": each for part, each in value.items()} if is_address else {name: value}
                for part, each in parts.items():
                    key = _NAMES.get(part.removesuffix("_gmt"), part.removesuffix("_gmt"))
                    label = _LABELS.get(key) or key.replace("_", " ").replace(".", " ").strip().capitalize()
                    yield path + key, Fact(label=label + owner, text=self._text(part, each), raw=_raw(each))

    def _meta(self, entries: list[JsonObject], path: str, owner: str) -> Iterator[tuple[str, Fact]]:
        by_key: dict[str, list[Any]] = {}
        for entry in entries:
            by_key.setdefault(str(entry.get("key")), []).append(entry.get("value"))
        for key, values in by_key.items():
            label = _LABELS[key] if key == "_reduced_stock" else f"The custom field “{clip(key, 100)}”"
            yield f"{path}meta.{key}", Fact(label=label + owner, text=_words(values), raw=_raw(values))

    def _lines(self, kind: str, lines: list[JsonObject], path: str, owner: str) -> Iterator[tuple[str, Fact]]:
        for line in lines:
            name = _words(next(filter(None, map(line.get, ("name", "method_title", "code", "label", "reason"))), ""))
            amount = next((line[key] for key in ("total", "discount", "tax_total") if key in line), None)
            count = f"{line['quantity']} × " if "quantity" in line else ""
            key, noun = f"{path}{kind}.{line.get('id')}", _LINES[kind]
            label = f"{'An' if noun == 'item' else 'A'} {noun}{owner}"
            yield key, Fact(label=label, text=f"{count}{name} ({self._text('total', amount)})")
            # An item shows these as its product has them today.
            own = {part: value for part, value in line.items() if part not in ("sku", "image", "global_unique_id")}
            yield from self.facts(own, f"{key}.", f" of the {noun} “{name}”{owner}")

    def _text(self, name: str, value: Any) -> str:
        if name == "order_key":
            return "not shown"
        if name in ("status", "stock_status") and isinstance(value, str):
            return self.statuses.get(value) or value.replace("-", " ").capitalize()
        with suppress(ValueError, TypeError, InvalidOperation):
            if name.endswith("_gmt"):
                return when(datetime.fromisoformat(value).replace(tzinfo=UTC), self.context)
            if name.endswith(_AMOUNTS):
                return self.currency.unrounded_text(Decimal(str(value)))
        return _words(value)


def _is_list_of_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)


def _raw(value: Any) -> str:
    text = value if isinstance(value, str) else compact_json(value, sort_keys=True)
    return text if len(text) <= 64 else sha256(text.encode(errors="replace")).hexdigest()


def _words(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        text = ", ".join(f"{name.replace('_', ' ')} {_words(each)}" for name, each in value.items())
    elif isinstance(value, list):
        text = "; ".join(map(_words, value))
    else:
        text = "" if value is None else plain(str(value))
    return clip(" ".join(text.split()), 200) or "none"
