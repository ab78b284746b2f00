"""Reduces what happened to counts, times and fixed words, and stores them. A failure never fails the work itself."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import assert_never

from sqlmodel import col, delete, insert

from woo_assist.agent import events as agent
from woo_assist.agent.chat_service import Usage
from woo_assist.clock import Clock, to_ms
from woo_assist.db.engine import Database, new_id
from woo_assist.db.tables.telemetry import EventRow, SmokeScoreRow, TurnSummaryRow
from woo_assist.telemetry.events import (
    UNKNOWN_TOOL,
    Answerer,
    CardOpened,
    CardShown,
    ConversationStarted,
    Event,
    FeedbackGiven,
    Guard,
    Kind,
    ProposalDecided,
    ProposalMade,
    Purpose,
    ScenarioScore,
    Scope,
    TurnFacts,
)
from woo_assist.telemetry.pins import Content, Version, version_of
from woo_assist.telemetry.spending import TOKEN_COLUMNS, add_usage

log = logging.getLogger(__name__)

Timeline = Sequence[tuple[float, agent.TurnEvent]]
SendTrace = Callable[[TurnFacts, "TurnSummary", Sequence["Entry"], Version], None]

_GUARDS = {guard.value: guard for guard in Guard}
_ADD_EVENTS, _ADD_TURN = insert(EventRow), insert(TurnSummaryRow)


class Recorder:
    """Each method opens its own transaction, so call it outside any other, and off the event loop."""

    def __init__(
        self, db: Database, clock: Clock, content: Callable[[], Content], send_trace: SendTrace | None = None
    ) -> None:
        self._db = db
        self._clock = clock
        self._content = content
        self._send_trace = send_trace

    @cached_property
    def version(self) -> Version:
        return version_of(self._content())

    def record(self, scope: Scope, *events: Event) -> None:
        if not events:
            return
        with _never_failing(), self._db.write(durable=False) as session:
            connection = session.connection()
            if scope.turn_id and any(isinstance(event, FeedbackGiven) for event in events):
                of_turn = col(EventRow.turn_id) == scope.turn_id
                connection.execute(delete(EventRow).where(of_turn, col(EventRow.kind) == Kind.FEEDBACK))
            shared = self._stamp(self._clock()) | vars(scope)
            connection.execute(_ADD_EVENTS, [shared | vars(entry_of(event)) for event in events])

    def record_turn(self, facts: TurnFacts, events: Timeline) -> None:
        """A whole turn, once it has ended: each event with its seconds since the start, `TurnEnded` last."""
        with _never_failing():
            entries = list(entries_of_turn(facts, events))
            summary = summarise(facts, events, entries)
            if self._send_trace:
                with _never_failing():
                    self._send_trace(facts, summary, entries, self.version)
            shared = self._stamp(facts.started_at) | vars(facts.scope)
            shared |= {"answerer": facts.answerer, "model": facts.model if facts.answerer is Answerer.MODEL else None}
            turn_id = shared.pop("turn_id") or new_id()
            turn = shared | vars(summary)
            turn |= {"id": turn_id, "extra_tools_version": facts.extra_tools_version}
            rows = [shared | vars(entry) | {"turn_id": turn_id} for entry in entries]
            with self._db.write(durable=False) as session:
                session.connection().execute(_ADD_TURN, turn)
                session.connection().execute(_ADD_EVENTS, rows)
                crossed = add_usage(session, facts.model, _usage(entries), self._clock())
            if crossed:
                log.warning(crossed.warning)

    def record_one_shot(self, scope: Scope, purpose: Purpose, model: str, usages: Sequence[Usage | None]) -> None:
        """The model calls of a draft, a summary, a check or a script."""
        if not usages:
            return
        with _never_failing():
            entries = [Entry(Kind.ONE_SHOT, purpose, **(vars(usage) if usage else {})) for usage in usages]
            shared = self._stamp(self._clock()) | vars(scope) | {"answerer": Answerer.MODEL, "model": model}
            with self._db.write(durable=False) as session:
                session.connection().execute(_ADD_EVENTS, [shared | vars(entry) for entry in entries])
                crossed = add_usage(session, model, _usage(entries), self._clock())
            if crossed:
                log.warning(crossed.warning)

    def record_smoke_run(
        self, run_id: str, store: str, model: str | None, repeats: int, scores: Sequence[ScenarioScore]
    ) -> None:
        """`model` is None where commands answered."""
        if not scores:
            return
        with _never_failing(), self._db.write() as session:
            shared = self._stamp(self._clock()) | {"run_id": run_id, "store": store, "model": model, "repeats": repeats}
            rows = [shared | vars(score) | {"scenario": score.name} for score in scores]
            session.connection().execute(insert(SmokeScoreRow), rows)

    def _stamp(self, moment: datetime) -> dict[str, object]:
        version = self.version
        return {
            "at_ms": to_ms(moment),
            "prompt_version": version.prompt,
            "catalog_version": version.catalog,
            "stack": version.stack,
        }


@contextmanager
def _never_failing() -> Iterator[None]:
    try:
        yield
    except Exception:
        log.exception("Telemetry could not be recorded.")


@dataclass(frozen=True)
class Entry:
    """An event's own columns."""

    kind: Kind
    detail: str | None = None
    offset_ms: int | None = None
    duration_ms: int | None = None
    tool: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cached_tokens: int | None = None
    cache_written_tokens: int | None = None
    proposal_id: str | None = None


