"""Opens a turn: checks that it may run, claims its conversation, and gathers what the loop is given."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlmodel import Session, col, func, select, update

from woo_assist.access.actor import Actor, Role
from woo_assist.agent.gate import OpenGate, ReplyGate
from woo_assist.agent.messages import ConsoleMessage, Message, SystemMessage, UserMessage
from woo_assist.agent.output.claims import applied_line
from woo_assist.agent.output.gate import CheckedGate
from woo_assist.agent.prompt import briefing, fixed_prompt
from woo_assist.approvals.proposal import Proposal, State
from woo_assist.commands.interpreter import is_command
from woo_assist.conversations.leases import LEASE
from woo_assist.conversations.memory import MESSAGES, known_records, recent_messages, supplied
from woo_assist.conversations.proposals import bearing_on_next_turn
from woo_assist.conversations.summaries import summary_messages
from woo_assist.db.ids import new_id
from woo_assist.db.tables.conversations import ConversationRow, TurnRow
from woo_assist.errors import Conflict, InvalidInput
from woo_assist.llm.models import Models
from woo_assist.services import Services
from woo_assist.telemetry.events import Answerer, Scope, Source
from woo_assist.tools.context import KnownRecords
from woo_assist.toolset import Toolset, why_no_writes

MAX_MESSAGE = 20_000
MAX_TITLE = 80


@dataclass(frozen=True)
class OpenedTurn:
    row: TurnRow
    scope: Scope
    toolset: Toolset
    answerer: Answerer
    gate: ReplyGate
    before: list[Message]
    """The prompt, the briefing and the history."""
    opening: list[Message]
    """What this turn adds to the history before any answer: decisions made since the last, and the question."""
    summarise: bool


def clean_question(text: str) -> str:
    if len(text) > MAX_MESSAGE:
        raise InvalidInput(f"That message has {len(text):,} characters, and the limit is {MAX_MESSAGE:,}.")
    # PostgreSQL cannot hold a NUL.
    if not (question := text.replace("\0", "").encode(errors="replace").decode().strip()):
        raise InvalidInput("The message is empty.")
    return question


def title_from(text: str) -> str:
    title = " ".join(text.split())
    return title if len(title) <= MAX_TITLE else f"{title[: MAX_TITLE - 1]}…"


def open_turn(
    session: Session, services: Services, models: Models, actor: Actor, conversation: ConversationRow, question: str
) -> OpenedTurn:
    """`conversation` is either stored already, or new and not yet in the session."""
    now, turn_id, is_new = services.clock(), new_id(), conversation.turns == 0
    toolset = services.toolsets.of(session, actor, conversation.store)
    tuning = toolset.tuning
    if conversation.source == Source.STAFF:
        _check_rate(session, actor, tuning.turns_per_minute, now)
    if not is_new:
        _claim(session, conversation, turn_id)

    proposals = [] if is_new else bearing_on_next_turn(session, conversation, now)
    opening: list[Message] = [*_news(conversation, proposals), UserMessage(question)]
    answerer = (
        Answerer.COMMAND if is_command(question) else Answerer.KEYWORDS if models.why_off(tuning) else Answerer.MODEL
    )
    model = None
    before: list[Message] = []
    gate: ReplyGate = OpenGate()
    if answerer is Answerer.MODEL:
        model = models.candidates("chat", tuning, toolset.store.options.preferred_model)[0]
        toolset.context.known = KnownRecords(question, ()) if is_new else known_records(session, conversation, question)
        history = [] if is_new else _history(session, conversation, toolset)
        before = [SystemMessage(fixed_prompt()), _briefing(toolset), *history]
        gate = checked_gate(models, toolset, before[1:] + opening, proposals)

    conversation.running_turn, conversation.updated_at = turn_id, now
    conversation.turns += 1
    session.add(conversation)
    session.flush()
    row = TurnRow(
        id=turn_id,
        conversation_id=conversation.id,
        number=conversation.turns,
        asked_by=actor.name,
        question=question,
        model=model,
        started_at=now,
        lease_until=now + LEASE,
        messages=MESSAGES.dump_python(opening, mode="json"),
    )
    session.add(row)
    scope = Scope(conversation.store, Source(conversation.source), conversation.id, turn_id)
    summarise = answerer is Answerer.MODEL and tuning.summaries and conversation.summaries_allowed
    return OpenedTurn(row, scope, toolset, answerer, gate, before, opening, summarise)


def checked_gate(models: Models, toolset: Toolset, seen: list[Message], proposals: list[Proposal]) -> CheckedGate:
    applied = [applied_line(proposal.plan) for proposal in proposals if proposal.state is State.APPLIED]
    return CheckedGate(models.secrets(toolset.tuning), fixed_prompt(), supplied(seen), applied)


def _check_rate(session: Session, actor: Actor, limit: int, now: datetime) -> None:
    recent = select(func.count()).where(TurnRow.asked_by == actor.name, TurnRow.started_at > now - timedelta(minutes=1))
    if session.exec(recent).one() >= limit:
        raise Conflict(
            f"You have sent {limit} messages in a minute, which is the limit. Wait a moment, and send again."
        )


def _claim(session: Session, conversation: ConversationRow, turn_id: str) -> None:
    claim = (
        update(ConversationRow)
        .where(col(ConversationRow.id) == conversation.id, col(ConversationRow.running_turn).is_(None))
        .values(running_turn=turn_id)
    )
    if session.exec(claim).rowcount != 1:
        raise Conflict("This conversation is still answering the last message. Wait for it, or stop it.")
    session.refresh(conversation)


def _news(conversation: ConversationRow, proposals: list[Proposal]) -> list[ConsoleMessage]:
    """What has become of the conversation's proposals since the history last said."""
    moved = [proposal for proposal in proposals if conversation.told.get(proposal.id) != proposal.state]
    conversation.told = conversation.told | {proposal.id: proposal.state for proposal in moved}
    return [ConsoleMessage("\n".join(proposal.fact() for proposal in moved))] if moved else []


def _history(session: Session, conversation: ConversationRow, toolset: Toolset) -> list[Message]:
    size = toolset.tuning.history_messages
    summary = summary_messages(conversation) if size and toolset.tuning.summaries else []
    return [*summary, *recent_messages(session, conversation, size)]


def _briefing(toolset: Toolset) -> ConsoleMessage:
    actor, context = toolset.actor, toolset.context
    reviews = ", and may review colleagues' proposals" if actor.at_least(Role.APPROVER) else ""
    may_write = f"They have the {actor.role} role: they may look things up and propose changes{reviews}."
    return briefing(
        store=toolset.store.name,
        currency=context.store.currency.code,
        today=context.today(),
        user=actor.name,
        authority=why_no_writes(toolset.store, actor) or may_write,
        instructions=toolset.guidance,
    )
