"""It came broken."""

from collections import Counter
from decimal import Decimal

from woo_assist.shop.remedies import Units
from woo_assist.tickets.playbooks.case import Case
from woo_assist.tickets.playbooks.goods import ask_which, has_left, only_one, picked
from woo_assist.tickets.playbooks.making_good import ask_for_photo, make_good
from woo_assist.tickets.playbooks.resolution import Handling, say
from woo_assist.tickets.requests import Request


def handle(request: Request, case: Case) -> Handling:
    apology = say("sorry_damaged")
    if asking := ask_for_photo(case, apology):
        return asking
    goods = picked(request, case, only_one(has_left(case)))
    return make_good(request, case, goods, apology, "Arrived damaged") if goods else ask_which(has_left(case), apology)


def reported(case: Case) -> tuple[Units, ...]:
    """For the report on tickets."""
    counts = Counter[tuple[str, str]]()
    for request in case.requests:
        if request.kind == "damaged" and case.has_order:
            for line, count in picked(request, case, only_one(has_left(case))):
                counts[line.sku or line.handle or line.name, line.name] += count
    return tuple(Units(item=item, name=name, quantity=Decimal(count)) for (item, name), count in counts.items())
