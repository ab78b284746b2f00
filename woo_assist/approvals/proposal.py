"""A proposal as the rest of the console sees it: its state, what became of each record, and all that in words."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from enum import StrEnum
from typing import Literal, assert_never

from pydantic import Field, TypeAdapter

from woo_assist.shop.effects.base import StatedEffect
from woo_assist.shop.effects.console import LeavesConsoleNote
from woo_assist.shop.plan import Call, Plan, RecordPlan, Values
from woo_assist.tools.catalog import WRITES
from woo_assist.tools.operations import MadeOrder, Receipt
from woo_assist.tools.snapshots import Snapshot
from woo_assist.values import Frozen, JsonObject, compact_json


class State(StrEnum):
    PENDING = "pending"
    AWAITING_REVIEW = "awaiting_review"
    APPLYING = "applying"
    UNKNOWN = "unknown"
    APPLIED = "applied"
    PARTLY_APPLIED = "partly_applied"
    FAILED = "failed"
    STALE = "stale"
    REJECTED = "rejected"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"
    """Its ticket was planned again, or closed. Nobody has said no to it."""


WAITING = frozenset({State.PENDING, State.AWAITING_REVIEW})
OPEN = WAITING | {State.APPLYING, State.UNKNOWN}
CLOSED = frozenset(State) - OPEN
MAY_BE_SENT = "The change may have been sent to the store, and its result is not saved. Do not make it again."
NOTHING_SENT = "Nothing was sent."


class Action(StrEnum):
    CONFIRM = "confirm"
    """The requester's yes, which applies it."""
    SEND_FOR_REVIEW = "send_for_review"
    """The requester's yes, where an approver must follow."""
    APPROVE = "approve"
    REJECT = "reject"
    DROP = "drop"
    SET_TICKET = "set_ticket"
    SETTLE = "settle"
    PROPOSE_AGAIN = "propose_again"
    UNDO = "undo"
    TAKE_OFFER = "take_offer"


SAYING_YES = frozenset({Action.CONFIRM, Action.SEND_FOR_REVIEW, Action.APPROVE})


class RecordState(StrEnum):
    APPLIED = "applied"
    PARTLY_APPLIED = "partly_applied"
    UNKNOWN = "unknown"
    FAILED = "failed"
    STALE = "stale"
    NOT_SENT = "not_sent"

    @property
    def written(self) -> bool:
        return self in (RecordState.APPLIED, RecordState.PARTLY_APPLIED)


class Observation(Frozen):
    """Something that changed, and that the preview did not mention."""

    label: str
    """Names the field, and holds no value."""
    text: str


class RecordProgress(Frozen):
    """How far one record has come, as it is stored."""

    state: RecordState
    detail: str = ""
    written: tuple[str, ...] | None = None
    """The fields that the store took. None where only the state is known."""
    effects: tuple[int, ...] | None = None
    """Those that came about, by their places in the record's plan. None where only the state is known."""
    observed: tuple[Observation, ...] = ()
    notes: tuple[str, ...] = ()
    """The notes that the write left on the record, by their paths in a snapshot."""
    made: MadeOrder | None = None
    noted: Literal["", "maybe", "yes", "no", "unseen"] = ""
    """Whether the console's note is on the order. Empty until it is tried, which happens once."""
    watched: bool = False
    """A person settled it as failed, and the console still reads the store in case it lands."""
    late: bool = False
    """The record changed while it was watched."""

    # Kept while the outcome is unknown or watched: reading the store settles it from these.
    before: Values = Field(default_factory=dict)
    snapshot: Snapshot = Field(default_factory=dict)
    receipt: Receipt | None = None
    sent_all: bool = False
    """The second request of a write that takes two has left."""
    last_reading: str = ""
    read_at: datetime | None = None
    reading: str = ""
    """The `fingerprint` of the last reading."""
    told: str = ""
    """That of the last one that was given to a person who asked. The console takes the others unasked."""

    def unwatched(self) -> "RecordProgress":
        return self.model_copy(update={"watched": False, "before": {}, "snapshot": {}})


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


def fingerprint(values: Values | None, snapshot: Snapshot) -> str:
    """The same for two readings of a record that has not moved."""
    raw = [{name: each.raw for name, each in part.items()} for part in (values or {}, snapshot)]
    return hashlib.sha256(compact_json(raw, sort_keys=True).encode()).hexdigest()[:16]


