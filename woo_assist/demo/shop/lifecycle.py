"""What happens to stock, mail, notes and refunds as an order moves through its statuses."""

from datetime import timedelta
from decimal import Decimal

from woo_assist.demo.shop import catalog, gateways, mail, shipments, subscriptions, totals
from woo_assist.demo.shop.errors import RefundRefusal
from woo_assist.demo.shop.records import (
    ORDER_STATUSES,
    Download,
    Line,
    StoredNote,
    StoredOrder,
    StoredProduct,
    StoredRefund,
    meta_value,
)
from woo_assist.demo.shop.state import SYSTEM_AUTHOR, Shop
from woo_assist.demo.shop.text import as_decimal, as_int, slug

HOLDS_STOCK = ("on-hold", "processing", "completed")
_DRAFTS = ("auto-draft", "checkout-draft")


def new_order(shop: Shop, created_via: str) -> StoredOrder:
    return StoredOrder(
        id=shop.next_id("post"),
        created=shop.now,
        modified=shop.now,
        currency=shop.option("currency"),
        created_via=created_via,
        prices_include_tax=shop.prices_include_tax,
    )


def new_line(shop: Shop, product: StoredProduct, quantity: int) -> Line:
    amount = totals.without_tax(shop, product, as_decimal(catalog.price_of(shop, product)) * quantity)
    product_id, variation_id = catalog.ids_on_a_line(product)
    line = Line(
        id=shop.next_id("line"),
        name=catalog.full_name(shop, product),
        product_id=product_id,
        variation_id=variation_id,
        quantity=quantity,
        subtotal=amount,
        total=amount,
    )
    if product.parent_id:
        for name, options in product.attributes.items():
            shop.set_meta(line.meta, slug(name), options[0])
    return line


def set_status(shop: Shop, order: StoredOrder, status: str, *, author: str = SYSTEM_AUTHOR, note: str = "") -> None:
    """No move is refused, and a status that the shop does not know means `pending`."""
    previous = order.status
    order.modified = shop.now
    _enter(shop, order, status if status in (*ORDER_STATUSES, "trash", "auto-draft") else "pending")
    if order.status != previous and previous not in _DRAFTS:
        old, new = (ORDER_STATUSES.get(name, name) for name in (previous, order.status))
        shop.add_note(order, f"{note} Order status changed from {old} to {new}.".strip(), author=author)
    mail.send_about_move(shop, order, previous)


def complete_payment(shop: Shop, order: StoredOrder) -> None:
    if order.status not in ("pending", "on-hold", "failed", "cancelled"):
        return
    order.modified = shop.now
    previous, title, reference = order.status, order.payment_method_title, order.transaction_id
    shop.add_note(order, f"Payment via {title} ({reference})." if title and reference else "Payment complete.")
    _enter(shop, order, "processing" if needs_processing(shop, order) else "completed")
    mail.send_about_move(shop, order, previous)


def needs_processing(shop: Shop, order: StoredOrder) -> bool:
    products = filter(None, (catalog.product_on(shop, line) for line in order.items))
    return any(not (product.virtual and product.downloadable) for product in products)


def _enter(shop: Shop, order: StoredOrder, status: str) -> None:
    previous, order.status = order.status, status
    if status == previous:
        return
    if status in ("processing", "completed"):
        # Cash on delivery is paid only once it is delivered.
        if status == "completed" or order.payment_method != "cod":
            order.paid = order.paid or shop.now
        if customer := shop.customers.get(order.customer_id):
            customer.paying = True
        _grant_downloads(shop, order)
        shipments.fulfill_downloads(shop, order)
    if status == "completed":
        order.completed = shop.now
    if status in HOLDS_STOCK:
        _take_stock(shop, order)
    elif status in ("cancelled", "pending"):
        _return_stock(shop, order)
    elif status == "refunded" and order.refundable > 0:
        _record_refund(shop, order, order.refundable, "Order fully refunded.", through_gateway=False, items=[])
        shop.add_note(
            order,
            "Order status set to refunded. To return funds to the customer you will need to issue a refund through "
            "your payment gateway.",
        )
    gateways.follow(shop, order)
    _count_sales(shop, order)
    count_coupons(shop, order)
    mail.send_about_status(shop, order)
    subscriptions.follow(shop, order, previous)


def _grant_downloads(shop: Shop, order: StoredOrder) -> None:
    """Only once, so a download that is added to a paid order gives no access."""
    if order.downloads is None:
        order.downloads = [
            Download(
                product_id=product.id,
                file=file,
                remaining=product.download_limit * line.quantity if product.download_limit >= 0 else None,
                expires=shop.now + timedelta(days=product.download_expiry) if product.download_expiry > 0 else None,
            )
            for line in order.items
            if (product := catalog.product_on(shop, line)) and product.downloadable
            for file in product.downloads
        ]


