"""The Erase a customer tab: find, look over what was found, and erase."""

import streamlit as st

from woo_assist.erasing.actions import Doubtful, Findings
from woo_assist.errors import Conflict
from woo_assist.ui.session import guarded, staff
from woo_assist.ui.settings.forms import WIDTH, heading
from woo_assist.ui.text import literal

_FOUND, _ERASED, _FORMS = "erasure-found", "erasure-erased", "erasure-forms"
_MOST_LISTED = 30
_FIT_IN_A_BOX = 6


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
                "Clears what the console holds about them and their orders. You see what was found first. The "
                "stores are asked which orders are theirs, and no store is changed.",
            )
            email = st.text_input("Their email address", key=field, autocomplete="off")
            is_asked = st.form_submit_button("Find", key="erasure-find", icon=":material/search:")
        if is_asked:
            st.session_state.pop(_FOUND, None)
            with st.spinner("Asking the stores, and searching the console's records"):
                st.session_state[_FOUND] = staff().erasure.find(email)
        if erased := st.session_state.pop(_ERASED, None):
            _show_result(erased)
        elif found := st.session_state.get(_FOUND):
            _show_findings(found)


def _show_findings(found: Findings) -> None:
    for sentence in found.unanswered:
        st.warning(literal(sentence), icon=":material/cloud_off:")
    if not (found.places or found.doubtful):
        st.info(literal(found.nothing_found))
        _list("Out of reach", found.out_of_reach)
        return
    with st.container(border=True):
        st.markdown(f"**{literal(f'Found in {found.summary}.' if found.places else found.nothing_found)}**")
        st.markdown("\n".join(f"- **{label}:** {_some(values)}" for label, values in found.details.items()))
        chosen = _choose(found.doubtful)
        _list("Waiting proposals that erasing rejects", found.rejections)
        _list("Unfinished tickets that erasing closes, with no reply", found.closings)
        _list("Out of reach", found.out_of_reach)
        for obstacle in found.obstacles:
            st.warning(literal(f"{obstacle} Then press Find again."))
        with st.container(horizontal=True, vertical_alignment="center"):
            label, is_held_up = literal(f"Erase {found.email}"), bool(found.obstacles) or not (found.places or chosen)
            is_asked = st.button(label, key="erasure-erase", type="primary", disabled=is_held_up)
            st.caption("It cannot be undone.")
        if is_asked:
            _erase(found.email, chosen)


def _choose(doubtful: list[Doubtful]) -> list[str]:
    if not doubtful:
        return []
    st.markdown("**In doubt**")
    st.caption("These name them, but may be someone else's. Tick those to erase whole. The rest lose only their email.")
    with st.container(height=300 if len(doubtful) > _FIT_IN_A_BOX else "content", border=False):
        return [each.id for each in doubtful if st.checkbox(literal(each.text), key=f"erasure-also-{each.id}")]


def _erase(email: str, also: list[str]) -> None:
    with st.spinner("Erasing"):
        try:
            st.session_state[_ERASED] = staff().erasure.erase(email, also)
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
    if erased.doubtful:
        st.info(f"Not erased, of those in doubt: {len(erased.doubtful)}.")
    if erased.leftovers:
        st.warning(literal(erased.leftovers))
    _list("Out of reach", erased.out_of_reach)


def _some(values: list[str]) -> str:
    more = len(values) - _MOST_LISTED
    return literal(" · ".join(values[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else ""))


def _list(title: str, lines: list[str]) -> None:
    if lines:
        st.markdown("\n".join([f"**{title}**\n", *(f"- {literal(line)}" for line in lines)]))
