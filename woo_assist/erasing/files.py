"""The files in the home folder that can hold customers' details."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from woo_assist.values import compact_json, values_in


def left_copies(home: Path) -> list[Path]:
    """The folders in which a restore or a backup that was killed has left its copy of a database."""
    return sorted({file.parent for file in home.glob("tmp*/backup*")})


def remove_left_copies(home: Path) -> None:
    for folder in left_copies(home):
        shutil.rmtree(folder)


def smoke_files(home: Path) -> list[Path]:
    return sorted(home.glob("smoke/*.jsonl"))


def cleared_smoke(file: Path, is_personal: Callable[[str], bool]) -> str | None:
    """The file's text, with only the plain fields of such attempts: what was said is in lists. None if it has none."""
    lines = [line for line in file.read_text(encoding="utf-8", errors="replace").split("\n") if line]
    cleared = list(_cleared(lines, is_personal))
    return None if cleared == lines else "".join(f"{line}\n" for line in cleared)


def _cleared(lines: list[str], is_personal: Callable[[str], bool]) -> Iterator[str]:
    for line in lines:
        attempt = None
        with suppress(ValueError):
            attempt = json.loads(line)
        if not isinstance(attempt, dict):  # A run that was killed leaves half a line.
            yield from [line] * (not is_personal(line))
            continue
        bare = {name: type(value)() if isinstance(value, list | dict) else value for name, value in attempt.items()}
        yield compact_json(bare) if bare != attempt and is_personal("\n".join(values_in(attempt))) else line


def clear_smoke(file: Path, is_personal: Callable[[str], bool]) -> None:
    if (text := cleared_smoke(file, is_personal)) is not None:
        file.write_text(text, encoding="utf-8")