@dataclass(frozen=True)
class TurnSummary:
    outcome: agent.Outcome
    error_kind: str | None
    total_ms: int | None
    first_text_ms: int | None
    model_ms: int
    store_ms: int
    model_calls: int
    tool_calls: int
    tool_failures: int
    prompt_tokens: int
    completion_tokens: int
    cached_tokens: int
    cache_written_tokens: int
    usage_missing: bool


def entry_of(event: Event) -> Entry:
    match event:
        case ConversationStarted():
            return Entry(Kind.CONVERSATION_STARTED)
        case CardShown(family):
            return Entry(Kind.CARD_SHOWN, family)
        case CardOpened(family):
            return Entry(Kind.CARD_OPENED, family)
        case ProposalMade(proposal_id, tool):
            return Entry(Kind.PROPOSAL_MADE, tool=tool, proposal_id=proposal_id)
        case ProposalDecided(proposal_id, tool, decision, seconds):
            return Entry(Kind.PROPOSAL_DECIDED, decision, duration_ms=_ms(seconds), tool=tool, proposal_id=proposal_id)
        case FeedbackGiven(rating):
            return Entry(Kind.FEEDBACK, rating)
        case _:
            assert_never(event)


def entries_of_turn(facts: TurnFacts, timeline: Timeline) -> Iterator[Entry]:
    yield Entry(Kind.TURN_STARTED, offset_ms=0)
    if facts.model_fell_back:
        yield Entry(Kind.GUARD, Guard.MODEL_FELL_BACK, 0)
    for seconds, event in timeline:
        match event:
            # The command interpreter answers through the same seam as a model, but its time is the console's.
            case agent.ModelCalled() if facts.answerer is Answerer.MODEL:
                yield from _model_call(event)
            case agent.StepFinished():
                yield from _step(event, event.tool if event.tool in facts.tools else UNKNOWN_TOOL)
            case agent.Nudged(nudge):
                yield Entry(Kind.NUDGE, nudge, _ms(seconds))
            case agent.OutputRefused(reason):
                yield Entry(Kind.OUTPUT_REFUSED, reason, _ms(seconds))
            case agent.TurnEnded(outcome):
                yield Entry(Kind.TURN_ENDED, outcome, _length(seconds, event))


def summarise(facts: TurnFacts, timeline: Timeline, entries: Sequence[Entry]) -> TurnSummary:
    seconds, end = next((seconds, event) for seconds, event in reversed(timeline) if isinstance(event, agent.TurnEnded))
    total_ms = _length(seconds, end)
    texts = (_ms(at) for at, event in timeline if isinstance(event, agent.TextReleased) and event.text.strip())
    calls = [entry for entry in entries if entry.kind is Kind.MODEL_CALL]
    steps = [entry for entry in entries if entry.kind is Kind.TOOL_RESULT]
    model_ms = _busy_ms(calls)
    calls_lost = total_ms is None and facts.answerer is Answerer.MODEL
    return TurnSummary(
        outcome=end.outcome,
        error_kind=end.error_kind,
        total_ms=total_ms,
        first_text_ms=next(texts, None),
        model_ms=model_ms,
        store_ms=_busy_ms(calls + steps) - model_ms,
        model_calls=len(calls),
        tool_calls=len(steps),
        tool_failures=sum(step.detail is not None for step in steps),
        **vars(_usage(calls)),
        usage_missing=calls_lost or any(call.prompt_tokens is None for call in calls),
    )


def _model_call(call: agent.ModelCalled) -> Iterator[Entry]:
    start, end = _ms(call.started), _ms(call.started + call.seconds)
    reply = call.reply
    usage = reply.usage if reply else call.spent
    yield Entry(Kind.MODEL_CALL, call.error_kind, start, end - start, **(vars(usage) if usage else {}))
    if reply:
        flags = {Guard.CALL_WAS_TEXT: reply.call_was_text, Guard.PROMPT_CUT: reply.prompt_cut}
        flags[Guard.CUT_OFF] = reply.cut_off
        yield from (Entry(Kind.GUARD, guard, end) for guard, fired in flags.items() if fired)


def _step(step: agent.StepFinished, tool: str) -> Iterator[Entry]:
    start, end = _ms(step.started), _ms(step.started + step.seconds)
    if step.repeated:
        # It was given an earlier result, so as a call it would count that failure twice and make the tool look fast.
        yield Entry(Kind.GUARD, Guard.REPEAT, end, tool=tool)
        return
    failure = step.result.failure
    yield Entry(Kind.TOOL_RESULT, failure, start, end - start, tool)
    if failure and (guard := _GUARDS.get(failure)):
        yield Entry(Kind.GUARD, guard, end, tool=tool)
    for card in step.result.shown:
        yield Entry(Kind.CARD_SHOWN, card.family, end)


def _usage(entries: Sequence[Entry]) -> Usage:
    return Usage(*(sum(getattr(entry, name) or 0 for entry in entries) for name in TOKEN_COLUMNS))


def _length(seconds: float, end: agent.TurnEnded) -> int | None:
    """An interrupted turn is closed whenever another process finds it, which says nothing of its length."""
    return None if end.outcome is agent.Outcome.INTERRUPTED else _ms(seconds)


def _busy_ms(entries: Iterable[Entry]) -> int:
    """How long at least one of them was running."""
    busy = reached = 0
    for start, duration in sorted((entry.offset_ms or 0, entry.duration_ms or 0) for entry in entries):
        busy += max(0, start + duration - max(start, reached))
        reached = max(reached, start + duration)
    return busy


def _ms(seconds: float) -> int:
    return max(0, round(seconds * 1000))
