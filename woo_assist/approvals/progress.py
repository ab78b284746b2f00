"""What has become of each record of an apply, and what that adds up to."""

from collections import Counter
from collections.abc import Mapping

from pydantic import Field, TypeAdapter

from woo_assist.agent.plan import Expectation, Frozen, Plan, RecordPlan, Value
from woo_assist.agent.values import JsonObject
from woo_assist.approvals.proposal import RecordResult, RecordState, State
from woo_assist.tools.operations import Receipt, Values, Verdict

_COUNTED = {
    RecordState.APPLIED: "applied",
    RecordState.PARTLY_APPLIED: "partly applied",
    RecordState.UNKNOWN: "unknown",
    RecordState.FAILED: "failed",
    RecordState.STALE: "stale",
    RecordState.NOT_SENT: "not sent",
}


class RecordProgress(Frozen):
    state: RecordState
    detail: str = ""
    before: Values = Field(default_factory=dict)
    """Kept, with the receipt, while the outcome is unknown: reading the store settles it from these."""
    receipt: Receipt | None = None

    @classmethod
    def judged(cls, verdict: Verdict) -> "RecordProgress":
        return cls(state=RecordState(verdict.state), detail=verdict.detail)


Progress = dict[str, RecordProgress]
"""By record key. A record that is missing has not been sent."""

_PROGRESS = TypeAdapter(Progress)
_NOT_SENT = RecordProgress(state=RecordState.NOT_SENT)


def load_progress(stored: JsonObject) -> Progress:
    return _PROGRESS.validate_python(stored)


def dump_progress(progress: Progress) -> JsonObject:
    return {key: step.model_dump(mode="json") for key, step in progress.items()}


def unknown_keys(progress: Progress) -> list[str]:
    return [key for key, step in progress.items() if step.state is RecordState.UNKNOWN]


def results_of(plan: Plan, progress: Mapping[str, RecordProgress]) -> tuple[RecordResult, ...]:
    steps = ((record, progress.get(record.key, _NOT_SENT)) for record in plan.records)
    return tuple(RecordResult(record.key, record.entity, step.state, step.detail) for record, step in steps)


def why_stale(record: RecordPlan, now: Values | None) -> str | None:
    if now is None:
        return "The record is no longer in the store."
    moved = [_how_moved(each, now[each.field]) for each in record.expects if now[each.field].raw != each.value.raw]
    return " ".join(moved) or None


def _how_moved(expected: Expectation, now: Value) -> str:
    # The text need not show all of a value: not the stock that an order's items hold, nor the end of a long list.
    if now.text == expected.value.text:
        return f"{expected.label} changed in the store after this was proposed."
    return f"{expected.label} was {expected.value.text} when this was proposed, and is now {now.text}."


def outcome_of(results: tuple[RecordResult, ...]) -> State | None:
    """None if the apply stopped before it sent anything."""
    states = {result.state for result in results}
    if RecordState.UNKNOWN in states:
        return State.UNKNOWN
    if states == {RecordState.APPLIED}:
        return State.APPLIED
    if any(state.written for state in states):
        return State.PARTLY_APPLIED
    if RecordState.FAILED in states:
        return State.FAILED
    return State.STALE if states == {RecordState.STALE} else None


def describe(results: tuple[RecordResult, ...]) -> str:
    if len(results) == 1:
        return results[0].detail
    counts = Counter(result.state for result in results)
    tally = ", ".join(f"{counts[state]} {words}" for state, words in _COUNTED.items() if counts[state])
    noted = [result for result in results if result.detail]
    if len(noted) > 1 and len({result.detail for result in noted}) == 1:
        notes = [noted[0].detail]
    else:
        notes = [f"For {result.entity}: {result.detail}" for result in noted[:3]]
        notes += [f"{len(noted) - 3} more have a remark of their own."] * (len(noted) > 3)
    return " ".join([f"Of {len(results)} records: {tally}.", *notes])
