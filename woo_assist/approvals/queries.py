"""Reading proposals: one, a conversation's, or a user's queue. Authority is checked only where an actor is given."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache

from sqlalchemy import ColumnElement, case, func
from sqlmodel import Session, bindparam, col, select
from sqlmodel.sql.expression import Select

from woo_assist.access.actor import Actor, Role
from woo_assist.access.store_names import store_names
from woo_assist.approvals.holds import holds_on
from woo_assist.approvals.proposal import (
    CLOSED,
    NOTHING_SENT,
    OPEN,
    WAITING,
    Earlier,
    Proposal,
    RecordState,
    State,
    kind_title,
    load_progress,
    reading_of,
    results_of,
)
from woo_assist.approvals.redirects import why_guarded
from woo_assist.approvals.rules import Rules, actions_of, may_see, why_held_up
from woo_assist.db.tables.access import AccountRow
from woo_assist.db.tables.approvals import ProposalAskRow, ProposalRecordRow, ProposalRow
from woo_assist.db.tables.inbox import TicketMessageRow, TicketProposalRow
from woo_assist.errors import Conflict, NotFound
from woo_assist.settings.tuning import load_tuning
from woo_assist.shop.plan import Plan, RecordPlan
from woo_assist.stores.directory import find_store
from woo_assist.tools.catalog import WRITES
from woo_assist.values import Reference

RECENT = 500
WORDS_SHOWN = 3000


# One proposal


def find(session: Session, actor: Actor, id: str, *, lock: bool = False) -> ProposalRow:
    row = session.get(ProposalRow, id.strip().lower(), with_for_update=lock or None) if id.isprintable() else None
    if row is None or not may_see(actor, row):
        raise NotFound(f"There is no proposal {id.strip()[:40]} that {actor.name} may see.")
    return row


def view(session: Session, row: ProposalRow, now: datetime, actor: Actor | None = None) -> Proposal:
    return views(session, [row], now, actor)[0]


def views(session: Session, rows: Sequence[ProposalRow], now: datetime, actor: Actor | None = None) -> list[Proposal]:
    if not rows:
        return []
    tuning = load_tuning(session)
    rules = {slug: Rules(find_store(session, slug), tuning, session) for slug in {row.store for row in rows}}
    proposals = [_view(session, row, rules[row.store], now, actor) for row in rows]
    return _with_customers_words(session, proposals)


def _with_customers_words(session: Session, proposals: list[Proposal]) -> list[Proposal]:
    """Each from the last message that its ticket had when it was proposed."""
    message, link = TicketMessageRow, TicketProposalRow
    written = session.exec(
        select(link.proposal_id, message.ticket_id, func.substr(message.text, 1, WORDS_SHOWN))
        .join(message, col(message.ticket_id) == link.ticket_id)
        .join(ProposalRow, col(ProposalRow.id) == link.proposal_id)
        .where(col(link.proposal_id).in_([each.id for each in proposals]), ~col(message.automatic))
        .where(col(message.received_at) <= ProposalRow.created_at)
        .order_by(col(message.number))
    )
    found = {id: {"ticket_id": ticket_id, "customer_wrote": text} for id, ticket_id, text in written}
    return [replace(each, **found[each.id]) if each.id in found else each for each in proposals]


def _view(session: Session, row: ProposalRow, rules: Rules, now: datetime, actor: Actor | None) -> Proposal:
    plan, state = Plan.model_validate(row.plan), state_of(row, now)
    progress = load_progress(row.progress)
    results, overdue = results_of(plan, progress), state != row.state
    obstacle = why_waiting(session, rules, row, plan, now) if state in WAITING else None
    detail = [why_expired(row) if overdue else row.detail]
    if obstacle and row.state_before and not row.detail:
        detail = [NOTHING_SENT, obstacle]  # An apply was held up, and it still would be.
    if actor and actor.at_least(Role.AGENT):
        obstacle = rules.why_not_proposable(row.tool, actor) or obstacle
    undo, whole = undo_in_force(session, row, now)
    if any(result.noted == "no" for result in results):
        detail.append("The note of who made this change could not be left in the store.")
    if undo and undo.state in (State.APPLIED, State.PARTLY_APPLIED):
        detail.append(f"It has since been {'undone' if whole else 'partly undone'}, by proposal {undo.id}.")
    proposal = Proposal(
        id=row.id,
        store=row.store,
        store_name=rules.store.name,
        zone=rules.store.zone,
        tool=row.tool,
        state=state,
        detail=" ".join(detail).strip(),
        plan=plan,
        results=results,
        requester=row.requester,
        words=row.words,
        ticket=row.ticket,
        conversation_id=row.conversation_id,
        turn_id=row.turn_id,
        created_at=row.created_at,
        expires_at=row.expires_at,
        confirmed_at=row.confirmed_at,
        decided_by=row.decided_by,
        decided_at=row.decided_at,
        closed_at=row.expires_at if overdue else row.closed_at,
        seconds_left=(row.expires_at - now).total_seconds() if state in WAITING else 0,
        follows=row.follows,
        replaced_by=row.replaced_by,
        is_cut_down=row.cut_down,
        undone_by=undo.id if undo else None,
        offers=tuple(
            record
            for record, result in zip(plan.records, results, strict=True)
            if (state is State.PENDING or result.state is RecordState.APPLIED)
            and not undo
            and _is_on_offer(session, row, record, now)
        ),
        two_person=rules.store.options.two_person,
        order_notes=rules.store.options.order_notes,
        review_reason=row.review_reason or "",
        queued_by=row.queued_by if state in WAITING else None,
        earlier=earlier_of(session, row, now) if state in WAITING else (),
        guard=why_guarded(session, row) if state in WAITING else None,
        obstacle=obstacle if state in WAITING else None,
        reading=reading_of(progress),
        read_at=min((step.read_at for step in progress.values() if step.before and step.read_at), default=None),
        is_watched=bool(row.due_at) and any(step.watched for step in progress.values()),
    )

    return replace(proposal, actions=actions_of(actor, rules, row, proposal)) if actor else proposal


def why_waiting(session: Session, rules: Rules, row: ProposalRow, plan: Plan, now: datetime) -> str | None:
    """Why nobody's yes could apply it at present."""
    holds = (hold for hold in holds_on(session, row.store, plan.records) if now < hold.until)
    return why_held_up(session, rules, row) or next((hold.sentence(now, rules.store.zone) for hold in holds), None)


