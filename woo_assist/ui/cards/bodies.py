"""What each family's card says: its row while closed, and its body once open."""

from dataclasses import dataclass

from woo_assist.agent.values import Family, Reference
from woo_assist.tools.analytics.cards import AnalyticsCard, Figure
from woo_assist.tools.cards.base import Card
from woo_assist.tools.coupons.cards import CouponCard
from woo_assist.tools.customers.card import CustomerCard
from woo_assist.tools.orders.card import Milestone, NoteRow, OrderCard
from woo_assist.tools.phrases import counted
from woo_assist.tools.products.cards import ItemCard, ProductCard, VariationCard
from woo_assist.ui.cards.markup import Html, fact, facts, joined, lines, quiet, table, tag, warning
from woo_assist.ui.text import literal

HEADLINE_FIGURES = 4
ICONS: dict[Family, str] = {
    "order": ":material/receipt_long:",
    "product": ":material/inventory_2:",
    "variation": ":material/inventory_2:",
    "customer": ":material/person:",
    "coupon": ":material/confirmation_number:",
    "analytics": ":material/monitoring:",
}
_STATUS_COLOURS = {
    "processing": "blue",
    "completed": "green",
    "on-hold": "orange",
    "pending": "yellow",
    "failed": "red",
    "cancelled": "gray",
    "refunded": "gray",
    "trash": "red",
}
_STOCK_COLOURS = {"instock": "green", "onbackorder": "orange", "outofstock": "red"}


@dataclass(frozen=True)
class Row:
    title: str
    badge: str
    colour: str
    details: str

    def label(self) -> str:
        badge = f":{self.colour}-badge[{_one_line(self.badge)}]" if self.badge else ""
        return " &nbsp;".join(filter(None, [f"**{_one_line(self.title)}**", badge, _one_line(self.details)]))


def status_colour(status: str) -> str:
    return _STATUS_COLOURS.get(status, "violet")


def row_of(card: Card) -> Row:
    match card:
        case OrderCard():
            details = joined(card.buyer, card.total, card.timeline[0].when)
            return Row(card.title, card.status.label, status_colour(card.status.value), details)
        case ItemCard():
            details = joined(card.sku, card.price, "" if card.is_published else card.status)
            return Row(card.title, card.stock, _STOCK_COLOURS.get(card.stock_status, "gray"), details)
        case CustomerCard():
            details = joined(card.email, counted(card.order_count, "order"), card.spend)
            return Row(card.title or card.email, card.role, "gray", details)
        case CouponCard():
            verdict = ("Refused today", "red") if card.refusals else ("Works today", "green")
            return Row(card.title, *verdict, card.discount)
        case AnalyticsCard():
            return Row(
                card.title, "Behind" if card.lag else "", "orange", card.figures[0].value if card.figures else ""
            )
    return Row(card.title, "", "gray", "")


def records_on(card: Card) -> list[Reference]:
    """Those whose values the card shows."""
    match card:
        case ProductCard():
            return [card.reference, *(variation.reference for variation in card.variations)]
        case CustomerCard():
            return [card.reference, *(Reference("order", str(order.id)) for order in card.recent_orders)]
    return [card.reference]


def body_of(card: Card) -> Html:
    match card:
        case OrderCard():
            return _order(card)
        case ItemCard():
            return _item(card)
        case CustomerCard():
            return _customer(card)
        case CouponCard():
            return _coupon(card)
        case AnalyticsCard():
            headline = facts(*map(_figure, card.figures[:HEADLINE_FIGURES]))
            return tag("div.card", warning(card.lag), headline, quiet(card.measure))
    return quiet(card.title)


def notes_of(card: OrderCard) -> Html:
    nothing = "" if card.notes or card.system_notes else "This order has no notes."
    history = table(("The store's own notes", "When"), ((note.text, quiet(note.when)) for note in card.system_notes))
    return tag("div.card", quiet(nothing), *map(_note, card.notes), history)


def figures_of(card: AnalyticsCard) -> Html:
    if card.kind == "top_sellers":
        sellers = ((point.label, point.detail, point.text) for point in card.series[0].points)
        return tag("div.card", table(("Product", "Sales", "Items"), sellers))
    if not card.compared_with:
        return tag("div.card", table(("", card.period), ((each.label, each.value) for each in card.figures)))
    rows = ((each.label, each.value, each.earlier, each.change) for each in card.figures)
    return tag("div.card", table(("", card.period, card.compared_with, "Change"), rows))


