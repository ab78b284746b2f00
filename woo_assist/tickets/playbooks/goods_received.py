"""A return's goods have come back: its outcome, and the reply that says so."""

from woo_assist.tickets.playbooks import calls
from woo_assist.tickets.playbooks.case import Case
from woo_assist.tickets.playbooks.money import lines_of, refunds_made, refunds_promised
from woo_assist.tickets.playbooks.parcels import replacements
from woo_assist.tickets.playbooks.resolution import Handling, say


def handle(number: int, case: Case) -> Handling:
    """The outcome was promised when the return was opened, so only a doubt about the payment holds it back."""
    order = case.order.order
    returned = next((each for each in case.remedies.returns if each.number == number), None)
    if returned is None or returned.state == "closed":
        return Handling(notices=(f"Return {number} is no longer open.",), needs_decision=True)
    thanks = say("return_received", order_number=order.number, returned_items=lines_of(returned.items))
    opening, marking = ((), (calls.mark_received(order, returned),)) if returned.state == "awaited" else ((thanks,), ())
    if not (outcome := calls.outcome_of(order, returned)):
        done = replacements(case) if returned.is_exchange else refunds_promised(case) or refunds_made(case)
        return Handling(opening=opening, calls=marking, closing=tuple(done))
    if case.order.payment.is_in_doubt:
        notice = "The order's payment is disputed or in doubt, so the return's outcome is not proposed."
        return Handling(opening=opening, calls=marking, notices=(notice,), needs_decision=True)
    return Handling(opening=opening, calls=(*marking, outcome))
