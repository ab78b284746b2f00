"""A planned write: everything that a person sees before deciding, and everything that is sent afterwards.

Plans are stored as JSON with their proposals, so a new field needs a default.
"""

from pydantic import BaseModel, ConfigDict, JsonValue

from woo_assist.agent.values import JsonObject, Link, Reference


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Value(Frozen):
    raw: JsonValue
    """Normalised, so that equal values compare equal ("18" and "18.00" are one price)."""
    text: str
    """As staff read it: "$18.00", "On hold", "none"."""


class Call(Frozen):
    tool: str
    arguments: JsonObject


class Change(Frozen):
    field: str
    label: str
    before: Value
    after: Value
    argument: str | None = None
    """The dotted path, in the record's `call`, of the argument to remove to drop this change.

    None for a change that only follows from another.
    """


class Expectation(Frozen):
    """A value that the write sets or depends on. If it has moved by the time of sending, the proposal is stale."""

    field: str
    label: str
    value: Value


class RecordPlan(Frozen):
    key: str
    """Names the record within its store, such as `order:5310`. One apply at a time holds a key."""
    entity: str
    """The record's short name: "order #1042"."""
    title: str
    """What identifies it to a person: "Order #1042 · Ann Lee · $42.90 · 3 Mar 2026"."""
    reference: Reference | None = None
    link: Link | None = None
    changes: tuple[Change, ...]
    effects: tuple[str, ...] = ()
    expects: tuple[Expectation, ...] = ()
    operation: str
    """Names the `Operation` that observes, sends and judges this record."""
    route: str
    payload: JsonObject
    call: Call
    """Plans this record alone. Proposing afresh and dropping a field run it again."""
    undo: Call | None = None
    irreversible: tuple[str, ...] = ()
    """What an undo cannot take back, such as an email."""


class Plan(Frozen):
    tool: str
    summary: str
    """One line, built by code: "Change order #1042 to Completed"."""
    records: tuple[RecordPlan, ...]
    remarks: tuple[str, ...] = ()
    """Said of the whole plan, such as a record left out because it already has the value."""
