"""The answer for an order that nothing can be changed on: it is called off, or may be leaving at this moment."""

from woo_assist.shop.payment import PaymentState
from woo_assist.shop.status import Stage
from woo_assist.tickets.playbooks.case import Case
from woo_assist.tickets.playbooks.money import dispute, refunds_made, refunds_promised, unproven_refunds
from woo_assist.tickets.playbooks.parcels import has_gone
from woo_assist.tickets.playbooks.resolution import Handling, say
from woo_assist.tickets.requests import LABELS


def called_off(case: Case) -> Handling | None:
    """That it is cancelled or refunded, and what has become of the money."""
    order = case.order
    if not order.stage.is_called_off:
        return None
    money = [*dispute(case), *refunds_made(case), *refunds_promised(case)]
    lead = [say("cancelled", order_number=order.order.number)] if order.stage is Stage.CANCELLED else []
    notices = unproven_refunds(case)
    if owed := case.remedies.unrequested:
        notices.append(
            f"The buyer is owed {case.money(owed)}, which is neither refunded nor requested. "
            f"Pick “{LABELS['refund_status']}” to request it."
        )
    if is_unknown := order.payment.state is PaymentState.UNKNOWN and not money:
        notices.append("It is not known where the payment stands. Look at the gateway, and say what happens to it.")
    opening = (*lead, *money) or (say("status"),)
    return Handling(opening=opening, notices=tuple(notices), needs_decision=bool(owed) or is_unknown)


def may_be_leaving(case: Case) -> Handling | None:
    """Staff must ask the warehouse."""
    order = case.order
    if has_gone(order) or not (order.delivery.may_have_left or not order.stage.is_open):
        return None
    notice = (
        f"The order may have left already (it is {order.status}; {order.delivery.state}). Find out, and go on by hand."
    )
    return Handling(notices=(notice,), needs_decision=True)
