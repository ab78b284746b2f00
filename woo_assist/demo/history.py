"""The demo shop's past: orders are planned by a seeded generator, then played through the shop's own rules."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from random import Random

from woo_assist.demo.shop import lifecycle, shipments, shipstation, stripe, subscriptions, totals
from woo_assist.demo.shop.gateways import CARD, GATEWAYS
from woo_assist.demo.shop.records import (
    BILLING_FIELDS,
    SHIPPING_FIELDS,
    Address,
    Json,
    Line,
    StoredOrder,
    StoredSubscription,
)
from woo_assist.demo.shop.state import Shop
from woo_assist.demo.shop.text import filter_html

FIRST_ORDER_ID, ORDERS, DAYS, ORDERS_TODAY = 1001, 400, 120, 4
_FIRST_REFUND_ID = 501
_FLAT_RATE, _FREE_FROM = Decimal("6.95"), 75
# The weights of each status, for orders up to so many days old.
_STATUS_BY_AGE = {
    2: {"processing": 12, "on-hold": 2, "pending": 2, "failed": 1},
    7: {"completed": 10, "processing": 5, "on-hold": 2, "pending": 1, "awaiting-pickup": 1},
    DAYS: {"completed": 90, "cancelled": 4, "refunded": 3, "failed": 3},
}
_NEVER_PAID = ("pending", "on-hold", "failed", "cancelled", "trash", "checkout-draft")
_TRACKING = {"usps": "94001000000000000{:05d}", "ups": "1Z999AA101{:08d}", "fedex": "7700000{:05d}"}


@dataclass(frozen=True)
class SeededBuyer:
    billing: Address
    customer_id: int


@dataclass(frozen=True, kw_only=True)
class OrderStory:
    """One order's story. `data/demo/orders.toml` overrides these fields for the orders that it names."""

    id: int
    days_ago: int
    day_fraction: float
    email: str
    status: str
    items: dict[str, int]
    gateway: str
    coupon: str = ""
    as_guest: bool = False
    free_shipping: bool = False
    paid: bool = False
    customer_note: str = ""
    ship_to: Address = field(default_factory=dict)
    refund: str = ""
    notes: list[Json] = field(default_factory=list)
    status_note: str = ""
    created_via: str = "checkout"
    gift_card: str = ""
    fulfilled_lines: int = 0
    downloads_used_up: bool = False
    # The first order that names a subscription starts it, and later ones renew it.
    subscription: int = 0
    events: list[str] = field(default_factory=list)
    meta: Json = field(default_factory=dict)


def play_history(shop: Shop, buyers: list[SeededBuyer], facts: Json, now: datetime) -> None:
    """Stock ends at the quantities that the products came with."""
    by_email = {buyer.billing["email"]: buyer for buyer in buyers}
    plans = _plans(shop, list(by_email), facts)
    closing_stock = {product.id: product.stock_quantity for product in shop.products.values()}
    _stock_up(shop, plans)
    shop.last_ids["post"] = _FIRST_REFUND_ID - 1
    for plan in plans:
        shop.now = _placed_at(shop, plan, now)
        _play(shop, _place(shop, plan, by_email[plan.email]), plan, now)
    for id_, story in facts["extra"].items():
        _play_extra(shop, int(id_), story, now)
    for product in shop.products.values():
        product.stock_quantity = closing_stock[product.id]
    shop.last_ids["post"] = plans[-1].id


