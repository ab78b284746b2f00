"""The Smoke runs tab. Their turns appear nowhere else."""

from collections.abc import Sequence
from dataclasses import replace
from zoneinfo import ZoneInfo

import streamlit as st

from woo_assist.telemetry.smoke_runs import SmokeRun
from woo_assist.telemetry.turn_list import Focus
from woo_assist.ui.session import staff
from woo_assist.ui.telemetry import charts, words
from woo_assist.ui.telemetry.charts import ChartSeries, Colour, Mark
from woo_assist.ui.telemetry.filters import View
from woo_assist.ui.telemetry.turns import list_turns
from woo_assist.ui.telemetry.words import duration, percent

_CHARTED = 10


def show_smoke_runs(view: View) -> None:
    view = replace(view, selection=replace(view.selection, smoke=True))
    zone = view.selection.period.zone
    if runs := staff().telemetry.smoke_runs(view.selection):
        with st.grid(2, min_column_width=420):
            with st.card("Attempts passed", caption="The latest runs, newest first."):
                _scores(runs[:_CHARTED], zone)
            with st.card("One run", caption="Its weakest scenarios first."):
                _scenarios({run.id: run for run in runs}, zone)
    else:
        st.info("No smoke run matches these filters. Start one with `woo-assist smoke`.", icon=":material/science:")
    if staff().telemetry.turns(view.selection, Focus()).total:
        st.subheader("Their turns", anchor=False)
        list_turns("smoke", view, Focus())


def _name(run: SmokeRun, zone: ZoneInfo) -> str:
    at = run.at.astimezone(zone)
    return f"{at.day} {at:%b %H:%M}, {run.model or 'commands'}"


def _scores(runs: Sequence[SmokeRun], zone: ZoneInfo) -> None:
    passed, failed = [], []
    for run in runs:
        share, name = run.passed, _name(run, zone)
        says = f"{share.part} of {share.whole} passed, {run.version.label}"
        passed.append(Mark(100 * (share.rate or 0), name, says, None))
        failed.append(Mark(100 - 100 * (share.rate or 0), name, says, None))
    series = [ChartSeries("Passed", Colour.GOOD, passed), ChartSeries("Failed", Colour.FAILED, failed)]
    charts.bars("smoke", "The score of each smoke run", [mark.title for mark in passed], series, unit="%")


def _scenarios(runs: dict[str, SmokeRun], zone: ZoneInfo) -> None:
    names = {run.id: f"{_name(run, zone)} ({run.id})" for run in runs.values()}
    run = runs[
        st.selectbox("Run", list(runs), format_func=names.__getitem__, key="smoke-run", label_visibility="collapsed")
    ]
    st.text(
        f"{percent(run.passed)} passed · {words.plural(run.repeats, 'attempt')} each · tokens: {_tokens(run.tokens)} · "
        f"{duration(run.seconds * 1000)} · {run.version.label}"
    )
    rows = [
        {
            "Scenario": score.name,
            "Passed": f"{score.passes} of {score.attempts}",
            "Tokens": _tokens(score.tokens),
            "Time": duration(score.seconds * 1000),
        }
        for score in sorted(run.scores, key=lambda score: score.passes - score.attempts)
    ]
    st.dataframe(rows, hide_index=True, alt="The run's scenarios")


def _tokens(count: int | None) -> str:
    return "unknown" if count is None else words.tokens(count)
