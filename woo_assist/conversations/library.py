"""Stored conversations: who may read and change them, and listing, search, renaming, export and deletion."""

from collections.abc import Collection
from datetime import datetime, timedelta

from sqlmodel import Session, bindparam, col, delete, select

from woo_assist.access.actor import Actor, Role, Who
from woo_assist.access.audit import audit
from woo_assist.approvals.filing import ticket_in
from woo_assist.approvals.proposal import Proposal
from woo_assist.approvals.queries import proposals_in
from woo_assist.conversations.export import as_text
from woo_assist.conversations.search import ids_holding
from woo_assist.conversations.transcript import Conversation, Turn, TurnProgress
from woo_assist.db.engine import storable
from woo_assist.db.tables.approvals import ProposalAskRow
from woo_assist.db.tables.conversations import ConversationRow, TurnRow
from woo_assist.errors import Conflict, InvalidInput, NotAllowed, NotFound
from woo_assist.services import Services
from woo_assist.settings.tuning import load_tuning
from woo_assist.stores.directory import find_store
from woo_assist.telemetry.events import Source
from woo_assist.tickets.ticket import Ticket, ticket_view

MAX_MESSAGE = 20_000
MAX_TITLE = 80
_NO_CONVERSATION = "There is no such conversation, or it is not yours to read."
_ASKED = select(ProposalAskRow.proposal_id, ProposalAskRow.turn_id).where(
    ProposalAskRow.conversation_id == bindparam("conversation"), col(ProposalAskRow.turn_id).in_(bindparam("turns"))
)
_TURN = (
    select(TurnRow, ConversationRow.store, ConversationRow.owner)
    .join(ConversationRow)
    .where(TurnRow.id == bindparam("id"))
)
_PROGRESS = (
    select(TurnRow.outcome, TurnRow.parts, ConversationRow.store, ConversationRow.owner)
    .join(ConversationRow)
    .where(TurnRow.id == bindparam("id"))
)


class Library:
    def __init__(self, services: Services, who: Who) -> None:
        self._services = services
        self._who = who

    def conversations(self, store: str, *, search: str = "", limit: int = 30) -> list[Conversation]:
        """The user's own on this store, the latest first."""
        with self._services.db.read() as session:
            actor = self._who(session)
        own = (
            col(ConversationRow.owner) == actor.name,
            col(ConversationRow.store) == store,
            col(ConversationRow.source) == Source.STAFF,
            # Every ticket has one, and most are never used.
            col(ConversationRow.turns) > 0,
        )
        query = select(ConversationRow).where(*own)
        if search.strip():
            query = query.where(col(ConversationRow.id).in_(ids_holding(self._services.db, search, *own)[:limit]))
        with self._services.db.read() as session:
            rows = session.exec(query.order_by(col(ConversationRow.updated_at).desc()).limit(limit))
            return [Conversation.of(row) for row in rows if may_read(actor, row)]

    def last_store(self) -> str | None:
        """The store of the user's latest conversation, if they still have it."""
        with self._services.db.read() as session:
            actor = self._who(session)
            own = ConversationRow.owner == actor.name, ConversationRow.source == Source.STAFF
            latest = select(ConversationRow).where(*own).order_by(col(ConversationRow.updated_at).desc())
            row = session.exec(latest.limit(1)).first()
            return row.store if row and may_read(actor, row) else None

    def conversation(self, conversation_id: str) -> Conversation:
        with self._services.db.read() as session:
            return Conversation.of(readable(session, self._who(session), conversation_id))

    def may_read(self, conversation_id: str) -> bool:
        with self._services.db.read() as session:
            return may_read(self._who(session), session.get(ConversationRow, conversation_id))

    def ticket(self, conversation_id: str) -> Ticket | None:
        with self._services.db.read() as session:
            actor = self._who(session)
            row = ticket_in(session, readable(session, actor, conversation_id).id)
            return ticket_view(session, row, self._services.clock(), actor) if row else None

    def turns(self, conversation_id: str, *, last: int | None = None) -> list[Turn]:
        """In order: all of them, or the last few."""
        with self._services.db.read() as session:
            conversation = readable(session, self._who(session), conversation_id)
            query = select(TurnRow).where(TurnRow.conversation_id == conversation.id)
            rows = session.exec(query.order_by(col(TurnRow.number).desc()).limit(last)).all()
            proposals = _asked_in(session, conversation.id, [row.id for row in rows], self._services.clock())
        return [Turn.of(row, proposals[row.id]) for row in reversed(rows)]

    def turn(self, turn_id: str) -> Turn:
        with self._services.db.read() as session:
            actor, found = self._who(session), session.exec(_TURN, params={"id": turn_id}).first()
            if found is None or not _may_read(actor, *found[1:]):
                raise NotFound(_NO_CONVERSATION)
            row = found[0]
            return Turn.of(row, _asked_in(session, row.conversation_id, [row.id], self._services.clock())[row.id])

    def progress(self, turn_id: str) -> TurnProgress:
        """Cheap enough to ask several times a second."""
        with self._services.db.read() as session:
            actor, row = self._who(session), session.connection().execute(_PROGRESS, {"id": turn_id}).first()
        if row is None or not _may_read(actor, row.store, row.owner):
            raise NotFound(_NO_CONVERSATION)
        return TurnProgress(row.outcome, row.parts)

    def export(self, conversation_id: str) -> str:
        conversation = self.conversation(conversation_id)
        with self._services.db.read() as session:
            store = find_store(session, conversation.store)
        return as_text(conversation, store, self.ticket(conversation_id), self.turns(conversation_id))

    def rename(self, conversation_id: str, title: str) -> None:
        with self._services.db.write() as session:
            conversation = owned(session, self._who(session), conversation_id)
            if not title.strip():
                raise InvalidInput("A conversation needs a title.")
            conversation.title = title_from(clean_question(title))

    def allow_summaries(self, conversation_id: str, allowed: bool) -> None:
        """Turning them off clears the one that is stored."""
        with self._services.db.write() as session:
            conversation = owned(session, self._who(session), conversation_id)
            conversation.summaries_allowed = allowed
            if not allowed:
                conversation.summary = None

    def delete(self, conversation_id: str) -> None:
        """Its proposals, its telemetry and the audit log stay."""
        with self._services.db.write() as session:
            actor = self._who(session)
            conversation = owned(session, actor, conversation_id)
            idle = col(ConversationRow.id) == conversation.id, col(ConversationRow.running_turn).is_(None)
            if session.exec(delete(ConversationRow).where(*idle)).rowcount != 1:
                raise Conflict("This conversation is still answering. Stop it first.")
            now = self._services.clock()
            audit(session, now, actor.name, "conversation.deleted", conversation.id, store=conversation.store)


