"""The demo store and a proposal in a scenario's terms: named records, each with plain fields."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import tzinfo
from html import unescape

from woo_assist.demo.shop.records import StoredCoupon, StoredOrder, StoredProduct, StoredSubscription, meta_value
from woo_assist.demo.shop.shipments import tracking_of
from woo_assist.demo.shop.state import SYSTEM_AUTHOR, Shop
from woo_assist.shop.plan import RecordPlan
from woo_assist.shop.remedies import NoteKind
from woo_assist.tools.catalog import WRITES
from woo_assist.tools.coupons.create import PLAIN_COUPON
from woo_assist.tools.definition import WriteDefinition
from woo_assist.tools.orders.notes import NOTE_TO_CUSTOMER, NOTES, PRIVATE_NOTE
from woo_assist.tools.refunds.noting import graded_step
from woo_assist.tools.refunds.requesting import REFUND_REQUEST
from woo_assist.tools.returns.update import RETURN
from woo_assist.woo.orders import CREATED_HERE

Fields = dict[str, str]
Records = dict[str, Fields]

STOCK = "stock_quantity", "stock_status"
CHANGEABLE = {
    kind: tuple(dict.fromkeys(name for each in WRITES for name in each.graded.get(kind, ())))
    for write in WRITES
    for kind in write.graded
}
# The store credits these to whoever made the request.
_STORES_OWN_NOTE = re.compile(
    r"Order status changed from |Adjusted stock: |(Order details|Email template .+) sent to \S+@"
)


@dataclass(frozen=True)
class StoreState:
    records: Records
    """By a name that never changes, such as `product:101`."""
    names: Mapping[str, str]
    """What a scenario calls each record."""
    goods: Mapping[str, frozenset[str]]
    """For each order, the products whose stock follows its status."""
    emails: tuple[str, ...]
    """Who has been mailed, oldest first, apart from the shop's owner."""
    orders: Mapping[str, tuple[StoredOrder, ...]]
    """Each as the store had it, followed by those made for it. A write replaces an order, and leaves these alone."""

    @classmethod
    def of(cls, shop: Shop, earlier: "StoreState | None" = None) -> "StoreState":
        """An order that is the same as it was `earlier` is not described again."""
        products = shop.products.values()
        # An order that was made for another is graded as a part of that one.
        made = [order for order in shop.orders.values() if order.created_via == CREATED_HERE]
        orders = {
            f"order:{order.id}": (order, *(new for new in made if new.parent_id == order.id))
            for order in shop.orders.values()
            if order.created_via != CREATED_HERE
        }
        order_names = {key: f"order {order.number}".lower() for key, (order, *_) in orders.items()}
        known = {key: earlier.records[key] for key in orders if earlier and earlier.orders.get(key) == orders[key]}
        product_names = {product.id: f"product {product.sku or product.id}".lower() for product in products}
        named = [
            *((key, order_names[key], known.get(key) or _order(*orders[key])) for key in orders),
            *((f"product:{product.id}", product_names[product.id], _product(product)) for product in products),
            *((f"coupon:{c.code}", f"coupon {c.code}", _coupon(c, shop.zone)) for c in shop.coupons.values()),
            *((f"customer:{c.id}", f"customer {c.email}", {"account": repr(c)}) for c in shop.customers.values()),
            *(
                (f"subscription:{id}", f"subscription {id}", _subscription(s, shop.zone))
                for id, s in shop.subscriptions.items()
            ),
            ("settings", "the store", {"settings": repr([shop.site, shop.settings, shop.tax_rates])}),
            ("loyalty", "loyalty points", {email: str(points) for email, points in shop.loyalty_points.items()}),
        ]
        goods = {
            order_names[key]: frozenset(
                product_names.get(id, "")
                for order in orders[key]
                for line in order.items
                for id in (line.product_id, line.variation_id)
            )
            for key in orders
        }
        emails = tuple(mail.to.lower() for mail in shop.emails if mail.to != shop.site["email"])
        records, names = {key: fields for key, _, fields in named}, {key: name for key, name, _ in named}
        return cls(records, names, goods, emails, orders)

    def changes_since(self, before: "StoreState") -> Records:
        """The new value of each field that differs. For notes it is the text that was added."""
        changed: Records = {before.names[key]: {"deleted": "true"} for key in before.records.keys() - self.records}
        for key, fields in self.records.items():
            old = before.records.get(key, PLAIN_COUPON if key.startswith("coupon:") else {})
            if differing := {name: value for name, value in fields.items() if value != old.get(name, "")}:
                changed[before.names.get(key, self.names[key])] = {
                    name: value.removeprefix(old.get(name, "")).strip() if name in NOTES else value
                    for name, value in differing.items()
                }
        return changed


