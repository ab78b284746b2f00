"""Picks the few of a conversation's proposals that are needed, so that a long conversation stays quick."""

from collections.abc import Collection
from datetime import datetime

from sqlmodel import Session, col, select

from woo_assist.approvals.proposal import OPEN, Proposal, State
from woo_assist.approvals.queries import proposals_in
from woo_assist.db.tables.approvals import ProposalAskRow, ProposalRow
from woo_assist.db.tables.conversations import ConversationRow

# A reply's claim about an older change is withheld, like any other that nothing bears out.
_APPLIED_REMEMBERED = 30


def asked_in(session: Session, conversation_id: str, turn_ids: Collection[str], now: datetime) -> list[Proposal]:
    asks = select(ProposalAskRow.proposal_id).where(
        ProposalAskRow.conversation_id == conversation_id, col(ProposalAskRow.turn_id).in_(turn_ids)
    )
    ids = session.exec(asks).all()
    return proposals_in(session, conversation_id, now, only=ids) if ids else []


def bearing_on_next_turn(session: Session, conversation: ConversationRow, now: datetime) -> list[Proposal]:
    """Those that may have moved since the history last said, and the latest that were applied."""
    states = session.exec(
        select(ProposalRow.id, ProposalRow.state)
        .join(ProposalAskRow)
        .where(ProposalAskRow.conversation_id == conversation.id)
        .order_by(col(ProposalAskRow.at))
    ).all()
    told = conversation.told
    ids = [id for id, state in states if state in OPEN or state != told.get(id)]
    ids += [id for id, state in states if state == State.APPLIED][-_APPLIED_REMEMBERED:]
    return proposals_in(session, conversation.id, now, only=ids) if ids else []