def _is_on_offer(session: Session, row: ProposalRow, record: RecordPlan, now: datetime) -> bool:
    if not record.offer:
        return False
    later = session.exec(
        select(ProposalRow)
        .join(ProposalRecordRow)
        .where(ProposalRow.store == row.store, ProposalRow.tool == record.offer.call.tool)
        .where(ProposalRecordRow.key == record.key, ProposalRow.created_at >= row.created_at)
    )
    return not any(state_of(each, now) in (*OPEN, State.APPLIED) for each in later)


def earlier_of(session: Session, row: ProposalRow, now: datetime) -> tuple[Earlier, ...]:
    after = row.plan.get("after")
    return tuple(
        Earlier(
            each.plan["summary"],
            state_of(each, now),
            is_confirmed=each.confirmed_at is not None,
            is_needed=each.id in row.plan["needs"],
            is_undone=undo_in_force(session, each, now)[0] is not None,
        )
        for each in (rows_by_id(session, after) if after else ())
    )


def undos_of(session: Session, row: ProposalRow) -> Iterator[ProposalRow]:
    """Its undo, and each proposal that replaced that."""
    id = row.undone_by
    while id:
        yield (undo := session.get_one(ProposalRow, id))
        id = undo.replaced_by


def undo_in_force(session: Session, row: ProposalRow, now: datetime) -> tuple[ProposalRow | None, bool]:
    """The undo that is open or has written something, if any, and whether it took back all that it could."""
    undos = list(undos_of(session, row))
    in_force = [undo for undo in undos if state_of(undo, now) in (*OPEN, State.APPLIED, State.PARTLY_APPLIED)]
    if not in_force:
        return None, False
    return in_force[-1], in_force[-1].state == State.APPLIED and not any(undo.cut_down for undo in undos)


def state_of(row: ProposalRow, now: datetime) -> State:
    """A proposal is expired from the moment that it is overdue, whenever the sweep comes by."""
    return State.EXPIRED if row.state in WAITING and row.expires_at <= now else State(row.state)


