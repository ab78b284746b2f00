"""Skip, pause, resume, cancel or move my subscription."""

from calendar import monthrange
from datetime import date, timedelta

from woo_assist.shop.subscriptions import BECOMES, is_active, is_ending, may_bill
from woo_assist.tickets.playbooks import calls
from woo_assist.tickets.playbooks.case import Case, OrderNeeded
from woo_assist.tickets.playbooks.resolution import Handling, Paragraph, Subject, say
from woo_assist.tickets.requests import Request
from woo_assist.values import JsonObject
from woo_assist.woo.subscriptions import Subscription

_ACTIONS = {"pause": "pause", "resume": "resume", "cancel": "cancel_at_period_end"}
"""The tool's word for each."""


def handle(request: Request, case: Case) -> Handling:
    if case.standing.is_stranger:
        raise OrderNeeded
    found = [each for each in case.facts.subscriptions if _is_running(each)] or case.facts.subscriptions[:1]
    if not found:
        return Handling(opening=(say("find_subscription"),), waits_for="customer", is_general=True)
    if len(found) > 1:
        choices = (f"#{each.id}: {', '.join(line.name for line in each.line_items)}" for each in found)
        return Handling(opening=(say("which_subscription", choices="\n".join(choices)),), waits_for="customer")
    [subscription] = found
    outdated_by = (Subject(matter="subscription", record=f"subscription:{subscription.id}"),)
    if changes := _changes(request, subscription, case):
        # The store keeps a paused subscription's date if that is still ahead, and otherwise works out another.
        due = subscription.next_payment_date_gmt
        keeps_date = changes.get("action") == "resume" and due and case.day_of(due) > case.today + timedelta(days=1)
        closing = (say("subscription_next", day=case.day_of(due)),) if keeps_date and due else ()
        return Handling(calls=(calls.change_subscription(subscription, **changes),), closing=closing)
    if request.action == "move" and not request.day and not request.address and _is_running(subscription):
        asking = say("which_day", subscription=str(subscription.id))
        return Handling(opening=(asking,), waits_for="customer", unless=outdated_by)
    is_impossible = request.action == "resume" and not is_active(subscription.status)
    unread = ("It is not clear what they want done. If the message says, pick it.",) * (request.action is None)
    return Handling(
        opening=_state(subscription, case), notices=unread, needs_decision=is_impossible, unless=outdated_by
    )


def _changes(request: Request, subscription: Subscription, case: Case) -> JsonObject:
    changes: JsonObject = {}
    due = subscription.next_payment_date_gmt and case.day_of(subscription.next_payment_date_gmt)
    action = _ACTIONS.get(request.action or "")
    # A pause never ends by itself, so one until a given day is a payment moved to that day.
    if request.day and request.action != "cancel" and is_active(subscription.status):
        changes |= {"next_payment": str(request.day)} if request.day != due else {}
    elif action and _is_running(subscription) and BECOMES[action] != subscription.status:
        changes["action"] = action
    elif request.action == "skip" and due and is_active(subscription.status):
        changes["next_payment"] = str(_one_period_after(due, subscription))
    if (address := request.address or case.new_address) and _is_running(subscription):
        fields = calls.shipping_fields(address, subscription.shipping)
        if any(getattr(subscription.shipping, name) != value for name, value in fields.items()):
            changes["shipping"] = fields
    return changes


def _one_period_after(day: date, subscription: Subscription) -> date:
    count, period = subscription.billing_interval, subscription.billing_period
    if period in ("day", "week"):
        return day + timedelta(days=count * (7 if period == "week" else 1))
    year, month = divmod(day.year * 12 + day.month - 1 + count * (12 if period == "year" else 1), 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def _state(subscription: Subscription, case: Case) -> tuple[Paragraph, ...]:
    number, due, end = str(subscription.id), subscription.next_payment_date_gmt, subscription.end_date_gmt
    if is_active(subscription.status):
        next_payment = [say("subscription_next", day=case.day_of(due))] if due else []
        return say("subscription_active", subscription=number).of("subscription", number), *next_payment
    if is_ending(subscription.status):
        return (say("subscription_ending", subscription=number, day=end and case.day_of(end)),)
    if may_bill(subscription.status):
        # A failed renewal puts it on hold too, and the gateway may try again. So this does not say "paused".
        return (say("subscription_on_hold", subscription=number).of("subscription", number),)
    return (say("subscription_ended", subscription=number),)


def _is_running(subscription: Subscription) -> bool:
    return may_bill(subscription.status) or is_ending(subscription.status)