def adjust_stock(shop: Shop, line: Line, quantity: int) -> str | None:
    """Take or return stock until an edited line holds `quantity`, less what refunds have returned."""
    wanted = quantity and quantity - as_int(meta_value(line.meta, "_restock_refunded_items"))
    change = as_int(meta_value(line.meta, "_reduced_stock")) - wanted
    move = catalog.move_stock(shop, line, change) if change else None
    if move:
        shop.set_meta(line.meta, "_reduced_stock", str(wanted))
    return move


def _take_stock(shop: Shop, order: StoredOrder) -> None:
    moves = []
    for line in order.items:
        if meta_value(line.meta, "_reduced_stock") is None and (move := catalog.move_stock(shop, line, -line.quantity)):
            shop.set_meta(line.meta, "_reduced_stock", str(line.quantity))
            moves.append(move)
    if moves:
        shop.add_note(order, f"Stock levels reduced: {', '.join(moves)}")


def _return_stock(shop: Shop, order: StoredOrder) -> None:
    moves = []
    for line in order.items:
        taken = int(meta_value(line.meta, "_reduced_stock") or 0)
        if taken and (move := catalog.move_stock(shop, line, taken)):
            shop.set_meta(line.meta, "_reduced_stock", None)
            moves.append(move)
    if moves:
        shop.add_note(order, f"Stock levels increased: {', '.join(moves)}")


def _count_sales(shop: Shop, order: StoredOrder) -> None:
    counts = order.status in HOLDS_STOCK or (order.sales_counted and order.status not in ("cancelled", "trash"))
    for line in order.items:
        if product := shop.products.get(line.product_id):
            product.total_sales += line.quantity * (counts - order.sales_counted)
    order.sales_counted = counts


def count_coupons(shop: Shop, order: StoredOrder) -> None:
    """A coupon is used up by an order that stands, and given back by one that falls through."""
    counts = bool(order.coupon_lines) and order.status not in ("cancelled", "failed", "trash")
    if counts == order.coupons_counted:
        return
    order.coupons_counted = counts
    user = str(order.customer_id or order.billing["email"].lower())
    for coupon in filter(None, (shop.coupons.get(line.coupon_id) for line in order.coupon_lines)):
        if counts:
            coupon.used_by.append(user)
        elif user in coupon.used_by:
            coupon.used_by.remove(user)


def add_note(shop: Shop, order: StoredOrder, text: str, *, author: str, to_customer: bool) -> StoredNote:
    """A note that someone wrote. It does not move the order's modified time."""
    note = shop.add_note(order, text, author=author, to_customer=to_customer)
    if to_customer:
        mail.send_about_order(shop, order, "customer_note")
    return note


def refund(
    shop: Shop, order: StoredOrder, amount: Decimal, reason: str, *, through_gateway: bool, items: list[Line]
) -> StoredRefund:
    if amount < 0 or amount > order.refundable:
        raise RefundRefusal("Invalid refund amount.")
    gateway = gateways.GATEWAYS.get(order.payment_method)
    if through_gateway and not (gateway and "refunds" in gateway.supports):
        lacks = "support automatic refunds" if gateway else "exist"
        raise RefundRefusal(f"The payment gateway for this order does not {lacks}.")
    record = _record_refund(shop, order, amount, reason, through_gateway=through_gateway, items=items)
    if record.full:
        set_status(shop, order, "refunded")
    return record


def _record_refund(
    shop: Shop, order: StoredOrder, amount: Decimal, reason: str, *, through_gateway: bool, items: list[Line]
) -> StoredRefund:
    record = StoredRefund(
        id=shop.next_id("post"),
        created=shop.now,
        amount=amount,
        reason=reason,
        through_gateway=through_gateway,
        full=amount == order.refundable,
        items=items,
    )
    order.refunds.insert(0, record)
    order.modified = shop.now
    mail.send_about_order(shop, order, "customer_refunded_order", "" if record.full else mail.PARTIAL_REFUND_SUBJECT)
    return record


def refund_line(shop: Shop, line: Line, quantity: int, amount: Decimal, taxes: dict[int, Decimal]) -> Line:
    """The negative of part of an order's line."""
    negative_taxes = {rate_id: -tax for rate_id, tax in taxes.items()}
    refunded = Line(
        id=shop.next_id("line"),
        name=line.name,
        method_id=line.method_id,
        product_id=line.product_id,
        variation_id=line.variation_id,
        quantity=-quantity,
        subtotal=-amount,
        total=-amount,
        taxes=negative_taxes,
        subtotal_taxes=negative_taxes,
    )
    shop.set_meta(refunded.meta, "_refunded_item_id", str(line.id))
    return refunded


def restock_refunded(shop: Shop, line: Line, quantity: int) -> None:
    taken = int(meta_value(line.meta, "_reduced_stock") or 0)
    if taken and catalog.move_stock(shop, line, quantity):
        returned = as_int(meta_value(line.meta, "_restock_refunded_items"))
        shop.set_meta(line.meta, "_reduced_stock", str(taken - quantity))
        shop.set_meta(line.meta, "_restock_refunded_items", str(returned + quantity))
