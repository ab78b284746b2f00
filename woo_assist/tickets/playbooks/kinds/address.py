"""Send it elsewhere."""

from woo_assist.phrases import joined
from woo_assist.shop.delivery import DeliveryState
from woo_assist.tickets.playbooks import calls
from woo_assist.tickets.playbooks.case import Case
from woo_assist.tickets.playbooks.parcels import has_gone, is_all_gone, tracking
from woo_assist.tickets.playbooks.resolution import Handling, say
from woo_assist.tickets.playbooks.standstill import called_off, may_be_leaving
from woo_assist.tickets.requests import Request

_NOT_SENT = (DeliveryState.NOTHING_TO_SHIP, DeliveryState.TO_COLLECT, DeliveryState.COLLECTED)


def handle(request: Request, case: Case) -> Handling:
    facts, order = case.order, case.order.order
    if refusal := called_off(case) or may_be_leaving(case):
        return refusal
    if facts.delivery.state in _NOT_SENT:
        return Handling(notices=("The order is not sent to an address.",), needs_decision=True)
    if is_all_gone(facts):
        return _too_late(case)
    fields = calls.shipping_fields(request.address, order.shipping) if request.address else {}
    lacking = calls.lacking_parts(request.address, order.shipping) if request.address else []
    if not (request.address and fields) or lacking:
        notice = "No new address was read. If the message has one, type it in."
        notice = f"The new address has no {joined(lacking, 'or')}. If you know it, type it in." if lacking else notice
        return Handling(
            opening=(say("which_address"),),
            notices=(notice,),
            waits_for="customer",
            unless=(calls.about("address", order),),
        )
    if all(getattr(order.shipping, name).casefold() == value.casefold() for name, value in fields.items()):
        return Handling(
            opening=(say("address_changed", order_number=order.number, address=", ".join(facts.ship_to.lines)),)
        )
    notices = [
        f"Subscription #{each.id} keeps its own address. If they have moved, change that too."
        for each in facts.subscriptions
        if not any(other.kind == "subscription" for other in case.requests)
    ]
    opening = (say("part_too_late_to_move"),) if has_gone(facts) else ()
    return Handling(opening=opening, calls=(calls.move(order, request.address),), notices=tuple(notices))


def _too_late(case: Case) -> Handling:
    facts, kinds = case.order, {each.kind for each in case.requests}
    used = tuple(calls.about(matter, facts.order) for matter in ("address", "replacement", "new_order"))
    if "exchange" in kinds:
        notice = "A return does not keep the new address. Give it when the other item is sent, and say so in the reply."
        return Handling(notices=(notice,) * (not case.rules.exchange_before_return), needs_decision=True, unless=used)
    if kinds & {"damaged", "wrong_item", "return"}:
        # They have the parcel, so the address can only be meant for a new one.
        return Handling()
    waiting = [each.order.number for each in facts.made if each.stage.is_open and not has_gone(each)]
    can_redirect = tracking(facts.delivery.shipments) and facts.delivery.state is not DeliveryState.DELIVERED
    return Handling(
        opening=(
            say("too_late_to_move"),
            *([say("ask_the_carrier")] if can_redirect else []),
            say("if_it_goes_astray"),
        ),
        notices=tuple(
            f"Order #{number} was made for this one, and is still to ship. They may mean that." for number in waiting
        ),
        unless=used,
    )
