"""The Compare tab: did the last change make it worse."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from woo_assist.telemetry.actions import Side
from woo_assist.telemetry.events import Answerer
from woo_assist.telemetry.measures import Amount, Share, Spread
from woo_assist.telemetry.selection import Selection
from woo_assist.ui.session import staff
from woo_assist.ui.telemetry import words
from woo_assist.ui.telemetry.filters import View
from woo_assist.ui.telemetry.words import NOTHING, duration, percent
from woo_assist.ui.text import literal

Row = tuple[str, str, str, str]

_FEW = 30
_CHANCE = ":gray-badge[No clear difference]"


def show_compare(view: View) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        by = st.segmented_control(
            "Compare", ["Versions", "Models"], default="Versions", required=True, key="compare", bind="query-params"
        )
        choices = _choices(view, by)
        if len(choices) >= 2:
            names = list(choices)
            first = st.selectbox("Baseline", names, 1, key=f"{by.lower()}_a", width=260, bind="query-params")
            second = st.selectbox("Candidate", names, 0, key=f"{by.lower()}_b", width=260, bind="query-params")
    if len(choices) < 2:
        st.info(f"A comparison needs turns from two {by.lower()}.", icon=":material/compare_arrows:")
        return
    a, b = (staff().telemetry.side(choices[name]) for name in (first, second))
    if min(a.figures.turns, b.figures.turns) < _FEW:
        st.warning(
            f"One side has fewer than {_FEW} turns in this period, too few to judge by.", icon=":material/warning:"
        )
    header = ("", literal(first), literal(second), "Change")
    st.markdown("\n".join(f"| {' | '.join(cells)} |" for cells in (header, ("---",) * 4, *_rows(a, b))))
    only_models = "" if view.selection.answerer else "Only turns that a model answered are compared. "
    st.caption(f"{only_models}A rate is called better or worse only when chance is ruled out at 95%.")


def _choices(view: View, by: str) -> dict[str, Selection]:
    # Commands use no prompt, and a side with more of them would look faster.
    selection = replace(view.selection, answerer=view.selection.answerer or Answerer.MODEL)
    if by == "Models":
        return {model: replace(selection, model=model) for model in view.inventory.models}
    return {seen.version.label: replace(selection, version=seen.version) for seen in view.inventory.versions}


def _rows(a: Side, b: Side) -> list[Row]:
    first, second = a.figures, b.figures

    def per_turn(label: str, amount: Callable[[Side], Amount], show: Callable[[float], str], scale: int = 1) -> Row:
        (left, before), (right, after) = (_mean(amount(side), side.figures.turns, show, scale) for side in (a, b))
        return label, left, right, _change(before, after)

    return [
        ("Turns", f"{first.turns:,}", f"{second.turns:,}", ""),
        _rate("Completed", first.completion, second.completion),
        _rate("Tool calls that failed", first.tool_failures, second.tool_failures, more_is_better=False),
        _rate("Proposals confirmed", a.proposals.acceptance, b.proposals.acceptance),
        _rate("Rated helpful", a.feedback.helpful, b.feedback.helpful),
        _time("Latency p50", first.latency, second.latency, lambda spread: spread.p50),
        _time("Latency p95", first.latency, second.latency, lambda spread: spread.p95),
        _time("First text p50", first.first_text, second.first_text, lambda spread: spread.p50),
        per_turn("Guards and checks per 100 turns", lambda side: Amount(side.interventions), "{:.1f}".format, 100),
        per_turn("Tokens per turn", lambda side: side.figures.tokens, words.tokens),
        per_turn("Cost per 100 turns", lambda side: side.figures.cost, words.dollars, 100),
    ]


def _mean(total: Amount, turns: int, show: Callable[[float], str], scale: int) -> tuple[str, float | None]:
    known = total.comparable(turns)
    if known is None or not turns:
        return "Unknown" if turns else NOTHING, None
    mean = known * scale / turns
    return ("≥ " if total.unknown_turns else "") + literal(show(mean)), mean


def _rate(label: str, a: Share, b: Share, *, more_is_better: bool = True) -> Row:
    left, right = (f"{percent(share)} :gray[of {share.whole:,}]" if share.whole else NOTHING for share in (a, b))
    if a.rate is None or b.rate is None:
        return label, left, right, ""
    verdict = ":green-badge[Better]" if (b.rate > a.rate) == more_is_better else ":red-badge[Worse]"
    return label, left, right, verdict if a.clearly_differs(b) else _CHANCE


def _time(label: str, a: Spread, b: Spread, pick: Callable[[Spread], int | None]) -> Row:
    left, right = (f"{duration(pick(each))} :gray[of {each.count:,}]" if each.count else NOTHING for each in (a, b))
    return label, left, right, _change(pick(a), pick(b))


def _change(a: float | None, b: float | None) -> str:
    if not a or b is None:
        return ""
    change = round(100 * (b - a) / a)
    return f"{abs(change)}% {'higher' if change > 0 else 'lower'}" if change else "The same"
