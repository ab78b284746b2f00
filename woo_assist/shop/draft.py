"""The one builder of a record's plan."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields

from woo_assist.phrases import joined
from woo_assist.shop.effects.base import CannotUndo, Effect, Sign, StatedEffect
from woo_assist.shop.plan import NONE, Call, Change, Expectation, Giveaway, Offer, RecordPlan, Redirect, Value, Values
from woo_assist.shop.remedies import Remedy
from woo_assist.values import JsonObject, Link, Reference


@dataclass(kw_only=True)
class PlanDraft:
    """Start it with the record as it is, say what changes and what follows, and `finish` it with what to send.

    The fields that it shares with `RecordPlan` are described there.
    """

    key: str
    entity: str
    title: str
    reference: Reference | None = None
    link: Link | None = None
    sku: str = ""
    now: Values = field(default_factory=dict)
    """The record's present values by field, as its operation will observe them."""
    labels: Mapping[str, str] = field(default_factory=dict)
    note_on: int | None = None
    notes_seen: int | None = None
    redirect: Redirect | None = None
    gives: Remedy | None = None
    giveaway: Giveaway | None = None
    changes: list[Change] = field(default_factory=list)
    effects: list[StatedEffect] = field(default_factory=list)
    bookkeeping: list[Sign] = field(default_factory=list)
    _expects: dict[str, Expectation] = field(default_factory=dict)

    def change(
        self,
        name: str,
        after: Value,
        *,
        before: Value | None = None,
        label: str = "",
        argument: str | None = None,
        alone: Call | None = None,
    ) -> None:
        """By default it changes from its present value, or from none."""
        before, label = before or self.now.get(name, NONE), label or self.labels[name]
        self.changes.append(Change(field=name, label=label, before=before, after=after, argument=argument, alone=alone))

    def expect(self, *names: str) -> None:
        """The proposal is stale if one of these has moved by the time of sending."""
        self._expects |= {
            name: Expectation(field=name, label=self.labels[name], value=self.now[name]) for name in names
        }

    def add(self, *effects: Effect, causes: Iterable[str] = ()) -> None:
        """`causes` are the changed fields that these follow from, where that is not just any of them."""
        causes = tuple(causes)
        for effect in effects:
            self.effects.append(effect.stated(causes))
            self.expect(*effect.depends_on)

    def cannot_undo(self, name: str) -> None:
        self.add(CannotUndo(field=name, label=self.labels[name], was=self.now[name].text))

    def blank_remarks(self, left_out: Iterable[str]) -> list[str]:
        """Names each field that a blank argument would have cleared, had it not been left out."""
        changed = {change.field for change in self.changes}
        kept = [
            name for name in left_out if name not in changed and self.now.get(name, NONE).raw not in (None, "", 0, "0")
        ]
        labels = [self.labels[name].lower() for name in kept]
        were = "was empty or 0, so it was" if len(labels) == 1 else "were empty or 0, so they were"
        return [f"The {joined(labels)} {were} not changed. To clear a field, ask for that alone."] if labels else []

    def finish(
        self,
        *,
        operation: str,
        route: str,
        payload: JsonObject,
        call: Call,
        undo: Call | None = None,
        offer: Offer | None = None,
        is_message: bool = False,
    ) -> RecordPlan:
        built = {
            each.name: getattr(self, each.name) for each in fields(PlanDraft) if each.name in RecordPlan.model_fields
        }
        return RecordPlan(
            **built,
            expects=tuple(self._expects.values()),
            operation=operation,
            route=route,
            payload=payload,
            call=call,
            undo=undo,
            offer=offer,
            is_message=is_message,
        )
