"""Polls that would draw nothing new never reach Streamlit, and all others do."""

from types import SimpleNamespace

import pytest
from starlette.testclient import TestClient
from starlette.websockets import WebSocket
from streamlit.proto.BackMsg_pb2 import BackMsg

from tests.support.pages import open_page
from tests.support.screen import send
from tests.support.team import add_account, tune
from tests.support.waiting import eventually
from woo_assist.ui import polling


@pytest.fixture
def socket(monkeypatch):
    """A tab's WebSocket, behind which stands an echo. Pages that are opened meanwhile are that tab's."""

    async def echo(scope, receive, send):
        socket = WebSocket(scope, receive, send)
        monkeypatch.setattr(polling, "st", SimpleNamespace(context=SimpleNamespace(headers=socket.headers)))
        await socket.accept()
        async for message in socket.iter_bytes():
            await socket.send_bytes(message)

    with TestClient(polling.drop_idle_polls(echo)).websocket_connect("/") as socket:
        yield socket
    assert not polling._tabs


def let_through(socket, *, by_timer=True):
    """How many of the page's fragments would run, if each were asked for now."""
    [fragments] = map(list, polling._tabs.values())
    assert fragments
    for fragment in fragments:
        poll = BackMsg(rerun_script={"fragment_id": fragment, "is_auto_rerun": by_timer})
        socket.send_bytes(poll.SerializeToString())
    socket.send_bytes(b"end")
    return len(list(iter(socket.receive_bytes, b"end")))


def test_an_idle_tab_runs_nothing_but_for_a_click_or_after_a_long_quiet(team, socket, monkeypatch):
    at = send(open_page(team, "chat", "agent", query={"store": "shop"}), "/note 1042 Called").run()
    assert (let_through(socket), let_through(socket, by_timer=False)) == (0, 2)
    at.run()
    monkeypatch.setattr(polling, "LONGEST_QUIET_SECONDS", 0)
    assert let_through(socket) == 2


@pytest.mark.parametrize("page", ["chat", "approvals"])
def test_a_tab_notices_what_is_done_elsewhere(team, socket, clock, page):
    agent = team.as_user("agent")
    turn = agent.chat.ask("shop", "/note 1042 Called")
    at = open_page(team, page, "agent", query={"conversation": turn.conversation_id})
    assert let_through(socket) == 0
    agent.approvals.reject(turn.proposals[0].id, "")
    assert let_through(socket) == 2  # The count, and the proposal.
    for change in (lambda: tune(team, writes_paused=True), lambda: add_account(team, "agent", "approver")):
        at.run()
        assert let_through(socket) == 0
        change()
        assert let_through(socket) == 1
    at.run()
    team.as_user("admin").admin.set_enabled("agent", False)
    assert let_through(socket) >= 1


def test_a_running_turn_is_drawn_only_as_it_moves(team, socket, host):
    chat, gate = team.as_user("agent").chat, host.on("GET").hold_before()
    turn = chat.send("shop", "/order 1042")
    eventually(lambda: chat.turn(turn.id).steps)
    open_page(team, "chat", "agent", query={"conversation": turn.conversation_id})
    assert let_through(socket) == 0
    gate.release()
    eventually(lambda: chat.turn(turn.id).outcome)
    assert let_through(socket) == 2  # Its words, and its card.
