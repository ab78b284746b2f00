"""Works out a whole ticket: each request by its playbook, and then one set of changes that do not clash."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import get_args

from woo_assist.shop.plan import Call
from woo_assist.stores.rules import StoreRules
from woo_assist.tickets.playbooks import calls, goods_received
from woo_assist.tickets.playbooks.case import Case, Standing, TicketFacts
from woo_assist.tickets.playbooks.goods import AlreadyHandled, picked
from woo_assist.tickets.playbooks.kinds import (
    account,
    add_item,
    address,
    cancel,
    damaged,
    delivery,
    discount,
    exchange,
    lost,
    other,
    payment,
    question,
    receipt,
    refund_status,
    return_,
    subscription,
    wrong_item,
)
from woo_assist.tickets.playbooks.order_blanks import order_blanks
from woo_assist.tickets.playbooks.parcels import has_gone
from woo_assist.tickets.playbooks.resolution import (
    NEED_A_CHECKED_SENDER,
    Blanks,
    Handling,
    Matter,
    PlannedCall,
    QuestionSources,
    Resolution,
)
from woo_assist.tickets.playbooks.respecting import Playbook, follow, notes_to_read, unless_stranger
from woo_assist.tickets.requests import LABELS, Kind, Reading, Request

PLAYBOOKS: dict[Kind, Playbook] = {
    "lost": lost.handle,
    "damaged": damaged.handle,
    "wrong_item": wrong_item.handle,
    "cancel": cancel.handle,
    "exchange": exchange.handle,
    "return": return_.handle,
    "payment": payment.handle,
    "add_item": add_item.handle,
    "address": address.handle,
    "discount": discount.handle,
    "delivery": delivery.handle,
    "refund_status": refund_status.handle,
    "receipt": receipt.handle,
    "subscription": subscription.handle,
    "account": account.handle,
    "question": question.handle,
    "other": other.handle,
}
"""Where two requests are about the same item, the earlier kind here gets it. The reply has this order too."""
_FAULTS: tuple[Kind, ...] = ("lost", "damaged", "wrong_item")
_ENDED_BY_CANCELLING: tuple[Kind, ...] = ("cancel", "exchange", "return", "add_item", "address", "discount", "delivery")
_LISTS = ("items", "instead", "remove", "add")


def work_out(reading: Reading, facts: TicketFacts, rules: StoreRules, standing: Standing) -> Resolution:
    case = Case(facts, rules, standing, reading.requests)
    handlings: list[Handling] = []
    planned: list[PlannedCall] = []
    meant = _as_meant(reading.requests or [Request(kind="other")], case)
    notices = [
        f"“{LABELS[each.kind]}” is taken to be about the same thing as the other request. If it is not, pick its items."
        for each in reading.requests
        if all(each.kind != kept.kind for kept in meant)
    ]
    for request in meant:
        if _is_moot(request, handlings, case):
            continue
        if request.kind in _ENDED_BY_CANCELLING and _cancels(planned, case):
            notices += [f"“{LABELS[request.kind]}” is left aside, as the order is to be cancelled."]
            continue
        taken = sum((Counter(each.units) for each in planned), Counter[int]())
        with suppress(AlreadyHandled):
            handling = follow(PLAYBOOKS[request.kind], request, replace(case, taken=taken))
            handling, planned = _beside(handling, request.kind, planned)
            handlings.append(handling.model_copy(update={"kind": request.kind}))
    return _resolution(handlings, planned, notices, reading.language, case)


def work_out_received(
    number: int, language: str, facts: TicketFacts, rules: StoreRules, standing: Standing
) -> Resolution:
    """For "Goods received" on the return with this number. `facts` need be gathered for no request."""
    case = Case(facts, rules, standing)
    handling = unless_stranger(partial(goods_received.handle, number), case).model_copy(update={"kind": "return"})
    return _resolution([handling], handling.calls, [], language, case)


def _as_meant(requests: Sequence[Request], case: Case) -> list[Request]:
    """Whoever reports a fault and wants to return or cancel the same goods is asking for their money back."""
    requests = sorted(dict.fromkeys(requests), key=lambda each: list(PLAYBOOKS).index(each.kind))
    if not case.has_order:
        return requests

    def overlap(one: Request, two: Request) -> bool:
        lines = [{line.id for line, _ in picked(each, case, [])} for each in (one, two)]
        return not all(lines) or bool(lines[0] & lines[1])

    if not has_gone(case.order):
        # Nothing can be wrong with goods that have not left, so stopping them comes first.
        return sorted(requests, key=lambda each: each.kind != "cancel")
    meant: list[Request] = []
    ends_subscription = any(each.action == "cancel" for each in requests)
    for request in requests:
        if ends_subscription and request.kind == "cancel" and not request.items:
            continue  # Or the last delivery would be called back.
        kinds = {"cancel": _FAULTS, "return": (*_FAULTS, "exchange"), "exchange": _FAULTS[2:]}.get(request.kind, ())
        same = next((each for each in meant if each.kind in kinds and overlap(each, request)), None)
        if same is None:
            meant.append(request)
        else:
            update = {"items": same.items or request.items, "prefers_refund": request.kind != "exchange"}
            meant[meant.index(same)] = same.model_copy(update=update)
    return meant


def _is_moot(request: Request, handlings: Sequence[Handling], case: Case) -> bool:
    """Whether what is already said answers it."""
    matters = {call.subject.matter for each in handlings for call in each.calls}
    match request.kind:
        case "delivery":
            return any(each.kind == "lost" for each in handlings) or "cancellation" in matters
        case "refund_status":
            has_earlier = case.has_order and (case.order.payment.refunds or case.remedies.open_requests)
            return bool(matters & {"refund", "return", "cancellation"}) and not has_earlier
        case "lost" | "damaged" | "wrong_item":
            return "cancellation" in matters
        case _:
            return False


def _cancels(planned: Sequence[PlannedCall], case: Case) -> bool:
    return case.has_order and any(each.subject == calls.about("cancellation", case.order.order) for each in planned)


def _beside(handling: Handling, kind: Kind, planned: list[PlannedCall]) -> tuple[Handling, list[PlannedCall]]:
    """The handling as it can stand beside the calls so far, and all the calls with its own."""
    together = list(planned)
    for call in handling.calls:
        same = next((each for each in together if each.subject == call.subject), None)
        merged = same and _merged(same, call)
        # A discount is worked out on the order's lines as they are.
        is_on_moving_lines = kind == "discount" and any(each.units for each in planned)
        if same and merged and not is_on_moving_lines:
            together[together.index(same)] = merged
        elif is_on_moving_lines or (same and call.subject.matter != "replacement"):
            notice = f"“{LABELS[kind]}” depends on this ticket's other changes. Go on by hand once they have applied."
            return Handling(notices=(notice,), needs_decision=True), planned
        else:
            together.append(call)
    return handling, together


def _merged(one: PlannedCall, two: PlannedCall) -> PlannedCall | None:
    """One call that does both, such as one parcel for a damaged and a missing item."""
    first, second = one.call.arguments, two.call.arguments
    if first == second and not any(name in first for name in _LISTS):
        return one
    names = first.keys() & second.keys() if one.subject.matter == "subscription" else first.keys() | second.keys()
    if any(first.get(name) != second.get(name) for name in names - {"reason", *_LISTS}):
        return None
    if "amount" in names or any((name in first) != (name in second) for name in _LISTS):
        return None
    arguments = first | second | {name: [*first[name], *second[name]] for name in _LISTS if name in first}
    if "reason" in arguments:
        arguments["reason"] = ". ".join(dict.fromkeys((first["reason"], second["reason"])))[:300]
    units = Counter(one.units) + Counter(two.units)
    return one.model_copy(update={"call": Call(tool=one.call.tool, arguments=arguments), "units": dict(units)})


def _resolution(
    handlings: Sequence[Handling], planned: Sequence[PlannedCall], notices: Sequence[str], language: str, case: Case
) -> Resolution:
    facts, standing = case.facts, case.standing
    planned = sorted(planned, key=lambda each: get_args(Matter).index(each.subject.matter))
    held = [] if standing.is_trusted else [each for each in planned if each.subject.matter in NEED_A_CHECKED_SENDER]
    is_personal = not all(each.is_general for each in handlings)
    notices = [
        *(notes_to_read(case) if case.has_order and is_personal else ()),
        *_near_miss(case),
        *["Check the sender first: a cancellation, a refund or a change to a subscription waits for that."]
        * bool(held),
        *(notice for each in handlings for notice in each.notices),
        *(_kept_state(planned, case)),
        *notices,
    ]
    orders = [each.order for each in (case.order, *(twin for twin, _ in facts.twins))] if case.has_order else []
    subscriptions = (
        [] if standing.is_stranger else [*facts.subscriptions, *(case.order.subscriptions if orders else ())]
    )
    # Even the buyer's name is something of the order.
    blanks = order_blanks(case) if orders and (is_personal or standing.is_trusted) else Blanks()
    if standing.sender == "other" or not blanks.texts.get("first_name"):
        blanks = blanks.model_copy(update={"texts": blanks.texts | {"first_name": _first_name(standing.name)}})
    recipients = () if standing.is_stranger else (standing.address, *(each.billing.email for each in orders))
    return Resolution(
        handlings=tuple(handlings),
        calls=tuple(each.call for each in planned if each not in held),
        held=tuple(each.call for each in held),
        notices=tuple(dict.fromkeys(notices)),
        blanks=blanks,
        records={f"order:{x.id}": x.number for x in orders}
        | {f"subscription:{x.id}": str(x.id) for x in subscriptions},
        recipients=tuple(dict.fromkeys(each.lower() for each in recipients)),
        currency=facts.store.currency.for_code(orders[0].currency if orders else ""),
        store_currency=facts.store.currency,
        language=language,
        damaged=damaged.reported(case),
        sources=question.sources_of(facts) if any(each.kind == "question" for each in handlings) else QuestionSources(),
    )


def _near_miss(case: Case) -> list[str]:
    order, standing = case.facts.order, case.standing
    if not (order and standing.is_stranger and receipt.is_mistyped(order.order.billing.email, standing.address)):
        return []
    return [
        "The order's address is nearly the sender's. The buyer may have mistyped it, or this one may be made to look "
        "like it. If you act for them, Receipt or invoice corrects it, with review."
    ]


def _kept_state(planned: Sequence[PlannedCall], case: Case) -> list[str]:
    """People leave the state out, whether or not it has changed."""
    new = case.new_address
    if not (case.has_order and new) or new.state or new.country:
        return []
    present = case.order.order.shipping
    is_used = any(isinstance(each.call.arguments.get("shipping"), dict) for each in planned)
    if not (is_used and present.state) or new.city.strip().casefold() in ("", present.city.casefold()):
        return []
    return [f"The new address names no state, so the order's {present.state} is kept. Check that {new.city} is in it."]


def _first_name(name: str) -> str:
    """Of a mail's "Ann Lee". Anything else could be a company, a title or a surname."""
    words = name.split()
    return (
        words[0]
        if len(words) in (1, 2) and all(word.replace("-", "").replace("'", "").isalpha() for word in words)
        else ""
    )
