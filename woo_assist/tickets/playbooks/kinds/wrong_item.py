"""An item is wrong or missing."""

from woo_assist.shop.delivery import DeliveryState
from woo_assist.tickets.playbooks.case import Case
from woo_assist.tickets.playbooks.goods import ask_which, has_left, only_one, picked, still_to_ship
from woo_assist.tickets.playbooks.kinds import delivery
from woo_assist.tickets.playbooks.making_good import ask_for_photo, make_good
from woo_assist.tickets.playbooks.resolution import Handling, say
from woo_assist.tickets.requests import Request


def handle(request: Request, case: Case) -> Handling:
    is_missing = request.topic == "missing"
    apology = say("sorry_missing" if is_missing else "sorry_wrong")
    goods, waiting = picked(request, case, only_one(has_left(case))), still_to_ship(case)
    if case.order.delivery.state is DeliveryState.PARTLY_SHIPPED:
        is_to_come = all(waiting.get(line.id, 0) >= count for line, count in goods)
        if is_to_come if request.items and waiting else is_missing or not request.items:
            return delivery.handle(request, case)
    if not is_missing and (asking := ask_for_photo(case, apology)):
        return asking
    if not goods:
        return ask_which(has_left(case), apology)
    handling = make_good(request, case, goods, apology, "Missing from the parcel" if is_missing else "Wrong item sent")
    if is_missing and len(case.order.delivery.shipments) > 1:
        return handling.noting("The order left in several parcels. The item may be in one that is still on its way.")
    return handling