def _plans(shop: Shop, emails: list[str], facts: Json) -> list[OrderStory]:
    """Nothing here looks at the clock, so an id has the same customer, items and status on any day."""
    random = Random(1042)
    skus = [p.sku for p in shop.products.values() if p.type != "variable" and p.status == "publish" and not p.virtual]
    skus += facts["best_sellers"] * 4
    regulars = [email for email in emails if email not in facts["named_orders_only"]]
    pool = regulars + regulars[:20]
    days = [0] * ORDERS_TODAY + [1, DAYS - 1]
    days += random.choices(range(1, DAYS), [2 * DAYS - day for day in range(1, DAYS)], k=ORDERS - len(days))
    moments = sorted(((day, random.random()) for day in days), key=lambda moment: (-moment[0], moment[1]))
    plans = []
    for id_, (days_ago, day_fraction) in enumerate(moments, FIRST_ORDER_ID):
        weights = next(weights for age, weights in _STATUS_BY_AGE.items() if days_ago <= age)
        (status,) = random.choices(list(weights), list(weights.values()))
        (gateway,) = random.choices([CARD, "ppcp-gateway", "bacs"], [14, 5, 0 if status == "failed" else 1])
        plan = OrderStory(
            id=id_,
            days_ago=days_ago,
            day_fraction=day_fraction,
            email=random.choice(pool),
            status=status,
            items={sku: random.choice([1, 1, 1, 2]) for sku in random.sample(skus, random.choice([1, 1, 2, 2, 3]))},
            gateway="bacs" if status == "on-hold" else gateway,
            coupon="welcome10" if random.random() < 0.08 else "",
            customer_note=random.choice(facts["checkout_messages"]) if random.random() < 0.1 else "",
            refund="item" if status == "completed" and random.random() < 0.03 else "",
            notes=[random.choice(facts["staff_notes"])] if random.random() < 0.06 and status == "completed" else [],
        )
        if named := facts["orders"].get(str(id_)):
            plain: Json = {
                "gateway": CARD,
                "coupon": "",
                "customer_note": "",
                "refund": "",
                "notes": [],
            }
            plan = replace(plan, **plain | named)
        plans.append(plan)
    return plans


def _stock_up(shop: Shop, plans: list[OrderStory]) -> None:
    """Start with what will be sold on top, so that the stock figures in order notes lead to today's."""
    by_sku = {product.sku: product for product in shop.products.values()}
    for plan in plans:
        if plan.status == "on-hold" or plan.status not in _NEVER_PAID:
            for sku, quantity in plan.items.items():
                for product in (by_sku[sku], shop.products.get(by_sku[sku].parent_id)):
                    if product and product.stock_quantity is not None:
                        product.stock_quantity += quantity


def _placed_at(shop: Shop, plan: OrderStory, now: datetime) -> datetime:
    """Between 7 and 23 o'clock in the store's zone, or today at any time until now."""
    day = now.astimezone(shop.zone).date() - timedelta(days=plan.days_ago)
    start = datetime.combine(day, time(7 if plan.days_ago else 0), shop.zone).astimezone(UTC)
    span = timedelta(hours=16) if plan.days_ago else now - start
    return (start + span * plan.day_fraction).replace(microsecond=0)


def _place(shop: Shop, plan: OrderStory, buyer: SeededBuyer) -> StoredOrder:
    by_sku = {product.sku: product for product in shop.products.values()}
    order = shop.orders[plan.id] = StoredOrder(
        id=plan.id,
        created=shop.now,
        modified=shop.now,
        currency=shop.option("currency"),
        created_via=plan.created_via,
        ip_address=f"203.0.113.{plan.id % 255}",
        customer_id=0 if plan.as_guest else buyer.customer_id,
        billing=dict(buyer.billing),
        shipping={name: buyer.billing[name] for name in SHIPPING_FIELDS} | plan.ship_to,
        payment_method=plan.gateway,
        payment_method_title=GATEWAYS[plan.gateway].title,
        customer_note=plan.customer_note,
        items=[lifecycle.new_line(shop, by_sku[sku], quantity) for sku, quantity in plan.items.items()],
    )
    shipping = Line(id=shop.next_id("line"), name="Flat rate", method_id="flat_rate", total=_FLAT_RATE)
    if plan.status == "awaiting-pickup":
        shipping = Line(id=shipping.id, name="Local pickup", method_id="local_pickup")
    elif plan.free_shipping or sum(line.total for line in order.items) >= _FREE_FROM:
        shipping = Line(id=shipping.id, name="Free shipping", method_id="free_shipping")
    order.shipping_lines.append(shipping)
    totals.apply_coupons(shop, order, [plan.coupon] if plan.coupon else [])
    if plan.gift_card:
        order.gift_cards = [{"id": 1, "code": "GIFT-7K2M-Q9XD-4HPA", "amount": float(plan.gift_card)}]
        order.total -= Decimal(plan.gift_card)
    return order


