"""Opening a return inside the store's window: what a return, an exchange and a late cancellation have in common."""

from datetime import date, timedelta

from woo_assist.shop.delivery import DeliveryState
from woo_assist.tickets.playbooks import calls
from woo_assist.tickets.playbooks.case import Case
from woo_assist.tickets.playbooks.goods import Picked
from woo_assist.tickets.playbooks.parcels import arrival_day, day_it_left, has_gone, paid_day
from woo_assist.tickets.playbooks.resolution import Handling, say
from woo_assist.tools.returns.update import LONGEST_RETURN
from woo_assist.woo.store_time import day_text

_UNSHIPPED = "The order has no shipment on record. If it has not left, pick Cancel instead."


def last_day_to_return(case: Case) -> date | None:
    """Counted from delivery, as recorded or as the store's rules expect it. None where the store has no window."""
    if case.rules.return_days is None:
        return None
    delivery, left = case.order.delivery, day_it_left(case) or paid_day(case)
    in_transit = None if delivery.state is DeliveryState.COLLECTED else arrival_day(case, left)
    return (delivery.delivered_on or in_transit or left) + timedelta(days=case.rules.return_days)


def why_no_return(case: Case) -> Handling | None:
    """The answer, where the store's window does not let a return be opened."""
    if any(each.state == "awaited" for each in case.remedies.returns):
        return None
    if not (last_day := last_day_to_return(case)):
        notice = "The store has no rule for the days to return, so no return was proposed."
        return Handling(opening=(say("return_window_not_set"),), notices=(notice,), needs_decision=True)
    if last_day >= case.today:
        return None
    if not (day_it_left(case) or case.order.delivery.delivered_on):
        notice = "The day that it left is not on record, so the console cannot tell whether it may still be returned."
        return Handling(notices=(notice if has_gone(case.order) else _UNSHIPPED,), needs_decision=True)
    return Handling(
        opening=(say("too_late_to_return", return_days=str(case.rules.return_days)),),
        notices=(
            f"The last day to return it was {day_text(last_day)}. You can still open a return on the order's card.",
        ),
        unless=tuple(calls.about(matter, case.order.order) for matter in ("return", "exchange", "refund")),
    )


def send_back(case: Case, goods: Picked, reason: str, instead: calls.Wanted = ()) -> Handling:
    if refusal := why_no_return(case):
        return refusal
    last_day = min(max(last_day_to_return(case) or case.today, case.today), case.today + LONGEST_RETURN)
    return Handling(
        calls=(calls.open_return(case.order.order, reason, goods, last_day, instead),),
        notices=() if has_gone(case.order) else (_UNSHIPPED,),
        waits_for="return",
    )


def nothing_to_send_back(case: Case) -> Handling | None:
    if case.order.delivery.state is not DeliveryState.NOTHING_TO_SHIP:
        return None
    return Handling(notices=("The order has no goods to send back. Decide whether to refund it.",), needs_decision=True)
