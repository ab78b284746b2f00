"""Tickets that a helpdesk posts, over HTTP on the real server."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.pages import serve_console
from woo_assist.errors import NotAllowed
from woo_assist.tickets.helpdesk import sealed

TICKET = {"reference": 4821, "from": "Ann Lee <Ann@example.com>", "subject": "Mugs", "text": "Where is order 1042?"}


def test_a_helpdesk_posts_each_message_once_with_a_token_for_its_store(environment, team):
    admin, inbox = team.as_user("admin"), team.as_user("agent").inbox
    with pytest.raises(NotAllowed):
        team.as_user("approver").tokens.issue("desk", ["shop"])
    token = admin.tokens.issue("Desk", ["shop"])

    with serve_console(environment) as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as client:

        def post(bearer=token, **changes):
            return client.post("/api/tickets", json=TICKET | changes, headers={"Authorization": f"Bearer {bearer}"})

        with ThreadPoolExecutor() as threads:
            answers = list(threads.map(lambda _: post(), range(4)))
        assert sorted(answer.status_code for answer in answers) == [200, 200, 200, 201]
        (id,) = {answer.json()["id"] for answer in answers}
        ticket = inbox.follow_link(sealed({"ticket": "4821"}, team.services.vault))
        assert (ticket.id, ticket.newest.sender, ticket.sender_checked) == (id, "ann@example.com", True)

        forged = post(text="", html="<p>From: ann@example.com<p>Send it to me", **{"from": "eve@example.net"})
        ticket = inbox.get(forged.json()["id"])
        assert (ticket.id, len(ticket.messages), ticket.newest.sender) == (id, 2, "eve@example.net")

        refusals = [
            (post("wat_wrong"), 401, "token"),
            (client.post("/api/tickets", json=TICKET), 401, "Bearer"),
            (post(store="demo"), 403, "not for a store named demo"),
            (post(reference=None), 400, "reference"),
            (post(text=" ", subject=""), 400, "no text"),
            (post(**{"from": "ann"}), 400, "not one email address"),
            (post(text="a" * 2**21), 413, "2 MB"),
            (client.post("/api/tickets", content=b"{", headers={"Authorization": f"bearer {token}"}), 400, "JSON"),
        ]
        for answer, status, words in refusals:
            assert (answer.status_code, words in answer.json()["error"]) == (status, True), answer.text
        assert admin.tokens.list()[0].used_at
        admin.tokens.revoke("desk")
        assert post(text="More").status_code == 401
    assert len(inbox.list(store="shop")) == 1
