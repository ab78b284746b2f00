"""The reply on an order's card. It is a ticket's reply, to the question that the order's state suggests."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import cast

from sqlmodel import Session, bindparam, col, select

from woo_assist.approvals.proposal import Proposal, State
from woo_assist.approvals.queries import reference_text, views
from woo_assist.db.tables.approvals import ProposalRecordRow, ProposalRow
from woo_assist.shop.payment import PaymentState, RefundState
from woo_assist.stores.rules import StoreRules
from woo_assist.tickets.playbooks.case import Standing, TicketFacts
from woo_assist.tickets.playbooks.parcels import has_gone
from woo_assist.tickets.playbooks.planning import work_out
from woo_assist.tickets.playbooks.resolution import Handling, Matter, Resolution, Subject, say
from woo_assist.tickets.requests import Kind, Reading, Request
from woo_assist.values import Family, Reference

# For this long, a refund of part of an order is as likely to be what the customer asks about as its delivery is.
_RECENT_REFUND = timedelta(days=14)
_RECENT_CHANGE = timedelta(days=1)
_NEWS: tuple[Matter, ...] = ("address", "subscription", "exchange", "return", "refund", "replacement", "items")
"""A change of these is what the reply is then about."""
_ON_RECORDS = select(ProposalRecordRow.proposal_id).where(col(ProposalRecordRow.reference).in_(bindparam("records")))
_APPLIED = (
    select(ProposalRow)
    .where(col(ProposalRow.id).in_(_ON_RECORDS), ProposalRow.store == bindparam("store"))
    .where(ProposalRow.state == State.APPLIED, col(ProposalRow.closed_at) > bindparam("since"))
    .order_by(col(ProposalRow.closed_at))
)


def resolution_of_order(facts: TicketFacts, rules: StoreRules) -> Resolution:
    """It proposes nothing."""
    reading = Reading(requests=tuple(Request(kind=kind) for kind in _likely_questions(facts)))
    resolution = work_out(reading, facts, rules, Standing("buyer", checked=True))
    news = tuple(Subject(matter=matter, record=key) for matter in _NEWS for key in resolution.records)
    # Nobody has said that a parcel is late.
    unasked = [say("sorry_for_the_wait")] if facts.order and has_gone(facts.order) else []
    handlings = tuple(
        Handling(
            kind=each.kind,
            opening=tuple(paragraph for paragraph in each.opening if paragraph not in unasked),
            unless=(*each.unless, *news) if _is_routine(each) else each.unless,
        )
        for each in resolution.handlings
    )
    return resolution.model_copy(update={"handlings": handlings, "calls": (), "notices": ()})


def _likely_questions(facts: TicketFacts) -> list[Kind]:
    order, remedies = facts.order, facts.remedies
    if not (order and remedies) or order.stage.is_called_off:
        return ["delivery"]
    is_unsettled = order.payment.failed_refund or order.payment.state in (
        PaymentState.DISPUTED,
        PaymentState.CHARGED_BACK,
    )
    if is_unsettled or remedies.open_requests or any(each.state == "awaited" for each in remedies.returns):
        return ["refund_status"]
    is_recent = any(each.at and facts.now - each.at <= _RECENT_REFUND for each in order.payment.refunds)
    is_recent = is_recent and all(
        each.state in (RefundState.SENT, RefundState.PENDING) for each in order.payment.refunds
    )
    return ["delivery", "refund_status"] if is_recent else ["delivery"]


def _is_routine(handling: Handling) -> bool:
    """Only the delivery of an order that is going ahead has changes that would outdate it."""
    return handling.kind == "delivery" and bool(handling.unless)


def applied_lately(
    session: Session, store: str, resolution: Resolution, read_at: datetime, now: datetime
) -> list[Proposal]:
    """What has applied since the order was read, and a new address or pause that was its last change within a day."""
    records = [
        reference_text(Reference(cast(Family, family), id))
        for family, id in (key.split(":") for key in resolution.records)
    ]
    rows = session.exec(_APPLIED, params={"store": store, "records": records, "since": read_at - _RECENT_CHANGE}).all()
    applied = views(session, rows, now) if rows else []
    earlier = [each for each in applied if each.closed_at and each.closed_at <= read_at]
    return [*filter(_is_worth_telling, earlier[-1:]), *applied[len(earlier) :]]


def _is_worth_telling(proposal: Proposal) -> bool:
    """The order does not show that its address is new, nor that staff put a subscription on hold."""
    calls: Sequence[dict[str, object]] = [record.call.arguments for record in proposal.plan.records]
    return any(
        each.get("action") == "pause" or ("order" in each and isinstance(each.get("shipping"), dict)) for each in calls
    )
