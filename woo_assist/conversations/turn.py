"""A turn, from the question to the stored answer.

1. It is opened in one transaction, which claims its conversation and gathers what the loop is given.
2. The loop answers in the background. What it reports is saved as it comes, for any page or process to follow.
3. Its one outcome is stored, which frees the conversation, and then its telemetry.
4. It may end early: by Stop, the kill switch, a revoked grant, a shutdown, or the death of its process.
"""

import asyncio
import logging
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial
from time import perf_counter
from typing import Any

from sqlmodel import Session, bindparam, col, func, select, update

from woo_assist.access.actor import ACCOUNTS, Actor, Role, Who, actor_of, load_actor
from woo_assist.agent.events import MessageAdded, ModelCalled, Outcome, StepFinished, TurnEnded, TurnEvent
from woo_assist.agent.loop import AgentLoop, Bounds, Nudges
from woo_assist.agent.messages import ConsoleMessage, Message, SystemMessage, UserMessage
from woo_assist.agent.output.gate import OpenGate
from woo_assist.agent.prompt import fixed_prompt
from woo_assist.agent.protocols import ChatService, ReplyGate
from woo_assist.approvals.filing import FilingPolicy, Origin
from woo_assist.approvals.sequence import preview_in
from woo_assist.commands.interpreter import CommandChat, is_command, wants_more
from woo_assist.conversations.library import clean_question, owned, readable, title_from
from woo_assist.conversations.memory import (
    MESSAGES,
    checked_gate,
    known_records,
    messages_after,
    news_of,
    recent_messages,
    relevant_proposals,
    ticket_messages,
)
from woo_assist.conversations.summaries import summarise, summary_messages
from woo_assist.conversations.transcript import PARTS, closed, parts_of, reply_text
from woo_assist.db.engine import new_id, storable
from woo_assist.db.tables.access import AccountRow
from woo_assist.db.tables.conversations import ConversationRow, TurnRow
from woo_assist.db.tables.stores import StoreRow
from woo_assist.errors import Conflict, DatabaseDown, DatabaseFault, InvalidInput, NotAllowed
from woo_assist.llm.advice import told_to
from woo_assist.llm.chat import ModelChat
from woo_assist.llm.models import SWITCH_POLL_SECONDS
from woo_assist.logs import turn_id
from woo_assist.services import Services
from woo_assist.settings.tuning import load_tuning
from woo_assist.stores.store import Store, why_ineligible
from woo_assist.telemetry.events import Answerer, ConversationStarted, Scope, Source, TurnFacts
from woo_assist.toolset import Toolset, why_no_writes
from woo_assist.values import JsonObject, compact_json

log = logging.getLogger(__name__)

Columns = dict[str, Any]

LEASE = timedelta(seconds=20)
"""A running turn's process renews its lease. Once that has run out, any process may end the turn."""
SAVE_AGAIN_SECONDS = 1.0
SAVE_PATIENCE_SECONDS = 20.0
"""How long whoever waits for an answer is kept waiting for its last save. The tries go on after that."""
SMOKE_MODEL_CALLS = 12
STOPPED = TurnEnded(Outcome.STOPPED, message="Stopped.")
INTERRUPTED = TurnEnded(
    Outcome.INTERRUPTED, message="The console stopped before this turn finished. Send the message again."
)
# Events that come closer together than this are stored in one write.
_SAVE_DELAY_SECONDS = 0.1
_SHUTDOWN_GRACE_SECONDS = 5
# With 2,800 tokens of catalog between the prompt and the question, a small model answered from its imagination.
_REMINDER = "You know the store only through tools. To look up a record or to propose a change, call a tool."
_SENT_SINCE = select(func.count()).where(TurnRow.asked_by == bindparam("user"), TurnRow.started_at > bindparam("since"))
_AMONG, _NOT_ENDED = col(TurnRow.id).in_(bindparam("turns")), col(TurnRow.outcome).is_(None)
_RUNNING = select(TurnRow.id).where(_AMONG, _NOT_ENDED).with_for_update(skip_locked=True, key_share=True)
_LEASES = select(TurnRow.id, TurnRow.stop_requested, TurnRow.lease_until).where(_AMONG)
_CHANGE = update(TurnRow).where(col(TurnRow.id) == bindparam("turn"), _NOT_ENDED)
_CONVERSATION = update(ConversationRow).where(col(ConversationRow.id) == bindparam("conversation"))
_CLAIM = _CONVERSATION.where(col(ConversationRow.running_turn).is_(None))
_RELEASE = _CONVERSATION.values(running_turn=None)
_ACCOUNTS = ACCOUNTS.where(col(AccountRow.name).in_(bindparam("names")))
_STORES = select(StoreRow).where(col(StoreRow.slug).in_(bindparam("slugs")))
_WITH_CONVERSATION = select(TurnRow, ConversationRow).join(ConversationRow)


