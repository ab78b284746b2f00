"""I got no confirmation, or I need an invoice."""

from rapidfuzz.distance import OSA

from woo_assist.tickets.playbooks import calls
from woo_assist.tickets.playbooks.case import Case
from woo_assist.tickets.playbooks.resolution import Handling
from woo_assist.tickets.requests import Request
from woo_assist.values import JsonObject

_MOST_SLIPS = 2


def handle(request: Request, case: Case) -> Handling:
    order, sender = case.order.order, case.standing.address
    corrections: JsonObject = {}
    notices = []
    if case.standing.sender == "other" and is_mistyped(order.billing.email, sender):
        corrections["billing_email"] = sender
    elif not order.billing.email:
        return Handling(notices=("The order has no email address. Add one on its card first.",), needs_decision=True)
    elif case.standing.sender == "other":
        notices.append(
            "The email goes to the order's address, not to the sender. To change that, use the order's card."
        )
    if request.company.strip() not in ("", order.billing.company):
        corrections["billing"] = {"company": request.company.strip()}
    correcting = [calls.correct_billing(order, **corrections)] if corrections else []
    return Handling(calls=(*correcting, calls.resend(order)), notices=tuple(notices))


def is_mistyped(billing: str, sender: str) -> bool:
    """Whether the order's address could be a slip for the sender's. A stranger can register one like it, too."""
    return bool(sender) and OSA.distance(billing.lower()[:254], sender.lower()[:254]) <= _MOST_SLIPS
