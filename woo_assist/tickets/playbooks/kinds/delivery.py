"""Where is my order?"""

from datetime import timedelta

from woo_assist.shop.delivery import DeliveryState
from woo_assist.shop.payment import PaymentState
from woo_assist.shop.status import Stage
from woo_assist.tickets.playbooks import calls
from woo_assist.tickets.playbooks.case import Case, business_days_after
from woo_assist.tickets.playbooks.money import payment_awaited
from woo_assist.tickets.playbooks.parcels import (
    arrival_day,
    completed_day,
    day_it_left,
    has_gone,
    paid_day,
    replacements,
    tracking,
    where_it_went,
)
from woo_assist.tickets.playbooks.resolution import Handling, Paragraph, say
from woo_assist.tickets.playbooks.standstill import called_off
from woo_assist.tickets.requests import Request

_LONGEST_NOTE = 300


def handle(_: Request, case: Case) -> Handling:
    order = case.order
    if stopped := called_off(case):
        return stopped
    outdated_by = tuple(calls.about(matter, order.order) for matter in ("cancellation", "status", "tracking"))
    if order.is_withdrawn and not has_gone(order):
        notice = (
            "They have withdrawn, so nothing says that it will be sent. Pick Cancel, unless they want it after all."
        )
        return Handling(notices=(notice,), needs_decision=True, unless=outdated_by)
    if not has_gone(order) and (unpaid := payment_awaited(case)):
        return Handling(opening=(unpaid,), unless=outdated_by)
    notices = [
        f"A private note or a plugin mentions {each}. If that is this parcel, add it to the reply."
        for each in order.delivery.mentions
    ]
    left, wait = day_it_left(case), case.rules.lost_after_days
    is_overdue = left and wait is not None and left + timedelta(days=wait) <= case.today
    if is_overdue and order.delivery.state is DeliveryState.SHIPPED and not order.replacements:
        notices.append("It left long enough ago to count as lost. If they say that it has not come, pick Lost parcel.")
    is_held = order.stage.is_waiting and order.payment.state is not PaymentState.AUTHORISED and not has_gone(order)
    if is_held:
        notices.append(f"The order is {order.status}. Its notes may say why: tell the customer what happens next.")
    is_unclear = order.stage is Stage.PREPARING and order.delivery.state is DeliveryState.UNKNOWN
    if is_unclear:
        notices.append("The order may have left already. Look at its notes, and tell the customer where it is.")
    paragraphs = [say("on_hold" if order.stage is Stage.ON_HOLD else "status")] if is_held else _whereabouts(case)
    return Handling(
        opening=(*paragraphs, *replacements(case)),
        notices=tuple(notices),
        needs_decision=is_held or is_unclear,
        unless=outdated_by,
    )


def _whereabouts(case: Case) -> list[Paragraph]:
    order, delivery = case.order, case.order.delivery
    match delivery.state:
        case DeliveryState.NOTHING_TO_SHIP:
            return [say("nothing_to_ship")]
        case DeliveryState.TO_COLLECT:
            return [say("to_collect"), *_last_note(case)]
        case DeliveryState.COLLECTED if day := completed_day(order, case):
            return [say("collected", day=day)]
        case DeliveryState.LABELLED if tracking(delivery.shipments):
            return [say("labelled")]
        case _ if has_gone(order):
            return _on_its_way(case)
        case DeliveryState.UNKNOWN:
            return [say("status"), *_last_note(case)]
        case _:
            return [say("backordered")] if delivery.backordered else _being_prepared(case)


def _being_prepared(case: Case) -> list[Paragraph]:
    if case.rules.dispatch_days is None:
        return [say("preparing"), *_last_note(case)]
    leaves = business_days_after(paid_day(case), case.rules.dispatch_days)
    if leaves < case.today:
        # The note may be why it is waiting, and then neither an apology nor a promise is right.
        if note := _last_note(case):
            return [say("preparing"), *note]
        return [say("sorry_for_the_wait"), say("preparing"), say("leaves_soon")]
    arrives = arrival_day(case, leaves)
    return [say("preparing"), say("leaves_by", day=leaves), *([say("arrives_by", day=arrives)] if arrives else [])]


def _on_its_way(case: Case) -> list[Paragraph]:
    order, delivery = case.order, case.order.delivery
    lead, *parcels = where_it_went(case)
    parcels = parcels or _last_note(case)
    if delivery.state is DeliveryState.PARTLY_SHIPPED:
        return [lead, *parcels, *[say("still_to_come")] * bool(delivery.to_ship)]
    left = day_it_left(case)
    due, wait = arrival_day(case, left), case.rules.lost_after_days
    if order.replacements:
        return [lead, *parcels]
    if delivery.state is DeliveryState.DELIVERED or not due or not left:
        return [lead, *parcels, say("if_it_has_not_come")]
    if due >= case.today:
        return [lead, say("arrives_by", day=due), *parcels]
    lost_on = left + timedelta(days=wait or 0)
    advice = say("if_it_does_not_come", day=lost_on) if lost_on > case.today else say("if_it_has_not_come")
    return [say("sorry_for_the_wait"), lead, *parcels, advice]


def _last_note(case: Case) -> list[Paragraph]:
    """A long one is likelier an earlier reply than news of the parcel."""
    note = case.order.last_note_to_buyer
    return [say("last_note")] if note and len(note.note) <= _LONGEST_NOTE and "\n" not in note.note.strip() else []