@dataclass
class OpenTurn:
    """A turn that has no outcome yet. All that is stored of its answer is made from `timeline`."""

    row: TurnRow
    toolset: Toolset
    facts: TurnFacts
    chat: ChatService
    opening: list[Message]
    """What it adds to the history before any answer: decisions made since the last turn, and the question."""
    before: list[Message] = field(default_factory=list)
    """For a model: the prompt, the history and the briefing. A server that cuts a long prompt cuts the oldest."""
    gate: ReplyGate = field(default_factory=OpenGate)
    may_summarise: bool = False
    timeline: list[tuple[float, TurnEvent]] = field(default_factory=list)
    """What the loop has reported, each with its seconds since `began`."""
    began: float = 0
    saved_parts: list[JsonObject] = field(default_factory=list)
    answering: asyncio.Task[TurnEnded] | None = None
    early_ending: TurnEnded | None = None
    ended: Future[None] = field(default_factory=Future)
    """Done once its outcome is stored, or with the reason why that is overdue."""

    @property
    def by_model(self) -> bool:
        return self.facts.answerer is Answerer.MODEL

    @property
    def bounds(self) -> Bounds:
        bounds = Bounds(seconds=self.toolset.tuning.turn_deadline_seconds)
        return replace(bounds, model_calls=SMOKE_MODEL_CALLS) if self.facts.scope.source is Source.SMOKE else bounds

    def cut_short(self, ending: TurnEnded) -> None:
        if self.early_ending is None and self.answering and self.answering.cancel():
            self.early_ending = ending


