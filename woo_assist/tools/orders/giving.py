"""What a preview that gives goods or money says of all that the buyer has had already."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import takewhile

from woo_assist.agent.tools import ToolError
from woo_assist.cards.remedies import remedy_text, return_sentence
from woo_assist.lookup.concerns import concerns_of
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import money
from woo_assist.lookup.remedies import read_remedies, requests_of
from woo_assist.shop.effects.base import Effect
from woo_assist.shop.effects.payments import BuyerWithdrew
from woo_assist.shop.effects.remedies import (
    AlreadyGiven,
    GivenTwice,
    GoodsNotBackYet,
    OutcomeOfReturn,
    PartOfRefundRequested,
    RefundToRequest,
    SecondCoupon,
    WholeRefundRequested,
)
from woo_assist.shop.order import OrderFacts
from woo_assist.shop.remedies import (
    RefundRequest,
    Remedies,
    Remedy,
    Return,
    refund_due_on_cancelling,
    request_remedy,
    requested,
)
from woo_assist.shop.status import Stage
from woo_assist.woo.money import shortest
from woo_assist.woo.orders import Order


def given_effects(remedies: Remedies, new: Remedy | None, context: ToolContext) -> Iterator[Effect]:
    """`new` is what the change gives. What is unusual about the order's payment comes first."""
    # Money back is what a buyer who has withdrawn is asking for.
    is_money_back = new is not None and new.kind in ("request", "return")
    concerns = concerns_of(remedies, context, with_notes=True)
    yield from (each for each in concerns if not (is_money_back and isinstance(each, BuyerWithdrew)))
    yield from _given_before(remedies, new, context)


def _given_before(remedies: Remedies, new: Remedy | None, context: ToolContext) -> Iterator[Effect]:
    """Each earlier thing is named once: as a repeat, or else among the rest."""
    order = remedies.order
    # The same change may be among the open proposals, and asking for it again must give the same preview.
    proposed = (record.gives for record in context.assumed if record.gives and record.note_on == order.id)
    before = takewhile(lambda each: each != new, proposed)
    remedies = replace(remedies, proposed=tuple(each.model_copy(update={"is_proposed": True}) for each in before))
    repeated = remedies.repeated_by(new) if new else ()
    if new and repeated:
        effect = SecondCoupon if new.kind == "coupon" else GivenTwice
        earlier = sorted((x.kind, tuple(sorted(x.lines)), shortest(x.amount or Decimal())) for x in repeated)
        yield effect(earlier=earlier, things=_listed(repeated, order, context))
    if others := [each for each in remedies.given if each not in repeated and not (new and new.is_outcome_of(each))]:
        yield AlreadyGiven(things=_listed(others, order, context))


async def given_on_status(facts: OrderFacts, status: str, context: ToolContext) -> list[Effect]:
    """Only reopening an order costs a request to the store, so that completing a hundred costs none."""
    order, was, stage = facts.order, facts.stage, context.statuses.stage(status)
    if was.is_called_off and (stage.is_open or stage.is_done):
        remedies = await read_remedies(order, context)
        others = replace(remedies, requests=tuple(each for each in remedies.requests if not each.is_open))
        return [*sending_effects(order, remedies.requests, context), *_given_before(others, None, context)]
    if stage.gives_goods and not was.is_done:
        return list(sending_effects(order, await requests_of(order, context), context))
    if stage is Stage.CANCELLED and (kept := refund_due_on_cancelling(facts.payment)):
        asked = requested(await requests_of(order, context))
        asked_text, rest = (money(order, each, context) if each > 0 else "" for each in (asked, kept - asked))
        return [RefundToRequest(asked=asked_text, rest=rest, has_paid_date=bool(facts.payment.paid_at))]
    return []


def sending_effects(order: Order, requests: Sequence[RefundRequest], context: ToolContext) -> Iterator[Effect]:
    """For a change that lets the order's own goods go out."""
    if still_open := [each for each in requests if each.is_open]:
        is_whole = requested(still_open) >= order.total - order.refunded
        things = _listed((request_remedy(each.terms, each.number) for each in still_open), order, context)
        effect = WholeRefundRequested if is_whole else PartOfRefundRequested
        yield effect(requests=[each.number for each in still_open], things=things)


def return_to_fulfil(remedies: Remedies, number: int, context: ToolContext, *, is_exchange: bool) -> Return:
    """Raises `ToolError` unless that return is still owed an outcome of this kind."""
    found = next((each for each in remedies.returns if each.number == number), None)
    if found and found.is_open and found.is_exchange == is_exchange and not found.has_outcome:
        return found
    what = "an exchange" if is_exchange else "a refund"
    known = f" {return_sentence(found, context)}" if found else ""
    raise ToolError(f"Order #{remedies.order.number} has no return {number} that is owed {what}.{known}")


def outcome_effect(returned: Return) -> Effect:
    return (OutcomeOfReturn if returned.received_at else GoodsNotBackYet)(number=returned.number)


def _listed(remedies: Iterable[Remedy], order: Order, context: ToolContext) -> str:
    return "; ".join(remedy_text(each, order, context) for each in remedies)
