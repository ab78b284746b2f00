"""Charts in which every mark leads to the turns behind it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from woo_assist.telemetry.period import Period
from woo_assist.telemetry.turn_list import Focus
from woo_assist.ui.session import guarded
from woo_assist.ui.text import chart_label

CLICKED = "telemetry-clicked"


class Colour(StrEnum):
    """One meaning each, on every tab. All are mid-tones, which show on the light and the dark background alike."""

    GOOD = "#2f9e6e"
    FAILED = "#de4f4f"
    LOST = "#a8345f"
    """Nobody knows how it ended."""
    CAUTION = "#d9962b"
    DECLINED = "#8b8496"
    """A person stopped it or said no."""
    IDLE = "#b9b4c4"
    MODEL = "#8b63d2"
    STORE = "#2aa5b8"
    CONSOLE = "#a98467"
    PLAIN = "#4c83d4"
    """A count or a time that is neither good nor bad."""


@dataclass(frozen=True)
class Mark:
    value: float | None
    title: str
    """What it stands for. It heads the tooltip, and the list of turns."""
    says: str
    focus: Focus | None


@dataclass(frozen=True)
class ChartSeries:
    name: str
    colour: Colour
    marks: Sequence[Mark]
    faint: bool = False


def slot_names(period: Period) -> list[str]:
    starts = (period.local(slot.start_ms) for slot in period.slots)
    return [f"{at.day} {at:%b, %H:%M %Z}" if period.is_hourly else f"{at:%a} {at.day} {at:%b}" for at in starts]


def columns(key: str, alt: str, labels: Sequence[str], series: Sequence[ChartSeries], *, unit: str = "") -> None:
    """Stacked, upright bars."""
    series = _drawn(series)
    figure = go.Figure([go.Bar(y=_values(each), **_look(each)) for each in series])
    figure.update_layout(xaxis=_ticks(labels), yaxis=_scale(series, unit))
    _show(key, alt, figure, series, 260)


def lines(key: str, alt: str, labels: Sequence[str], series: Sequence[ChartSeries], *, unit: str) -> None:
    figure = go.Figure()
    for each in series:
        line = {"dash": "dot" if each.faint else "solid", "color": each.colour}
        figure.add_scatter(y=_values(each), mode="lines+markers", line=line, **_look(each))
    figure.update_layout(xaxis=_ticks(labels), yaxis=_scale(series, unit))
    _show(key, alt, figure, series, 260)


def bars(
    key: str, alt: str, labels: Sequence[str], series: Sequence[ChartSeries], *, unit: str = "", stack: bool = True
) -> None:
    """Level bars, the first on top."""
    series = _drawn(series)
    figure = go.Figure([go.Bar(x=_values(each), orientation="h", **_look(each)) for each in series])
    figure.update_layout(yaxis=rows_axis(labels), xaxis=_scale(series, unit) | {"showgrid": True})
    _show(key, alt, figure, series, (80 if len(series) > 1 else 45) + 28 * len(labels), stack=stack)


def dots(key: str, alt: str, labels: Sequence[str], series: Sequence[ChartSeries]) -> None:
    """A row for each series, and a dot whose area is the value: ten kinds of error need no ten colours."""
    largest = max(mark.value or 0 for each in series for mark in each.marks)
    figure = go.Figure()
    for row, each in enumerate(series):
        sizes = [max(6, 22 * math.sqrt((mark.value or 0) / largest)) for mark in each.marks]
        heights = [row if mark.value else None for mark in each.marks]
        figure.add_scatter(
            y=heights, mode="markers", showlegend=False, **_look(each, size=sizes, opacity=1, line={"width": 0})
        )
    figure.update_layout(xaxis=_ticks(labels), yaxis=rows_axis([each.name for each in series]))
    _show(key, alt, figure, series, 260)


def rows_axis(labels: Sequence[str]) -> dict[str, Any]:
    """By position, since Plotly would merge two rows of the same name."""
    names = [chart_label(label if len(label) <= 36 else label[:35] + "…") for label in labels]
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": names,
        "range": [len(labels) - 0.5, -0.5],
        "zeroline": False,
    }


def styled(figure: go.Figure, height: int) -> go.Figure:
    figure.update_layout(
        height=height,
        # Plotly would keep 64 pixels for the marks, and cut the scale off a chart of one bar to do so.
        minreducedheight=20,
        margin={"l": 0, "r": 8, "t": 4, "b": 0},
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        bargap=0.25,
        hovermode="closest",
        paper_bgcolor="rgba(0,0,0,0)",
        plot_bgcolor="rgba(0,0,0,0)",
    )
    return figure.update_xaxes(fixedrange=True, automargin=True).update_yaxes(fixedrange=True, automargin=True)


def _drawn(series: Sequence[ChartSeries]) -> list[ChartSeries]:
    return [each for each in series if any(mark.value for mark in each.marks)]


def _values(series: ChartSeries) -> list[float | None]:
    return [mark.value for mark in series.marks]


def _look(series: ChartSeries, **marker: object) -> dict[str, Any]:
    return {
        "name": chart_label(series.name),
        "marker": {"color": series.colour, **marker},
        "opacity": 0.55 if series.faint else 1,
        "hovertext": [f"<b>{chart_label(mark.title)}</b><br>{chart_label(mark.says)}" for mark in series.marks],
        "hoverinfo": "text",
    }


def _ticks(labels: Sequence[str]) -> dict[str, Any]:
    step = math.ceil(len(labels) / (4 if len(labels[0]) > 10 else 8))
    places = list(range(0, len(labels), step))
    names = [chart_label(labels[place]).replace(" ", "<br>", 1) for place in places]
    return {
        "tickvals": places,
        "ticktext": names,
        "tickangle": 0,
        "range": [-0.6, len(labels) - 0.4],
        "zeroline": False,
    }


def _scale(series: Sequence[ChartSeries], unit: str) -> dict[str, Any]:
    scale: dict[str, Any] = {"rangemode": "tozero", "ticksuffix": unit}
    tallest = max((sum(value or 0 for value in stack) for stack in zip(*map(_values, series), strict=True)), default=0)
    # Left alone, Plotly marks half a turn.
    return scale | {"dtick": 1} if not unit and tallest < 6 else scale


def _show(
    key: str, alt: str, figure: go.Figure, series: Sequence[ChartSeries], height: int, *, stack: bool = True
) -> None:
    # A chart keeps its selection, and a second click on the same mark would only clear it. A new key starts over.
    clicks = st.session_state.get(f"{key}-clicks", 0)
    chart_key = f"{key}-{clicks}"

    @guarded
    def on_click() -> None:
        st.session_state[f"{key}-clicks"] = clicks + 1
        for point in st.session_state[chart_key].selection.points[:1]:
            st.session_state[CLICKED] = series[point["curve_number"]].marks[point["point_index"]]

    styled(figure, height).update_layout(barmode="stack" if stack else "group", showlegend=len(series) > 1)
    st.plotly_chart(
        figure, key=chart_key, on_select=on_click, selection_mode="points", config={"displayModeBar": False}, alt=alt
    )
