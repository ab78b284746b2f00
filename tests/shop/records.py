"""Orders, notes and refunds as a store sends them, for tests that need no store."""

from datetime import UTC, datetime, timedelta
from typing import Any

from woo_assist.shop.order import OrderFacts, facts_of
from woo_assist.shop.status import Statuses
from woo_assist.woo.orders import CORE_STATUSES, Note, Order, Refund
from woo_assist.woo.products import Product

PLACED = datetime(2026, 3, 2, 10, tzinfo=UTC)
ENGLISH = Statuses(
    {slug: slug.replace("-", " ").capitalize() for slug in CORE_STATUSES}, {"accepted": "paid", "sent": "shipped"}
)
GERMAN = Statuses({"on-hold": "In Wartestellung", "failed": "Fehlgeschlagen", "cancelled": "Storniert"})
MUGS = {"id": 1, "name": "Mug", "sku": "MUG", "product_id": 11, "quantity": 2}
KETTLE = {"id": 2, "name": "Kettle", "sku": "KETTLE", "product_id": 12, "quantity": 1}


def meta_data(meta: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"key": key, "value": value} for key, value in meta.items()]


def order(status: str = "processing", meta: dict[str, Any] | None = None, *, paid: bool = True, **fields: Any) -> Order:
    usual = {
        "id": 7,
        "number": "7",
        "currency": "USD",
        "total": "80.00",
        "customer_id": 0,
        "billing": {},
        "date_created_gmt": PLACED,
        "date_paid_gmt": PLACED if paid else None,
        "payment_method": "stripe",
        "transaction_id": "ch_1",
        "line_items": [MUGS, KETTLE],
        "shipping_lines": [{"method_id": "flat_rate"}],
    }
    return Order.model_validate(usual | {"status": status, "meta_data": meta_data(meta or {})} | fields)


def note(text: str, day: float = 1, author: str = "WooCommerce", *, to_buyer: bool = False) -> dict[str, Any]:
    return {"note": text, "author": author, "customer_note": to_buyer, "date_created_gmt": PLACED + timedelta(day)}


def refund(id: int, amount: str, day: float = 1, *, sent: bool = False, **fields: Any) -> dict[str, Any]:
    made = {"id": id, "total": f"-{amount}", "date_created_gmt": PLACED + timedelta(day), "refunded_payment": sent}
    return made | fields


def facts(
    of: Order,
    *notes: dict[str, Any],
    refunds: list[dict[str, Any]] | None = None,
    statuses: Statuses = ENGLISH,
    products: dict[int, dict[str, Any]] | None = None,
) -> OrderFacts:
    """`notes` are oldest first, as they happened."""
    lines = Order.model_validate(order().model_dump() | {"refunds": refunds or []}).refunds
    usual = {"id": 11, "status": "publish", "stock_status": "instock"}
    return facts_of(
        of.model_copy(update={"refunds": lines}),
        statuses,
        UTC,
        [Note.model_validate({"id": id, **each}) for id, each in reversed(list(enumerate(notes)))],
        {each["id"]: Refund.model_validate(each) for each in refunds or ()},
        [],
        {line: Product.model_validate(usual | fields) for line, fields in (products or {}).items()},
    )
