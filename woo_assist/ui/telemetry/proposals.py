"""The Proposals tab: are staff accepting what the assistant proposes."""

import streamlit as st

from woo_assist.telemetry.proposal_figures import Fate, Proposals
from woo_assist.telemetry.turn_list import Focus, Proposed
from woo_assist.ui.session import staff
from woo_assist.ui.telemetry import charts
from woo_assist.ui.telemetry.charts import ChartSeries, Colour, Mark
from woo_assist.ui.telemetry.filters import View
from woo_assist.ui.telemetry.words import duration, percent, plural, tool_title, word

_LOOKS = {
    Fate.APPLIED: ("Applied", Colour.GOOD, False),
    Fate.CONFIRMED: ("Confirmed, not yet applied", Colour.GOOD, True),
    Fate.STALE: ("Stale", Colour.CAUTION, False),
    Fate.PARTLY_APPLIED: ("Partly applied", Colour.FAILED, True),
    Fate.FAILED: ("Failed", Colour.FAILED, False),
    Fate.UNKNOWN: ("Outcome unknown", Colour.LOST, False),
    Fate.REJECTED: ("Rejected", Colour.DECLINED, False),
    Fate.WITHDRAWN: ("Withdrawn", Colour.IDLE, True),
    Fate.EXPIRED: ("Expired", Colour.IDLE, False),
    Fate.WAITING: ("Waiting", Colour.PLAIN, False),
}
_COUNTED = (Fate.REJECTED, Fate.EXPIRED, Fate.STALE, Fate.FAILED)


def show_proposals(view: View) -> None:
    proposals = staff().telemetry.proposals(view.selection)
    total = proposals.total
    if not total.made:
        st.info("No proposals match these filters.", icon=":material/filter_alt_off:")
        return
    with st.grid(7, min_column_width=150):
        st.metric("Made", f"{total.made:,}", border=True)
        st.metric("Confirmed", percent(total.acceptance), help="Of those that are no longer waiting.", border=True)
        for fate in _COUNTED:
            st.metric(word(fate), f"{total.fates.get(fate, 0):,}", border=True)
        median = "The median wait until a person first confirmed or rejected."
        st.metric("Time to decide", duration(total.decision_time.p50), help=median, border=True)
    with st.card("What became of them", caption="The proposals made in this period, as they stand now."):
        _fates(proposals)
    rows = [
        {
            "Change": tool_title(tool),
            "Made": counts.made,
            "Confirmed": counts.confirmed,
            "Applied": counts.fates.get(Fate.APPLIED, 0),
            **{word(fate): counts.fates.get(fate, 0) for fate in _COUNTED},
            "Decided in (p50)": duration(counts.decision_time.p50),
            "Decided in (p95)": duration(counts.decision_time.p95),
        }
        for tool, counts in proposals.by_tool.items()
    ]
    st.dataframe(rows, hide_index=True, alt="Proposals by kind of change")


def _fates(proposals: Proposals) -> None:
    series = []
    for fate, (name, colour, faint) in _LOOKS.items():
        counts = {tool: each.fates.get(fate, 0) for tool, each in proposals.by_tool.items()}
        marks = [
            Mark(
                count,
                f"{tool_title(tool)}: {name.lower()}",
                plural(count, "proposal"),
                Focus(proposed=Proposed(fate, tool)),
            )
            for tool, count in counts.items()
        ]
        series.append(ChartSeries(name, colour, marks, faint))
    charts.bars("proposals", "Proposals by change and state", [tool_title(tool) for tool in proposals.by_tool], series)
