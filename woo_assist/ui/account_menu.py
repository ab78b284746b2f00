"""The menu under the user's name: who they are, their password, and signing out."""

import streamlit as st

from woo_assist.access.actor import DEMO, Actor, Role
from woo_assist.access.passwords import SHORTEST
from woo_assist.ui.session import actor, guarded, page, sign_in_token, staff
from woo_assist.ui.settings.audit import show_audit_log
from woo_assist.ui.settings.forms import typed_twice
from woo_assist.ui.text import literal
from woo_assist.web.sign_in_page import SIGN_OUT_PATH


def account_pages(user: Actor) -> list[st.Page]:
    pages = [st.Page(_show_account, title="Your account", icon=":material/person:", url_path="account")]
    if user.at_least(Role.APPROVER):
        pages.append(st.Page(_show_audit_log, title="Audit log", icon=":material/history:", url_path="audit"))
    if user.name != DEMO:
        pages.append(st.Page(_sign_out, title="Sign out", icon=":material/logout:", url_path=SIGN_OUT_PATH))
    return pages


@guarded
def _show_account() -> None:
    user = actor()
    st.title("Your account", anchor=False)
    with st.container(border=True, width=560, gap="xsmall"):
        st.markdown(f"**{literal(user.name)}** :violet-badge[{user.role.capitalize()}]")
        stores = "All stores" if user.stores is None else f"Stores: {', '.join(sorted(user.stores)) or 'none yet'}"
        st.caption(literal(stores))
    if user.name == DEMO:
        st.write("There are no accounts yet, so the console serves this computer only and asks nobody to sign in.")
        st.page_link(page("settings"), label="Create the first account", query_params={"tab": "Users"})
    elif staff().account.has_password():
        _password_form()
    else:
        st.write("You sign in through your identity provider, and have no password here.")


@guarded
def _password_form() -> None:
    with st.form("own-password", width=560, clear_on_submit=True):
        st.subheader("Change your password", anchor=False)
        current = st.text_input("Current password", type="password", autocomplete="current-password")
        new = st.text_input("New password", type="password", placeholder=f"At least {SHORTEST} characters")
        again = st.text_input("New password again", type="password")
        submitted = st.form_submit_button("Change password", type="primary")
    if submitted:
        staff().account.change_password(current, typed_twice(new, again), keep=sign_in_token())
        st.success("Your password is changed, and your other browsers are signed out.", width=560)


@guarded
def _show_audit_log() -> None:
    st.title("Audit log", anchor=False)
    show_audit_log()


@guarded
def _sign_out() -> None:
    staff().account.sign_out(sign_in_token())
    st.rerun()
