"""What every playbook respects: who is asking, what has been given already, and what the order's notes say."""

from collections.abc import Callable, Collection
from decimal import Decimal

from woo_assist.lookup.display import clip
from woo_assist.shop.payment import PaymentState
from woo_assist.shop.remedies import Remedies, RemedyKind
from woo_assist.tickets.playbooks.case import Case, OrderNeeded
from woo_assist.tickets.playbooks.money import (
    dispute,
    refunds_made,
    refunds_promised,
    returns_awaited,
    unproven_refunds,
)
from woo_assist.tickets.playbooks.parcels import is_all_gone, replacements
from woo_assist.tickets.playbooks.resolution import Handling, Matter, Paragraph, PlannedCall, say
from woo_assist.tickets.requests import Request
from woo_assist.woo.orders import LineItem

Playbook = Callable[[Request, Case], Handling]
_NOTE_BYTES = 400
_ANSWERED_BY: dict[Matter, tuple[RemedyKind, ...]] = {
    "replacement": ("replacement", "refund", "request"),
    "refund": ("refund", "request", "return"),
    "return": ("refund", "request", "return"),
    "exchange": ("exchange",),
}
_DOUBTS = {
    PaymentState.DISPUTED: "its payment is disputed",
    PaymentState.CHARGED_BACK: "the buyer's bank has returned its payment",
    PaymentState.HELD: "it was stopped after payment",
    PaymentState.UNKNOWN: "it is not known where its payment stands",
}


def follow(playbook: Playbook, request: Request, case: Case) -> Handling:
    def handle(case: Case) -> Handling:
        return _minding_gift_cards(_without_giving_twice(playbook(request, case), case), case)

    return unless_stranger(handle, case)


def unless_stranger(handle: Callable[[Case], Handling], case: Case) -> Handling:
    try:
        return handle(case)
    except OrderNeeded:
        if case.standing.is_stranger:
            notice = "The sender is not the buyer, so nothing is proposed and the reply holds nothing of the order."
            return Handling(opening=(say("not_the_buyer"),), notices=(notice,), is_general=True)
        return Handling(opening=(say("which_order"),), waits_for="customer", is_general=True)


def notes_to_read(case: Case) -> list[str]:
    """What people wrote on the order, which the console cannot judge."""
    facts = case.order
    notices = ["The buyer has sent the store's withdrawal form for this order."] * facts.is_withdrawn
    if facts.stage.is_open and not is_all_gone(facts):
        if said := facts.order.customer_note:
            notices.append(f"The buyer wrote at checkout: “{clip(said, _NOTE_BYTES)}”")
        if note := next((each for each in facts.notes or () if each.by_person and not each.customer_note), None):
            notices.append(f"A colleague noted on the order: “{clip(note.note, _NOTE_BYTES)}”")
    return notices


def _minding_gift_cards(handling: Handling, case: Case) -> Handling:
    """A refund cannot be more than the order's total, which leaves out what a gift card paid."""
    for call in handling.calls:
        if call.subject.matter not in ("refund", "return") or not case.order.order.gift_cards:
            continue
        lines = case.order.order.line_items
        worth = sum((x.total + x.total_tax) * call.units[x.id] / x.quantity for x in lines if x.id in call.units)
        if worth > case.remedies.left or call.call.arguments.keys() == {"order", "reason"}:
            notice = "A gift card paid part of this order, and the refund leaves that out. Say what happens to it."
            return handling.model_copy(update={"closing": (*handling.closing, say("gift_card"))}).noting(notice)
    return handling


def _without_giving_twice(handling: Handling, case: Case) -> Handling:
    stopped = [(call, why) for call in handling.calls if call.gives and (why := _why_not_give(call, case))]
    if not stopped:
        return handling
    call, why = stopped[0]
    already = _already_answered(call, case)
    return Handling(
        opening=handling.opening,
        calls=tuple(each for each in handling.calls if not each.gives),
        closing=(*already, *dispute(case)),
        notices=(
            f"No money or goods are proposed for the order, because {why}. You can go on by hand from its card.",
            *(unproven_refunds(case) if already else ()),
        ),
        needs_decision=not (already or dispute(case)),
        waits_for="return" if already and any(each.state == "awaited" for each in case.remedies.returns) else None,
    )


def _why_not_give(call: PlannedCall, case: Case) -> str | None:
    orders = (case.order, case.remedies), *case.facts.twins
    facts, remedies = next(pair for pair in orders if f"order:{pair[0].order.id}" == call.subject.record)
    if facts.payment.is_in_doubt:
        return _DOUBTS[facts.payment.state]
    if remedies.open_requests:
        return f"refund request {remedies.open_requests[0].number} is still open"
    if remedies.replacements:
        return f"it already has a replacement, order #{remedies.replacements[-1].number}"
    if noted := [each for each in remedies.noted if not each.is_ended]:
        return f"its notes hold a {noted[0].kind.lower()} that the console has no record of"
    return _given_for_the_same(call, remedies)


def _given_for_the_same(call: PlannedCall, remedies: Remedies) -> str | None:
    for returned in remedies.open_returns:
        if call.call.arguments.get("for_return") != returned.number and (
            not call.units or call.units.keys() & {each.line_id for each in returned.items}
        ):
            return f"return {returned.number} is still open"
    if remedies.payment.refunded and not remedies.held:
        return "all of it has been refunded"
    bought = {line.id: line for line in remedies.order.line_items}
    for line, count in call.units.items():
        if count > bought[line].quantity - _given(bought[line], remedies, ("refund",)):
            return f"{bought[line].name} has already been refunded"
    return None


def _given(line: LineItem, remedies: Remedies, kinds: Collection[str]) -> Decimal:
    """How many of the line."""
    goods = (units for each in remedies.for_line(line.id) if each.kind in kinds for units in each.items)
    return sum((each.quantity for each in goods if each.line_id == line.id or each.name == line.name), Decimal())


def _already_answered(call: PlannedCall, case: Case) -> list[Paragraph]:
    """What was done before, if it is an answer to all that is asked for now."""
    remedies, answers = case.remedies, _ANSWERED_BY[call.subject.matter]
    if call.subject.record != f"order:{remedies.order.id}":
        return []
    if remedies.left <= 0 and (remedies.open_requests or remedies.payment.refunded):
        return [*refunds_made(case), *refunds_promised(case)]
    lines = [line for line in remedies.order.line_items if line.id in call.units]
    if not lines or any(_given(line, remedies, answers) < call.units[line.id] for line in lines):
        return []
    kinds = {each.kind for line in lines for each in remedies.for_line(line.id)}
    return [
        *(replacements(case) if "replacement" in kinds else ()),
        *(refunds_made(case) if "refund" in kinds else ()),
        *(refunds_promised(case) if "request" in kinds else ()),
        *(returns_awaited(case, with_instructions=True) if kinds & {"return", "exchange"} else ()),
    ]
