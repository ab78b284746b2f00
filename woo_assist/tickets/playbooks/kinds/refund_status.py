"""Where is my money?"""

from woo_assist.shop.payment import PaymentState
from woo_assist.shop.status import Stage
from woo_assist.tickets.playbooks import calls
from woo_assist.tickets.playbooks.case import Case
from woo_assist.tickets.playbooks.money import (
    dispute,
    refunds_made,
    refunds_promised,
    returns_awaited,
    unproven_refunds,
)
from woo_assist.tickets.playbooks.resolution import Handling, PlannedCall, say
from woo_assist.tickets.requests import Request


def handle(_: Request, case: Case) -> Handling:
    facts, order = case.order, case.order.order
    told = [
        *dispute(case),
        *refunds_made(case),
        *[say("refund_failed")] * bool(facts.payment.failed_refund),
        *refunds_promised(case),
        *returns_awaited(case, with_instructions=False),
    ]
    notices = unproven_refunds(case)
    if is_awaited := any(each.state == "awaited" for each in case.remedies.returns):
        notices.append("Their return is not marked as received. If it has come, press Goods received.")
    if facts.payment.is_in_doubt and not told:
        notice = "The money may have gone back already, or never been collected. Look at the notes, and at the gateway."
        return Handling(notices=(notice,), needs_decision=True)
    if missing := _owed_and_missing(case):
        apology = [] if told else [say("sorry_for_the_wait")]
        return Handling(opening=(*apology, *told), calls=(missing,), notices=tuple(notices))
    if facts.payment.failed_refund and not case.remedies.open_requests:
        notices.append("A refund failed, and its amount could not be read. The order's notes have it.")
        return Handling(opening=tuple(told), notices=tuple(notices), needs_decision=True)
    if told:
        return Handling(opening=tuple(told), notices=tuple(notices), waits_for="return" if is_awaited else None)
    if facts.payment.state is PaymentState.AUTHORISED and not facts.stage.is_called_off:
        return Handling(opening=(say("payment_authorised"),))
    notice = "The order has no refund, refund request or return on record. One made outside the store would not show."
    return Handling(
        opening=(say("which_refund"),), notices=(notice,), waits_for="customer", unless=(calls.about("refund", order),)
    )


def _owed_and_missing(case: Case) -> PlannedCall | None:
    order, remedies = case.order.order, case.remedies
    for returned in remedies.open_returns:
        if returned.state == "received" and not returned.is_exchange and (call := calls.outcome_of(order, returned)):
            return call
    if not remedies.unrequested:
        return None
    if case.order.stage is Stage.CANCELLED:
        return calls.refund(order, "Cancelled after payment")
    amount = case.facts.store.currency.for_code(order.currency).typeable(remedies.unrequested)
    return calls.refund(order, "An earlier refund failed", amount=amount)
