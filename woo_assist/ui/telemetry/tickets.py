"""The Tickets tab: why customers write, how they are answered, and what it costs."""

from typing import Any

import streamlit as st
from babel.numbers import format_currency

from woo_assist.shop.plan import GiveawayKind
from woo_assist.telemetry.measures import Share
from woo_assist.telemetry.ticket_figures import MOST_PRODUCTS, AnswerCounts, TicketReport
from woo_assist.tickets.requests import LABELS
from woo_assist.ui.session import staff
from woo_assist.ui.telemetry import charts
from woo_assist.ui.telemetry.charts import ChartSeries, Colour, Mark
from woo_assist.ui.telemetry.filters import View
from woo_assist.ui.telemetry.words import NOTHING, duration, percent, plural, word

_GIVEN: dict[GiveawayKind, str] = {
    "refund": "Refunds requested",
    "return_refund": "Refunds requested for returns",
    "replacement": "Free replacements",
    "coupon": "Coupons for a sum",
    "percent_coupon": "Coupons for a percentage",
}


def show_tickets(view: View) -> None:
    selection = view.selection
    report = staff().telemetry.tickets(selection)
    if selection.model or selection.version or selection.answerer:
        st.caption("This tab is filtered by period and store only.")
    if not (report.by_store or report.given):
        st.info("No ticket was answered in this period, and nothing was given away.", icon=":material/inbox:")
        return
    _headline(report)
    with st.grid(2, min_column_width=420):
        with st.card("Why customers write", caption="Tickets with each kind of request. One can have several."):
            _reasons(report)
        beside = st.container()
        with beside.card("Products that arrive damaged", caption=f"As customers report it. At most {MOST_PRODUCTS}."):
            _damaged(view, report)
        worth = "With or without a ticket. Goods count at their selling price, and a coupon once."
        with beside.card("What was given away", caption=worth):
            _given(view, report)
    if report.by_store:
        with st.card("By model and prompt version"):
            _readers(report)
        with st.card("By store"):
            _stores(view, report)


def _headline(report: TicketReport) -> None:
    total, waited = report.total, "From the customer's oldest unanswered message until the reply was sent or copied."
    with st.grid(5, min_column_width=150):
        st.metric("Tickets answered", f"{total.tickets:,}", help="Or finished with no reply.", border=True)
        st.metric("Median time to reply", duration(report.reply_time.p50), help=waited, border=True)
        st.metric("95% replied within", duration(report.reply_time.p95), help=waited, border=True)
        st.metric("Replies sent unedited", percent(total.unedited), help=_out_of(total.unedited), border=True)
        corrected = f"Messages where staff changed what a model had read: {_out_of(total.corrected)}"
        st.metric("Readings corrected", percent(total.corrected), help=corrected, border=True)


def _out_of(share: Share) -> str:
    return f"{share.part:,} of {share.whole:,}."


def _reasons(report: TicketReport) -> None:
    if not report.reasons:
        st.caption("No requests in this period.")
        return
    labels: dict[Any, str] = LABELS
    names = [labels.get(kind) or word(kind) for kind in report.reasons]
    marks = [
        Mark(count, name, plural(count, "ticket"), None)
        for name, count in zip(names, report.reasons.values(), strict=True)
    ]
    charts.bars("reasons", "Tickets by kind of request", names, [ChartSeries("Tickets", Colour.PLAIN, marks)])


def _damaged(view: View, report: TicketReport) -> None:
    rows = [
        {
            "Product": each.name,
            "SKU": "" if each.product.startswith("id:") else each.product,
            **_store(view, each.store),
            "Tickets": each.tickets,
            "Units": each.units,
        }
        for each in report.damaged
    ]
    _table(rows, "Damaged products", "None was reported in this period.")


def _given(view: View, report: TicketReport) -> None:
    rows = [
        {
            "What": label,
            **_store(view, each.store),
            "How many": each.count,
            "Worth": format_currency(each.amount, each.currency, locale="en_US") if each.currency else NOTHING,
        }
        for kind, label in _GIVEN.items()
        for each in report.given
        if each.kind == kind
    ]
    _table(rows, "What was given away", "Nothing in this period.")


def _readers(report: TicketReport) -> None:
    rows = [
        {"Read by": model or "Staff", "Prompt version": version or NOTHING, **_counts(counts)}
        for (model, version), counts in report.by_reader.items()
    ]
    _table(rows, "Readings and replies by model and prompt version")


def _stores(view: View, report: TicketReport) -> None:
    rows = [
        {
            "Store": view.store_name(store),
            "Tickets": counts.tickets,
            "Median time to reply": duration(times.p50),
            "95% replied within": duration(times.p95),
            **_counts(counts),
        }
        for store, (counts, times) in report.by_store.items()
    ]
    _table(rows, "Tickets by store")


def _counts(counts: AnswerCounts) -> dict[str, object]:
    return {
        "Readings": counts.readings,
        "Corrected": percent(counts.corrected),
        "Replies": counts.replies,
        "Sent unedited": percent(counts.unedited),
    }


def _store(view: View, slug: str) -> dict[str, str]:
    return {} if view.selection.store else {"Store": view.store_name(slug)}


def _table(rows: list[dict[str, Any]], alt: str, if_empty: str = "") -> None:
    if rows:
        st.dataframe(rows, hide_index=True, alt=alt)
    else:
        st.caption(if_empty)
