"""I was charged twice, my card was declined, or how do I pay?"""

from woo_assist.shop.order import OrderFacts
from woo_assist.shop.payment import ON_DELIVERY, PaymentState
from woo_assist.shop.status import Stage
from woo_assist.tickets.playbooks import calls
from woo_assist.tickets.playbooks.case import Case
from woo_assist.tickets.playbooks.money import dispute, payment_awaited
from woo_assist.tickets.playbooks.resolution import Handling, Paragraph, say
from woo_assist.tickets.playbooks.standstill import called_off
from woo_assist.tickets.requests import Request


def handle(request: Request, case: Case) -> Handling:
    facts = case.order
    orders = sorted([facts, *(twin for twin, _ in case.facts.twins)], key=lambda each: each.order.id)
    paid = [each for each in orders if each.payment.is_paid and not each.stage.is_called_off]
    if len(paid) > 1:
        return _paid_twice(paid, case)
    attempts = [_of(each, "other_attempt", case) for each in orders if each.stage is Stage.FAILED and each not in paid]
    # Asking them to pay a failed order again would charge them for a second one.
    if paid and paid[0] is not facts and not facts.payment.is_paid:
        return Handling(opening=(_of(paid[0], "payment_received", case), *attempts))
    if stopped := called_off(case):
        if not (facts.payment.is_online and facts.payment.total) or facts.payment.is_paid:
            return stopped
        # WooCommerce cancels an order whose gateway's message never reached it.
        notice = "The order has no payment on record, but a gateway can take one without telling the store. Look there."
        return stopped.model_copy(update={"needs_decision": True}).noting(notice)
    if said := dispute(case):
        return Handling(opening=tuple(said))
    if not (state := payment_awaited(case) or _settled(facts)):
        notice = "The console cannot tell where this payment stands. Look at the order's notes, and at the gateway."
        return Handling(notices=(notice,), needs_decision=True)
    if request.topic != "charged_twice":
        return Handling(opening=(state, *(attempts if paid else ())))
    if not paid and facts.payment.state is not PaymentState.AUTHORISED:
        notice = "They say that they were charged, and the order has no payment on record. Look at the gateway."
        return Handling(notices=(notice,), needs_decision=True)
    notices = [
        f"Order #{each.order.number} has the same items, and is {each.status}." for each in orders if each is not facts
    ]
    return Handling(
        opening=(state, *attempts, say("second_charge")),
        notices=tuple(notices)
        or ("No second order was found. A second charge on this one shows only at the gateway.",),
    )


def _paid_twice(paid: list[OrderFacts], case: Case) -> Handling:
    """The one that is further along is kept, or else the first."""
    kept, *others = sorted(paid, key=lambda each: each.delivery.may_have_left or each.stage.is_done, reverse=True)
    extra = others[-1]
    opening = (_of(extra, "ordered_twice", case, kept_number=kept.order.number),)
    if len(others) > 1 or extra.delivery.may_have_left or not extra.stage.is_open:
        numbers = ", ".join(f"#{each.order.number} ({each.status})" for each in paid)
        notice = f"The same order was paid for more than once: {numbers}. Decide which to take back."
        return Handling(notices=(notice,), needs_decision=True)
    reason = f"A duplicate of order #{kept.order.number}"
    return Handling(lead_in=opening, calls=(calls.cancel(extra.order), calls.refund(extra.order, reason)))


def _settled(facts: OrderFacts) -> Paragraph | None:
    match facts.payment.state:
        case PaymentState.PAID:
            return say("payment_received")
        case PaymentState.AUTHORISED:
            return say("payment_authorised")
        case PaymentState.UNPAID if facts.payment.method == ON_DELIVERY:
            return say("pay_on_delivery")
    return None


def _of(facts: OrderFacts, wording: str, case: Case, **more: str) -> Paragraph:
    order = facts.order
    placed = case.day_of(order.date_created_gmt)
    return say(wording, order_number=order.number, order_date=placed, total=case.money(order.total), **more)