def _play(shop: Shop, order: StoredOrder, plan: OrderStory, now: datetime) -> None:
    def wait(hours: float) -> None:
        shop.now = min(now, shop.now + timedelta(seconds=int(hours * 3600)))

    if plan.paid or plan.status not in _NEVER_PAID:
        _pay(shop, order)
    if plan.subscription:
        _subscribe(shop, order, plan.subscription)
    if plan.downloads_used_up:
        order.downloads = [replace(download, remaining=0) for download in order.downloads or []]
    if plan.fulfilled_lines:
        wait(20)
        _fulfil(shop, order, order.items[: plan.fulfilled_lines])
    if plan.status in ("completed", "refunded"):
        wait(18 + 20 * plan.day_fraction)
        _ship(shop, order)
    if plan.refund or plan.status == "refunded":
        wait(96)
        _refund(shop, order, plan.refund)
    if plan.status in ("trash", "checkout-draft"):
        order.status = plan.status
    elif plan.status != order.status:
        wait(1 if plan.status in ("cancelled", "awaiting-pickup") else 0)
        lifecycle.set_status(shop, order, plan.status, note=plan.status_note)
    for note in plan.notes:
        wait(3)
        text = filter_html(note["text"])
        lifecycle.add_note(shop, order, text, author="admin", to_customer=note.get("to_customer", False))


def _play_extra(shop: Shop, id_: int, story: Json, now: datetime) -> None:
    first, last = story["buyer"].split()
    email = f"{first}.{last}@example.com".lower()
    home = {"address_1": f"{len(email)} Tamarack Way", "city": "Boise", "state": "ID", "postcode": "83702"}
    billing = dict.fromkeys(BILLING_FIELDS, "") | home | {"country": "US", "email": email}
    usual: Json = {"id": id_, "day_fraction": 0.5, "email": email, "status": "pending", "gateway": CARD}
    plan = OrderStory(**usual | {name: value for name, value in story.items() if name != "buyer"})
    shop.now = _placed_at(shop, plan, now)
    order = _place(shop, plan, SeededBuyer(billing | {"first_name": first, "last_name": last}, 0))
    for key, value in plan.meta.items():
        shop.set_meta(order.meta, key, value)
    for event in plan.events:
        _EVENTS[event](shop, order)
        shop.now += timedelta(days=1)


def _dispute_at_woopayments(shop: Shop, order: StoredOrder) -> None:
    due = (shop.now + timedelta(days=21)).astimezone(shop.zone)
    page = f"/wp-admin/admin.php?page=wc-admin&amp;path=%2Fpayments%2Ftransactions%2Fdetails&amp;id=ch_{order.id}"
    lifecycle.set_status(shop, order, "on-hold")
    shop.add_note(
        order,
        f'Payment has been disputed for ${order.total} with reason "Product not received". '
        f'<a href="{page}">Response due by {due:%B} {due.day}, {due.year}</a>.',
    )


def _withdraw(shop: Shop, order: StoredOrder) -> None:
    shop.set_meta(order.meta, "_order_withdrawal_requested", "yes")
    shop.add_note(order, "The customer has asked to withdraw from the whole order.")
    order.modified = shop.now


def _pay(shop: Shop, order: StoredOrder) -> None:
    if order.payment_method == "bacs":
        lifecycle.set_status(shop, order, "on-hold", note="Awaiting BACS payment.")
        lifecycle.set_status(shop, order, "processing", author="admin")
    else:
        order.transaction_id = "txn_" + "".join(chr(ord("a") + int(digit)) for digit in str(order.id * 7919))
        lifecycle.complete_payment(shop, order)


