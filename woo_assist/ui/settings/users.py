"""Accounts: the first one, the list, and the dialogs that add and change them."""

import streamlit as st

from woo_assist.access.actor import DEMO, Role
from woo_assist.access.passwords import SHORTEST
from woo_assist.access.users import NEEDS_PASSWORD, User
from woo_assist.errors import NotFound
from woo_assist.ui.dialogs import dialog, field_key
from woo_assist.ui.edits import Changes, Edits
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
    has_single_sign_on = staff().admin.has_single_sign_on()
    with st.container(gap="xsmall", width=WIDTH):
        for user in sorted(users, key=lambda user: not user.enabled):
            _row(user, can_sign_in=user.can_sign_in(has_single_sign_on))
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


def _row(user: User, *, can_sign_in: bool) -> None:
    lack = "" if can_sign_in else " :orange-badge[Needs a password]" if user.enabled else " :gray-badge[Disabled]"
    badges = f":violet-badge[{user.role.capitalize()}]{lack}"
    stores = f"Stores: {user.grants}" if user.stores else user.grants.capitalize()
    last = user.signed_in_at
    seen = f"Last signed in {last.astimezone(viewer_zone()):%d %b %Y}" if last else "Has not signed in"
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.markdown(f"**{literal(user.name)}** {badges}")
            st.caption(literal(" · ".join(filter(None, [stores, user.email, seen]))))
        if st.button("Edit", key=f"edit:{user.name}"):
            _edit_dialog(user.name)


@dialog("Add a user")
def _add_dialog() -> None:
    name = st.text_input("Name", key=field_key("new-name"), autocomplete="off")
    role, stores = _access_fields(Edits("new-user", in_form=False), Role.AGENT, None)
    typed = _password_fields("new")
    has_single_sign_on = staff().admin.has_single_sign_on()
    about = "With this, a password is optional." if has_single_sign_on else "Single sign-on is not set up yet."
    email = st.text_input(_EMAIL, key=field_key("new-email"), placeholder="Optional", help=about)
    if st.button("Add", key="add", type="primary"):
        user = staff().admin.add_user(name, role, typed_twice(*typed) or None, stores=stores, email=email)
        is_in = user.can_sign_in(has_single_sign_on)
        _done(f"{user.name} can sign in now." if is_in else f"{user.name} is added. {NEEDS_PASSWORD}")


@dialog("Edit a user")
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
        _edit_link(user)
        _edit_enabled(user)


@guarded
def _edit_access(user: User) -> None:
    edits = Edits(f"access-of-{user.name}", in_form=False)
    _access_fields(edits, user.role, user.stores)

    def save(changes: Changes) -> str:
        role = changes.get("role", user.role)
        has_all = role is Role.ADMIN or changes.get("all", user.stores is None)
        after = staff().admin.set_access(user.name, role, None if has_all else changes.get("stores", user.stores or ()))
        return f"{after.name} now has the {after.role} role, for {after.grants}."

    edits.save_button(save)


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
    def save(changes: Changes) -> str:
        staff().admin.set_email(user.name, changes["email"])
        return f"The address of {user.name} is saved."

    edits = Edits(f"email-of-{user.name}")
    with st.form(f"email:{user.name}"):
        edits.add(st.text_input, "email", _EMAIL, user.email or "")
        edits.save_button(save)


@guarded
def _edit_link(user: User) -> None:
    if not user.linked_to:
        if staff().admin.has_single_sign_on():
            _link(user)
        return
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        st.caption(literal(f"Linked to their identity at {user.linked_to}. Unlink it if that has been replaced."))
        if st.button("Unlink", key=f"unlink:{user.name}"):
            staff().admin.unlink(user.name)
            _done(f"{user.name} is signed out everywhere, and is linked again at their next single sign-on.")


def _link(user: User) -> None:
    with st.form(f"link:{user.name}"):
        code = st.text_input("Link code", key=field_key(f"link-code:{user.name}"), autocomplete="off")
        st.caption(
            "If the provider does not mark their address as verified, they are shown a code when they try to sign in. "
            "Take it only from them: its owner can then sign in to this account."
        )
        if st.form_submit_button("Link", key=f"link-identity:{user.name}"):
            staff().admin.link(user.name, code)
            _done(f"{user.name} is linked, and can use single sign-on.")


@guarded
def _edit_enabled(user: User) -> None:
    action = "Disable" if user.enabled else "Enable"
    about = "A disabled user is signed out at once. Their history stays."
    if st.button(f"{action} this account", key=f"{action.lower()}:{user.name}", help=about):
        staff().admin.set_enabled(user.name, not user.enabled)
        _done(f"{user.name} is {action.lower()}d.")


def _access_fields(edits: Edits, role: Role, stores: tuple[str, ...] | None) -> tuple[Role, list[str] | None]:
    about = list(_ROLES.values())
    role = edits.add(st.radio, "role", "Role", role, options=_ROLES, format_func=str.capitalize, captions=about)
    if role is Role.ADMIN or edits.add(st.toggle, "all", "All stores, those added later too", stores is None):
        return role, None
    granted = list(stores or ())
    labels = {slug: slug for slug in granted} | {store.slug: store_label(store) for store in staff().stores.list()}
    return role, edits.add(st.multiselect, "stores", "Stores", granted, options=labels, format_func=labels.__getitem__)


def _password_fields(key: str) -> tuple[str, str]:
    first, second = st.columns(2)
    hint = f"At least {SHORTEST} characters"
    return (
        first.text_input("Password", type="password", key=field_key(f"{key}-password"), placeholder=hint),
        second.text_input("Password again", type="password", key=field_key(f"{key}-password-again")),
    )


def _done(message: str) -> None:
    notify(message)
    st.rerun()
