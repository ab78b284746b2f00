"""The extra fields and headers that some endpoints need."""

import json
from typing import NoReturn

import streamlit as st

from woo_assist.errors import InvalidInput
from woo_assist.settings.tuning import Tuning
from woo_assist.ui.edits import Changes, Edits
from woo_assist.ui.session import guarded, notify, staff
from woo_assist.ui.settings.forms import WIDTH, save_entries, save_settings, show_entry

_EXAMPLE = '{"temperature": 0.2}'


def show_extra_fields(tuning: Tuning) -> None:
    edits = Edits("extra-fields")
    stored = json.dumps(tuning.extra_fields, indent=2, ensure_ascii=False) if tuning.extra_fields else ""
    with st.expander("Extra request fields", width=WIDTH), st.form("extra-fields", border=False):
        st.caption("A JSON object that is added to every model request. A null removes a field.")
        edits.add(st.text_area, "extra_fields", "Fields", stored, placeholder=_EXAMPLE, label_visibility="collapsed")
        edits.save_button(_save_extra_fields)


def show_extra_headers(tuning: Tuning) -> None:
    with st.expander("Extra headers", width=WIDTH):
        st.caption("Sent with every model request. A value may be a key, so it is not shown again.")
        for name in sorted(tuning.extra_headers):
            show_entry("extra_headers", name, f"{name}: ••••••")
        with st.form("header", border=False):
            name_column, value_column = st.columns(2)
            name_column.text_input("Header", key="header-name", placeholder="X-Title")
            value_column.text_input("Value", key="header-value", type="password")
            st.form_submit_button("Set header", key="set-header", on_click=_set_header)


def _save_extra_fields(changes: Changes) -> None:
    try:
        fields = json.loads(changes["extra_fields"].strip() or "{}", parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        raise InvalidInput(
            f"The extra fields are not JSON: see line {error.lineno}, column {error.colno}. Write them like {_EXAMPLE}"
        ) from None
    if not isinstance(fields, dict):
        raise InvalidInput(f"The extra fields must be one JSON object, like {_EXAMPLE}")
    save_settings({"extra_fields": fields})


def _refuse_constant(name: str) -> NoReturn:
    raise InvalidInput(f"The extra fields hold {name}, which JSON does not have.")


@guarded
def _set_header() -> None:
    state = st.session_state
    name = state["header-name"].strip().removesuffix(":")
    other_spellings = {known: None for known in staff().admin.settings().extra_headers if known.lower() == name.lower()}
    save_entries("extra_headers", {**other_spellings, name: state["header-value"].strip()})
    state.update({"header-name": "", "header-value": ""})
    notify("The header is set, in place of its earlier value." if other_spellings else "The header is set.")
