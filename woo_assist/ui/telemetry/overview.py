"""The Overview tab: is it working, how fast is it, and what does it cost."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import streamlit as st

from woo_assist.agent.events import Outcome
from woo_assist.telemetry.measures import Amount
from woo_assist.telemetry.period import Period
from woo_assist.telemetry.turn_figures import Overview, TurnFigures
from woo_assist.telemetry.turn_list import Focus
from woo_assist.ui.session import staff
from woo_assist.ui.telemetry import charts, words
from woo_assist.ui.telemetry.charts import ChartSeries, Colour, Mark
from woo_assist.ui.telemetry.filters import View
from woo_assist.ui.telemetry.words import duration, plural, word
from woo_assist.ui.text import literal

OUTCOME_COLOURS = {
    Outcome.COMPLETED: Colour.GOOD,
    Outcome.STOPPED: Colour.DECLINED,
    Outcome.MAX_ITERATIONS: Colour.CAUTION,
    Outcome.FAILED: Colour.FAILED,
    Outcome.INTERRUPTED: Colour.LOST,
}
NO_TURNS = "No turns match these filters."
_NO_CHANGE = "No change"


@dataclass(frozen=True)
class _KeyFigure:
    label: str
    help: str
    shown: Callable[[TurnFigures], str]
    number: Callable[[TurnFigures], float | None]
    change: Callable[[float], str]
    colour: Literal["normal", "inverse", "off"]


def _time_change(ms: float) -> str:
    """Times above a second are rounded to tenths, so their difference is no finer."""
    return f"{ms / 1000:.1f} s" if ms < 1000 and ms % 100 == 0 else duration(ms)


def _time(label: str, help: str, number: Callable[[TurnFigures], float | None]) -> _KeyFigure:
    return _KeyFigure(label, help, lambda figures: duration(number(figures)), number, _time_change, "inverse")


_HEADLINES = (
    _KeyFigure("Turns", "", lambda f: f"{f.turns:,}", lambda f: f.turns, "{:,.0f}".format, "off"),
    _KeyFigure(
        "Completed",
        "Turns that ran to an answer, out of all turns.",
        lambda f: words.percent(f.completion),
        lambda f: f.completion.rate,
        lambda change: f"{change * 100:.1f} pts",
        "normal",
    ),
    _time("Latency p50", "Half of all turns ended within this time.", lambda f: f.latency.p50),
    _time("Latency p95", "19 turns in 20 ended within this time.", lambda f: f.latency.p95),
    _time("First text", "The median wait for a reply's first sentence.", lambda f: f.first_text.p50),
    _KeyFigure(
        "Tokens",
        "",
        lambda f: words.amount(f.tokens),
        lambda f: f.tokens.comparable(f.model_turns),
        words.tokens,
        "off",
    ),
    _KeyFigure(
        "Cost",
        "Of turns, drafts, summaries and checks. In US dollars, at the prices now in Settings.",
        lambda f: words.amount(f.cost, money=True),
        lambda f: f.cost.comparable(f.model_turns),
        words.dollars,
        "off",
    ),
)


def show_overview(view: View) -> None:
    period = view.selection.period
    overview = staff().telemetry.overview(view.selection)
    if not overview.figures.turns:
        st.info(NO_TURNS, icon=":material/filter_alt_off:")
        _models(overview.figures)
        return
    with st.grid(7, min_column_width=150):
        for headline in _HEADLINES:
            _show_headline(headline, overview)
    st.caption(literal(" ".join(_footnotes(overview, period))))
    with st.grid(2, min_column_width=420):
        with st.card("Turns by outcome", caption="Click any bar or dot for the turns behind it."):
            _outcomes(overview, period)
        with st.card("Errors by kind", caption="Why turns failed. A larger dot is more turns."):
            _errors(overview, period)
        with st.card("Latency", caption="From the question to the end of the turn."):
            _latency(overview, period)
        with st.card("Where the time goes", caption="In the mean turn. Store reads that ran together count once."):
            _time_split(overview, period)
    _models(overview.figures)


def _show_headline(headline: _KeyFigure, overview: Overview) -> None:
    now, before = headline.number(overview.figures), headline.number(overview.before)
    change = None
    if overview.before.turns and now is not None and before is not None:
        size = headline.change(abs(now - before))
        change = _NO_CHANGE if size == headline.change(0) else ("-" if now < before else "+") + literal(size)
    value = literal(headline.shown(overview.figures))
    st.metric(
        headline.label,
        value,
        change,
        "off" if change == _NO_CHANGE else headline.colour,
        delta_arrow="off" if change == _NO_CHANGE else "auto",
        help=headline.help or None,
        border=True,
        height="stretch",
    )


def _footnotes(overview: Overview, period: Period) -> list[str]:
    figures = overview.figures
    earlier = "the day before" if period.days == 1 else f"the {period.days} days before"
    notes = [f"Changes are against {earlier}." if overview.before.turns else f"There were no turns in {earlier}."]
    if commands := figures.turns - figures.model_turns:
        note = f"Commands answered {plural(commands, 'turn')} with no model."
        if figures.model_latency.count:
            alone = figures.model_latency
            note += f" Without them, p50 is {duration(alone.p50)} and p95 is {duration(alone.p95)}."
        notes.append(note)
    if figures.tokens.unknown_turns:
        unknown = figures.tokens.unknown_turns
        others = f" or other call{'s' * (unknown != 1)}" if any(use.one_shots for use in figures.models) else ""
        notes.append(f"Usage is unknown for {plural(unknown, 'turn')}{others}.")
    if unpriced := [use.model for use in figures.models if not use.priced]:
        notes.append(f"Settings has no price for {', '.join(unpriced)}.")
    return notes


def _outcomes(overview: Overview, period: Period) -> None:
    names, series = charts.slot_names(period), []
    for outcome, colour in OUTCOME_COLOURS.items():
        counts = (slot.outcomes.get(outcome, 0) for slot in overview.slots)
        marks = [
            Mark(count, f"{word(outcome)}, {name}", plural(count, "turn"), Focus(span, outcome=outcome))
            for count, name, span in zip(counts, names, period.slots, strict=True)
        ]
        series.append(ChartSeries(word(outcome), colour, marks))
    charts.columns("outcomes", "Turns by outcome over time", names, series)


def _errors(overview: Overview, period: Period) -> None:
    names, series = charts.slot_names(period), []
    for kind in sorted({kind for slot in overview.slots for kind in slot.errors}):
        counts = (slot.errors.get(kind, 0) for slot in overview.slots)
        marks = [
            Mark(count, f"{word(kind)}, {name}", plural(count, "turn"), Focus(span, error_kind=kind))
            for count, name, span in zip(counts, names, period.slots, strict=True)
        ]
        series.append(ChartSeries(f"{word(kind)} ({sum(mark.value or 0 for mark in marks):,})", Colour.FAILED, marks))
    if not series:
        st.success("No turn failed.", icon=":material/check_circle:")
        return
    series.sort(key=lambda each: -sum(mark.value or 0 for mark in each.marks))
    charts.dots("errors", "Failed turns by kind of error over time", names, series)


def _latency(overview: Overview, period: Period) -> None:
    series = [
        ChartSeries("p50", Colour.PLAIN, _timed([slot.latency.p50 for slot in overview.slots], "p50", period)),
        ChartSeries(
            "p95", Colour.PLAIN, _timed([slot.latency.p95 for slot in overview.slots], "p95", period), faint=True
        ),
    ]
    charts.lines("latency", "Median and 95th percentile latency", charts.slot_names(period), series, unit=" s")


def _time_split(overview: Overview, period: Period) -> None:
    splits = [slot.time for slot in overview.slots]
    parts = {
        ("Model", Colour.MODEL): [split.model if split else None for split in splits],
        ("Store", Colour.STORE): [split.store if split else None for split in splits],
        ("Console", Colour.CONSOLE): [split.console if split else None for split in splits],
    }
    series = [ChartSeries(name, colour, _timed(times, name, period)) for (name, colour), times in parts.items()]
    charts.columns("time", "Time in the model, the store and the console", charts.slot_names(period), series, unit=" s")


def _timed(times: list[int | None] | list[float | None], what: str, period: Period) -> list[Mark]:
    return [
        Mark(None if ms is None else ms / 1000, name, f"{what}: {duration(ms)}", Focus(span, slowest_first=True))
        for ms, name, span in zip(times, charts.slot_names(period), period.slots, strict=True)
    ]


def _models(figures: TurnFigures) -> None:
    rows = [
        {
            "Model": use.model,
            "Turns": f"{use.turns:,}",
            "Other calls": f"{use.one_shots:,}",
            "Tokens in": words.amount(Amount(use.usage.prompt_tokens, use.tokens.unknown_turns)),
            "Of those, cached": words.amount(Amount(use.usage.cached_tokens, use.tokens.unknown_turns)),
            "Tokens out": words.amount(Amount(use.usage.completion_tokens, use.tokens.unknown_turns)),
            "Without usage": f"{use.tokens.unknown_turns:,}",
            "Cost": words.amount(use.cost, money=True) if use.priced else "Unknown: no price",
        }
        for use in figures.models
    ]
    if rows:
        with st.card("Tokens and cost by model", caption="Other calls are drafts, summaries, checks and scripts."):
            st.dataframe(rows, hide_index=True, alt="Tokens and cost by model")
