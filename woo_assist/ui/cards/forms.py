"""Draws a card's form, and files its proposal."""

from collections.abc import Callable
from typing import Any, assert_never
from zlib import crc32

import streamlit as st

from woo_assist.approvals.follow_ups import CannotPropose
from woo_assist.approvals.proposal import RecordState
from woo_assist.cards.base import Card
from woo_assist.cards.forms import Form, FormField
from woo_assist.errors import SignedOut, WooAssistError
from woo_assist.shop.plan import Call
from woo_assist.ui.cards.picks import picked, show_picks
from woo_assist.ui.cards.place import Place
from woo_assist.ui.cards.proposing import made_on
from woo_assist.ui.session import guarded, staff
from woo_assist.ui.text import literal


def show_form(form: Form, target: Card, place: Place, card_key: str) -> None:
    """`target` is the card itself, or one of its variations.

    It is no `st.form`, whose text stays in the browser until it is submitted, and is lost when the pane is left.
    """
    key = f"{card_key}-{target.id}-{form.name}"
    sent = _last_sent(key)
    # With the present value in its key, a field follows a refreshed card, and never sends an old value back.
    keys = {each.name: f"{key}-{each.name}-{crc32(each.present.encode())}-{sent}" for each in form.fields}
    with st.container(key=key):
        for each in form.fields:
            if each.kind == "items":
                show_picks(each, keys[each.name], place)
        is_wide = any(each.kind == "text" for each in form.fields)
        with st.container(gap="xsmall") if is_wide else st.grid(max(2, min(len(form.fields), 5)), min_column_width=130):
            for each in form.fields:
                _field(each, keys[each.name])
        show_refusal(place, card_key)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(
                f"Propose on {literal(place.store.name)}",
                key=f"{key}-propose",
                type="primary",
                on_click=_propose,
                args=(form, key, keys, target, place, card_key),
            )
            st.caption("You see a preview first. Nothing changes until it is confirmed.")


@guarded
def _propose(form: Form, key: str, keys: dict[str, str], target: Card, place: Place, card_key: str) -> None:
    def call() -> Call:
        return form.call({each.name: _typed(each, keys[each.name]) for each in form.fields})

    if id := propose_on_card(call, f"“{form.label}” on the card of {target.title}", place, card_key):
        st.session_state[f"{key}-proposed"] = id


def propose_on_card(call: Callable[[], Call], words: str, place: Place, card_key: str) -> str | None:
    """Gives the proposal's id. A refusal, of the call or of the proposal, is kept for `show_refusal`."""
    try:
        proposal = staff().approvals.propose(
            place.store.slug, call(), words=words, conversation_id=place.conversation_id, turn_id=place.turn_id
        )
    except SignedOut:
        raise
    except WooAssistError as refusal:
        st.session_state[f"{card_key}-refusal"] = refusal
        return None
    if proposal.id not in made_on(card_key):
        made_on(card_key).append(proposal.id)
    st.session_state[f"{card_key}-pane"] = None
    return proposal.id


def _last_sent(key: str) -> str:
    """The form's last proposal that reached the store, or may have. Until then, what was typed for it is kept."""
    if id := st.session_state.get(f"{key}-proposed"):
        results = [result for proposal in staff().approvals.get_many([id]) for result in proposal.results]
        if any(result.state.written or result.state is RecordState.UNKNOWN for result in results):
            st.session_state[f"{key}-sent"] = id
    return str(st.session_state.get(f"{key}-sent", ""))


def _typed(field: FormField, key: str) -> object:
    return picked(field, key) if field.kind == "items" else st.session_state[key]


def show_refusal(place: Place, card_key: str) -> None:
    if refusal := st.session_state.pop(f"{card_key}-refusal", None):
        st.error(literal(str(refusal)), icon=":material/error:")
        if isinstance(refusal, CannotPropose) and refusal.link:
            place.show_link(refusal.link, f"{card_key}-refusal-link")


def _field(field: FormField, key: str) -> None:
    label, start = literal(field.label), field.present or field.suggested
    kept: dict[str, Any] = {"key": key, "persist_state": "session"}
    match field.kind:
        case "line" | "count":
            st.text_input(label, start, placeholder=field.hint, autocomplete="off", **kept)
        case "text":
            st.text_area(label, start, height=90, **kept)
        case "choice":
            values = list(field.choices)
            chosen = values.index(start) if start in values else None
            st.selectbox(label, values, chosen, field.choices.__getitem__, placeholder="Choose", **kept)
        case "tick":
            st.checkbox(label, **kept)
        case "day":
            st.date_input(label, None, **kept)
        case "items":
            pass  # It takes the form's whole width, above the others.
        case _:
            assert_never(field.kind)
