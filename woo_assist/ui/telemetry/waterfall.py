"""One turn's model and tool calls along its time."""

from collections.abc import Sequence

import plotly.graph_objects as go
import streamlit as st

from woo_assist.telemetry.events import Kind
from woo_assist.telemetry.turn_list import TraceStep
from woo_assist.ui.telemetry.charts import Colour, rows_axis, styled
from woo_assist.ui.telemetry.words import duration, tool_title, word
from woo_assist.ui.text import chart_label, literal

_CALLS = {Kind.MODEL_CALL: Colour.MODEL, Kind.TOOL_RESULT: Colour.STORE}
_MOMENTS = (Kind.GUARD, Kind.NUDGE, Kind.OUTPUT_REFUSED)
_LATER = (Kind.PROPOSAL_MADE, Kind.PROPOSAL_DECIDED, Kind.FEEDBACK)


def show_waterfall(key: str, total_ms: int, steps: Sequence[TraceStep]) -> None:
    timed = [step for step in steps if step.kind in _CALLS or step.kind in _MOMENTS]
    if timed:
        st.plotly_chart(_figure(total_ms, timed), key=key, config={"displayModeBar": False}, alt="The turn's waterfall")
    else:
        st.caption("This turn called no model and no tool.")
    if later := [_sequel(step) for step in steps if step.kind in _LATER]:
        st.markdown(literal(" ".join(later)))


def _figure(total_ms: int, steps: Sequence[TraceStep]) -> go.Figure:
    figure = go.Figure()
    for row, step in enumerate(steps):
        start, length = (step.offset_ms or 0) / 1000, (step.duration_ms or 0) / 1000
        if step.kind in _MOMENTS:
            marker = {"color": Colour.CAUTION, "symbol": "diamond", "size": 11}
            figure.add_scatter(
                x=[start], y=[row], marker=marker, mode="markers", hoverinfo="text", hovertext=_says(step)
            )
            continue
        figure.add_bar(
            x=[length],
            y=[row],
            base=start,
            orientation="h",
            marker={"color": Colour.FAILED if step.detail else _CALLS[step.kind]},
            text=duration(step.duration_ms) + (f", {word(step.detail).lower()}" if step.detail else ""),
            textangle=0,
            insidetextfont={"color": "white"},
            hoverinfo="text",
            hovertext=_says(step),
        )
    figure.update_layout(
        barmode="overlay",
        showlegend=False,
        uniformtext={"minsize": 11, "mode": "show"},
        xaxis={"range": [0, max(total_ms, 1) / 1000 * 1.15], "ticksuffix": " s", "showgrid": True},
        yaxis=rows_axis([_name(step) for step in steps]),
    )
    return styled(figure, 40 + 30 * len(steps)).update_layout(margin={"t": 4})


def _name(step: TraceStep) -> str:
    if step.kind in _CALLS:
        return tool_title(step.tool) if step.tool else "Model"
    return f"{word(step.kind)}: {word(step.detail or '').lower()}"


def _says(step: TraceStep) -> str:
    lines = [_name(step), f"At {duration(step.offset_ms)}"]
    if step.kind in _CALLS:
        lines.append(f"Took {duration(step.duration_ms)}")
    if step.kind is Kind.MODEL_CALL:
        known = step.prompt_tokens is not None
        lines.append(f"{step.prompt_tokens:,} tokens in, {step.completion_tokens:,} out" if known else "Usage unknown")
    return chart_label("\n".join(lines))


def _sequel(step: TraceStep) -> str:
    if step.kind is Kind.PROPOSAL_MADE:
        return f"Proposed: {tool_title(step.tool or '')}."
    if step.kind is Kind.PROPOSAL_DECIDED:
        return f"{word(step.detail or '')} after {duration(step.duration_ms)}."
    return f"Rated: {word(step.detail or '').lower()}."