def why_expired(row: ProposalRow) -> str:
    if row.queued_by:
        return "The changes before it were not decided in time."
    return "It was not confirmed in time." if row.state == State.PENDING else "It was not reviewed in time."


def require_waiting(session: Session, row: ProposalRow, now: datetime) -> None:
    if state_of(row, now) not in WAITING:
        raise too_late(session, row, now)


def too_late(session: Session, row: ProposalRow, now: datetime) -> Conflict:
    return Conflict(f"This proposal {view(session, row, now).state_sentence()}")


def proposals_in(
    session: Session, conversation_id: str, now: datetime, *, only: Collection[str] | None = None
) -> list[Proposal]:
    """Each proposal that the conversation asked for, once, with the turn in it that asked last (None for a form)."""
    asks = session.exec(
        select(ProposalRow, ProposalAskRow.turn_id)
        .join(ProposalAskRow)
        .where(ProposalAskRow.conversation_id == conversation_id)
        .where(*([] if only is None else [col(ProposalAskRow.proposal_id).in_(only)]))
        .order_by(col(ProposalAskRow.at))
    ).all()
    rows, turns = {row.id: row for row, _ in asks}, {row.id: turn for row, turn in asks}
    return [
        replace(proposal, conversation_id=conversation_id, turn_id=turns[proposal.id] or None)
        for proposal in views(session, list(rows.values()), now)
    ]


# A user's queue


@dataclass(frozen=True)
class Filters:
    store: str | None = None
    states: Collection[State] = ()
    requester: str | None = None
    tool: str | None = None
    search: str = ""
    """An order number, a ticket reference, a proposal's id, a SKU, or part of another record's name."""
    without: Collection[str] = ()
    """The ids of proposals to pass over."""


def matching(session: Session, actor: Actor, filters: Filters, offset: int, limit: int) -> list[ProposalRow]:
    """Unknown outcomes, then the rest that are open, oldest first, then the closed, newest first."""
    states, closed_at = frozenset(filters.states or State), col(ProposalRow.closed_at)
    query = select(ProposalRow.id).where(*visible_to(actor), *_conditions(filters))
    ids = open_ids(session, actor, filters)
    ids, offset = ids[offset : offset + limit], max(0, offset - len(ids))
    if states & CLOSED and len(ids) < limit:
        # Naming every closed state would have the database sort them all, in place of walking an index.
        narrowed = [] if states >= CLOSED else [col(ProposalRow.state).in_(states & CLOSED)]
        closed = query.where(closed_at.is_not(None), *narrowed).order_by(closed_at.desc(), col(ProposalRow.id))
        ids += session.exec(closed.offset(offset).limit(limit - len(ids)))
    return rows_by_id(session, ids)


def open_ids(session: Session, actor: Actor, filters: Filters) -> list[str]:
    state = col(ProposalRow.state)
    return list(
        session.exec(
            select(ProposalRow.id)
            .where(col(ProposalRow.closed_at).is_(None), state.in_(OPEN.intersection(filters.states or OPEN)))
            .where(*visible_to(actor), *_conditions(filters))
            .order_by(case((state == State.UNKNOWN, 0), else_=1), col(ProposalRow.created_at), col(ProposalRow.id))
        )
    )


def rows_by_id(session: Session, ids: Sequence[str]) -> list[ProposalRow]:
    rows = {row.id: row for row in session.exec(select(ProposalRow).where(col(ProposalRow.id).in_(ids)))}
    return [rows[id] for id in dict.fromkeys(ids) if id in rows]


@lru_cache(maxsize=1024)
def _waiting_by_kind(actor: Actor) -> Select[str, str, str, int]:
    """Every open tab asks this, and building it costs more than running it."""
    kind = col(ProposalRow.store), col(ProposalRow.state), col(ProposalRow.requester)
    waiting = col(ProposalRow.state).in_(WAITING) & (col(ProposalRow.expires_at) > bindparam("now"))
    waiting &= col(ProposalRow.queued_by).is_(None)
    return (
        select(*kind, func.count())
        .where(col(ProposalRow.closed_at).is_(None), waiting | (col(ProposalRow.state) == State.UNKNOWN))
        .where(*visible_to(actor))
        .group_by(*kind)
    )