def reading_of(progress: Progress, *, told: bool = False) -> str:
    """Names what was last read of the records in doubt. Until one is read, that is how it stood before sending."""
    steps = (progress[key] for key in sorted(unknown_keys(progress)))
    return "-".join((step.told if told else step.reading) or fingerprint(step.before, step.snapshot) for step in steps)


@dataclass(frozen=True)
class RecordResult:
    key: str
    entity: str
    state: RecordState
    detail: str
    written: frozenset[str]
    observed: tuple[Observation, ...]
    effects: tuple[StatedEffect, ...]
    """Those that came about, or may have."""
    effects_in_doubt: bool
    noted: str
    made: MadeOrder | None = None


def results_of(plan: Plan, progress: Mapping[str, RecordProgress]) -> tuple[RecordResult, ...]:
    return tuple(_result(record, progress.get(record.key, _NOT_SENT)) for record in plan.records)


def _result(record: RecordPlan, step: RecordProgress) -> RecordResult:
    written = [change.field for change in record.changes if step.state.written]
    possible = record.effects if step.state.written or step.state is RecordState.UNKNOWN else ()
    return RecordResult(
        record.key,
        record.entity,
        step.state,
        f"{step.detail} {step.last_reading}".strip(),
        frozenset(written if step.written is None else step.written),
        step.observed,
        possible if step.effects is None else tuple(record.effects[at] for at in step.effects),
        effects_in_doubt=step.effects is None and step.state is not RecordState.APPLIED,
        noted=step.noted,
        made=step.made,
    )


def undo_call(record: RecordPlan, result: RecordResult) -> Call | None:
    """The call that takes back the fields that were written, and no others."""
    if not record.undo or not result.state.written:
        return None
    # An undo sets the field itself, whichever argument changed it, except that it reverses an addition by another.
    paths = {change.field: {change.field, change.argument or ""} for change in record.changes}
    call = record.undo.without(path for name in paths.keys() - result.written for path in paths[name])
    sets_something = call != call.without(path for each in paths.values() for path in each)
    return call if sets_something or result.written >= paths.keys() else None


def rest_call(record: RecordPlan, result: RecordResult) -> Call | None:
    """The call that proposes what was not written."""
    if record.erased:
        return None
    if not result.written:
        return record.call
    left = [change for change in record.changes if change.field not in result.written]
    if len(left) == 1 and left[0].alone:
        return left[0].alone
    arguments = {change.argument for change in record.changes if change.argument}
    done = {change.argument for change in record.changes if change.argument and change.field in result.written}
    return record.call.without(done) if done != arguments else None


@dataclass(frozen=True)
class Earlier:
    """A proposal that another comes after."""

    summary: str
    state: State
    is_confirmed: bool
    is_needed: bool
    is_undone: bool

    @property
    def holds_up(self) -> bool:
        """One that is not needed is waited for only while the store may be working on it."""
        return self.state in (OPEN if self.is_needed else OPEN - WAITING)

    def __str__(self) -> str:
        if self.state is State.PENDING:
            progress = "is queued" if self.is_confirmed else "is not confirmed yet"
        else:
            progress = "is being undone" if self.is_undone else _PROGRESS_WORDS.get(self.state, "did not apply")
        return f"“{self.summary}”, which {progress}"


_PROGRESS_WORDS = {
    State.AWAITING_REVIEW: "is in review",
    State.APPLYING: "is being applied",
    State.UNKNOWN: "has an unknown outcome",
    State.PARTLY_APPLIED: "was only partly applied",
    State.REJECTED: "was rejected or replaced",
    State.WITHDRAWN: "was withdrawn",
}


def why_unfounded(plan: Plan, earlier: Sequence[Earlier]) -> str | None:
    """Why a message to the customer must not go."""
    lost = [each for each in earlier if each.is_undone or each.state in CLOSED - {State.APPLIED}]
    return f"This message to the customer depends on {lost[0]}." if plan.is_message and lost else None