def _ship(shop: Shop, order: StoredOrder) -> None:
    provider = list(_TRACKING)[order.id % len(_TRACKING)]
    shipment = {
        "tracking_provider": provider,
        "custom_tracking_provider": "",
        "custom_tracking_link": "",
        "tracking_number": _TRACKING[provider].format(order.id * 37),
        "date_shipped": str(int(shop.now.timestamp())),
        "tracking_id": f"{order.id:032x}",
    }
    shop.set_meta(order.meta, shipments.TRACKING_KEY, [shipment])
    lifecycle.set_status(shop, order, "completed", author="admin")


def _fulfil(shop: Shop, order: StoredOrder, lines: list[Line]) -> None:
    number = _TRACKING["ups"].format(order.id * 37)
    parcel = {
        "_items": [{"item_id": line.id, "qty": line.quantity} for line in lines],
        "_tracking_number": number,
        "_shipment_provider": "ups",
        "_tracking_url": shipments.CARRIERS["ups"][2].format(number),
    }
    shipments.add_fulfillment(shop, order, "fulfilled", parcel)


def _subscribe(shop: Shop, order: StoredOrder, id_: int) -> None:
    if id_ in shop.subscriptions:
        shop.set_meta(order.meta, subscriptions.RENEWAL_KEY, str(id_))
    else:
        own: Json = {"id": id_, "parent_id": order.id, "status": "active", "paid": None, "notes": [], "start": shop.now}
        shop.subscriptions[id_] = StoredSubscription(**deepcopy(vars(order)) | own)
        for line in shop.subscriptions[id_].lines:
            line.id, line.meta = shop.next_id("line"), []
    shop.subscriptions[id_].next_payment = subscriptions.one_period_after(shop.subscriptions[id_], shop.now)


def _refund(shop: Shop, order: StoredOrder, kind: str) -> None:
    """`item` returns one unit of the first line, `goodwill` is five dollars paid by hand, and anything else is all."""
    amount, reason, items = order.total, "Returned unused", []
    if kind == "goodwill":
        amount, reason = Decimal(5), "Arrived late"
    elif kind == "item":
        line = order.items[0]
        price = shop.rounded(line.total / line.quantity)
        taxes = {rate_id: shop.rounded(tax / line.quantity) for rate_id, tax in line.taxes.items()}
        amount, reason = price + sum(taxes.values()), "One item arrived damaged"
        items = [lifecycle.refund_line(shop, line, 1, price, taxes)]
        if amount == order.total:
            amount, reason, items = Decimal(5), "Scuffed in transit", []
    through_gateway = kind != "goodwill" and order.payment_method != "bacs"
    lifecycle.refund(shop, order, amount, reason, through_gateway=through_gateway, items=items)


_EVENTS: dict[str, Callable[[Shop, StoredOrder], None]] = {
    "paid": _pay,
    "charged": partial(stripe.charge, captured=True),
    "authorised": partial(stripe.charge, captured=False),
    "disputed": stripe.open_dispute,
    "disputed_at_woopayments": _dispute_at_woopayments,
    "dispute_lost": partial(stripe.close_dispute, lost=True),
    "refunded_at_stripe": lambda shop, order: stripe.refund_in_dashboard(shop, order, order.total),
    "refund_failed": stripe.fail_refund,
    "item_refunded": lambda shop, order: _refund(shop, order, "item"),
    "held": lambda shop, order: lifecycle.set_status(shop, order, "on-hold", note="Acme Pay: Zahlung zurückgebucht."),
    "withdrawn": _withdraw,
    "backordered": lambda shop, order: shop.set_meta(order.items[0].meta, "Backordered", "1"),
    "shipped": _ship,
    "shipped_by_shipstation": lambda shop, order: shipstation.ship(
        shop, order, "UPS", _TRACKING["ups"].format(order.id * 37), [(line, line.quantity) for line in order.items]
    ),
}
