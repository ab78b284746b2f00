"""The Erase a customer tab: find, look over what was found, and erase."""

import streamlit as st

from woo_assist.erasing.actions import Findings
from woo_assist.errors import Conflict
from woo_assist.ui.session import guarded, staff
from woo_assist.ui.settings.forms import WIDTH, heading
from woo_assist.ui.text import literal

_FOUND, _ERASED, _FORMS = "erasure-found", "erasure-erased", "erasure-forms"
_MOST_LISTED = 30


@guarded
def show_erasure() -> None:
    field = f"erasure-email-{st.session_state.get(_FORMS, 0)}"
    # Streamlit drops a field that is out of view. What was found for it goes too, and is never shown out of date.
    if field not in st.session_state:
        st.session_state.pop(_FOUND, None)
    with st.container(width=WIDTH):
        with st.form("erasure"):
            heading(
                "Erase a customer",
                "Removes their name, addresses, email and phone from the console's own records. You see what was "
                "found first. No store is read or changed.",
            )
            email = st.text_input("Their email address", key=field, autocomplete="off")
            is_asked = st.form_submit_button("Find", key="erasure-find", icon=":material/search:")
        if is_asked:
            st.session_state.pop(_FOUND, None)
            with st.spinner("Searching all conversations and proposals"):
                st.session_state[_FOUND] = staff().erasure.find(email)
        if erased := st.session_state.pop(_ERASED, None):
            _show_result(erased)
        elif found := st.session_state.get(_FOUND):
            _show_findings(found)


def _show_findings(found: Findings) -> None:
    if not found.places:
        st.info(literal(f"The console holds nothing under {found.email}."))
        _list("Out of reach", found.out_of_reach)
        return
    with st.container(border=True):
        st.markdown(f"**{literal(f'Found in {found.summary}.')}**")
        st.markdown("\n".join(f"- **{label}:** {_some(values)}" for label, values in found.details.items()))
        _list("Waiting proposals that erasing rejects", found.rejections)
        _list("Out of reach", found.out_of_reach)
        for obstacle in found.obstacles:
            st.warning(literal(f"{obstacle} Then press Find again."))
        with st.container(horizontal=True, vertical_alignment="center"):
            label, is_held_up = literal(f"Erase {found.email}"), bool(found.obstacles)
            is_asked = st.button(label, key="erasure-erase", type="primary", disabled=is_held_up)
            st.caption("It cannot be undone.")
        if is_asked:
            _erase(found.email)


def _erase(email: str) -> None:
    with st.spinner("Erasing"):
        try:
            st.session_state[_ERASED] = staff().erasure.erase(email)
        except Conflict as refusal:
            st.error(literal(str(refusal)), icon=":material/error:")
            return
        del st.session_state[_FOUND]
        st.session_state[_FORMS] = st.session_state.get(_FORMS, 0) + 1
    st.rerun()


def _show_result(erased: Findings) -> None:
    if erased.places:
        st.success(literal(f"Erased from {erased.summary}."), icon=":material/check:")
    else:
        st.info("Nothing was left to erase.")
    if erased.leftovers:
        st.warning(literal(erased.leftovers))
    _list("Out of reach", erased.out_of_reach)


def _some(values: list[str]) -> str:
    more = len(values) - _MOST_LISTED
    return literal(" · ".join(values[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else ""))


def _list(title: str, lines: list[str]) -> None:
    if lines:
        st.markdown("\n".join([f"**{title}**\n", *(f"- {literal(line)}" for line in lines)]))
