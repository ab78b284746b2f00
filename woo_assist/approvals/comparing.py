"""A preview against the store: before sending, whether it still holds, and afterwards, what really happened."""

import asyncio
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from fnmatch import fnmatchcase

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.approvals.proposal import Observation, RecordProgress, RecordState, fingerprint
from woo_assist.lookup.context import ToolContext
from woo_assist.phrases import joined
from woo_assist.shop.effects.base import Sign
from woo_assist.shop.plan import Expectation, Plan, RecordPlan, Value, Values
from woo_assist.tools.operations import Operation, TwoRequests, Verdict
from woo_assist.tools.snapshots import Fact, Snapshot, take_snapshots
from woo_assist.toolset import Toolset
from woo_assist.woo.errors import NotSent

_GONE = "The record is no longer in the store."
_NEWS_OF_A_SUBSCRIPTION = re.compile(r"subscriptions\.\d+\.(status|next_payment_date|end_date)")


@dataclass(frozen=True)
class RecordNow:
    values: Values | None
    """What its operation looks at. None if the record is gone."""
    snapshot: Snapshot
    at: datetime
    """When the store was asked."""


async def read(records: Sequence[RecordPlan], operation: Operation, context: ToolContext) -> list[RecordNow]:
    """Raises `StoreError`."""
    at = context.clock()
    values, snapshots = await asyncio.gather(operation.observe(records, context), take_snapshots(records, context))
    return [RecordNow(each, snapshots[record.key], at) for record, each in zip(records, values, strict=True)]


# Before sending


def why_stale(record: RecordPlan, now: Values | None) -> str | None:
    if now is None:
        return _GONE
    if not all(effect.code for effect in record.effects):
        return "The console was upgraded after this was proposed, so its preview can no longer be checked."
    moved = [_how_moved(each, now[each.field]) for each in record.expects if now[each.field].raw != each.value.raw]
    return " ".join(moved) or None


def _how_moved(expected: Expectation, now: Value) -> str:
    # The text need not show all of a value: not the stock that an order's items hold, nor the end of a long list.
    if now.text == expected.value.text:
        return f"{expected.label} changed in the store after this was proposed."
    return f"{expected.label} was {expected.value.text} when this was proposed, and is now {now.text}."


def why_noted(record: RecordPlan, now: Snapshot, own_notes: Collection[str]) -> str | None:
    """A note may say "do not ship" in any language, so any new one by a person stops the change.

    `own_notes` are those that the same conversation's changes have left.
    """
    if record.notes_seen is None:
        return None
    new = [
        f"“{fact.text}”"
        for field, fact in now.items()
        if fact.by_person and field not in own_notes and int(field.removeprefix("notes.")) > record.notes_seen
    ]
    return f"Someone added a note to the order after this was proposed: {joined(new)}" if new else None


async def why_preview_differs(record: RecordPlan, plan: Plan, toolset: Toolset) -> str | None:
    """Planned again, a record must have the same effects. So each warning is checked, whatever it was drawn from."""
    try:
        (fresh,) = (await toolset.plan(record.call, kind=plan.tool)).records
    except ToolError as error:
        if error.result.failure is Failure.STORE:
            raise NotSent(str(error)) from error
        return f"It could not be proposed now. {error}"
    shown, now = ({effect.key: effect.text for effect in each.effects if effect.compared} for each in (record, fresh))
    if new := [now[key] for key in now if key not in shown]:
        return f"The preview would now say: {' '.join(new)}"
    if gone := [shown[key] for key in shown if key not in now]:
        return f"The preview would no longer say: {' '.join(gone)}"
    return None


# Afterwards


@dataclass(frozen=True)
class _Difference:
    field: str
    before: Fact | None
    after: Fact | None

    def shows(self, sign: Sign) -> bool:
        texts = (self.after.raw, self.after.text) if self.after else ("",)
        return fnmatchcase(self.field, sign.field) and any(re.fullmatch(sign.becomes, text, re.S) for text in texts)

    def observation(self) -> Observation:
        was, now = self.before, self.after
        fact = now or was
        assert fact
        if not (was and now):
            text = f"“{fact.text}”" if self.field.startswith("notes.") else f"{fact.text}."
            how = f"was {'added' if now else 'removed'}: {text}"
        else:
            how = "changed." if was.text == now.text else f"changed from {was.text} to {now.text}."
        return Observation(label=fact.label, text=f"{fact.label} {how}")


def judged(
    record: RecordPlan, sent: RecordProgress, operation: Operation, now: RecordNow, *, settling: bool = False
) -> RecordProgress:
    """What a reading makes of a record that was sent: taken with a receipt, refused, or with its answer lost."""
    verdict = operation.judge(record, sent.before, sent.receipt, now.values)
    is_all_there = verdict.state == "applied"
    if sent.state is RecordState.UNKNOWN and (first_only := _first_request_only(record, sent, operation)):
        left = first_only.fields_written(record)
        shown = tuple(field for field in verdict.fields_written(record) if field in left)
        is_all_there = set(shown) == set(left)
        verdict = first_only if is_all_there else Verdict("failed", f"{verdict.detail} {first_only.detail}", shown)
    if sent.state is RecordState.FAILED:
        if verdict.state == "unknown" or verdict.fields_written(record):
            shows = "The record has changed anyway."
            verdict = replace(verdict, detail=f"{sent.detail} {shows} {verdict.detail}".strip())
        else:
            verdict = Verdict("failed", sent.detail)
        sent = sent.model_copy(update={"state": RecordState.UNKNOWN, "detail": ""})
    elif (settling and verdict.state == "failed") or not (sent.receipt or (settling and is_all_there)):
        # The store may still be working on it.
        verdict = replace(verdict, state="unknown", written=verdict.fields_written(record))
    step = _account_for(record, verdict, sent.snapshot, now.snapshot)
    if step.state is not RecordState.UNKNOWN:
        return step
    seen = {"last_reading": step.detail, "written": step.written, "observed": step.observed}
    reading = fingerprint(now.values, now.snapshot)
    told = sent.told if settling else reading
    return sent.model_copy(update={**seen, "read_at": now.at, "reading": reading, "told": told})