def count_waiting(session: Session, actor: Actor, now: datetime) -> int:
    if not actor.at_least(Role.AGENT):
        return 0
    groups = session.exec(_waiting_by_kind(actor), params={"now": now}).all()

    def is_theirs(store: str, state: str, requester: str) -> bool:
        if state != State.AWAITING_REVIEW:
            return state == State.UNKNOWN or requester == actor.name
        may_review = requester != actor.name or not find_store(session, store).options.two_person
        return actor.at_least(Role.APPROVER) and may_review

    return sum(count for store, state, requester, count in groups if is_theirs(store, state, requester))


@dataclass(frozen=True)
class QueueOverview:
    stores: dict[str, str]
    """Names by slug."""
    requesters: tuple[str, ...]
    kinds: dict[str, str]
    """Titles by tool."""


def load_overview(session: Session, actor: Actor) -> QueueOverview:
    names = session.exec(select(AccountRow.name).order_by(col(AccountRow.name))).all()
    return QueueOverview(
        stores={slug: name for slug, name in sorted(store_names(session).items()) if actor.sees(slug)},
        requesters=tuple(names) if actor.at_least(Role.APPROVER) else (),
        kinds={tool: kind_title(tool) for tool in [*(write.tool for write in WRITES), *_tools_in_use(session, actor)]},
    )


def _tools_in_use(session: Session, actor: Actor) -> list[str]:
    """Plugins' tools are in no catalog, so they are taken from the open proposals and the latest decided ones."""
    query, closed_at = select(ProposalRow.tool).where(*visible_to(actor)), col(ProposalRow.closed_at)
    latest = query.where(closed_at.is_not(None)).order_by(closed_at.desc()).limit(RECENT)
    return sorted({*session.exec(query.where(closed_at.is_(None))), *session.exec(latest)})


def visible_to(actor: Actor) -> list[ColumnElement[bool]]:
    """`may_see`, as conditions."""
    own = [] if actor.at_least(Role.APPROVER) else [col(ProposalRow.requester) == actor.name]
    return own + in_stores_of(actor)


def in_stores_of(actor: Actor) -> list[ColumnElement[bool]]:
    if actor.stores is None:
        return []
    # Given several stores, SQLite would use the index on the store and sort all their proposals: 80 ms on 50,000.
    store = col(ProposalRow.store) if len(actor.stores) == 1 else col(ProposalRow.store).concat("")
    return [store.in_(actor.stores)]


def _conditions(filters: Filters) -> list[ColumnElement[bool]]:
    exact = {
        "store": (filters.store or "").lower(),
        "requester": (filters.requester or "").lower(),
        "tool": filters.tool,
    }
    conditions = [getattr(ProposalRow, name) == given.strip() for name, given in exact.items() if given]
    if filters.without:
        conditions.append(col(ProposalRow.id).not_in(filters.without))
    if term := search_name("".join(filter(str.isprintable, filters.search))):
        named = ProposalRecordRow.goes_by(term)
        found = select(ProposalRecordRow.proposal_id).where(named | (col(ProposalRecordRow.proposal_id) == term))
        conditions.append(col(ProposalRow.id).in_(found))
    return conditions


def search_name(text: str) -> str:
    """One name for "Order #1042", "#1042" and "1042"."""
    return " ".join(text.lower().split()).removeprefix("order ").removeprefix("#").strip()


def record_name(record: RecordPlan) -> str:
    return search_name(f"{record.sku} {record.entity}")[:200]


def index_rows(id: str, plan: Plan) -> list[ProposalRecordRow]:
    return [
        ProposalRecordRow(
            proposal_id=id,
            key=record.key,
            reference=reference_text(record.reference) if record.reference else None,
            name=record_name(record),
        )
        for record in plan.records
    ]


def reference_text(reference: Reference) -> str:
    return f"{reference.family}:{reference.id}".lower()


def notes_left_beside(session: Session, row: ProposalRow) -> set[str]:
    """The notes that the other changes of its conversation have left on their records, by their snapshot paths."""
    ours = select(ProposalAskRow.conversation_id).where(ProposalAskRow.proposal_id == row.id)
    beside = select(ProposalAskRow.proposal_id).where(col(ProposalAskRow.conversation_id).in_(ours))
    found = session.exec(select(ProposalRow.progress).where(col(ProposalRow.id).in_(beside)))
    return {note for progress in found for step in load_progress(dict(progress)).values() for note in step.notes}
