"""Accounts: the first one, the list, and the dialogs that add and change them."""

import streamlit as st

from woo_assist.access.actor import DEMO, Role
from woo_assist.access.passwords import SHORTEST
from woo_assist.access.users import User
from woo_assist.errors import NotFound
from woo_assist.ui.session import actor, guarded, notify, staff
from woo_assist.ui.settings.forms import WIDTH, heading, store_label, typed_twice
from woo_assist.ui.settings.viewer_time import viewer_zone
from woo_assist.ui.text import literal

_ROLES = {
    Role.VIEWER: "Looks things up and sees telemetry",
    Role.AGENT: "Also proposes changes",
    Role.APPROVER: "Also reviews other people's proposals",
    Role.ADMIN: "Also manages stores, users and settings",
}
_EMAIL = "Email for single sign-on"


@guarded
def show_users() -> None:
    if actor().name == DEMO:
        _first_account()
        return
    with st.container(horizontal=True, vertical_alignment="bottom", width=WIDTH):
        words = (
            st.text_input("Find a user", key="find-user", placeholder="Name, role, store or email").casefold().split()
        )
        if st.button("Add a user", key="add-user", type="primary", icon=":material/person_add:"):
            _add_dialog()
    users = [
        user
        for user in staff().admin.list_users()
        if all(word in f"{user.name} {user.role} {user.grants} {user.email or ''}" for word in words)
    ]
    with st.container(gap="xsmall", width=WIDTH):
        for user in sorted(users, key=lambda user: not user.enabled):
            _row(user)
    if not users:
        st.caption("No user matches that.")


def _first_account() -> None:
    with st.form("first-account", width=560):
        heading(
            "Create the first account",
            "Until there is one, the console serves only this computer and the demo store. The first account is an "
            "admin, and keeps your conversations so far. From then on everyone signs in.",
        )
        name = st.text_input("Name", key="first-name", autocomplete="username")
        typed = _password_fields("first")
        submitted = st.form_submit_button("Create the admin account", key="create-first", type="primary")
    if submitted:
        staff().admin.add_user(name, Role.ADMIN, typed_twice(*typed))
        st.rerun()


def _row(user: User) -> None:
    badges = f":violet-badge[{user.role.capitalize()}]" + ("" if user.enabled else " :gray-badge[Disabled]")
    stores = f"Stores: {user.grants}" if user.stores else user.grants.capitalize()
    last = user.signed_in_at
    seen = f"Last signed in {last.astimezone(viewer_zone()):%d %b %Y}" if last else "Has not signed in"
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.markdown(f"**{literal(user.name)}** {badges}")
            st.caption(literal(" · ".join(filter(None, [stores, user.email, seen]))))
        if st.button("Edit", key=f"edit:{user.name}"):
            _edit_dialog(user.name)


@st.dialog("Add a user")
@guarded
def _add_dialog() -> None:
    name = st.text_input("Name", key="new-name", autocomplete="off")
    role, stores = _access_fields("new", Role.AGENT, None)
    typed = _password_fields("new")
    email = st.text_input(_EMAIL, key="new-email", placeholder="Optional", help="With this, a password is optional.")
    if st.button("Add", key="add", type="primary"):
        user = staff().admin.add_user(name, role, typed_twice(*typed) or None, stores=stores, email=email)
        _done(f"{user.name} can sign in now.")


@st.dialog("Edit a user")
@guarded
def _edit_dialog(name: str) -> None:
    user = next((user for user in staff().admin.list_users() if user.name == name), None)
    if user is None:
        raise NotFound(f"There is no user named {name}.")
    st.markdown(f"**{literal(name)}**")
    access, signing_in = st.tabs(["Role and stores", "Signing in"])
    with access:
        _edit_access(user)
    with signing_in:
        _reset_password(user)
        _edit_email(user)
        _edit_enabled(user)


@guarded
def _edit_access(user: User) -> None:
    role, stores = _access_fields(user.name, user.role, user.stores)
    if st.button("Save", key=f"save-access:{user.name}", type="primary"):
        after = staff().admin.set_access(user.name, role, stores)
        _done(f"{after.name} now has the {after.role} role, for {after.grants}.")


@guarded
def _reset_password(user: User) -> None:
    with st.form(f"reset:{user.name}"):
        typed = _password_fields(user.name)
        submitted = st.form_submit_button("Reset the password", key=f"reset-password:{user.name}")
    if submitted:
        staff().admin.reset_password(user.name, typed_twice(*typed))
        _done(f"The password of {user.name} is reset, and they are signed out everywhere.")


@guarded
def _edit_email(user: User) -> None:
    with st.form(f"email:{user.name}"), st.container(horizontal=True, vertical_alignment="bottom"):
        email = st.text_input(_EMAIL, user.email or "", key=f"{user.name}-email")
        submitted = st.form_submit_button("Save", key=f"save-email:{user.name}")
    if submitted:
        staff().admin.set_email(user.name, email)
        _done(f"The address of {user.name} is saved.")


@guarded
def _edit_enabled(user: User) -> None:
    action = "Disable" if user.enabled else "Enable"
    about = "A disabled user is signed out at once. Their history stays."
    if st.button(f"{action} this account", key=f"{action.lower()}:{user.name}", help=about):
        staff().admin.set_enabled(user.name, not user.enabled)
        _done(f"{user.name} is {action.lower()}d.")


def _access_fields(key: str, role: Role, stores: tuple[str, ...] | None) -> tuple[Role, list[str] | None]:
    roles = list(_ROLES)
    role = st.radio("Role", roles, roles.index(role), str.capitalize, key=f"{key}-role", captions=[*_ROLES.values()])
    if role is Role.ADMIN or st.toggle("All stores, those added later too", stores is None, key=f"{key}-all-stores"):
        return role, None
    labels = {slug: slug for slug in stores or ()} | {store.slug: store_label(store) for store in staff().stores.list()}
    return role, st.multiselect("Stores", labels, stores, labels.__getitem__, key=f"{key}-stores")


def _password_fields(key: str) -> tuple[str, str]:
    first, second = st.columns(2)
    hint = f"At least {SHORTEST} characters"
    return (
        first.text_input("Password", type="password", key=f"{key}-password", placeholder=hint),
        second.text_input("Password again", type="password", key=f"{key}-password-again"),
    )


def _done(message: str) -> None:
    notify(message)
    st.rerun()
