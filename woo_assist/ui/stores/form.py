"""The form for a store's address and credentials. A failure keeps all that was typed but the secrets."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from woo_assist.access.actor import DEMO
from woo_assist.errors import InvalidInput, SignedOut, WooAssistError
from woo_assist.stores.report import KEYS_SCREEN, CheckFailed
from woo_assist.stores.status import StoreDetails
from woo_assist.stores.store import Store
from woo_assist.ui.edits import Edits
from woo_assist.ui.session import actor, notify, page, staff
from woo_assist.ui.stores.parts import STORE, go_to, next_attempt, secret_input, with_fix
from woo_assist.ui.text import literal
from woo_assist.woo.connection import Credentials

_REST_KEY, _PASSWORD = "REST key", "Application password"
_WHERE_FROM = {
    _REST_KEY: f"Make one under {KEYS_SCREEN}: Read/Write to allow changes, or Read to only look things up.",
    _PASSWORD: "Make one in WordPress under Users > Profile, for a shop manager or an administrator.",
}
_NEEDED = {_REST_KEY: "consumer key and secret", _PASSWORD: "user and application password"}


@dataclass(frozen=True)
class _Typed:
    url: str
    credentials: Credentials
    slug: str
    kind: str


def show_new_store() -> None:
    st.header("Connect a store", anchor=False)
    if actor().name == DEMO:
        st.info(
            "**Create the admin account first.** Until one exists, anyone at this computer is an admin, "
            "so the console holds only the demo store.",
            icon=":material/lock:",
        )
        label, icon = "Create the admin account", ":material/person_add:"
        st.page_link(page("settings"), label=label, icon=icon, query_params={"tab": "Users"})
        st.caption("Or run `woo-assist user add NAME --role admin`.")
    else:
        _form("stores:add", None, "Check and connect", lambda typed: _add(typed.slug, typed))


def show_reconnect(store: Store) -> None:
    details = staff().stores.details(store.slug)
    _form(f"stores:again:{store.slug}", details, "Check and connect again", lambda typed: _add(store.slug, typed))


def show_edit(store: Store) -> None:
    if store.is_demo:
        st.caption("The demo store is built in, so it has no address or credentials to edit.")
        return

    details = staff().stores.details(store.slug)

    def save(typed: _Typed) -> StoreDetails:
        given = typed.credentials
        if typed.kind != _kind_of(details) and not (given.key.strip() or given.secret.strip()):
            raise InvalidInput(f"Nothing was saved. To change how it is connected, type the new {_NEEDED[typed.kind]}.")
        return staff().stores.edit(
            store.slug, url=typed.url, key=given.key, secret=given.secret, key_in_query=given.in_query
        )

    _form(f"stores:edit:{store.slug}", details, "Check and save", save)


def _kind_of(stored: StoreDetails | None) -> str:
    return _PASSWORD if stored and not stored.uses_rest_key else _REST_KEY


def _add(slug: str, typed: _Typed) -> StoreDetails:
    given = typed.credentials
    return staff().stores.add(slug, typed.url, given.key, given.secret, key_in_query=given.in_query)


def _form(name: str, stored: StoreDetails | None, action: str, save: Callable[[_Typed], StoreDetails]) -> None:
    kind = st.segmented_control(
        "Connect with",
        list(_WHERE_FROM),
        key=f"{name}:kind:{_kind_of(stored)}",
        default=_kind_of(stored),
        required=True,
    )
    edits = Edits(name)
    with st.form(name):
        typed = _fields(name, edits, stored, kind)
        is_submitted = edits.submitted(action)
        if failure := st.session_state.pop(f"{name}:failure", None):
            st.error(failure, icon=":material/error:")
        if is_submitted:
            _submit(name, edits, lambda: save(typed))


def _fields(name: str, edits: Edits, stored: StoreDetails | None, kind: str) -> _Typed:
    store = stored.store if stored else None
    with st.container(horizontal=True):
        edits.add(
            st.text_input,
            "url",
            "Address",
            store.url if store else "",
            placeholder="shop.example.com",
            disabled=bool(store and store.removed),
        )
        about = "For the command line and for grants. It cannot be changed later."
        slug = "" if store else st.text_input("Short name", key=f"{name}:slug", placeholder="Optional", help=about)
    is_kept = bool(store and not store.removed) and kind == _kind_of(stored)
    with st.container(horizontal=True):
        if kind == _REST_KEY:
            key = secret_input("Consumer key", f"{name}:key", "Unchanged" if is_kept else "ck_…")
            secret = secret_input("Consumer secret", f"{name}:secret", "Unchanged" if is_kept else "cs_…")
        else:
            hint = "Unchanged" if is_kept else None
            key = st.text_input("WordPress user", key=f"{name}:user", placeholder=hint, autocomplete="off")
            secret = secret_input("Application password", f"{name}:password", hint)
    kept = " Stored credentials are never shown, and a new address needs them typed again." if is_kept else ""
    st.caption(literal(_WHERE_FROM[kind] + kept))
    if kind == _REST_KEY:
        edits.add(
            st.checkbox,
            "in-query",
            "Send the key in the query string",
            bool(stored and stored.key_in_query),
            help="Only for a host that strips the Authorization header. Its access log will then hold the key.",
        )
    in_query = kind == _REST_KEY and edits.value("in-query")
    return _Typed(edits.value("url"), Credentials(key, secret, in_query), slug, kind)


def _submit(name: str, edits: Edits, save: Callable[[], StoreDetails]) -> None:
    next_attempt()
    try:
        with st.spinner("Checking the store…"):
            store = save().store
    except SignedOut:
        raise
    except CheckFailed as error:
        st.session_state[f"{name}:failure"] = with_fix(error.problem, "**Nothing was saved.**")
    except WooAssistError as error:
        st.session_state[f"{name}:failure"] = literal(str(error))
    else:
        notify(f"{store.name} is connected, with {'read and write' if store.can_write else 'read-only'} access.")
        edits.start_over()
        go_to(**{STORE: store.slug})
    st.rerun()
