"""A proposal as the rest of the console sees it: its state, what became of each record, and all that in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from enum import StrEnum
from typing import assert_never

from pydantic import Field, TypeAdapter

from woo_assist.agent.plan import Frozen, Plan, RecordPlan
from woo_assist.agent.values import JsonObject
from woo_assist.tools.catalog import WRITES
from woo_assist.tools.operations import Receipt, Values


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


WAITING = frozenset({State.PENDING, State.AWAITING_REVIEW})
OPEN = WAITING | {State.APPLYING, State.UNKNOWN}
CLOSED = frozenset(State) - OPEN
CUT_DOWN = "Part of it was dropped, and the rest is a new proposal."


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
    AFRESH = "afresh"
    UNDO = "undo"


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


class RecordProgress(Frozen):
    """How far one record has come, as it is stored."""

    state: RecordState
    detail: str = ""
    before: Values = Field(default_factory=dict)
    """Kept, with the receipt, while the outcome is unknown: reading the store settles it from these."""
    receipt: Receipt | None = None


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


@dataclass(frozen=True)
class RecordResult:
    key: str
    entity: str
    state: RecordState
    detail: str = ""


def results_of(plan: Plan, progress: Mapping[str, RecordProgress]) -> tuple[RecordResult, ...]:
    steps = ((record, progress.get(record.key, _NOT_SENT)) for record in plan.records)
    return tuple(RecordResult(record.key, record.entity, step.state, step.detail) for record, step in steps)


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
    seconds_left: float
    """Until it expires, while it waits."""
    follows: str | None
    replaced_by: str | None
    undone_by: str | None
    two_person: bool
    actions: frozenset[Action] = frozenset()
    """What the user who asked for this view may do."""
    obstacle: str | None = None
    """Why it cannot be applied at present, such as a pause."""

    @property
    def is_cut_down(self) -> bool:
        """Dropping a part rejects the whole, and files the rest as the proposal that replaces it."""
        return self.state is State.REJECTED and self.detail == CUT_DOWN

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
            "effects": list(dict.fromkeys(effect for record in records for effect in record.effects)),
            "summary": self.plan.summary,
            "remarks": list(self.plan.remarks),
            "results": [
                {"entity": result.entity, "state": result.state.value, "detail": result.detail}
                for result in self.results
            ],
            "requester": self.requester,
            "decided_by": self.decided_by,
            "ticket": self.ticket,
            "created_at": self.created_at.isoformat(),
            "expires_at": self.expires_at.isoformat() if self.state in WAITING else None,
            "replaced_by": self.replaced_by,
        }

    def fact(self) -> str:
        """The sentence that tells a model where it stands."""
        return f"Proposal {self.id} ({self.plan.summary}) {self.state_sentence()}"

    def state_sentence(self) -> str:
        """The rest of a sentence that starts by naming the proposal."""
        return f"{self._state_sentence()} {self.detail}".strip()

    def _state_sentence(self) -> str:
        match self.state:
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
            case State.EXPIRED:
                return "expired because nobody decided on it in time. It changed nothing."
        assert_never(self.state)


def effect_lines(proposal: Proposal, *, as_planned: bool = False) -> list[str]:
    """Those to come while it waits, and afterwards only those that came about, unless `as_planned`."""
    records = proposal.plan.records
    if as_planned or proposal.state in (*WAITING, State.APPLYING):
        return _lines(records, len(records), "each one")

    def ended(*states: RecordState) -> list[RecordPlan]:
        return [record for record, result in zip(records, proposal.results, strict=True) if result.state in states]

    applied, doubtful = ended(RecordState.APPLIED), ended(RecordState.PARTLY_APPLIED, RecordState.UNKNOWN)
    certain = _lines(applied, len(records), "each one" if len(applied) == len(records) else "each one applied")
    return certain + [
        f"{line} (Only if it went through in full.)" for line in _lines(doubtful, len(records), "each one in doubt")
    ]


def _lines(records: Sequence[RecordPlan], planned: int, all_of_them: str) -> list[str]:
    """Each effect once, the most widely shared first."""
    holds_for: dict[str, list[str]] = {}
    for record in records:
        for effect in dict.fromkeys(record.effects):
            holds_for.setdefault(effect, []).append(record.entity)
    if planned == 1:
        return list(holds_for)
    return [
        f"For {all_of_them if len(entities) == len(records) > 1 else ', '.join(entities)}: {effect}"
        for effect, entities in sorted(holds_for.items(), key=lambda pair: -len(pair[1]))
    ]


def kind_title(tool: str) -> str:
    """A kind of write in plain words. A plugin's tool goes by its own name."""
    return next((definition.title for definition in WRITES if definition.tool == tool), tool)