def _order(card: OrderCard) -> Html:
    message = fact("The buyer's message at checkout", card.customer_note)
    parcels = [joined(each.carrier, each.number) for each in card.tracking]
    refunds = [quiet(each.amount, each.when, each.reason, each.how) for each in card.refunds]
    items = (
        (
            tag("div", item.name, tag("span.quiet", item.options and f"  {item.options}")),
            item.sku,
            item.quantity,
            item.total,
        )
        for item in card.items
    )
    return tag(
        "div.card",
        warning(card.warning),
        tag("div.timeline", *map(_milestone, card.timeline)),
        facts(
            fact("Guest" if card.guest else "Customer", card.buyer, card.email, card.phone),
            fact("Ship to", lines(card.shipping_address)) if card.shipping_address else _billing(card),
            fact("Delivery", card.shipping_method, *(tag("b", each) for each in parcels), _no_tracking(card)),
            fact("Payment", card.payment_method, f"Paid {card.paid}", f"Refunded {card.refunded}", *refunds),
        ),
        table(("Item", "SKU", "Qty", "Amount"), items),
        tag(
            "div.totals",
            *(tag("span.quiet", f"{line.label} {line.amount}") for line in card.totals),
            tag("b", f"Total {card.total}"),
        ),
        tag("div.notes", tag("div.note", message), *map(_note, card.notes[:1])),
    )


def _billing(card: OrderCard | CustomerCard) -> Html:
    return fact("Billing address", lines(card.billing_address))


def _no_tracking(card: OrderCard) -> Html:
    return quiet("" if card.tracking else "No tracking number")


def _milestone(step: Milestone) -> Html:
    if step.reached:
        return tag("div.reached", tag("b", step.label), quiet(step.when))
    return tag("div", f"Not {step.label.lower()}")


def _note(note: NoteRow) -> Html:
    kind = "Note to the customer" if note.to_customer else "Private note"
    return tag("div.note", tag("div.label", joined(kind, note.author, note.when)), tag("div", note.text))


def _item(card: ItemCard) -> Html:
    kind = card.kind if isinstance(card, ProductCard) else "Variation"
    variations = card.variations if isinstance(card, ProductCard) else ()
    unlisted = card.variation_count - len(variations) if isinstance(card, ProductCard) else 0
    rows = (
        (each.options, each.sku, joined(each.stock, "" if each.is_published else each.status), _price(each))
        for each in variations
    )
    return tag(
        "div.card",
        facts(
            fact("Price", tag("div.big", card.price), quiet(card.sale)),
            fact("Stock", tag("div.big", card.stock)),
            fact("SKU", card.sku),
            fact("Status", card.status, quiet(kind, card.options if isinstance(card, VariationCard) else "")),
        ),
        table(("Variation", "SKU", "Stock", "Price"), rows),
        quiet(f"{unlisted} more are in wp-admin." if unlisted > 0 else ""),
    )


def _price(item: ItemCard) -> str:
    return f"{item.price} (sale)" if item.on_sale else item.price


def _customer(card: CustomerCard) -> Html:
    orders = ((f"#{order.number}", order.date, order.status, order.total) for order in card.recent_orders)
    return tag(
        "div.card",
        facts(
            fact("Spent, less refunds", tag("div.big", card.spend), quiet(counted(card.order_count, "order"))),
            fact("Contact", card.email, card.phone, quiet(card.since and f"Account since {card.since}")),
            _billing(card),
            fact("Shipping address", lines(card.shipping_address)),
        ),
        table(("Latest orders", "Placed", "Status", "Total"), orders),
        quiet(card.caveat),
    )


def _coupon(card: CouponCard) -> Html:
    return tag(
        "div.card",
        *map(warning, card.refusals),
        facts(
            fact("Discount", tag("b", card.discount), quiet(card.description)),
            fact("Validity", card.validity),
            fact("Use", card.usage),
            fact("Conditions", *card.conditions),
        ),
    )


def _figure(figure: Figure) -> Html:
    trend = "span" if figure.change == "+0%" else "span.down" if figure.change.startswith("-") else "span.up"
    before = tag("span.quiet", figure.earlier and f"{figure.change and ' '}from {figure.earlier}")
    return fact(figure.label, tag("div.big", figure.value), tag("div", tag(trend, figure.change), before))


def _one_line(text: str) -> str:
    return literal(" ".join(text.splitlines()))