def prune_transcripts(services: Services) -> None:
    """Delete the conversations that have been idle for longer than the retention period."""
    with services.db.write() as session:
        if days := load_tuning(session).transcript_retention_days:
            old = col(ConversationRow.updated_at) < services.clock() - timedelta(days=days)
            session.exec(delete(ConversationRow).where(old, col(ConversationRow.running_turn).is_(None)))


def may_read(actor: Actor, conversation: ConversationRow | None) -> bool:
    return conversation is not None and _may_read(actor, conversation.store, conversation.owner)


def _may_read(actor: Actor, store: str, owner: str) -> bool:
    """Its owner, and those who review proposals on its store, for as long as they are granted that store."""
    return actor.sees(store) and (owner == actor.name or actor.at_least(Role.APPROVER))


def readable(session: Session, actor: Actor, conversation_id: str) -> ConversationRow:
    conversation = session.get(ConversationRow, conversation_id.strip().lower())
    if conversation is None or not may_read(actor, conversation):
        raise NotFound(_NO_CONVERSATION)
    return conversation


def owned(session: Session, actor: Actor, conversation_id: str) -> ConversationRow:
    conversation = readable(session, actor, conversation_id)
    if conversation.owner != actor.name:
        raise NotAllowed(f"This is {conversation.owner}'s conversation. You can read it, but not change it.")
    return conversation


def find_turn(session: Session, turn_id: str, *, lock: bool = False) -> TurnRow:
    """The caller checks its conversation."""
    turn = session.get(TurnRow, turn_id, with_for_update=lock or None)
    if turn is None:
        raise NotFound(_NO_CONVERSATION)
    return turn


def clean_question(text: str) -> str:
    if len(text) > MAX_MESSAGE:
        raise InvalidInput(f"That message has {len(text):,} characters, and the limit is {MAX_MESSAGE:,}.")
    if not (question := storable(text).strip()):
        raise InvalidInput("The message is empty.")
    return question


def title_from(text: str) -> str:
    title = " ".join(text.split())
    return title if len(title) <= MAX_TITLE else f"{title[: MAX_TITLE - 1]}…"


def _asked_in(
    session: Session, conversation_id: str, turn_ids: Collection[str], now: datetime
) -> dict[str, list[Proposal]]:
    """By turn. Only these turns' proposals are read, so that a long conversation stays quick."""
    askers: dict[str, list[str]] = {}
    for id, turn_id in session.connection().execute(_ASKED, {"conversation": conversation_id, "turns": list(turn_ids)}):
        askers.setdefault(id, []).append(turn_id)
    by_turn: dict[str, list[Proposal]] = {id: [] for id in turn_ids}
    for proposal in proposals_in(session, conversation_id, now, only=list(askers)) if askers else ():
        for turn_id in askers[proposal.id]:
            by_turn[turn_id].append(proposal)
    return by_turn