class TurnRunner:
    """Runs this process's turns."""

    def __init__(self, services: Services) -> None:
        self.services = services
        self._models = services.models
        self._running: dict[str, OpenTurn] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._summarising: set[str] = set()
        self._unsaved: set[str] = set()
        self._save_due = asyncio.Event()
        self._closing = False
        services.background.spawn(self._keep_saving())
        services.background.every(SWITCH_POLL_SECONDS, self._watch)

    # 1. Opening

    def start(
        self, who: Who, store: str, text: str, conversation_id: str | None, source: Source
    ) -> tuple[TurnRow, Future[None]]:
        """Open a turn and set it running. The future is its `ended`."""
        services, question, store = self.services, clean_question(text), store.strip().lower()
        if conversation_id:
            with services.db.read() as session:
                seems_busy = readable(session, who(session), conversation_id).running_turn
            if seems_busy:
                self.recover()
        with services.db.write(durable=False) as session:
            actor, now = who(session), services.clock()
            if conversation_id:
                conversation = owned(session, actor, conversation_id)
                if conversation.store != store:
                    raise InvalidInput(f"That conversation is about the store {conversation.store}, not {store}.")
            else:
                conversation = ConversationRow(
                    id=new_id(),
                    store=store,
                    owner=actor.name,
                    title=title_from(question),
                    source=source,
                    created_at=now,
                    updated_at=now,
                )
            turn = self._open(session, actor, conversation, question, now)
        services.background.spawn(self._run(turn))
        if not conversation_id:
            services.recorder.record(turn.facts.scope, ConversationStarted())
        return turn.row, turn.ended

    def _open(
        self, session: Session, actor: Actor, conversation: ConversationRow, question: str, now: datetime
    ) -> OpenTurn:
        """`conversation` is either stored already, or new and not yet in the session."""
        toolset = self.services.toolsets.of(session, actor, conversation.store)
        toolset = preview_in(conversation.id, toolset.within(in_turn=True), self.services)
        tuning, id = toolset.tuning, new_id()
        if conversation.source == Source.STAFF:
            _check_rate(session, actor, tuning.turns_per_minute, now)
        if conversation.turns:
            _claim(session, conversation, id)

        proposals = relevant_proposals(session, conversation, now)
        opening: list[Message] = [*news_of(conversation, proposals), UserMessage(question)]
        answerer, chat = self._who_answers(session, question, toolset)
        model = chat.model if isinstance(chat, ModelChat) else None
        row = TurnRow(
            id=id,
            conversation_id=conversation.id,
            number=conversation.turns + 1,
            asked_by=actor.name,
            question=question,
            model=model,
            started_at=now,
            lease_until=now + LEASE,
            messages=MESSAGES.dump_python(opening, mode="json"),
        )
        tools = frozenset(tool.name for tool in toolset.all_tools)
        facts = TurnFacts(
            scope_of(conversation, row), now, answerer, model, tools, extra_tools_version=toolset.extra_tools_version
        )
        turn = OpenTurn(row, toolset, facts, chat, opening)
        if turn.by_model:
            turn.toolset = toolset.within(known=known_records(session, conversation, question))
            history = ticket_messages(session, conversation) + _history(session, conversation, toolset)
            turn.before = [SystemMessage(fixed_prompt()), *history, _briefing(toolset, turn.bounds)]
            turn.gate = checked_gate(self._models, toolset, turn.before[1:] + opening)
            turn.may_summarise = tuning.summaries and conversation.summaries_allowed
        elif wants_more(question):
            turn.before = messages_after(session, conversation.id, conversation.turns - 1)

        conversation.running_turn, conversation.turns, conversation.updated_at = id, row.number, now
        session.add(conversation)
        session.flush()
        session.add(row)
        return turn

    def _who_answers(self, session: Session, question: str, toolset: Toolset) -> tuple[Answerer, ChatService]:
        models_off = self._models.why_off(session, toolset.tuning, toolset.store.options.preferred_model)
        if not (models_off or is_command(question)):
            return Answerer.MODEL, self._models.choose("chat", toolset.tuning, toolset.store.options.preferred_model)
        commands = CommandChat(toolset.why_not, told_to(toolset.actor, models_off or ""), clock=toolset.context.now)
        return Answerer.COMMAND if is_command(question) else Answerer.KEYWORDS, commands

    # 2. Answering

    async def _run(self, turn: OpenTurn) -> None:
        turn_id.set(turn.row.id)
        self._track(asyncio.current_task())
        self._running[turn.row.id] = turn
        turn.began, turn.answering = perf_counter(), asyncio.create_task(self._answer(turn))
        try:
            await asyncio.wait([turn.answering])
            ending = turn.early_ending or turn.answering.result()
            ending = replace(ending, message=told_to(turn.toolset.actor, ending.message))
            self._take(turn, ending)
            self._unsaved.discard(turn.row.id)
            await self._keep_ending(turn, ending)
        except Exception as error:
            log.exception("A turn's answer was not saved")
            if not turn.ended.done():
                turn.ended.set_exception(error)
            return
        finally:
            del self._running[turn.row.id]
        if not turn.ended.done():
            turn.ended.set_result(None)
        if turn.may_summarise:
            self._summarise(turn.row.conversation_id)

    async def _answer(self, turn: OpenTurn) -> TurnEnded:
        row, toolset = turn.row, turn.toolset
        origin = Origin(row.asked_by, turn.facts.scope, row.question, toolset.store.url)
        policy = FilingPolicy(self.services, origin)
        nudges = Nudges() if turn.by_model else None
        loop = AgentLoop(turn.chat, toolset, policy, turn.gate, partial(self._take, turn), turn.bounds, nudges)
        return await loop.run(turn.before + turn.opening)

    def _take(self, turn: OpenTurn, event: TurnEvent) -> None:
        turn.timeline.append((perf_counter() - turn.began, event))
        if isinstance(turn.chat, ModelChat) and turn.chat.model != turn.facts.model:
            turn.facts = replace(turn.facts, model=turn.chat.model, model_fell_back=True)
        self._unsaved.add(turn.row.id)
        self._save_due.set()

    async def _keep_saving(self) -> None:
        """Store how far the running turns have got, all in one write, so that 50 turns cost little more than one."""
        while await self._save_due.wait():
            await asyncio.sleep(_SAVE_DELAY_SECONDS)
            self._save_due.clear()
            unsaved, self._unsaved = self._unsaved, set()
            try:
                changes = {id: _answer_columns(turn) for id, turn in self._running.items() if id in unsaved}
                saved = await asyncio.to_thread(self._save, changes)
                for id in self._running.keys() & saved:
                    self._running[id].saved_parts = changes[id]["parts"]
            except Exception:
                # A turn's next save, or its last, stores all that a failed one held.
                log.exception("The progress of running turns was not saved")

    def saved_parts(self, id: str) -> list[JsonObject] | None:
        """None unless the turn is running in this process."""
        turn = self._running.get(id)
        return turn.saved_parts if turn else None

    def _save(self, changes: dict[str, Columns], *, urgent: bool = False) -> Sequence[str]:
        """Gives the turns saved. It passes over one that has ended, or is locked and would hold up the rest."""
        if not changes:
            return ()
        with self.services.db.write(durable=False, urgent=urgent) as session:
            if free := session.connection().scalars(_RUNNING, {"turns": list(changes)}).all():
                session.connection().execute(_CHANGE, [{"turn": id, **changes[id]} for id in free])
        return free

    # 3. Ending

    async def _keep_ending(self, turn: OpenTurn, ending: TurnEnded) -> None:
        """Try until the database takes it, or the console closes."""
        overdue = perf_counter() + SAVE_PATIENCE_SECONDS
        while True:
            try:
                return await asyncio.to_thread(self._end, turn, ending)
            except DatabaseDown as trouble:
                is_overdue = perf_counter() >= overdue
                # A fault that lasts may lie in this very turn, which its lease's end then closes.
                if self._closing or (is_overdue and isinstance(trouble, DatabaseFault)):
                    raise DatabaseDown(trouble.cause, "The answer was not saved.") from None
                if is_overdue and not turn.ended.done():
                    advice = "The answer is not saved yet. That is tried again for as long as the console runs."
                    turn.ended.set_exception(DatabaseDown(trouble.cause, advice))
            await asyncio.sleep(SAVE_AGAIN_SECONDS)

    def require_saved(self, id: str) -> None:
        """Raises if the turn is over, and its last save is overdue."""
        turn = self._running.get(id)
        if turn and turn.ended.done() and isinstance(trouble := turn.ended.exception(), DatabaseDown):
            raise trouble.with_traceback(None)

    def _end(self, turn: OpenTurn, ending: TurnEnded) -> None:
        columns = _answer_columns(turn)
        with self.services.db.write(durable=False) as session:
            ended = _store_outcome(session, turn.row, ending, columns)
        if ended:
            self.services.recorder.record_turn(turn.facts, turn.timeline)
        else:
            log.warning("A turn's answer was not saved, because the turn had been ended already")
        extra = {"store": turn.facts.scope.store, "seconds": round(perf_counter() - turn.began, 2)}
        log.info("Turn ended: %s", " ".join(filter(None, [ending.outcome, ending.error_kind])), extra=extra)

    def _summarise(self, conversation_id: str) -> None:
        if conversation_id not in self._summarising:
            self._summarising.add(conversation_id)
            task = asyncio.create_task(summarise(self.services, self._models, conversation_id))
            task.add_done_callback(lambda _: self._summarising.discard(conversation_id))
            self._track(task)

    def _track(self, task: asyncio.Task[None] | None) -> None:
        if task:
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    # 4. Ending early

    async def stop(self, id: str) -> bool:
        """False unless the turn runs here. Another process finds the request in the database."""
        if turn := self._running.get(id):
            turn.cut_short(STOPPED)
        return turn is not None

    async def _watch(self) -> None:
        """Stop the turns that the database says must stop, and renew the leases."""
        if running := dict(self._running):
            renewal, for_lease = self.services.clock() + LEASE, self.services.background.for_lease
            leases, endings = await for_lease(partial(self._leases_and_endings, running))
            for id, ending in endings.items():
                running[id].cut_short(ending)
            if any(until < renewal - LEASE / 4 for until in leases):
                await for_lease(partial(self._save, {id: {"lease_until": renewal} for id in running}, urgent=True))

    def _leases_and_endings(self, running: dict[str, OpenTurn]) -> tuple[list[datetime], dict[str, TurnEnded]]:
        users = {id: (turn.row.asked_by, turn.facts.scope.store) for id, turn in running.items()}
        with self.services.db.read() as session:
            rows = session.connection().execute(_LEASES, {"turns": list(running)}).all()
            models_off = self._models.why_off(session, load_tuning(session))
            revoked = _why_revoked(session, set(users.values()))
        leases = {id: until for id, stop_requested, until in rows if until and not stop_requested}
        endings = dict.fromkeys(running.keys() - leases, STOPPED)
        for id in leases:
            if reason := revoked[users[id]] or (running[id].by_model and models_off):
                endings[id] = TurnEnded(Outcome.STOPPED, message=f"Stopped. {reason}")
        return list(leases.values()), endings

    async def drain(self) -> None:
        """At shutdown: give turns and summaries a moment to finish, and end the turns that do not as interrupted."""
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_SHUTDOWN_GRACE_SECONDS)
        self._closing = True
        for turn in self._running.values():
            turn.cut_short(INTERRUPTED)
        while self._running:
            await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)

    def recover(self) -> None:
        """End the turns of processes that have died."""
        db, alive, has_run_out = self.services.db, set(self._running), col(TurnRow.lease_until) < self.services.clock()
        with db.read() as session:
            orphans = session.exec(_WITH_CONVERSATION.where(has_run_out)).all()
        for row, conversation in orphans:
            if row.id in alive:
                continue
            parts = PARTS.dump_python(closed(PARTS.validate_python(row.parts)), mode="json")
            with db.write() as session:
                ended = _store_outcome(session, row, INTERRUPTED, {"parts": parts}, has_run_out)
            if ended:
                log.warning(
                    "Recovered a turn whose lease ran out", extra={"turn_id": row.id, "store": conversation.store}
                )
                answerer = Answerer.MODEL if row.model else Answerer.COMMAND
                facts = TurnFacts(scope_of(conversation, row), row.started_at, answerer, row.model, frozenset())
                self.services.recorder.record_turn(facts, [(0, INTERRUPTED)])


