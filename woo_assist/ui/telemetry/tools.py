"""The Tools tab: which tools fail or drag, how many steps a turn takes, and where the console stepped in."""

from collections.abc import Mapping, Sequence

import streamlit as st

from woo_assist.telemetry.event_figures import Intervention, ToolUse
from woo_assist.telemetry.events import Kind
from woo_assist.telemetry.measures import Share
from woo_assist.telemetry.turn_list import Focus, Had
from woo_assist.ui.session import staff
from woo_assist.ui.telemetry import charts
from woo_assist.ui.telemetry.charts import ChartSeries, Colour, Mark
from woo_assist.ui.telemetry.filters import View
from woo_assist.ui.telemetry.words import duration, percent, plural, tool_title, word


def show_tools(view: View) -> None:
    telemetry = staff().telemetry
    tools, fired = telemetry.tools(view.selection), telemetry.interventions(view.selection)
    with st.grid(2, min_column_width=420):
        with st.card("Calls and failures by tool"):
            _calls(tools)
        with st.card("Latency by tool"):
            _latency(tools)
        with st.card("Guards and nudges", caption="Where the console stopped a call or steered the model."):
            _interventions("guards", [each for each in fired if each.kind is not Kind.OUTPUT_REFUSED])
        with st.card("Output checks", caption="Sentences that were withheld from staff."):
            _interventions("checks", [each for each in fired if each.kind is Kind.OUTPUT_REFUSED])
        with st.card("Iterations per turn", caption="Turns by their number of model calls."):
            _iterations(telemetry.iterations(view.selection))
        with st.card("Failure rate by tool", caption="Worst first."):
            _failures(tools)


def _calls(tools: Sequence[ToolUse]) -> None:
    if not tools:
        st.caption("No tool was called.")
        return
    succeeded, failed = [], []
    for use in tools:
        title, failures = tool_title(use.tool), sum(use.failures.values())
        good, bad = (Focus(had=Had(Kind.TOOL_RESULT, use.tool, failed=each)) for each in (False, True))
        succeeded.append(Mark(use.calls - failures, f"{title} succeeded", plural(use.calls - failures, "call"), good))
        failed.append(Mark(failures, f"{title} failed", _reasons(use), bad))
    series = [ChartSeries("Failed", Colour.FAILED, failed), ChartSeries("Succeeded", Colour.GOOD, succeeded)]
    charts.bars("tool-calls", "Calls and failures by tool", [tool_title(use.tool) for use in tools], series)


def _latency(tools: Sequence[ToolUse]) -> None:
    if not tools:
        st.caption("No tool was called.")
        return

    def mark(use: ToolUse, name: str, ms: int | None) -> Mark:
        focus = Focus(had=Had(Kind.TOOL_RESULT, use.tool), slowest_first=True)
        return Mark((ms or 0) / 1000, tool_title(use.tool), f"{name}: {duration(ms)}", focus)

    series = [
        ChartSeries("p50", Colour.STORE, [mark(use, "p50", use.latency.p50) for use in tools]),
        ChartSeries("p95", Colour.STORE, [mark(use, "p95", use.latency.p95) for use in tools], faint=True),
    ]
    titles = [tool_title(use.tool) for use in tools]
    charts.bars("tool-latency", "Latency by tool", titles, series, unit=" s", stack=False)


def _failures(tools: Sequence[ToolUse]) -> None:
    shares = [(Share(sum(use.failures.values()), use.calls), use) for use in tools if use.failures]
    if not shares:
        st.caption("No tool call failed.")
        return
    rows = [
        {"Tool": tool_title(use.tool), "Failed": f"{percent(share)} of {use.calls:,}", "Why": _reasons(use)}
        for share, use in sorted(shares, key=lambda pair: -(pair[0].rate or 0))
    ]
    st.dataframe(rows, hide_index=True, height=min(260, 36 + 35 * len(rows)), alt="Failure rate by tool")


def _reasons(use: ToolUse) -> str:
    commonest = sorted(use.failures.items(), key=lambda item: -item[1])
    return ", ".join(f"{word(failure)} {count:,}" for failure, count in commonest)


def _interventions(key: str, fired: Sequence[Intervention]) -> None:
    if not fired:
        st.caption("None fired.")
        return
    labels = [
        ("Nudge " + word(each.detail).lower()) if each.kind is Kind.NUDGE else word(each.detail) for each in fired
    ]
    marks = [
        Mark(each.count, label, f"Fired {plural(each.count, 'time')}", Focus(had=Had(each.kind, detail=each.detail)))
        for each, label in zip(fired, labels, strict=True)
    ]
    charts.bars(key, "How often each fired", labels, [ChartSeries("Fired", Colour.CAUTION, marks)])


def _iterations(turns: Mapping[int, int]) -> None:
    if not turns:
        st.caption("No model was called.")
        return
    numbers = range(1, max(turns) + 1)
    marks = [
        Mark(
            turns.get(calls, 0),
            plural(calls, "model call"),
            plural(turns.get(calls, 0), "turn"),
            Focus(model_calls=calls),
        )
        for calls in numbers
    ]
    series = [ChartSeries("Turns", Colour.MODEL, marks)]
    charts.columns("iterations", "Turns by number of model calls", [str(calls) for calls in numbers], series)