def _order(order: StoredOrder, *made: StoredOrder) -> Fields:
    notes = [note for note in order.notes if not _STORES_OWN_NOTE.match(note.text)]
    private = [note for note in notes if not note.to_customer and note.author != SYSTEM_AUTHOR]

    def latest(kind: NoteKind) -> str:
        return next(filter(None, (graded_step(kind, note.text) for note in reversed(order.notes))), "")

    return {
        "status": order.status,
        "total": f"{order.total:.2f}",
        "refunds": ", ".join(str(refund.amount) for refund in order.refunds),
        REFUND_REQUEST: latest("Refund request"),
        RETURN: latest("Return"),
        "items": _items(order),
        "new_items": "; ".join(map(_items, made)),
        "new_total": "; ".join(f"{new.total:.2f}" for new in made),
        "tracking": next(reversed(_tracking_numbers(order)), ""),
        "customer_note": order.customer_note,
        PRIVATE_NOTE: "".join(f"{unescape(note.text)}\n" for note in private),
        NOTE_TO_CUSTOMER: "".join(f"{unescape(note.text)}\n" for note in notes if note.to_customer),
        **{"billing_email" if name == "email" else f"billing.{name}": value for name, value in order.billing.items()},
        **{f"shipping.{name}": value for name, value in order.shipping.items()},
    }


def _subscription(subscription: StoredSubscription, zone: tzinfo) -> Fields:
    due = subscription.next_payment
    return {
        "status": subscription.status,
        "total": f"{subscription.total:.2f}",
        "next_payment": str(due.astimezone(zone).date()) if due else "",
        **{f"shipping.{name}": value for name, value in subscription.shipping.items()},
    }


def _items(order: StoredOrder) -> str:
    return ", ".join(f"{line.quantity} × {line.name}" for line in order.items)


def _tracking_numbers(order: StoredOrder) -> list[str]:
    kept = [meta_value(meta, "_tracking_number") for meta in (order.meta, *(each.meta for each in order.fulfillments))]
    return list(filter(None, (*(entry["tracking_number"] for entry in tracking_of(order)), *kept)))


def _product(product: StoredProduct) -> Fields:
    more = "description", "manage_stock", "backorders", "sale_from", "sale_to"
    return {name: _text(getattr(product, name)) for name in (*CHANGEABLE["product"], *more)}


def _coupon(coupon: StoredCoupon, zone: tzinfo) -> Fields:
    return {
        "amount": str(coupon.amount),
        "kind": coupon.discount_type,
        "email": ", ".join(coupon.email_restrictions),
        "expires": str(coupon.expires.astimezone(zone).date()) if coupon.expires else "",
        "usage_limit": _text(coupon.usage_limit),
    }


def planned_fields(record: RecordPlan, zone: tzinfo) -> Fields:
    """What the plan would do, as `changes_since` would report it."""
    write = next((write for write in WRITES if write.tool == record.call.tool), WriteDefinition)
    return {name: _text(value) for name, value in write.graded_values(record, zone).items()}


def _text(value: object) -> str:
    return "" if value is None else unescape(str(value))
