"""Stop it."""

from woo_assist.shop.payment import PaymentState
from woo_assist.shop.status import Stage
from woo_assist.shop.subscriptions import may_bill
from woo_assist.tickets.playbooks import calls
from woo_assist.tickets.playbooks.case import Case
from woo_assist.tickets.playbooks.goods import Picked, ask_which, everything, listed, picked, still_to_ship
from woo_assist.tickets.playbooks.money import dispute, refunds_made, refunds_promised, unproven_refunds
from woo_assist.tickets.playbooks.parcels import has_gone, is_all_gone
from woo_assist.tickets.playbooks.resolution import Handling, say
from woo_assist.tickets.playbooks.sending_back import nothing_to_send_back, send_back
from woo_assist.tickets.playbooks.standstill import called_off, may_be_leaving
from woo_assist.tickets.requests import Request

_REASON = "Cancelled at the customer's request"


def handle(request: Request, case: Case) -> Handling:
    running = [
        f"Subscription #{each.id} is another matter. If they mean that, pick Subscription."
        for each in case.order.subscriptions
        if may_bill(each.status) and not any(other.kind == "subscription" for other in case.requests)
    ]
    return _cancel(request, case).noting(*running)


def _cancel(request: Request, case: Case) -> Handling:
    order = case.order
    if order.stage is Stage.CANCELLED and case.remedies.unrequested:
        opening = say("cancelled", order_number=order.order.number), *refunds_made(case)
        return Handling(
            opening=opening, calls=(calls.refund(order.order, _REASON),), notices=tuple(unproven_refunds(case))
        )
    if refusal := called_off(case) or may_be_leaving(case) or (order.payment.is_paid and nothing_to_send_back(case)):
        return refusal
    goods = picked(request, case, everything(case))
    if (request.items or request.items_unclear) and not goods:
        return ask_which(everything(case))
    if is_all_gone(order):
        return _too_late(case, goods)
    if has_gone(order):
        return _the_rest(case, goods)
    is_all = not request.items or sum(n for _, n in goods) >= sum(line.quantity for line in order.order.line_items)
    return _whole_order(case) if is_all else _some_items(case, goods)


def _whole_order(case: Case) -> Handling:
    order, payment = case.order.order, case.order.payment
    cancelling = calls.cancel(order)
    if payment.is_paid and case.remedies.left > 0:
        return Handling(calls=(cancelling, calls.refund(order, _REASON)))
    if payment.state is PaymentState.UNKNOWN and not payment.is_paid:
        notice = "It is not known whether the order was paid. Check at the gateway, and say what happens to the money."
        return Handling(calls=(cancelling,), notices=(notice,), needs_decision=True)
    closing = {
        PaymentState.UNPAID: [say("nothing_to_pay")] * bool(order.total),
        PaymentState.AUTHORISED: [say("hold_ends")],
    }
    money = closing.get(payment.state, [*dispute(case), *refunds_made(case), *refunds_promised(case)])
    return Handling(calls=(cancelling,), closing=tuple(money), notices=tuple(unproven_refunds(case)))


def _some_items(case: Case, goods: Picked) -> Handling:
    order, payment = case.order.order, case.order.payment
    if payment.state is PaymentState.UNPAID and not has_gone(case.order):
        return Handling(calls=(calls.change_items(order, goods, ()),))
    if not payment.is_paid:
        notice = "The order's total cannot be changed, and its payment has not been collected. Go on by hand."
        return Handling(notices=(notice,), needs_decision=True)
    names = listed(goods).replace("\n", ", ")
    return Handling(
        calls=(calls.refund(order, f"{_REASON}. Do not ship: {names}", goods),),
        lead_in=(say("left_out"),),
        notices=(f"A paid order keeps its lines, so tell whoever packs it to leave out {names}.",),
    )


def _the_rest(case: Case, goods: Picked) -> Handling:
    """Of a partly shipped order."""
    waiting = still_to_ship(case)
    if not waiting:
        notice = "Part of the order has left, and the store does not say which. Find out, and go on by hand."
        return Handling(notices=(notice,), needs_decision=True)
    unsent = [(line, min(count, waiting[line.id])) for line, count in goods if line.id in waiting]
    if not unsent:
        return _too_late(case, goods)
    return _some_items(case, unsent).model_copy(update={"closing": (say("part_has_left"),) * (unsent != goods)})


def _too_late(case: Case, goods: Picked) -> Handling:
    if not goods:
        return Handling(notices=("The order has left, and its items are refunded.",), needs_decision=True)
    handling = send_back(case, goods, "The customer cancelled after it had left")
    return handling.model_copy(update={"opening": (say("too_late_to_cancel"), *handling.opening)})
