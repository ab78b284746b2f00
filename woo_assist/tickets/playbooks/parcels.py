"""What a reply says of where an order's goods are, and the days that follow from when they left."""

from collections.abc import Iterable, Sequence
from datetime import date

from woo_assist.lookup.display import units
from woo_assist.shop.delivery import DeliveryState
from woo_assist.shop.order import OrderFacts
from woo_assist.tickets.playbooks.case import Case, business_days_after
from woo_assist.tickets.playbooks.resolution import Paragraph, say
from woo_assist.woo.links import buyers_tracking_url
from woo_assist.woo.shipments import Shipment


def has_gone(order: OrderFacts) -> bool:
    """Many stores record no shipments, and complete an order when it leaves."""
    return order.delivery.has_left or order.stage.is_done


def is_all_gone(order: OrderFacts) -> bool:
    return has_gone(order) and order.delivery.state is not DeliveryState.PARTLY_SHIPPED


def shipped_day(order: OrderFacts, case: Case) -> date | None:
    """A store dates a shipment when it is typed in, which for an order completed earlier may be long after it left."""
    day, completed = order.delivery.last_day, completed_day(order, case)
    return None if day and completed and completed < day else day


def completed_day(order: OrderFacts, case: Case) -> date | None:
    completed = order.order.date_completed_gmt
    return case.day_of(completed) if completed and order.stage.is_done else None


def day_it_left(case: Case) -> date | None:
    """As near as the records say."""
    return shipped_day(case.order, case) or completed_day(case.order, case)


def paid_day(case: Case) -> date:
    return case.day_of(case.order.payment.paid_at or case.order.order.date_created_gmt)


def arrival_day(case: Case, left: date | None) -> date | None:
    """By the store's rule."""
    days = case.rules.transit_days
    return business_days_after(left, days) if left and days is not None else None


def tracking_lines(shipments: Iterable[Shipment]) -> str:
    lines = (f"{each} {buyers_tracking_url(each) or ''}".strip() for each in shipments if each.number or each.address)
    return "\n".join(lines)


def tracking(shipments: Sequence[Shipment]) -> list[Paragraph]:
    if not (lines := tracking_lines(shipments)):
        return []
    has_link = any(buyers_tracking_url(each) for each in shipments)
    return [say("tracking" if has_link else "tracking_number", tracking=lines)]


def where_it_went(case: Case) -> list[Paragraph]:
    """For an order that `has_gone`."""
    order, delivery = case.order, case.order.delivery
    match delivery.state:
        case DeliveryState.DELIVERED:
            lead = say("delivered_on", day=delivery.delivered_on) if delivery.delivered_on else say("delivered")
        case DeliveryState.PARTLY_SHIPPED:
            lead = say("partly_shipped")
        case DeliveryState.SHIPPED:
            lead = say("shipped_on" if shipped_day(order, case) else "shipped")
        case _:
            completed = completed_day(order, case)
            lead = say("completed", day=completed) if completed else say("status")
    return [lead, *tracking(order.delivery.shipments)]


def replacements(case: Case) -> list[Paragraph]:
    """Each that was made for the order, with where it is."""
    paragraphs = []
    for made in case.order.replacements:
        number = made.order.number
        if made.delivery.has_left:
            lead = say("replacement_shipped", new_number=number)
        elif day := completed_day(made, case):
            lead = say("replacement_completed", new_number=number, day=day)
        else:
            items = ", ".join(units(line.quantity, line.name) for line in made.order.line_items)
            lead = say("replacement", new_number=number, new_items=items)
        paragraphs += [lead.of("order", made.order.id), *tracking(made.delivery.shipments)]
    return paragraphs
