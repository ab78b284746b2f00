"""What is kept of a run: one line of JSON for each attempt."""

from datetime import datetime
from pathlib import Path

from pydantic import Field, ValidationError

from woo_assist.errors import InvalidInput
from woo_assist.values import Frozen, JsonObject


class TurnRecord(Frozen):
    """A turn, or a whole ticket."""

    said: str
    reply: str
    outcome: str
    calls: list[JsonObject]
    cards: list[str]
    proposals: list[JsonObject]
    problems: list[str]
    seconds: float
    prompt_tokens: int | None
    """None unless the endpoint reported it for every call."""
    completion_tokens: int | None
    prompt_cut: bool
    requests: list[JsonObject] = Field(default_factory=list)
    """What the model read in a ticket."""
    read_right: bool | None = None
    """None unless it is a ticket."""


class Attempt(Frozen):
    run: str
    at: datetime
    model: str | None
    """None where the attempt was skipped."""
    prompt_version: str
    catalog_version: str
    reading_version: str | None = None
    """Of the prompt that reads a ticket. None unless it is one."""
    store: str
    read_only: bool
    scenario: str
    kind: str
    attempt: int
    passed: bool
    skipped: str | None = None
    """Why the store could not supply a figure that the scenario needs."""
    turns: list[TurnRecord]

    @property
    def problems(self) -> list[str]:
        return [problem for turn in self.turns for problem in turn.problems]


def read_attempts(path: Path) -> list[Attempt]:
    try:
        lines = path.read_bytes().splitlines()
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}.") from None
    attempts = []
    for number, line in enumerate(lines, 1):
        try:
            attempts += [Attempt.model_validate_json(line)] if line.strip() else []
        except ValidationError:
            raise InvalidInput(f"{path}, line {number}, is not the record of a smoke attempt.") from None
    if not attempts:
        raise InvalidInput(f"{path} has no records.")
    if len({attempt.run for attempt in attempts}) > 1:
        raise InvalidInput(f"{path} has the records of more than one run.")
    return attempts
