"""What every page starts from: what the browser's user can do, and a guard for all that Streamlit calls."""

import logging
from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Literal, ParamSpec, TypeVar

import streamlit as st

from woo_assist.access.actor import Actor
from woo_assist.console import Staff
from woo_assist.errors import SignedOut, WooAssistError
from woo_assist.resources import app_root
from woo_assist.ui.streamlit_internals import in_callback
from woo_assist.ui.text import literal
from woo_assist.web.sign_in_page import COOKIE

P = ParamSpec("P")
T = TypeVar("T")
PageName = Literal["chat", "inbox", "search", "attention", "approvals", "telemetry", "stores", "settings"]

UNEXPECTED = "Something went wrong in the console. The server's log has the details. Try again."
_NOTICES = "notices"
_ICONS: dict[PageName, str] = {
    "chat": "forum",
    "inbox": "inbox",
    "search": "search",
    "attention": "notifications",
    "approvals": "task_alt",
    "telemetry": "monitoring",
    "stores": "storefront",
    "settings": "settings",
}

log = logging.getLogger(__name__)
_staff_of_this_tab: Callable[[], Staff]
_checked: ContextVar[Actor | None] = ContextVar("checked", default=None)


def connect(staff_of_this_tab: Callable[[], Staff]) -> None:
    """Say, once for the process, how a tab finds its user."""
    global _staff_of_this_tab
    _staff_of_this_tab = staff_of_this_tab


def staff() -> Staff:
    """They check the sign-in on every call, so they may be handed to a download that runs later."""
    return _staff_of_this_tab()


def actor() -> Actor:
    """For choosing what to draw. It is read once for each run of a page, a fragment or a callback."""
    return _checked.get() or staff().account.me()


def sign_in_token() -> str:
    return str(st.context.cookies.get(COOKIE, ""))


def page(name: PageName) -> st.Page:
    """For `st.page_link` and `st.switch_page`. Only admins have "stores" and "settings"."""
    return st.Page(
        app_root() / "pages" / f"{name}.py",
        title=name.capitalize(),
        icon=f":material/{_ICONS[name]}:",
        url_path=name,
        default=name == "chat",
    )


def guarded(body: Callable[P, T]) -> Callable[P, T | None]:
    """For page bodies, fragments, dialogs and callbacks, under Streamlit's own decorator. A failure gives None."""

    @wraps(body)
    def guard(*args: P.args, **kwargs: P.kwargs) -> T | None:
        outer = _checked.get()
        try:
            # Streamlit runs fragments and callbacks without the page's own gate.
            _checked.set(actor())
            if not in_callback():
                # On a page that polls, Streamlit can run a slow callback twice.
                for icon, message in dict.fromkeys(st.session_state.pop(_NOTICES, ())):
                    st.toast(
                        literal(message), icon=f":material/{icon}:", duration="long" if icon == "error" else "short"
                    )
            return body(*args, **kwargs)
        except WooAssistError as error:
            if isinstance(error, SignedOut) and is_signed_out():
                st.rerun()
            _complain(str(error))
        except Exception:
            log.exception("%s failed", body.__qualname__)
            _complain(UNEXPECTED)
        finally:
            _checked.set(outer)
        return None

    return guard


def notify(message: str, *, icon: str = "check") -> None:
    """A literal toast on the next run. What a fragment's callback draws itself replaces the top of the page."""
    st.session_state.setdefault(_NOTICES, []).append((icon, message))


def is_signed_out() -> bool:
    try:
        staff().account.me()
    except SignedOut:
        return True
    return False


def _complain(message: str) -> None:
    if in_callback():
        notify(message, icon="error")
    else:
        st.error(literal(message), icon=":material/error:")
