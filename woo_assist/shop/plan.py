"""A planned write: everything that a person sees before deciding, and everything that is sent afterwards.

Plans are stored as JSON with their proposals, so a new field needs a default.
"""

from collections.abc import Iterable
from copy import deepcopy
from decimal import Decimal
from typing import Literal

from pydantic import JsonValue

from woo_assist.shop.effects.base import Effect, Sign, StatedEffect
from woo_assist.shop.remedies import Remedy
from woo_assist.values import Frozen, JsonObject, Link, Reference


class Value(Frozen):
    raw: JsonValue
    """Normalised, so that equal values compare equal ("18" and "18.00" are one price)."""
    text: str
    """As staff read it: "$18.00", "On hold", "none"."""


class Call(Frozen):
    tool: str
    arguments: JsonObject

    def without(self, paths: Iterable[str]) -> "Call":
        """Each path is an argument's name, or a dotted way into one."""
        arguments = deepcopy(self.arguments)
        for path in paths:
            *parents, name = path.split(".")
            holder = arguments
            for parent in parents:
                holder = holder.get(parent, {})
            holder.pop(name, None)
        return Call(tool=self.tool, arguments=arguments)


class Change(Frozen):
    field: str
    label: str
    before: Value
    after: Value
    argument: str | None = None
    """The dotted path, in the record's `call`, of the argument to remove to drop this change.

    None for a change that only follows from another.
    """
    alone: Call | None = None
    """Proposes this change by itself, if it is all that was not written."""


class Expectation(Frozen):
    """A value that the write sets or depends on. If it has moved by the time of sending, the proposal is stale."""

    field: str
    label: str
    value: Value


class Redirect(Frozen):
    """Declares that a write sends a buyer's goods or mail somewhere new, so that a ticket's sender is checked."""

    buyer: str
    """The buyer's email address, before the write."""
    made_for: int = 0
    """For a replacement, the id of the first order. What guards that one guards this too."""


Sender = Literal["buyer", "other", "unknown"]


def sender_of(address: str, buyer: str) -> Sender:
    """Who a ticket's sender is to an order. With no email on the order, nobody can tell."""
    if not address or not buyer.strip():
        return "unknown"
    return "buyer" if address.lower() == buyer.strip().lower() else "other"


class Offer(Frozen):
    """A write that usually follows another, such as the refund request after a cancellation."""

    label: str
    call: Call
    is_due: bool = False
    """It always follows, so a card proposes it as soon as the first has applied."""


GiveawayKind = Literal["refund", "return_refund", "replacement", "coupon", "percent_coupon"]


class Giveaway(Frozen):
    """Money or goods that a write gives or promises, for the report on tickets."""

    kind: GiveawayKind
    amount: Decimal = Decimal()
    currency: str = ""
    """Empty where it has no sum."""
    name: str = ""
    """Tells it from the record's others, if a later write can take it back: a refund request's number."""
    is_taken_back: bool = False


class RecordPlan(Frozen):
    key: str
    """Names the record within its store, such as `order:5310`. One apply at a time holds a key."""
    entity: str
    """The record's short name: "order #1042"."""
    title: str
    """What identifies it to a person: "Order #1042 · Ann Lee · $42.90 · 3 Mar 2026"."""
    sku: str = ""
    reference: Reference | None = None
    link: Link | None = None
    changes: tuple[Change, ...]
    effects: tuple[StatedEffect, ...] = ()
    bookkeeping: tuple[Sign, ...] = ()
    """What the store records of any such change."""
    notes_seen: int | None = None
    """The id of the order's newest note, or 0. A later one by a person makes the plan stale. None if no note can."""
    expects: tuple[Expectation, ...] = ()
    operation: str
    """Names the `Operation` that observes, sends and judges this record."""
    route: str
    payload: JsonObject
    call: Call
    """Plans this record alone. The stale check, proposing again and dropping a field run it again."""
    undo: Call | None = None
    offer: Offer | None = None
    is_message: bool = False
    """It tells the customer something, so it is not sent unless the changes before it applied."""
    note_on: int | None = None
    """The id of the order on which the console notes who did this."""
    redirect: Redirect | None = None
    gives: Remedy | None = None
    """A replacement or a coupon for the order in `note_on`. Later previews count it while it is only proposed."""
    giveaway: Giveaway | None = None
    erased: bool = False
    """A customer's details were taken out of it, with all that could be sent or planned again."""

    def has(self, effect: type[Effect]) -> bool:
        return any(each.code == effect.code() for each in self.effects)

    @property
    def signs(self) -> list[Sign]:
        return [*(sign for effect in self.effects for sign in effect.signs), *self.bookkeeping]

    @property
    def irreversible(self) -> list[str]:
        """What an undo cannot take back, such as an email."""
        return [effect.lasting for effect in self.effects if effect.lasting]


class Plan(Frozen):
    tool: str
    summary: str
    """One line, built by code: "Change order #1042 to Completed"."""
    records: tuple[RecordPlan, ...]
    remarks: tuple[str, ...] = ()
    """Said of the whole plan, such as a record left out because it already has the value."""
    also_under: tuple[str, ...] = ()
    """Set on filing: the other tools whose rules hold for it too."""
    after: tuple[str, ...] = ()
    """Set on filing: the open proposals of the same ticket that come before it."""
    needs: tuple[str, ...] = ()
    """Those of them that its preview assumes, or that its message may speak of."""

    @property
    def is_message(self) -> bool:
        return any(record.is_message for record in self.records)


Values = dict[str, Value]
"""A record's present values by field: all that its plan changes or expects, and whatever `judge` needs."""

NONE = Value(raw=None, text="none")


def text_value(text: str) -> Value:
    return Value(raw=text, text=text) if text else NONE
