"""I want to send it back."""

from woo_assist.tickets.playbooks.case import Case
from woo_assist.tickets.playbooks.goods import ask_which, has_left, picked
from woo_assist.tickets.playbooks.kinds import cancel
from woo_assist.tickets.playbooks.money import payment_awaited
from woo_assist.tickets.playbooks.parcels import has_gone
from woo_assist.tickets.playbooks.resolution import Handling
from woo_assist.tickets.playbooks.sending_back import nothing_to_send_back, send_back, why_no_return
from woo_assist.tickets.playbooks.standstill import called_off
from woo_assist.tickets.requests import Request


def handle(request: Request, case: Case) -> Handling:
    if not has_gone(case.order) and payment_awaited(case):
        return cancel.handle(request, case)
    if refusal := called_off(case) or nothing_to_send_back(case) or why_no_return(case):
        return refusal
    goods = picked(request, case, has_left(case))
    return send_back(case, goods, "The customer is returning it") if goods else ask_which(has_left(case))