def taken_at_word(
    record: RecordPlan, sent: RecordProgress, operation: Operation | None, now: RecordNow | None
) -> RecordProgress:
    """A person says that it went through. That can hold only for what was sent."""
    if first_only := _first_request_only(record, sent, operation):
        return _account_for(record, first_only, sent.snapshot, now.snapshot if now else sent.snapshot)
    return RecordProgress(state=RecordState.APPLIED, observed=sent.observed)


def _first_request_only(record: RecordPlan, sent: RecordProgress, operation: Operation | None) -> Verdict | None:
    """The most that can have happened, where the first answer was lost and so the second request never left."""
    if not isinstance(operation, TwoRequests) or sent.sent_all or sent.receipt or not sent.before:
        return None
    if not (unsent := operation.sent_second(record)):
        return None
    left = tuple(change.field for change in record.changes if change not in unsent)
    labels = joined([change.label.lower() for change in unsent])
    return Verdict("partly_applied", f"The change of {labels} was never sent, since the first answer was lost.", left)


def _account_for(record: RecordPlan, verdict: Verdict, before: Snapshot, after: Snapshot) -> RecordProgress:
    """Sort all that differs into what the write set, what its preview expected, and the rest, which is `observed`."""
    state, written = RecordState(verdict.state), verdict.fields_written(record)
    planned = {change.field: change.after.text for change in record.changes if state is RecordState.UNKNOWN}
    rest = [
        each
        for each in _differences(before, after)
        if each.field not in written and not (each.after and each.after.text == planned.get(each.field))
    ]
    notes: list[str] = []

    def explain(sign: Sign) -> list[_Difference]:
        """Take what the sign shows as out of the rest."""
        found = [each for each in rest if each.shows(sign)]
        if sign.is_note:
            # One note, the plainest: a second mail is news.
            found = sorted(found, key=lambda each: len(each.after.text if each.after else ""))[:1]
            notes.extend(each.field for each in found)
        rest[:] = [each for each in rest if each not in found]
        return found

    # An effect goes by its place in the plan.
    seen = [[(sign, explain(sign)) for sign in effect.signs if not sign.denies] for effect in record.effects]
    for sign in record.bookkeeping if written or planned else ():
        explain(sign)
    proven = {
        at: shown
        for at, signs in enumerate(seen)
        if (shown := [each for _, found in signs for each in found])
        and all(found or sign.is_note or sign.becomes == ".*" for sign, found in signs)
    }
    due = [at for at, effect in enumerate(record.effects) if written and set(effect.causes) <= set(written)]
    # Older stores leave no note of a mail, so only a field can show that an effect did not come about.
    missing = [at for at in due if at not in proven and any(not sign.is_note for sign, _ in seen[at])]
    denied = [at for at in due if any(each.shows(s) for s in record.effects[at].signs if s.denies for each in rest)]
    effects = sorted({*proven, *set(due).difference(missing, denied)})

    if proven and state is RecordState.FAILED:
        state = RecordState.PARTLY_APPLIED
    confirmed = [
        each.observation().text
        for found in proven.values()
        for each in found
        if state is not RecordState.APPLIED or _NEWS_OF_A_SUBSCRIPTION.fullmatch(each.field)
    ]
    observed = [
        *(Observation(label=label, text=text) for label, text in verdict.moved.items()),
        *([Observation(label="The record", text=_GONE)] if before and not after else []),
        *(each.observation() for each in rest),
        *(
            Observation(label="An effect", text=f"The preview expected this, but the store does not show it: {text}")
            for text in (record.effects[at].text for at in missing if state is RecordState.APPLIED)
        ),
    ]
    money = [
        f"The total changed from {each.before.text} to {each.after.text}. Check it in wp-admin."
        for each in rest
        if each.field == "total" and each.before and each.after
    ]
    detail = " ".join(filter(None, [verdict.detail, *verdict.moved.values(), *confirmed, *money]))
    return RecordProgress(
        state=state, detail=detail, written=written, effects=effects, observed=observed, notes=notes, made=verdict.made
    )


def _differences(before: Mapping[str, Fact], after: Mapping[str, Fact]) -> list[_Difference]:
    """A line that came or went is one difference, and not one for each of its fields."""
    if not before or not after:
        return []
    whole = tuple(f"{field}." for field in before.keys() ^ after.keys() if re.search(r"(?<!meta)\.\d+$", field))
    return [
        _Difference(field, was, now)
        for field in {**before, **after}
        for was, now in [(before.get(field), after.get(field))]
        if not (was and now and was.raw == now.raw) and not field.startswith(whole)
    ]
