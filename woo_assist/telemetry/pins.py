"""Ties a version number to the exact prompt and tool catalog that a model is sent."""

import difflib
import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import Field, ValidationError

from woo_assist.errors import Conflict, InvalidInput
from woo_assist.resources import data_path
from woo_assist.values import Frozen, JsonObject, compact_json

STACK = "woo-assist/3"
"""Our chat client and loop. Raise the number when a change to either could change how turns go."""

PARTS = ("prompt", "catalog")
"""These two move together, stamp every event, and are what another client must match."""
_BUMP = "Run `woo-assist pins bump` to release it as a new version."


@dataclass(frozen=True)
class Content:
    """The fixed prompts and the full built-in catalog, in the form that they are sent in."""

    prompt: str
    catalog: Sequence[JsonObject]
    others: Mapping[str, str] = field(default_factory=dict)
    """The other fixed prompts, by name. Each has versions of its own."""

    def sha256(self, part: str) -> str:
        sent = compact_json(self.catalog) if part == "catalog" else self.text(part)
        return hashlib.sha256(sent.encode()).hexdigest()

    def text(self, part: str) -> str:
        """Laid out in lines, for a diff."""
        if part == "catalog":
            return json.dumps(self.catalog, ensure_ascii=False, indent=2) + "\n"
        return self.prompt if part == "prompt" else self.others[part]


@dataclass(frozen=True)
class Version:
    """What every event is stamped with."""

    prompt: str
    catalog: str
    stack: str = STACK

    @property
    def label(self) -> str:
        pins = f"v{self.prompt}" if self.prompt == self.catalog else f"prompt {self.prompt}, tools {self.catalog}"
        return f"{pins} on {self.stack}"


class Pin(Frozen):
    version: int = Field(ge=1)
    sha256: str = Field(pattern="^[0-9a-f]{64}$")


class Pins(Frozen):
    """Every released version, oldest first."""

    prompt: tuple[Pin, ...] = Field(min_length=1)
    catalog: tuple[Pin, ...] = Field(min_length=1)
    others: dict[str, tuple[Pin, ...]] = Field(default_factory=dict)

    def of(self, part: str) -> tuple[Pin, ...]:
        return {**self.others, "prompt": self.prompt, "catalog": self.catalog}.get(part, ())

    def lists(self, version: Version) -> bool:
        prompts, catalogs = ({str(pin.version) for pin in self.of(part)} for part in PARTS)
        return version.prompt in prompts and version.catalog in catalogs


@dataclass(frozen=True)
class Problem:
    message: str
    diff: str = ""


def pins_path() -> Path:
    return data_path("pins.json")


def load_pins(path: Path) -> Pins:
    try:
        return Pins.model_validate_json(path.read_bytes())
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise InvalidInput(f"{path} is not a pins file. {where}{': ' * bool(where)}{first['msg']}.") from None


def released_pins(path: Path | None = None) -> Pins | None:
    """None where the file is missing or damaged, which `check_pins` reports."""
    try:
        return load_pins(path or pins_path())
    except InvalidInput:
        return None


def version_of(content: Content, path: Path | None = None) -> Version:
    """Content that differs from its pin is named by its hash, so that its turns never count toward a release."""
    pins = released_pins(path)
    return Version(*(_version_name(pins, part, content.sha256(part)) for part in PARTS))


def version_of_text(part: str, texts: Sequence[str]) -> str:
    """The version of one of the other fixed prompts."""
    return _version_name(released_pins(), part, Content("", (), {part: as_pinned(texts)}).sha256(part))


def as_pinned(texts: Sequence[str]) -> str:
    return "\n".join(texts) + "\n"


def _version_name(pins: Pins | None, part: str, digest: str) -> str:
    released = pins.of(part) if pins else ()
    return str(released[-1].version) if released and released[-1].sha256 == digest else f"unpinned-{digest[:6]}"


def check_pins(content: Content, path: Path | None = None) -> list[Problem]:
    path = path or pins_path()
    try:
        pins = load_pins(path)
    except InvalidInput as error:
        return [Problem(str(error))]
    parts = (*PARTS, *content.others)
    return [*_numbering(pins), *(problem for part in parts for problem in _drift(content, part, pins, path))]