@dataclass(frozen=True)
class Proposal:
    id: str
    store: str
    store_name: str
    zone: tzinfo
    tool: str
    state: State
    detail: str
    """What happened, or why nothing did, in sentences."""
    plan: Plan
    results: tuple[RecordResult, ...]
    """One for each of the plan's records, in its order."""
    requester: str
    words: str
    ticket: str
    conversation_id: str | None
    turn_id: str | None
    created_at: datetime
    expires_at: datetime
    confirmed_at: datetime | None
    decided_by: str | None
    decided_at: datetime | None
    closed_at: datetime | None
    seconds_left: float = field(compare=False)
    """Until it expires, while it waits."""
    follows: str | None
    replaced_by: str | None
    is_cut_down: bool
    """Dropping a part rejects the whole, and files the rest as the proposal that replaces it."""
    undone_by: str | None
    """The undo that is open or was applied."""
    two_person: bool
    order_notes: bool
    """Whether its store is given a note of who changed an order."""
    offers: tuple[RecordPlan, ...] = ()
    """The records that were written or await confirming, and whose `offer` nobody has yet taken up."""
    review_reason: str = ""
    queued_by: str | None = None
    """Who has said yes to it, while it waits for its turn."""
    earlier: tuple[Earlier, ...] = ()
    """What it comes after, while it waits."""
    actions: frozenset[Action] = frozenset()
    """What the user who asked for this view may do."""
    ticket_id: str | None = None
    customer_wrote: str = ""
    """The start of the message that it answers."""
    guard: str | None = None
    """Why this redirect needs review, while it waits."""
    obstacle: str | None = None
    """Why it cannot be applied at present, such as a pause."""
    reading: str = ""
    """Names the last reading of the store while it is unknown. A person's decision is made on one."""
    read_at: datetime | None = None
    is_watched: bool = False
    """It was settled as failed, and the console still reads the store in case it lands."""

    @property
    def remarks(self) -> list[str]:
        return list(filter(None, [self.guard, *self.plan.remarks]))

    @property
    def place_in_order(self) -> str:
        """How it depends on the changes before it, while it waits."""
        if reason := why_unfounded(self.plan, self.earlier):
            return f"{reason} It will not be sent."
        ahead = [each for each in self.earlier if each.holds_up and (each.is_needed or self.queued_by)]
        if not ahead:
            return ""
        if self.queued_by:
            only = " It is sent only if every earlier change applies." if self.plan.is_message else ""
            return f"It waits for {ahead[0]}.{only}"
        lead = f"This {'message' if self.plan.is_message else 'change'} is meant to follow"
        return f"{lead} {', and '.join(map(str, ahead))}."

    @property
    def observed(self) -> list[str]:
        """What changed that the preview did not mention."""
        several = len(self.results) > 1
        return [
            f"For {result.entity}: {each.text}" if several else each.text
            for result in self.results
            for each in result.observed
        ]

    def effects_of(
        self, record: RecordPlan, result: RecordResult, *, as_planned: bool = False
    ) -> tuple[StatedEffect, ...]:
        """Those to come while it waits, and afterwards only those that came about or may have."""
        is_ahead = as_planned or self.state in (*WAITING, State.APPLYING)
        note_is_due = self.order_notes and record.note_on and (is_ahead or result.state is RecordState.UNKNOWN)
        effects = record.effects if is_ahead else result.effects
        if note_is_due or result.noted in ("maybe", "yes"):
            return *effects, LeavesConsoleNote(on_first_order=record.key.startswith("subscription:")).stated()
        return effects

    def as_json(self) -> JsonObject:
        records = self.plan.records
        return {
            "id": self.id,
            "store": self.store,
            "tool": self.tool,
            "state": self.state.value,
            "detail": self.detail,
            "changes": [
                {"entity": record.entity, "field": change.field, "before": change.before.raw, "after": change.after.raw}
                for record in records
                for change in record.changes
            ],
            "effects": list(
                dict.fromkeys(
                    effect.text for pair in zip(records, self.results, strict=True) for effect in self.effects_of(*pair)
                )
            ),
            "observed": self.observed,
            "summary": self.plan.summary,
            "remarks": self.remarks,
            "results": [
                {"entity": result.entity, "state": result.state.value, "detail": result.detail}
                for result in self.results
            ],
            "requester": self.requester,
            "decided_by": self.decided_by,
            "ticket": self.ticket,
            "ticket_id": self.ticket_id,
            "customer_wrote": self.customer_wrote,
            "review_reason": self.review_reason,
            "queued_by": self.queued_by,
            "created_at": self.created_at.isoformat(),
            "expires_at": self.expires_at.isoformat() if self.state in WAITING else None,
            "replaced_by": self.replaced_by,
            "read_at": self.read_at.isoformat() if self.read_at else None,
        }

    def fact(self) -> str:
        """The sentence that tells a model where it stands."""
        # Labels alone, since a plugin's fields can hold keys and tokens.
        labels = dict.fromkeys(each.label for result in self.results for each in result.observed)
        also = (
            f" Also changed in the store, which the preview did not mention: {'; '.join(list(labels)[:20])}."
            if labels
            else ""
        )
        return f"Proposal {self.id} ({self.plan.summary}) {self.state_sentence()}{also}"

    def state_sentence(self) -> str:
        """The rest of a sentence that starts by naming the proposal."""
        return f"{self._state_sentence()} {self.detail}".strip()

    def _state_sentence(self) -> str:
        match self.state:
            case _ if self.queued_by:
                return f"was approved by {self.queued_by}, and waits for an earlier change. The store is unchanged."
            case State.PENDING:
                return f"is waiting for {self.requester} to confirm it. The store is unchanged."
            case State.AWAITING_REVIEW:
                return "was confirmed and is waiting for an approver's review. The store is unchanged."
            case State.APPLYING:
                return f"was approved by {self.decided_by} and is being applied. The result is not known yet."
            case State.UNKNOWN if self.decided_by is None:
                return "is in doubt, and must not be proposed again until that is settled."
            case State.UNKNOWN:
                return (
                    f"was approved by {self.decided_by} and sent, but it is unknown whether the store carried it out. "
                    "It must not be proposed again until that is settled."
                )
            case State.APPLIED | State.PARTLY_APPLIED | State.FAILED if self.decided_by is None:
                return f"was in doubt after a restore, and is settled as {self.state.replace('_', ' ')}."
            case State.APPLIED:
                return f"was approved by {self.decided_by} and applied."
            case State.PARTLY_APPLIED:
                return f"was approved by {self.decided_by} and only partly applied."
            case State.FAILED:
                return f"was approved by {self.decided_by} but failed."
            case State.STALE if self.decided_by is None:
                return "went stale while it waited, so nothing was sent."
            case State.STALE:
                return f"was approved by {self.decided_by} but had gone stale, so nothing was sent."
            case State.REJECTED if self.is_cut_down:
                return f"was replaced with {self.replaced_by} by {self.decided_by}. It changed nothing."
            case State.REJECTED:
                return f"was rejected by {self.decided_by}. It changed nothing."
            case State.WITHDRAWN:
                return f"was withdrawn by {self.decided_by}. It changed nothing."
            case State.EXPIRED:
                return "expired because nobody decided on it in time. It changed nothing."
        assert_never(self.state)


