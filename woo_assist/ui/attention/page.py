"""The Attention page: what is about to become a ticket in any store, and how fresh and whole that list is."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

import streamlit as st
from babel.dates import format_timedelta

from woo_assist.lookup.attention_items import REASONS
from woo_assist.phrases import counted
from woo_assist.tickets.attention import AttentionList, ListedItem, StoreReading
from woo_assist.ui.attention.rows import show_put_off, show_rows
from woo_assist.ui.cards.card import card_style
from woo_assist.ui.chat.welcome import show_no_stores
from woo_assist.ui.session import actor, guarded, staff
from woo_assist.ui.text import literal

_ROWS, _SHOWN = 20, "attention-shown"
_MAX_NAMED = 8
_STYLE = """<style>
[data-testid="stMainBlockContainer"] { max-width: 66rem; padding-inline: clamp(1rem, 3vw, 2.5rem); }
</style>"""


@guarded
def show_attention() -> None:
    st.html(card_style() + _STYLE)
    staff().attention.refresh()
    found = staff().attention.list()
    if not found.readings:
        show_no_stores(actor())
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Attention", anchor=False)
        st.button("Read again", key="attention-again", icon=":material/refresh:", on_click=_read_again)
    with st.container(gap="xsmall"):
        is_reading = any(each.is_reading for each in found.readings)
        st.fragment(_follow, run_every=1 if is_reading else 30)(_outline(found))
    with st.container(gap="xsmall", key="notices-attention"):
        _show_gaps(found)
    readings, items = _filtered(found)
    waiting, shown = [each for each in items if not each.put_off], st.session_state.get(_SHOWN, _ROWS)
    show_rows(waiting[:shown], found)
    if not waiting:
        _show_empty(readings)
    elif len(waiting) > shown:
        label, more = f"Show more ({len(waiting) - shown} left)", {_SHOWN: shown + _ROWS}
        st.button(label, key="attention-more", on_click=st.session_state.update, args=(more,))
    show_put_off([each for each in items if each.put_off])


@guarded
def _read_again() -> None:
    staff().attention.refresh(asked=True)


@guarded
def _follow(drawn: object) -> None:
    """Says how old the list is, and draws the page again when the list itself has changed."""
    staff().attention.refresh()
    found = staff().attention.list()
    if _outline(found) != drawn:
        st.rerun()
    if times := [each.read_at for each in found.readings if each.read_at and not each.problem]:
        st.caption(f"{_were_read(len(times), len(found.readings))} {_ago(found.now - min(times))}. No model is used.")
    if reading := [each for each in found.readings if each.is_reading]:
        st.caption(f":material/progress_activity: :shimmer[Reading {literal(_names(reading))}]")


def _were_read(read: int, stores: int) -> str:
    if stores == 1:
        return "Read"
    how_many = counted(stores, "store") if read == stores else f"{read} of {stores} stores"
    return f"{how_many} was read" if read == 1 else f"{how_many} were read, the earliest"


def _outline(found: AttentionList) -> object:
    gaps = [(each.problem, each.caveats, each.read_at is None) for each in found.readings]
    items = [(each.store.slug, each.item, bool(each.put_off)) for each in found.items]
    return gaps, items, any(each.is_reading for each in found.readings)


def _show_gaps(found: AttentionList) -> None:
    by_problem: dict[str, list[StoreReading]] = {}
    for reading in (each for each in found.readings if each.problem):
        by_problem.setdefault(reading.problem, []).append(reading)
    for problem, readings in by_problem.items():
        times = [each.read_at for each in readings if each.read_at and each.store.enabled]
        older = f" What is listed is from {_ago(found.now - min(times))}." if times else ""
        st.warning(f"**Not read: {literal(_names(readings))}.** {literal(problem)}{older}", icon=":material/cloud_off:")
    if cut := [f"{each.store.name}: {' '.join(each.caveats)}" for each in found.readings if each.caveats]:
        st.info(
            f"**The list is incomplete, to limit the load on the store.** {literal(chr(10).join(cut))}",
            icon=":material/info:",
        )


def _filtered(found: AttentionList) -> tuple[Sequence[StoreReading], Sequence[ListedItem]]:
    slug = None
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(found.readings) > 1:
            names = {each.store.slug: each.store.name for each in found.readings}
            slug = st.selectbox(
                "Store",
                names,
                None,
                names.__getitem__,
                key="attention-store",
                placeholder="All stores",
                label_visibility="collapsed",
                width=240,
            )
        items = [each for each in found.items if slug in (None, each.store.slug)]
        counts = Counter(each.item.reason for each in items if not each.put_off)
        reason = st.pills(
            "Reason",
            [each for each in REASONS if counts[each] or each == st.session_state.get("attention-reason")],
            format_func=lambda reason: f"{REASONS[reason]} ({counts[reason]})",
            key="attention-reason",
            label_visibility="collapsed",
            wrap=True,
        )
    readings = [each for each in found.readings if slug in (None, each.store.slug)]
    return readings, [each for each in items if reason in (None, each.item.reason)]


def _show_empty(readings: Sequence[StoreReading]) -> None:
    clear = [each for each in readings if each.read_at and not (each.problem or each.caveats)]
    what = "Nothing of this kind" if st.session_state.get("attention-reason") else "Nothing"
    if len(clear) == len(readings):
        st.success(f"{what} needs attention.", icon=":material/task_alt:")
    elif clear:
        st.caption(f"{what} needs attention in the {counted(len(clear), 'store')} that could be read in full.")


def _ago(age: timedelta) -> str:
    return f"{format_timedelta(age, threshold=2, locale='en')} ago" if age >= timedelta(minutes=2) else "just now"


def _names(readings: Sequence[StoreReading]) -> str:
    names = ", ".join(each.store.name for each in readings[:_MAX_NAMED])
    return f"{names} and {len(readings) - _MAX_NAMED} more" if len(readings) > _MAX_NAMED else names
