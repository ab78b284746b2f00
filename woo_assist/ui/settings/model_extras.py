"""Prices, and the extra fields and headers that some endpoints need."""

import json
from decimal import Decimal
from typing import NoReturn

import streamlit as st

from woo_assist.errors import InvalidInput
from woo_assist.settings.tuning import Tuning
from woo_assist.ui.session import guarded, notify, staff
from woo_assist.ui.settings.forms import WIDTH, Changes, Edits, save_entries, save_settings
from woo_assist.woo.money import Currency, parse_amount, shortest

_EXAMPLE = '{"temperature": 0.2}'


def show_prices(tuning: Tuning, names: list[str]) -> None:
    with st.expander("Prices", width=WIDTH):
        st.caption("US dollars for a million tokens. Telemetry works out costs from these.")
        for model, price in sorted(tuning.prices.items()):
            _entry("prices", model, f"{model}: ${shortest(price.prompt)} in, ${shortest(price.completion)} out")
        with st.form("price", border=False):
            model_column, in_column, out_column = st.columns([2, 1, 1])
            model_column.selectbox("Model", names, None, key="price-model", accept_new_options=True)
            in_column.text_input("Tokens in", key="price-in", placeholder="0.15")
            out_column.text_input("Tokens out", key="price-out", placeholder="0.60")
            st.form_submit_button("Set price", key="set-price", on_click=_set_price)


def show_extra_fields(tuning: Tuning) -> None:
    edits = Edits("extra-fields")
    stored = json.dumps(tuning.extra_fields, indent=2, ensure_ascii=False) if tuning.extra_fields else ""
    with st.expander("Extra request fields", width=WIDTH), st.form("extra-fields", border=False):
        st.text_area(
            "A JSON object that is added to every model request. A null removes a field.",
            stored,
            key=edits.key("extra_fields", stored),
            placeholder=_EXAMPLE,
        )
        edits.save_button(_save_extra_fields)


def show_extra_headers(tuning: Tuning) -> None:
    with st.expander("Extra headers", width=WIDTH):
        st.caption("Sent with every model request. A value may be a key, so it is not shown again.")
        for name in sorted(tuning.extra_headers):
            _entry("extra_headers", name, f"{name}: ••••••")
        with st.form("header", border=False):
            name_column, value_column = st.columns(2)
            name_column.text_input("Header", key="header-name", placeholder="X-Title")
            value_column.text_input("Value", key="header-value", type="password")
            st.form_submit_button("Set header", key="set-header", on_click=_set_header)


def _entry(setting: str, name: str, shown: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text(shown, width="stretch")
        removal = setting, {name: None}
        st.button("Remove", key=f"remove:{setting}:{name}", on_click=guarded(save_entries), args=removal)


@guarded
def _set_price() -> None:
    state = st.session_state
    price = {
        "prompt": _dollars("Tokens in", state["price-in"]),
        "completion": _dollars("Tokens out", state["price-out"]),
    }
    save_entries("prices", {(state["price-model"] or "").strip(): price})
    state.update({"price-model": None, "price-in": "", "price-out": ""})
    notify("The price is set.")


def _dollars(field: str, typed: str) -> Decimal:
    if not typed.strip():
        raise InvalidInput(f"{field}: give a price, or 0 if they are free.")
    try:
        return parse_amount(typed, Currency())
    except ValueError as error:
        raise InvalidInput(f"{field}: {error}.") from None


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
    notify("The header is set.")
