"""An order's parts in words, and how tools refer to it."""

from datetime import datetime
from decimal import Decimal

from woo_assist.lookup.context import ToolContext
from woo_assist.phrases import counted
from woo_assist.shop.delivery import Delivery
from woo_assist.values import Reference
from woo_assist.woo.orders import Order, OrderBrief, OrderNumber, Refund
from woo_assist.woo.store_time import day_text, moment_text

NAME_FIELDS = ("first_name", "last_name", "company")
LABELS = {
    "first_name": "First name",
    "last_name": "Last name",
    "company": "Company",
    "address_1": "Street",
    "address_2": "Apartment or unit",
    "city": "City",
    "state": "State",
    "postcode": "Postcode",
    "country": "Country",
    "phone": "Phone",
}

ITEMS_IN_A_ROW = 3


def reference_to(order: OrderNumber) -> Reference:
    return Reference("order", str(order.id))


def money(order: OrderBrief, amount: Decimal, context: ToolContext) -> str:
    return context.store.currency.for_code(order.currency).text(amount)


def figure(order: OrderBrief, amount: Decimal, context: ToolContext) -> str:
    """An amount for the model."""
    return context.store.currency.for_code(order.currency).plain(amount)


def day(moment: datetime, context: ToolContext) -> str:
    return day_text(context.store.local(moment))


def when(moment: datetime, context: ToolContext) -> str:
    return moment_text(context.store.local(moment))


def age(moment: datetime, context: ToolContext) -> str:
    """In the store's calendar days."""
    days = (context.today() - context.store.local(moment).date()).days
    return f"{counted(days, 'day')} ago" if days > 0 else "today"


def stamp(moment: datetime, context: ToolContext) -> str:
    """A time for the model, in the store's zone."""
    return f"{context.store.local(moment):%Y-%m-%d %H:%M}"


def title(order: OrderBrief, context: ToolContext) -> str:
    total, placed = money(order, order.total, context), day(order.date_created_gmt, context)
    return f"Order #{order.number} · {order.buyer} · {total} · {placed}"


def units(quantity: Decimal, name: str) -> str:
    return f"{quantity.normalize():f} × {name}"


def items_in_brief(order: Order) -> str:
    items = clip("; ".join(units(item.quantity, item.name) for item in order.line_items[:ITEMS_IN_A_ROW]), 90)
    further = len(order.line_items) - ITEMS_IN_A_ROW
    return f"{items}; {further} more" if further > 0 else items


def still_to_ship(delivery: Delivery) -> list[str]:
    """Of a partly shipped order."""
    return [units(quantity, item.name) for item, quantity in delivery.to_ship if delivery.has_left]


def refunded_items(refund: Refund) -> list[str]:
    return [units(abs(item.quantity), item.name) if item.quantity else item.name for item in refund.line_items]


def amounts_of(order: Order, context: ToolContext) -> list[tuple[str, Decimal]]:
    """Lines that add up to the total, as the buyer saw them."""
    lines, gap, is_rounding = _added_up(order, context)
    lines.append(("Rounding" if is_rounding else "Unexplained difference", gap))
    return [(label, amount) for label, amount in lines if amount]


def lines_add_up(order: Order, context: ToolContext) -> bool:
    return _added_up(order, context)[2]


def _added_up(order: Order, context: ToolContext) -> tuple[list[tuple[str, Decimal]], Decimal, bool]:
    """The lines, what they leave of the total, and whether rounding explains that."""
    priced, currency = order.as_priced, context.store.currency.for_code(order.currency)
    codes = ", ".join(coupon.code for coupon in order.coupon_lines)
    lines = [
        ("Items", sum((priced(item.subtotal, item.subtotal_tax) for item in order.line_items), Decimal())),
        (f"Discount ({codes})" if codes else "Discount", -priced(order.discount_total, order.discount_tax)),
        *((fee.name or "Fee", priced(fee.total, fee.total_tax)) for fee in order.fee_lines),
        ("Shipping", priced(order.shipping_total, order.shipping_tax)),
        ("Tax", Decimal() if order.prices_include_tax else order.total_tax),
        # Whoever has the whole code can spend what is left on it.
        *((f"Gift card …{card.code[-4:]}".rstrip(" …"), -abs(card.amount)) for card in order.gift_cards),
    ]
    gap = currency.round(order.total - sum(amount for _, amount in lines))
    return lines, gap, abs(gap).scaleb(currency.decimals) <= len(order.line_items)


def clip(text: str, size: int) -> str:
    """At most `size` bytes, which is what a result's limit counts."""
    encoded = text.encode()
    return text if len(encoded) <= size else encoded[: size - 3].decode(errors="ignore") + "…"