def _check_rate(session: Session, actor: Actor, limit: int, now: datetime) -> None:
    if session.exec(_SENT_SINCE, params={"user": actor.name, "since": now - timedelta(minutes=1)}).one() >= limit:
        raise Conflict(
            f"You have sent {limit} messages in a minute, which is the limit. Wait a moment, and send again."
        )


def _claim(session: Session, conversation: ConversationRow, id: str) -> None:
    if session.connection().execute(_CLAIM, {"conversation": conversation.id, "running_turn": id}).rowcount != 1:
        raise Conflict("This conversation is still answering the last message. Wait for it, or stop it.")
    session.refresh(conversation)


def scope_of(conversation: ConversationRow, turn: TurnRow) -> Scope:
    return Scope(conversation.store, Source(conversation.source), conversation.id, turn.id)


def _briefing(toolset: Toolset, bounds: Bounds) -> ConsoleMessage:
    """Not a second system message: some chat templates drop one, and others put it ahead of the catalog."""
    actor, store, today = toolset.actor, toolset.context.store, toolset.context.today()
    reviews = ", and may review colleagues' proposals" if actor.at_least(Role.APPROVER) else ""
    may_write = f"They have the {actor.role} role: they may look things up and propose changes{reviews}."
    lines = [
        f"Store: {compact_json(toolset.store.own_name)}. Currency: {store.currency.code}. "
        f"Today there is {today:%A}, {today.isoformat()}.",
        f"Staff member: {actor.name}. {why_no_writes(toolset.store, actor) or may_write}",
        f"One turn allows {bounds.model_calls - 1} rounds of calls, {bounds.tool_calls} calls and {bounds.proposals} "
        "proposals. For more records, use a bulk tool.",
    ]
    if store.statuses:
        lines.append(f"The store's order statuses: {compact_json(store.statuses)}")
    if toolset.guidance:
        lines.append(f"The store's own instructions, from an admin:\n{toolset.guidance}")
    return ConsoleMessage("\n".join([*lines, _REMINDER]))


