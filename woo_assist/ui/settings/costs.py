"""The monthly cap, and the prices that costs are worked out from."""

from decimal import Decimal

import streamlit as st

from woo_assist.errors import InvalidInput
from woo_assist.settings.tuning import Tuning
from woo_assist.telemetry.spending import WARNING_SHARE
from woo_assist.ui.edits import Changes, Edits
from woo_assist.ui.session import guarded, notify, staff
from woo_assist.ui.settings.forms import WIDTH, heading, save_entries, save_settings, show_entry
from woo_assist.ui.telemetry.words import dollars
from woo_assist.ui.text import literal
from woo_assist.woo.money import Currency, parse_amount, shortest

# Each field of a price: its widget's key, its label and its placeholder.
_PRICE_FIELDS = {
    "prompt": ("price-in", "Tokens in", "0.15"),
    "completion": ("price-out", "Tokens out", "0.60"),
    "cached": ("price-cached", "From cache", "Same as in"),
    "cache_written": ("price-to-cache", "To cache", "Same as in"),
}


def show_costs(tuning: Tuning, names: list[str]) -> None:
    _cap(tuning)
    with st.expander("Prices", width=WIDTH):
        st.caption("US dollars for a million tokens. Telemetry and the monthly cap work out costs from these.")
        for model, price in sorted(tuning.prices.items()):
            show_entry("prices", model, f"{model}: {price}")
        with st.form("price", border=False):
            model_column, *columns = st.columns([2, 1, 1, 1, 1])
            model_column.selectbox("Model", names, None, key="price-model", accept_new_options=True)
            for column, (key, label, placeholder) in zip(columns, _PRICE_FIELDS.values(), strict=True):
                column.text_input(label, key=key, placeholder=placeholder)
            st.form_submit_button("Set price", key="set-price", on_click=_set_price)


def _cap(tuning: Tuning) -> None:
    edits, spending = Edits("monthly-cap"), staff().models.spending()
    stored = "" if spending.cap is None else shortest(spending.cap)
    with st.form("monthly-cap", width=WIDTH):
        heading("Monthly cap", f"Admins are warned at {WARNING_SHARE:.0%} of it. At the cap, only commands work.")
        spent = f"{'At least ' * bool(spending.unpriced)}{dollars(float(spending.dollars))}"
        if spending.cap is None:
            st.markdown(literal(f"{spent} spent this month (UTC)."))
        else:
            share = min(1.0, float(spending.dollars / spending.cap))
            st.progress(share, literal(f"{spent} of {dollars(float(spending.cap))} spent this month (UTC)."))
        used = {*spending.unpriced, *tuning.feature_models.values(), *filter(None, [staff().models.default()])}
        if unpriced := sorted(used - tuning.prices.keys()):
            st.caption(f":orange[A cap needs a price below for:] {literal(', '.join(unpriced))}")
        edits.add(st.text_input, "monthly_cap", "US dollars a month", stored, placeholder="No cap", width=240)
        edits.save_button(_save_cap)


def _save_cap(changes: Changes) -> None:
    save_settings({"monthly_cap": _dollars("Monthly cap", changes["monthly_cap"])})


@guarded
def _set_price() -> None:
    state = st.session_state
    price = {name: _dollars(label, state[key]) for name, (key, label, _) in _PRICE_FIELDS.items()}
    for name in ("prompt", "completion"):
        if price[name] is None:
            raise InvalidInput(f"{_PRICE_FIELDS[name][1]}: give a price, or 0 if they are free.")
    model = (state["price-model"] or "").strip()
    before = staff().admin.settings().prices.get(model)
    save_entries("prices", {model: price})
    state.update({"price-model": None} | {key: "" for key, *_ in _PRICE_FIELDS.values()})
    notify(f"The price is set, in place of {before}." if before else "The price is set.")


def _dollars(field: str, typed: str) -> Decimal | None:
    try:
        return parse_amount(typed, Currency()) if typed.strip() else None
    except ValueError as error:
        raise InvalidInput(f"{field}: {error}.") from None
