"""Stopping and starting the server under an open tab."""

from contextlib import ExitStack
from threading import Timer

import httpx
import pytest

from tests.support.browser import free_port, serve
from tests.support.pages import serve_console, signed_in
from tests.support.team import variables_of
from woo_assist.resources import app_root
from woo_assist.shop.plan import Call

pytestmark = pytest.mark.browser


def test_a_stop_lets_an_apply_finish_and_the_sign_in_outlives_it(browser, environment, team, shop, host):
    key = shop.key, shop.secret
    orders = httpx.get(f"{shop.url}/wp-json/wc/v3/orders", auth=key, trust_env=False, timeout=60).json()
    approvals, port = team.as_user("agent").approvals, free_port()
    note = Call(tool="order_notes_add", arguments={"order": orders[0]["number"], "note": "Called the buyer."})
    proposal = approvals.propose("shop", note, words="Add a note")
    write = host.on("POST").hold_before()

    with ExitStack() as tabs:
        with serve_console(environment, port=port) as url:
            page = tabs.enter_context(signed_in(browser, url, team, "agent", "/approvals"))
            page.locator('[class*="-approve"] button').first.click()
            write.wait()
            # The store answers only after leaving this block has told the server to stop.
            Timer(2, write.release).start()
        assert (approvals.get(proposal.id).state, len(host.writes)) == ("applied", 1)

        command = ["-m", "streamlit", "run", app_root() / "app.py", "--server.port={port}"]
        with serve(command, env=variables_of(environment), port=port):
            page.reload()
            page.get_by_role("heading", name="Approvals").wait_for()
