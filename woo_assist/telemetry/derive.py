"""Reduces what a turn reported to counts, times and fixed words. All text is left behind here."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import assert_never

from woo_assist.agent import events as agent
from woo_assist.telemetry import events as told
from woo_assist.telemetry.events import Answerer, TurnFacts
from woo_assist.telemetry.kinds import UNKNOWN_TOOL, Guard, Kind

Timeline = Sequence[tuple[float, agent.TurnEvent]]

_GUARDS = {guard.value: guard for guard in Guard}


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
    usage_missing: bool


def entry_of(event: told.Event) -> Entry:
    match event:
        case told.ConversationStarted():
            return Entry(Kind.CONVERSATION_STARTED)
        case told.CardShown(family):
            return Entry(Kind.CARD_SHOWN, family)
        case told.CardOpened(family):
            return Entry(Kind.CARD_OPENED, family)
        case told.ProposalMade(proposal_id, tool):
            return Entry(Kind.PROPOSAL_MADE, tool=tool, proposal_id=proposal_id)
        case told.ProposalDecided(proposal_id, tool, decision, seconds):
            return Entry(Kind.PROPOSAL_DECIDED, decision, duration_ms=_ms(seconds), tool=tool, proposal_id=proposal_id)
        case told.FeedbackGiven(rating):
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
        prompt_tokens=sum(call.prompt_tokens or 0 for call in calls),
        completion_tokens=sum(call.completion_tokens or 0 for call in calls),
        usage_missing=calls_lost or any(call.prompt_tokens is None for call in calls),
    )


def _model_call(call: agent.ModelCalled) -> Iterator[Entry]:
    start, end = _ms(call.started), _ms(call.started + call.seconds)
    reply = call.reply
    usage = reply.usage if reply else None
    yield Entry(
        Kind.MODEL_CALL,
        call.error_kind,
        start,
        end - start,
        prompt_tokens=usage.prompt_tokens if usage else None,
        completion_tokens=usage.completion_tokens if usage else None,
    )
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
