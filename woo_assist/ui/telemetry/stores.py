"""The Stores tab: health by store, worst first."""

import streamlit as st

from woo_assist.telemetry.events import Kind
from woo_assist.telemetry.measures import Share
from woo_assist.telemetry.turn_list import Focus, Had
from woo_assist.ui.session import staff
from woo_assist.ui.telemetry import charts
from woo_assist.ui.telemetry.charts import ChartSeries, Colour, Mark
from woo_assist.ui.telemetry.filters import View
from woo_assist.ui.telemetry.overview import NO_TURNS
from woo_assist.ui.telemetry.words import percent, plural

_CHARTED = 8


def show_stores(view: View) -> None:
    stores = staff().telemetry.stores(view.selection)
    if not stores:
        st.info(NO_TURNS, icon=":material/filter_alt_off:")
        return
    failed_call = Had(Kind.TOOL_RESULT, failed=True)
    turns = {each.store: (each.failed, Focus(store=each.store, went_wrong=True)) for each in stores}
    calls = {each.store: (each.tool_failures, Focus(store=each.store, had=failed_call)) for each in stores}
    with st.grid(2, min_column_width=420):
        with st.card("Turns that went wrong", caption="Failed, ran out of steps or were interrupted. Worst first."):
            _worst(view, "turn", turns)
        with st.card("Tool calls that failed", caption="A store that is down shows here first. Worst first."):
            _worst(view, "tool call", calls)
    rows = [
        {
            "Store": view.store_name(each.store),
            "Turns": each.completion.whole,
            "Completed": _in_percent(each.completion),
            "Went wrong": _in_percent(each.failed),
            "Tool calls": each.tool_failures.whole,
            "Calls failed": _in_percent(each.tool_failures),
            "Mean turn": each.mean_ms and each.mean_ms / 1000,
            "Of it in the store": each.mean_store_ms and each.mean_store_ms / 1000,
        }
        for each in stores
    ]
    rate, seconds = (
        st.column_config.NumberColumn(format="%.1f%%"),
        st.column_config.NumberColumn(format="%.2f s"),
    )
    formats = dict.fromkeys(("Completed", "Went wrong", "Calls failed"), rate)
    formats |= dict.fromkeys(("Mean turn", "Of it in the store"), seconds)
    st.dataframe(rows, hide_index=True, column_config=formats, placeholder="–", alt="Health by store")


def _in_percent(share: Share) -> float | None:
    return None if share.rate is None else 100 * share.rate


def _worst(view: View, noun: str, shares: dict[str, tuple[Share, Focus]]) -> None:
    failing = sorted((item for item in shares.items() if item[1][0].part), key=lambda item: -(item[1][0].rate or 0))
    if not failing:
        st.success("None, on any store.", icon=":material/check_circle:")
        return
    names, marks = [], []
    for store, (share, focus) in failing[:_CHARTED]:
        names.append(view.store_name(store))
        says = f"{percent(share)}: {share.part:,} of {plural(share.whole, noun)}"
        marks.append(Mark(_in_percent(share), f"{names[-1]}: {noun}s that went wrong", says, focus))
    series = [ChartSeries("Went wrong", Colour.FAILED, marks)]
    charts.bars(f"store-{noun}", f"The stores where most {noun}s went wrong", names, series, unit="%")
