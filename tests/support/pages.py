"""Runs pages as a named user: under AppTest, or in a browser on the real server.

at = open_page(team, "approvals", "approver")

with serve_console(environment) as url, signed_in(browser, url, team, "agent", "/approvals") as page:
    ...
"""

from contextlib import contextmanager
from functools import cache

import streamlit as st
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest

from tests.support.browser import serve
from tests.support.forks import WOO_ASSIST
from tests.support.team import variables_of
from woo_assist.access.passwords import hash_password
from woo_assist.db.tables.access import AccountRow
from woo_assist.resources import app_root
from woo_assist.ui import session

PASSWORD = "correct horse battery"
LAPTOP = {"width": 1366, "height": 768}
PHONE = {"width": 420, "height": 860}


def open_page(console, name, user="demo", *, query=None, state=None):
    """The page inside the real navigation, after its first run. `at.switch_page(page_file(name))` moves on."""
    at = _app_test(console, user, _console_script, query=query, state=state)
    return at.switch_page(page_file(name)).run()


def run_as(console, user, script, *args, query=None, state=None):
    """Run a function as the whole script, for a part of a page. It must import what it uses."""
    return _app_test(console, user, script, args, query, state).run()


def page_file(name):
    return str(app_root() / "pages" / f"{name}.py")


def _app_test(console, user, script, args=(), query=None, state=None):
    # Looked up in each tab's own state, so that one test can hold tabs of several users.
    session.connect(lambda: st.session_state["staff under test"])
    at = AppTest.from_function(script, args=args, default_timeout=120)
    # Or each AppTest reads every installed package's metadata to look for components, of which the console has none.
    at._bidi_component_manager = BidiComponentManager()
    for key, value in {"staff under test": console.as_user(user), **(state or {})}.items():
        at.session_state[key] = value
    at.query_params.update(query or {})
    return at


def _console_script():
    from woo_assist.ui.shell import show_console

    show_console()


@contextmanager
def serve_console(environment, *, port=None, **variables):
    """`woo-assist serve` on this installation, as a process of its own. Gives its address."""
    environment.home.parent.mkdir(parents=True, exist_ok=True)
    with serve(
        [WOO_ASSIST, "serve", "--port", "{port}", "--no-browser"],
        env=variables_of(environment, **variables),
        cwd=environment.home.parent,
        port=port,
        ready_path="/readyz",
    ) as url:
        yield url


def give_password(console, user):
    """Let an existing account sign in with `PASSWORD`."""
    with console.services.db.write() as db_session:
        db_session.get_one(AccountRow, user).password_hash = _password_hash()


def sign_in(page, user, password=PASSWORD):
    """Fill in the sign-in page that `page` is on."""
    page.get_by_label("Name").fill(user)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()


@contextmanager
def signed_in(browser, url, console, user, path="/", *, viewport=LAPTOP, color_scheme="light"):
    """A browser of `user`'s own, on `path`. "demo" needs no sign-in, while there are no accounts."""
    with browser.new_context(viewport=viewport, color_scheme=color_scheme) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.goto(url + path)
        if user != "demo":
            give_password(console, user)
            sign_in(page, user)
        page.get_by_test_id("stHeaderLogo").or_(page.get_by_test_id("stSidebarLogo")).first.wait_for(state="attached")
        yield page


@cache
def _password_hash():
    return hash_password(PASSWORD)
