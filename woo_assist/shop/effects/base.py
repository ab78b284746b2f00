"""An effect: a code, values and a severity. The console compares those, and only ever shows the sentence."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, ClassVar

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_snake

from woo_assist.phrases import joined, not_undone
from woo_assist.values import Frozen, JsonObject, compact_json

Wording = Annotated[str, Field(exclude=True)]
"""A field that only the sentence uses, such as a label of ours. It is not among the values that are compared."""


class Severity(StrEnum):
    STATEMENT = "statement"
    WARNING = "warning"
    """A reason to think again. It stands apart on the screen."""
    REVIEW = "review"
    """A warning, and the change needs an approver whatever the policy says."""


class Sign(Frozen):
    """How something that the preview expects will show in the record. What no sign explains is `observed`."""

    field: str
    """A path in a `Snapshot`, with * for any part."""
    becomes: str = ".*"
    """A pattern for its new value or text."""
    denies: bool = False
    """It shows instead that the effect did not come about."""

    @property
    def is_note(self) -> bool:
        return self.field.startswith("notes.")


def note_sign(pattern: str, *, denies: bool = False) -> Sign:
    return Sign(field="notes.*", becomes=pattern, denies=denies)


class StatedEffect(Frozen):
    """An effect as a plan stores it, with the words that were shown."""

    code: str
    """Empty where only the words are known, as in a plan from before effects had codes."""
    values: JsonObject = Field(default_factory=dict)
    severity: Severity = Severity.STATEMENT
    text: str
    lasting: str = ""
    """What an undo cannot take back of it."""
    signs: tuple[Sign, ...] = ()
    causes: tuple[str, ...] = ()
    """The changed fields that it follows from, where that is not just any of them."""
    compared: bool = True

    @property
    def key(self) -> tuple[str, str, Severity]:
        return self.code, compact_json(self.values, sort_keys=True), self.severity

    @property
    def is_warning(self) -> bool:
        return self.severity is not Severity.STATEMENT


class Effect(Frozen):
    """Subclass it with fields for the values. The code is the class's name, so renaming one makes open plans stale."""

    model_config = ConfigDict(extra="forbid")

    says: ClassVar[str]
    """The sentence, with `{field}` for a value. A tuple reads "a, b and c". For more, override `sentence`."""
    severity: ClassVar[Severity] = Severity.STATEMENT
    lasting: ClassVar[str] = ""
    """What an undo cannot take back, written as `says` is."""
    depends_on: ClassVar[tuple[str, ...]] = ()
    """The record's fields whose moving would make it untrue. They are read again just before sending."""
    shows_as: ClassVar[tuple[Sign, ...]] = ()
    """How it will show in the record. Where that depends on the values, override `signs`."""
    compared: ClassVar[bool] = True
    """Whether a proposal is stale once this effect has come, gone or changed its values."""

    @classmethod
    def code(cls) -> str:
        return to_snake(cls.__name__)

    def sentence(self) -> str:
        return self._filled(self.says)

    def signs(self) -> tuple[Sign, ...]:
        return self.shows_as

    def stated(self, causes: Iterable[str] = ()) -> StatedEffect:
        return StatedEffect(
            code=self.code(),
            values=self.model_dump(mode="json"),
            severity=self.severity,
            text=self.sentence(),
            lasting=self._filled(self.lasting),
            signs=self.signs(),
            causes=tuple(causes),
            compared=self.compared,
        )

    def _filled(self, template: str) -> str:
        values = {name: joined(map(str, v)) if isinstance(v, tuple) and v else v for name, v in self}
        return template.format_map(values)


class CannotUndo(Effect):
    """A field whose old value the tool would not accept again."""

    field: str
    label: Wording
    was: Wording
    lasting = "{label} can be put back to {was} only in wp-admin."
    says = not_undone(lasting)
