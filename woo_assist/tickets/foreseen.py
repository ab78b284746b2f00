"""A reply's facts once a ticket's open changes have applied, so that "cancel, refund, tell her" is decided at once."""

from collections.abc import Sequence

from woo_assist.approvals.proposal import Proposal
from woo_assist.lookup.remedy_book import REQUEST_OPERATION, RequestStep
from woo_assist.lookup.reply_values import ReplyFacts, Situation
from woo_assist.shop.plan import RecordPlan
from woo_assist.shop.remedies import RequestTerms
from woo_assist.woo.money import Currency

_CANCELLED: tuple[Situation, ...] = ("cancelled", "cancelled_with_refund")


def is_foreseen(proposal: Proposal) -> bool:
    """Whether it only cancels or requests a refund. What any other change leaves, only the store can say."""
    return all(_terms(record) or _cancels(record) for record in proposal.plan.records)


def foreseen_facts(facts: ReplyFacts, proposals: Sequence[Proposal], currency: Currency) -> ReplyFacts:
    """`proposals` are open on the order, and `is_foreseen`."""
    records = [record for proposal in proposals for record in proposal.plan.records]
    if not records:
        return facts
    asked = [terms for record in records if (terms := _terms(record))]
    status = next((record.changes[0].after.text for record in records if _cancels(record)), "")
    due = facts.requested + sum(terms.amount for terms in asked)
    situation: Situation = "refund_on_its_way"
    if facts.situation == "awaiting_return" or any(terms.after_return for terms in asked):
        situation = "awaiting_return"
    elif status or facts.situation in _CANCELLED:
        situation = "cancelled_with_refund" if due else "cancelled"
    refund_due = currency.for_code(facts.currency or currency.code).text(due) if asked else facts.refund_due
    return facts.model_copy(update={"situation": situation, "status": status or facts.status, "refund_due": refund_due})


def _cancels(record: RecordPlan) -> bool:
    changes = [(change.field, change.after.raw) for change in record.changes]
    return record.key.startswith("order:") and changes == [("status", "cancelled")]


def _terms(record: RecordPlan) -> RequestTerms | None:
    return RequestStep.model_validate(record.payload).terms if record.operation == REQUEST_OPERATION else None
