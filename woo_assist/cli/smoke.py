"""`woo-assist smoke`: measure a model on scenarios."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, TextIO

import typer
from rich.console import Console as Terminal
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

from woo_assist.cli.common import AsJson, open_console, print_json, print_text, refusals
from woo_assist.errors import InvalidInput, Unavailable
from woo_assist.smoke.loading import load_scenarios, on_one_store, pick
from woo_assist.smoke.records import read_attempts
from woo_assist.smoke.report import attempt_lines, comparison_lines, summary_lines
from woo_assist.smoke.run import Options, Run, open_run
from woo_assist.smoke.scenario import ChatScenario, Scenario
from woo_assist.smoke.scores import Comparison, Scores

app = typer.Typer()


def _share(typed: str) -> float:
    number = typed.strip().removesuffix("%").replace(",", ".")
    try:
        percent = float(number)
    except ValueError:
        percent = -1
    if 0 < percent <= 1 and "%" not in typed:
        raise typer.BadParameter(f"{typed} could be {percent:g}% or {percent * 100:g}%. Write it with a % sign.")
    if not 0 <= percent <= 100:
        raise typer.BadParameter(f"{typed} is not a percentage from 0 to 100.")
    return percent / 100


@app.command()
def smoke(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[PATH]...", help="Scenario files or folders. Default: the built-in.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only these scenarios, with commas. * is a wildcard.")
    ] = None,
    kind: Annotated[list[str] | None, typer.Option("--kind", metavar="KIND", help="Only these, with commas.")] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="In place of the installation's model.")] = None,
    repeat: Annotated[int, typer.Option(metavar="K", min=1, help="Attempts at each scenario, for pass^K.")] = 1,
    store: Annotated[str, typer.Option(metavar="SLUG", help="A connected store. It is only read.")] = "",
    read_only: Annotated[bool, typer.Option("--read-only", help="Reject every proposal.")] = False,
    threshold: Annotated[
        float, typer.Option(metavar="PERCENT", parser=_share, help="Exit with 1 if pass^K is lower.")
    ] = "100%",  # type: ignore[assignment]
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="A new file for the JSONL records.")] = None,
    listing: Annotated[bool, typer.Option("--list", help="Check and list the scenarios, and run none.")] = False,
    compare: Annotated[
        tuple[Path, Path] | None, typer.Option(metavar="OLD NEW", help="Compare the scenarios that both ran.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure a model on support scenarios."""
    with refusals(as_json):
        if compare:
            return _compare(Comparison.of(*map(read_attempts, compare)), as_json)
        store, scenarios = on_one_store(pick(load_scenarios(paths or []), only or [], kind or []), store)
    if listing:
        return _list(scenarios, as_json)

    options = Options(store, (model or "").strip() or None, repeat, read_only or any(one.store for one in scenarios))
    with open_console(as_json) as console, open_run(console, options) as run:
        out = out or console.services.environment.home / "smoke" / f"{run.id}.jsonl"
        with _new_file(out) as records:
            _follow(run, scenarios, repeat, records, quiet=as_json)
        scores = Scores.of(run.done)
        if not scores.attempts:
            raise Unavailable(f"Every scenario was skipped. {run.done[0].skipped}")
    passed = round(scores.pass_all(scores.repeats), 9) >= round(threshold, 9)
    if as_json:
        skipped = {attempt.scenario: attempt.skipped for attempt in run.done if attempt.skipped}
        print_json(scores.as_json() | {"skipped": skipped, "records": str(out), "passed": passed})
    else:
        verdict = f"pass^{scores.repeats} {'meets' if passed else 'is below'} the threshold of {threshold * 100:g}%."
        print_text("\n".join(["", *summary_lines(scores), "", verdict]))
    raise typer.Exit(0 if passed else 1)


def _follow(run: Run, scenarios: Sequence[Scenario], repeat: int, records: TextIO, *, quiet: bool) -> None:
    typer.echo(f"Records go to {records.name}.", err=True)
    terminal = Terminal(stderr=True)
    columns = BarColumn(), MofNCompleteColumn(), "{task.description}", TimeElapsedColumn(), TimeRemainingColumn()
    with Progress(*columns, console=terminal, transient=True, disable=not terminal.is_terminal) as bar:
        task = bar.add_task("", total=len(scenarios) * repeat)
        for attempt in run.attempts(scenarios):
            print(attempt.model_dump_json(), file=records, flush=True)
            bar.update(task, advance=1, description=f"{sum(done.passed for done in run.done)} passed")
            if not quiet:
                bar.stop()
                print_text("\n".join(attempt_lines(attempt, repeat)))
                bar.start()


def _new_file(path: Path) -> TextIO:
    if path.is_file() and path.stat().st_size:
        raise InvalidInput(f"{path} already exists. Name a new file, so that no run's records are lost.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.open("w", encoding="utf-8")
    except OSError as error:
        raise InvalidInput(f"{path} cannot be written: {error.strerror}.") from None


def _list(scenarios: Sequence[Scenario], as_json: bool) -> None:
    if as_json:
        return print_json([scenario.model_dump(mode="json", exclude_defaults=True) for scenario in scenarios])
    width = max(len(scenario.name) for scenario in scenarios)
    for each in scenarios:
        words = each.say if isinstance(each, ChatScenario) else each.ticket
        print_text(f"{each.name:{width}}  {each.kind:10}  {' '.join(words.split())[:70]}")
    return None


def _compare(comparison: Comparison, as_json: bool) -> None:
    if as_json:
        print_json(comparison.as_json())
    else:
        print_text("\n".join(comparison_lines(comparison)))
