"""A form's list of items: how many of each line, and in which other size."""

from zlib import crc32

import streamlit as st

from woo_assist.cards.forms import FormField, Pick
from woo_assist.cards.markup import dotted
from woo_assist.cards.product import ProductCard
from woo_assist.errors import NotAllowed, Unavailable
from woo_assist.ui.cards.place import Place
from woo_assist.ui.session import staff
from woo_assist.ui.text import literal
from woo_assist.values import JsonObject, Reference


def show_picks(field: FormField, key: str, place: Place) -> None:
    st.caption(literal(field.label))
    for pick in field.picks:
        row, label = _row_key(pick, key), literal(pick.label)
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.text_input(
                f"How many of {label}",
                placeholder="0",
                autocomplete="off",
                key=f"{row}-count",
                persist_state="session",
                label_visibility="collapsed",
                width=70,
            )
            st.markdown(f"of {pick.most} × {label}", width=260)
            if others := _others(pick, place):
                st.selectbox(
                    f"Instead of {label}",
                    others,
                    None,
                    others.__getitem__,
                    key=f"{row}-instead",
                    persist_state="session",
                    on_change=_count_the_line,
                    args=(row, pick),
                    placeholder="Another size or kind",
                    label_visibility="collapsed",
                    width=260,
                )


def picked(field: FormField, key: str) -> list[JsonObject]:
    state, rows = st.session_state, [(pick, _row_key(pick, key)) for pick in field.picks]
    return [item for pick, row in rows if (item := pick.item(state[f"{row}-count"], state.get(f"{row}-instead")))]


def _count_the_line(row: str, pick: Pick) -> None:
    """So that the count shows what choosing a size will do."""
    if st.session_state[f"{row}-instead"] and st.session_state[f"{row}-count"].strip() in ("", "0"):
        st.session_state[f"{row}-count"] = str(pick.most)


def _row_key(pick: Pick, key: str) -> str:
    return f"{key}-{crc32(f'{pick.sku} {pick.most}'.encode())}"


def _others(pick: Pick, place: Place) -> dict[str, str]:
    """Read when the form is first opened, and kept: so a label holds no stock, which the preview checks."""
    if not pick.swaps_within:
        return {}
    kept = f"variations-{place.key}-{pick.swaps_within}"
    if kept not in st.session_state:
        try:
            card = staff().search.card(place.store.slug, Reference("product", pick.swaps_within))
        except (Unavailable, NotAllowed) as error:
            st.caption(literal(f"Its other sizes could not be read. {error}"))
            return {}
        st.session_state[kept] = {
            f"id:{each.id.rpartition('/')[2]}": dotted(each.options, each.sku)
            for each in (card.variations if isinstance(card, ProductCard) else ())
            if each.is_published
        }
    return {sku: label for sku, label in st.session_state[kept].items() if sku != pick.sku}