def _history(session: Session, conversation: ConversationRow, toolset: Toolset) -> list[Message]:
    if not conversation.turns:
        return []
    size = toolset.tuning.history_messages
    summary = summary_messages(conversation) if size and toolset.tuning.summaries else []
    return [*summary, *recent_messages(session, conversation, size)]


def _answer_columns(turn: OpenTurn) -> Columns:
    events = [event for _, event in turn.timeline]
    parts = parts_of(events)
    messages = [*turn.opening, *(event.message for event in events if isinstance(event, MessageAdded))]
    results = [event.result for event in events if isinstance(event, StepFinished)]
    records = dict.fromkeys(record for result in results for record in result.references + result.related)
    return {
        "model": turn.facts.model,
        "prompt_cut": any(isinstance(each, ModelCalled) and each.reply and each.reply.prompt_cut for each in events),
        "reply": storable(reply_text(parts)),
        "parts": PARTS.dump_python(parts, mode="json"),
        "messages": MESSAGES.dump_python(messages, mode="json"),
        "records": [[record.family, record.id] for record in records],
    }


def _store_outcome(session: Session, turn: TurnRow, ending: TurnEnded, columns: Columns, *conditions: Any) -> bool:
    """Give the turn its one outcome and free its conversation. False if it already has one."""
    outcome = {"outcome": ending.outcome, "error_kind": ending.error_kind, "notice": storable(ending.message)}
    if not update_running(session, turn.id, {**columns, **outcome, "lease_until": None}, *conditions):
        return False
    session.connection().execute(_RELEASE, {"conversation": turn.conversation_id})
    return True


def update_running(session: Session, id: str, columns: Columns, *conditions: Any) -> bool:
    """False if the turn has ended, as when another process has recovered it."""
    change = _CHANGE.where(*conditions) if conditions else _CHANGE
    return session.connection().execute(change, {"turn": id, **columns}).rowcount == 1


def _why_revoked(session: Session, users: set[tuple[str, str]]) -> dict[tuple[str, str], str | None]:
    """For each user and store. They are read together, since 50 turns may be asked about twice a second."""
    names, slugs = zip(*users, strict=True)
    accounts = {row[0]: row for row in session.connection().execute(_ACCOUNTS, {"names": names})}
    stores = {row.slug: Store.of(row) for row in session.exec(_STORES, params={"slugs": slugs})}

    def why(name: str, slug: str) -> str | None:
        try:
            actor = actor_of(*accounts[name]) if name in accounts else load_actor(session, name)
            return why_ineligible(stores[slug], actor)
        except NotAllowed as error:
            return str(error)

    return {user: why(*user) for user in users}
