"""The chart on an analytics card."""

import re
from functools import lru_cache

import plotly.graph_objects as go
import streamlit as st

from woo_assist.cards.analytics import NOTHING_SOLD, AnalyticsCard, Series
from woo_assist.ui.text import chart_label

_NOW, _EARLIER = "#8b63d2", "#9d96aa"
_MAX_TICKS = 6
_MAX_NAME = 32
_YEAR = re.compile(r" \d{4}")


def show_chart(card: AnalyticsCard, key: str) -> None:
    if not card.series or not card.series[0].points:
        st.caption(NOTHING_SOLD)
        return
    figure = _sales(card) if card.kind == "sales" else _top_sellers(card.series[0])
    st.plotly_chart(figure, key=key, config={"displayModeBar": False}, alt=f"{card.measure}, {card.period}")


@lru_cache(maxsize=32)
def _sales(card: AnalyticsCard) -> go.Figure:
    now, *earlier = card.series
    traces = [go.Bar(y=_values(now), marker_color=_NOW, **_described(now))]
    traces += [
        go.Scatter(
            y=_values(one), mode="lines+markers", line={"color": _EARLIER, "width": 2}, marker_size=4, **_described(one)
        )
        for one in earlier
    ]
    ticks = range(0, len(now.points), -(-len(now.points) // _MAX_TICKS))
    return _figure(
        traces,
        height=230,
        showlegend=bool(earlier),
        legend={"orientation": "h", "y": 1, "yanchor": "bottom"},
        hovermode="closest",
        xaxis={"tickvals": list(ticks), "ticktext": _short_labels(now)[:: ticks.step]},
        yaxis={"title": chart_label(card.currency), "rangemode": "tozero"},
    )


@lru_cache(maxsize=32)
def _top_sellers(series: Series) -> go.Figure:
    # Placed by rank, or two products of one name would share a bar.
    ranks = list(range(len(series.points)))
    names = [point.label if len(point.label) <= _MAX_NAME else f"{point.label[:_MAX_NAME]}…" for point in series.points]
    bars = go.Bar(
        x=_values(series),
        y=ranks,
        orientation="h",
        marker_color=_NOW,
        text=[chart_label(point.text) for point in series.points],
        **_described(series),
    )
    return _figure(
        [bars],
        height=20 + 26 * len(ranks),
        xaxis={"visible": False},
        yaxis={
            "tickvals": ranks,
            "ticktext": list(map(chart_label, names)),
            "autorange": "reversed",
            "showgrid": False,
        },
    )


def _short_labels(series: Series) -> list[str]:
    """Without a year that all of them share. In a narrow window Plotly slants long labels, and drops the last."""
    labels = [point.label for point in series.points]
    years = set(_YEAR.findall(" ".join(labels)))
    return [chart_label(_YEAR.sub("", label) if len(years) == 1 else label) for label in labels]


def _values(series: Series) -> list[float]:
    return [point.value for point in series.points]


def _described(series: Series) -> dict[str, object]:
    hover = [chart_label(f"{point.label}\n{point.text} · {point.detail}") for point in series.points]
    return {"name": chart_label(series.name), "hovertext": hover, "hoverinfo": "text"}


def _figure(traces: list[go.Bar | go.Scatter], **layout: object) -> go.Figure:
    return go.Figure(traces, {"margin": {"l": 0, "r": 0, "t": 0, "b": 0}, "dragmode": False, **layout})
