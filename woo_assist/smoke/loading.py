"""Reads scenario files, and picks from them."""

import tomllib
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from woo_assist.access.actor import DEMO
from woo_assist.errors import InvalidInput
from woo_assist.resources import data_path
from woo_assist.smoke.scenario import ChatScenario, Scenario, ScenarioKind, SetupRequest, TicketScenario, keyword


def load_scenarios(paths: Sequence[Path] = ()) -> list[Scenario]:
    """From these files and folders, or else the built-in ones. Every problem in them is reported at once."""
    found: dict[str, tuple[Path, Scenario]] = {}
    problems: list[str] = []
    for file in dict.fromkeys(file for path in paths or [data_path("smoke")] for file in _files(path)):
        for number, table in enumerate(_tables(file), 1):
            where = f"{file}, scenario {table.get('name') or number}"
            shape = TicketScenario if keyword(table.get("kind")) == ScenarioKind.TICKET else ChatScenario
            try:
                scenario = shape.model_validate(table)
            except ValidationError as error:
                problems += [f"{where}: {_in_words(problem, shape)}." for problem in error.errors()]
                continue
            if scenario.name in found:
                problems.append(f"{where}: name: {found[scenario.name][0]} already has a scenario of this name.")
            found[scenario.name] = file, scenario
    if problems:
        raise InvalidInput("\n".join(problems))
    return [scenario for _, scenario in found.values()]


def pick(scenarios: Sequence[Scenario], names: Sequence[str], kinds: Sequence[str]) -> list[Scenario]:
    """`names` may hold wildcards. A name or kind that matches nothing is refused, lest a typo pass a CI run."""
    patterns, wanted = _keywords(names), _keywords(kinds)
    for pattern in patterns:
        if not any(fnmatchcase(scenario.name, pattern) for scenario in scenarios):
            raise InvalidInput(f"No scenario is named {pattern}{_hint(pattern, [s.name for s in scenarios])}.")
    for kind in wanted:
        if kind not in list(ScenarioKind):
            raise InvalidInput(f"There is no kind {kind}. Choose from {', '.join(ScenarioKind)}.")
    picked = [
        scenario
        for scenario in scenarios
        if any(fnmatchcase(scenario.name, pattern) for pattern in patterns or ["*"])
        and scenario.kind in (wanted or list(ScenarioKind))
    ]
    if not picked:
        raise InvalidInput("No scenario is left to run.")
    return picked


def on_one_store(scenarios: Sequence[Scenario], chosen: str) -> tuple[str, list[Scenario]]:
    """The store to run on, which is the one chosen or else the one that the scenarios name, and those that suit it."""
    store = chosen.strip().lower()
    if not store:
        meant = sorted({scenario.store or DEMO for scenario in scenarios if not scenario.any_store}) or [DEMO]
        if len(meant) > 1:
            raise InvalidInput(
                f"These scenarios are about several stores: {', '.join(meant)}. Choose one with --store."
            )
        store = meant[0]
    suited = [scenario for scenario in scenarios if scenario.any_store or (scenario.store or DEMO) == store]
    if not suited:
        raise InvalidInput(f"No scenario is left to run. Only those marked any_store, or naming it, run on {store}.")
    return store, suited


def _keywords(typed: Sequence[str]) -> list[str]:
    return [str(keyword(word)) for words in typed for word in words.split(",") if word.strip()]


def _files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    elif files := sorted(file for file in path.rglob("[!.]*") if file.suffix.lower() == ".toml"):
        yield from files
    else:
        raise InvalidInput(f"The folder {path} has no .toml files.")


def _tables(file: Path) -> list[dict[str, object]]:
    try:
        document = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InvalidInput(f"{file} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"{file} is not UTF-8 text. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InvalidInput(
            f'{file} is not valid TOML: {error}. Text goes between straight quotes, "like this".'
        ) from None
    tables = document.pop("scenario", None)
    if document or not tables or not isinstance(tables, list) or not all(isinstance(one, dict) for one in tables):
        stray = f", and {next(iter(document))} is outside any" if document else ""
        raise InvalidInput(f"{file}: each scenario starts with a line [[scenario]]{stray}.")
    return tables


def _in_words(problem: ErrorDetails, shape: type[Scenario]) -> str:
    steps = [step + 1 if isinstance(step, int) else step for step in problem["loc"] if step != "[key]"]
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        fields = SetupRequest.model_fields if "setup" in steps else shape.model_fields
        message = f"there is no such field here{_hint(str(steps[-1]), [name for name in fields if name != steps[-1]])}"
    elif problem["type"] == "missing":
        message = "it is missing"
    return f"{' '.join(map(str, steps))}: {message}" if steps else message


def _hint(typed: str, known: Sequence[str]) -> str:
    return "".join(f" (perhaps {match})" for match in get_close_matches(typed.lower(), known, 1))