def compare_pins(ours: Pins, theirs: Pins) -> list[Problem]:
    """Two clients are in lockstep when they are at the same version, and no version means two things."""
    problems = []
    for part in PARTS:
        here, there = ours.of(part)[-1].version, theirs.of(part)[-1].version
        if here != there:
            problems.append(Problem(f"The {title_of(part)} is at version {here} here and {there} in the other client."))
        their_hashes = {pin.version: pin.sha256 for pin in theirs.of(part)}
        problems += [
            Problem(
                f"Version {pin.version} of the {title_of(part)} has other content in the other client.",
                f"-{pin.sha256} (here)\n+{their_hashes[pin.version]} (the other client)",
            )
            for pin in ours.of(part)
            if their_hashes.get(pin.version, pin.sha256) != pin.sha256
        ]
    return problems


def bump_pins(content: Content, path: Path | None = None) -> dict[str, int]:
    """Release what has changed, and give each part that was released with its new version."""
    path = path or pins_path()
    pins = load_pins(path) if path.exists() else None
    if pins and not check_pins(content, path):
        raise Conflict(f"Nothing has changed since version {pins.prompt[-1].version}, so there is nothing to release.")
    history = {part: pins.of(part) if pins else () for part in (*PARTS, *content.others)}
    released: dict[str, int] = {}
    for together in (PARTS, *((name,) for name in content.others)):
        problems = (problem for part in together for problem in _drift(content, part, pins, path)) if pins else ()
        if not pins or any(problems) or (together == PARTS and any(_numbering(pins))):
            number = 1 + max((pin.version for part in together for pin in history[part]), default=0)
            released |= dict.fromkeys(together, number)
    for part, number in released.items():
        history[part] += (Pin(version=number, sha256=content.sha256(part)),)
    bumped = Pins(prompt=history.pop("prompt"), catalog=history.pop("catalog"), others=history)
    try:
        for part in released:
            _text_path(path, part).write_text(content.text(part), encoding="utf-8", newline="\n")
        path.write_text(bumped.model_dump_json(indent=2) + "\n", encoding="utf-8", newline="\n")
    except OSError as error:
        raise InvalidInput(f"{error.filename} cannot be written: {error.strerror}.") from None
    return released


def title_of(part: str) -> str:
    return {"prompt": "prompt", "catalog": "tool catalog"}.get(part, f"wording of {part}")


def _text_path(path: Path, part: str) -> Path:
    return path.with_name(f"pinned-{part}.{'json' if part == 'catalog' else 'txt'}")


def _numbering(pins: Pins) -> Iterator[Problem]:
    for part in PARTS:
        numbers = [pin.version for pin in pins.of(part)]
        if numbers != sorted(set(numbers)):
            yield Problem(f"The versions of the {title_of(part)} must rise, each listed once, but are {numbers}.")
    prompt, catalog = pins.prompt[-1].version, pins.catalog[-1].version
    if prompt != catalog:
        yield Problem(
            f"The prompt is at version {prompt} and the tool catalog at {catalog}, but the two move together. "
            "`woo-assist pins bump` moves both."
        )


def _drift(content: Content, part: str, pins: Pins, path: Path) -> Iterator[Problem]:
    if not pins.of(part):
        yield Problem(f"The {title_of(part)} has no pin. {_BUMP}")
        return
    pin, text_path = pins.of(part)[-1], _text_path(path, part)
    pinned = text_path.read_text(encoding="utf-8", errors="replace") if text_path.is_file() else ""
    current = content.text(part)
    lines = difflib.unified_diff(pinned.split("\n"), current.split("\n"), f"version {pin.version}", "now", lineterm="")
    if content.sha256(part) != pin.sha256:
        diff = "\n".join(lines) or f"-{pin.sha256}\n+{content.sha256(part)}"
        yield Problem(f"The {title_of(part)} has changed since version {pin.version}. {_BUMP}", diff)
    elif pinned != current:
        message = f"{text_path.name} is not the text of version {pin.version}: was the hash edited by hand? {_BUMP}"
        yield Problem(message, "\n".join(lines))