def effect_lines(proposal: Proposal, *, as_planned: bool = False) -> list[str]:
    return [effect.text for effect in effects_shown(proposal, as_planned=as_planned)]


def effects_shown(proposal: Proposal, *, as_planned: bool = False) -> list[StatedEffect]:
    """Each says which records it holds for. `as_planned` gives all of them, whatever became of the proposal."""
    is_ahead, count = as_planned or proposal.state in (*WAITING, State.APPLYING), len(proposal.results)
    certain: list[tuple[str, tuple[StatedEffect, ...]]] = []
    doubtful: list[tuple[str, tuple[StatedEffect, ...]]] = []
    for record, result in zip(proposal.plan.records, proposal.results, strict=True):
        if effects := proposal.effects_of(record, result, as_planned=as_planned):
            (doubtful if result.effects_in_doubt and not is_ahead else certain).append((record.entity, effects))
    return [
        *_merged(certain, count, "each one" if len(certain) == count else "each one applied"),
        *_merged(doubtful, count, "each one in doubt", " (Only if it went through in full.)"),
    ]


def _merged(
    records: Sequence[tuple[str, tuple[StatedEffect, ...]]], planned: int, all_of_them: str, ending: str = ""
) -> Iterator[StatedEffect]:
    """What reads the same is shown once, the most widely shared first."""
    holds_for: dict[str, tuple[StatedEffect, list[str]]] = {}
    for entity, effects in records:
        for text, effect in {effect.text: effect for effect in effects}.items():
            holds_for.setdefault(text, (effect, []))[1].append(entity)
    for effect, entities in sorted(holds_for.values(), key=lambda pair: -len(pair[1])):
        which = all_of_them if len(entities) == len(records) > 1 else ", ".join(entities)
        yield effect.model_copy(update={"text": f"For {which}: " * (planned > 1) + effect.text + ending})


def kind_title(tool: str) -> str:
    """A kind of write in plain words. A plugin's tool goes by its own name."""
    return next((definition.title for definition in WRITES if definition.tool == tool), tool)
