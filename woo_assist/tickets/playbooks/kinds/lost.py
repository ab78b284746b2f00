"""It says delivered, or it has not moved."""

from datetime import timedelta

from woo_assist.shop.delivery import DeliveryState
from woo_assist.tickets.playbooks import calls
from woo_assist.tickets.playbooks.case import Case
from woo_assist.tickets.playbooks.goods import ask_which, has_left, picked, still_to_ship
from woo_assist.tickets.playbooks.kinds import delivery
from woo_assist.tickets.playbooks.making_good import make_good
from woo_assist.tickets.playbooks.parcels import day_it_left, has_gone, where_it_went
from woo_assist.tickets.playbooks.resolution import Handling, say
from woo_assist.tickets.requests import Request

_NO_PARCEL = (DeliveryState.NOTHING_TO_SHIP, DeliveryState.COLLECTED)


def handle(request: Request, case: Case) -> Handling:
    order, apology = case.order, say("sorry_lost")
    if not has_gone(order) or order.stage.is_called_off or order.delivery.state in _NO_PARCEL:
        return delivery.handle(request, case)
    goods, waiting = picked(request, case, has_left(case)), still_to_ship(case)
    if goods and all(waiting.get(line.id, 0) >= line.quantity for line, _ in goods):
        return delivery.handle(request, case)

    left, wait = day_it_left(case), case.rules.lost_after_days
    if not (order.replacements or case.remedies.open_requests):
        if not left:
            notice = "The day that it left is not on record, so the console cannot tell whether it counts as lost."
            return Handling(opening=(apology, *where_it_went(case)), notices=(notice,), needs_decision=True)
        if wait is None or case.today < left + timedelta(days=wait):
            until = say("lost_wait_not_set") if wait is None else say("lost_wait", day=left + timedelta(days=wait))
            return Handling(
                opening=(apology, *where_it_went(case), say("lost_check"), until),
                unless=(calls.about("replacement", order.order), calls.about("refund", order.order)),
            )

    is_unclear = order.delivery.state is DeliveryState.PARTLY_SHIPPED and not waiting
    if not goods or (not request.items and (is_unclear or len(order.delivery.shipments) > 1)):
        return ask_which(has_left(case), apology, *where_it_went(case))
    handling = make_good(request, case, goods, apology, "Lost in transit")
    if order.delivery.state is DeliveryState.DELIVERED:
        return handling.noting("The carrier reports it as delivered.")
    return handling
