"""Choosing and checking models, and their limits."""

from typing import get_args

import streamlit as st

from woo_assist.errors import Unavailable
from woo_assist.llm.model_check import Grade, ModelReport
from woo_assist.settings.tuning import Feature, Tuning
from woo_assist.ui.edits import Changes, Edits
from woo_assist.ui.session import guarded, notify, staff
from woo_assist.ui.settings.costs import show_costs
from woo_assist.ui.settings.forms import WIDTH, add_number, heading, save_entries, save_settings
from woo_assist.ui.settings.model_extras import show_extra_fields, show_extra_headers
from woo_assist.ui.text import literal

_OFFERED = "offered-models"
_FEATURES: dict[Feature, str] = {
    "chat": "Chat",
    "reading": "Reading tickets",
    "summary": "Summaries",
    "draft_reply": "Writing replies",
}
_GRADES: dict[Grade, str] = {
    "good": ":green[:material/check_circle:]",
    "warning": ":orange[:material/warning:]",
    "bad": ":red[:material/cancel:]",
}


@guarded
def show_models() -> None:
    tuning, default = staff().admin.settings(), staff().models.default()
    why_off, can_try = staff().models.why_off(), staff().models.can_try()
    if why_off and not can_try:
        st.info(literal(why_off), icon=":material/info:", width=WIDTH)
    with st.container(border=True, width=WIDTH):
        state = f"The default model is {default}." if default else "No model is chosen yet, so only commands work."
        heading("Model", literal(state))
        offered = _offered() if can_try else []
        names = sorted({*offered, *tuning.feature_models.values(), *filter(None, [default])})
        _choose(tuning, names, default, can_try=can_try)
    _feature_models(tuning, names, default, offered)
    _limits(tuning)
    show_costs(tuning, names)
    show_extra_fields(tuning)
    show_extra_headers(tuning)


def _offered() -> list[str]:
    """Asked once for the tab, since a slow endpoint would hold up every click."""
    if _OFFERED not in st.session_state:
        try:
            with st.spinner("Asking the endpoint for its models"):
                st.session_state[_OFFERED] = staff().models.offered(), None
        except Unavailable as error:
            st.session_state[_OFFERED] = [], str(error)
    names, problem = st.session_state[_OFFERED]
    if problem:
        st.warning(literal(f"The models could not be listed, but you can type a name. {problem}"), width=WIDTH)
    with st.container(horizontal=True, vertical_alignment="center"):
        if names:
            st.caption(f"The endpoint offers {len(names)} model{'s' * (len(names) != 1)}.", width="content")
        elif not problem:
            st.caption("The endpoint offers no models. With Ollama, `ollama pull` fetches one.", width="content")
        st.button("List again", key="list-models", icon=":material/refresh:", type="tertiary", on_click=_forget_offered)
    return list(names)


@guarded
def _forget_offered() -> None:
    st.session_state.pop(_OFFERED, None)


def _feature_models(tuning: Tuning, names: list[str], default: str | None, offered: list[str]) -> None:
    edits = Edits("feature-models")
    with st.form("feature-models", width=WIDTH):
        heading("A model for each feature", "Choose one or type its name. Left empty, the default model answers.")
        for column, feature in zip([*st.columns(2), *st.columns(2)], get_args(Feature), strict=True):
            stored = tuning.feature_models.get(feature)
            edits.add(
                column.selectbox,
                feature,
                _FEATURES[feature],
                stored,
                clearable=True,
                options=names,
                placeholder=f"Default: {default or 'none'}",
                accept_new_options=True,
            )
            if stored and offered and not {stored, f"{stored}:latest"} & set(offered):
                column.caption(":orange[Not listed. If the endpoint refuses the name, the default answers.]")
        edits.save_button(_save_feature_models)


def _save_feature_models(changes: Changes) -> None:
    save_entries("feature_models", {feature: (name or "").strip() or None for feature, name in changes.items()})


@guarded
def _choose(tuning: Tuning, names: list[str], default: str | None, *, can_try: bool) -> None:
    likeliest = default or (names[0] if len(names) == 1 else None)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        model = st.selectbox(
            "Model",
            names,
            names.index(likeliest) if likeliest else None,
            key=f"model-to-check:{likeliest}",
            accept_new_options=True,
            label_visibility="collapsed",
            placeholder="Choose a model, or type its name",
        )
        about = "Tries one look-up, sent as a real turn sends it. No store is touched."
        clicked = st.button("Check this model", key="check-model", help=about, disabled=not (can_try and model))
        is_new = bool(model) and model != default
        st.button("Use this model", key="use-model", type="primary", disabled=not is_new, on_click=_use, args=(model,))
    if tuning.default_model:
        about = "WOO_ASSIST_CHAT_MODEL then names the default model, if it is set."
        st.button("Clear the choice", key="clear-model", type="tertiary", help=about, on_click=_use, args=("",))
    if clicked and model:
        with st.spinner("Waiting for the model", show_time=True):
            report = staff().models.check(model)
        _show_report(model, report)


@guarded
def _use(model: str) -> None:
    save_settings({"default_model": model})
    notify("Saved.")


def _show_report(model: str, report: ModelReport) -> None:
    if report.usable:
        st.success(literal(f"{model} can be used."))
    else:
        st.error(literal(f"{model} is not ready for staff."))
    for finding in report.findings:
        with st.container(gap=None):
            st.markdown(f"{_GRADES[finding.grade]} **{finding.name}:** {literal(finding.detail)}")
            if finding.advice:
                st.caption(literal(finding.advice))


def _limits(tuning: Tuning) -> None:
    edits = Edits("model-limits")
    with st.form("model-limits", width=WIDTH):
        heading("Limits", "A model on modest hardware may need longer.")
        names = "read_timeout_seconds", "turn_deadline_seconds", "turns_per_minute", "readings_per_hour"
        for column, name in zip(st.columns(len(names), vertical_alignment="bottom"), names, strict=True):
            with column:
                add_number(edits, tuning, name)
        edits.save_button(save_settings)
