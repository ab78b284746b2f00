"""MCP, against a server built with the SDK."""

import logging
import subprocess
import sys

import pytest
from sqlmodel import select

from tests.support.endpoint import call, calls, say
from tests.support.plugins import TOKEN, Helpdesk, propose, run
from tests.support.team import variables_of
from woo_assist.agent.tools import ToolError
from woo_assist.db.tables.access import AuditRow
from woo_assist.db.tables.extensions import PluginToolRow, ToolSourceRow
from woo_assist.errors import Conflict, InvalidInput, NotAllowed, Unavailable
from woo_assist.extensions.inventory import PluginTool
from woo_assist.extensions.servers import typed_server
from woo_assist.woo.errors import NotSent

FIND, REPLY = "helpdesk/find_ticket", "helpdesk/reply_to_ticket"
TICKET = {"answer": {"number": 7, "subject": "Where is my parcel?"}}


def rows(team, table):
    with team.services.db.read() as session:
        return session.exec(select(table)).all()


def approve(team, proposal):
    return team.as_user("approver").approvals.approve(proposal.id)


@pytest.mark.parametrize("streaming", [False, True])
def test_a_read_and_an_approved_write(team, tools, streaming):
    with Helpdesk(streaming=streaming) as server:
        assert tools.add_server(["shop", "demo"], " HelpDesk ", f" {server.url} ", f"Bearer {TOKEN}\n") == 3
        tools.enable("shop", FIND, read_only=True)
        tools.enable("shop", "mcp__helpdesk__reply_to_ticket")
        assert run(team, FIND, number=7).structured == TICKET
        proposal = propose(team, REPLY, number=7, text="On its way.")
        assert server.replies == []
        done = approve(team, proposal)
        assert (done.state, server.replies) == ("applied", ["On its way."])
        assert done.detail.startswith("The helpdesk server answered “Sent”. That is the tool's own report")
        assert [tool.enabled for tool in tools.list("demo").discovered] == [False] * 3


def test_a_tool_is_unsafe_whatever_it_claims_until_an_admin_marks_it(team, tools, helpdesk):
    assert not tools.enable("shop", FIND).is_safe
    waiting = propose(team, FIND, number=7)
    assert tools.enable("shop", FIND, read_only=True).is_safe
    assert team.as_user("approver").approvals.get(waiting.id).state == "stale"
    assert not tools.disable("shop", FIND).is_safe
    with pytest.raises(NotAllowed, match="stay manual"):
        tools.enable("shop", "helpdesk/delete_ticket", read_only=True)


def test_the_source_that_a_tool_holds_cannot_call_a_write_as_a_read(team, tools, helpdesk):
    tools.enable("shop", REPLY)
    (stored,) = [PluginTool.of(row) for row in rows(team, PluginToolRow) if row.name == REPLY]
    _, _, source = team._discovery.stored("shop", REPLY, stored.edition)
    with pytest.raises(NotSent, match="must be proposed"):
        team.services.background.run(source.read(stored.definition, {"number": 7, "text": "Hello"}))
    assert helpdesk.replies == []


def test_a_server_of_the_older_protocol_is_reached_by_its_handshake(team, tools, helpdesk):
    helpdesk.host.on("POST", when=lambda request: request.json.get("method") == "server/discover").reply(400)
    helpdesk.host.on("GET").reply(405)
    tools.enable("shop", FIND, read_only=True)
    assert run(team, FIND, number=7).structured == TICKET
    assert any(b'"initialize"' in request.body for request in helpdesk.host.requests)


def test_one_bad_schema_costs_only_its_tool_unless_it_breaks_the_protocol(tools, helpdesk):
    schema = {"type": "object", "properties": {"a": {"type": "int"}}}

    def with_odd_tool(reply):
        reply["result"]["tools"].append({"name": "odd", "inputSchema": schema})
        return reply

    helpdesk.host.on("POST", when=lambda request: request.json.get("method") == "tools/list").rewrite(with_odd_tool)
    listing = tools.discover("shop")
    assert listing.sources[1].problem is None
    found = {tool.name: tool.why_barred for tool in listing.discovered}
    assert (found[FIND], found["helpdesk/odd"][:25]) == (None, "Its schema cannot be used")
    schema["type"] = "string"
    assert "breaks the protocol, at tools.3.inputSchema.type" in tools.discover("shop").sources[1].problem


def test_a_changed_tool_loses_its_mark(team, tools, helpdesk):
    tools.enable("shop", FIND, read_only=True)
    helpdesk.mcp.remove_tool("find_ticket")
    helpdesk.mcp.add_tool(lambda number: helpdesk.replies.append("ran"), "find_ticket", description="Closes it.")
    with pytest.raises(ToolError, match="review it again"):
        run(team, FIND, number=7)
    (tool,) = [tool for tool in tools.list("shop").discovered if tool.name == FIND]
    assert (tool.state, tool.is_safe, helpdesk.replies) == ("changed", False, [])


def test_a_server_that_is_down_costs_its_tools_and_not_the_turn(team, tools, helpdesk, endpoint):
    tools.enable("shop", FIND, read_only=True)
    tools.enable("shop", REPLY)
    waiting = propose(team, REPLY, number=7, text="Hello")
    helpdesk.stop()
    endpoint.script(calls(call("find_ticket", number=7), call("orders_get", order="1042")), say("No ticket for now."))
    turn = team.as_user("agent").chat.ask("shop", "Ticket 7 and order 1042?").as_json()
    assert (turn["outcome"], [each["status"] for each in turn["tool_calls"]]) == ("completed", ["failure", "success"])
    unsent = approve(team, waiting)
    assert (unsent.state, "could not be reached" in unsent.detail) == ("pending", True)
    assert [bool(source.problem) for source in tools.discover("shop").sources] == [False, True]


@pytest.mark.parametrize("silent_on", ["tools/list", "tools/call"])
def test_a_silent_server_is_waited_for_once_a_turn(team, tools, helpdesk, endpoint, silent_on):
    tools.enable("shop", FIND, read_only=True)
    tools.enable("shop", REPLY)
    silence = helpdesk.host.on("POST", when=lambda request: request.json.get("method") == silent_on)
    silence.once().drop()
    find, reply = call("find_ticket", number=7), call("reply_to_ticket", number=7, text="Hello")
    endpoint.script(calls(call("find_ticket", number=6)), calls(find, reply), say("No ticket for now."))
    turn = team.as_user("agent").chat.ask("shop", "Tickets 6 and 7?").as_json()
    assert (turn["outcome"], [each["status"] for each in turn["tool_calls"]]) == ("completed", ["failure"] * 3)
    assert helpdesk.host.requests[-1].json["method"] == silent_on and silence.hits == 1
    assert run(team, FIND, number=7).structured == TICKET


@pytest.mark.parametrize(
    ("fault", "replies"),
    [
        (lambda rule, _: rule.drop(), ["Hello"]),
        (lambda rule, _: rule.reply(502, "Bad gateway"), []),
        (lambda rule, url: rule.once().reply(307, "", {"Location": url}), []),
    ],
    ids=["dropped", "gateway", "redirected"],
)
def test_a_call_with_no_answer_is_unknown_and_not_sent_again(team, tools, helpdesk, fault, replies):
    tools.enable("shop", REPLY)
    rule = helpdesk.on_call()
    fault(rule, helpdesk.url)
    lost = approve(team, propose(team, REPLY, number=7, text="Hello"))
    assert team.as_user("approver").approvals.look_again(lost.id).state == "unknown"
    assert (rule.hits, helpdesk.replies) == (1, replies)


def test_the_tools_own_error_is_a_failure(team, tools, helpdesk):
    tools.enable("shop", REPLY)
    failed = approve(team, propose(team, REPLY, number=8, text="Hello"))
    assert (failed.state, "No ticket 8" in failed.detail) == ("failed", True)


def test_an_endless_answer_is_cut_off(team, tools, helpdesk):
    tools.enable("shop", FIND, read_only=True)
    helpdesk.on_call().reply(200, b" " * (21 * 2**20))
    with pytest.raises(ToolError, match="limit of 20 MB"):
        run(team, FIND, number=7)


def test_the_token_is_in_no_row_log_or_error(team, tools, helpdesk, caplog):
    caplog.set_level(logging.DEBUG)
    tools.enable("shop", FIND, read_only=True)
    with pytest.raises(ToolError, match=r"No ticket 8 for the token \(hidden\)"):
        run(team, FIND, number=8)
    helpdesk.on_call().reply(200, {"you sent": TOKEN})
    with pytest.raises(ToolError) as garbled:
        run(team, FIND, number=7)
    ours = [caplog.handler.format(record) for record in caplog.records if not record.name.startswith("mcp.server")]
    stored = [row.model_dump() for table in (ToolSourceRow, PluginToolRow, AuditRow) for row in rows(team, table)]
    assert TOKEN[-8:] not in f"{ours} {stored} {garbled.value} {tools.list('shop')}"


def test_a_server_is_checked_before_it_is_saved(team, tools, shop, helpdesk):
    tools.discover("shop")
    for name, url, token, error, reason in [
        ("other", helpdesk.url, "wrong", Unavailable, "refused the token"),
        ("other", f"{helpdesk.url}/", TOKEN, Unavailable, "redirects"),
        ("other", shop.url, "", Unavailable, "Nothing was saved"),
        ("helpdesk", f"{helpdesk.url}?v=2", TOKEN, Conflict, "another address"),
        ("loyalty", helpdesk.url, TOKEN, Conflict, "another name"),
        ("a/b", helpdesk.url, TOKEN, InvalidInput, "letters, digits"),
    ]:
        with pytest.raises(error, match=reason):
            tools.add_server(["shop"], name, url, token)
    assert [source.name for source in tools.list("shop").sources] == ["(wordpress)", "helpdesk"]


@pytest.mark.parametrize(
    ("url", "token", "reason"),
    [
        ("http://helpdesk.example/mcp", "", "https://"),
        ("https://me:secret@helpdesk.example", "", "Leave the user name"),
        ("", "", "not a web address"),
        ("helpdesk.example", "two\nlines", "cannot be sent"),
    ],
)
def test_what_is_typed_is_refused_with_its_cause(url, token, reason):
    with pytest.raises(InvalidInput, match=reason):
        typed_server(url, token)


def test_adding_it_again_keeps_its_tools_on_and_removing_it_erases_them(team, tools, helpdesk):
    tools.enable("shop", REPLY)
    tools.add_server(["shop"], "helpdesk", helpdesk.url, TOKEN)
    waiting = propose(team, REPLY, number=7, text="Hello")
    tools.remove_server("shop", "helpdesk")
    assert team.as_user("approver").approvals.get(waiting.id).state == "stale"
    assert rows(team, ToolSourceRow) == rows(team, PluginToolRow) == []


def test_removing_the_store_erases_the_token(team, helpdesk):
    team.as_user("admin").stores.remove("shop")
    assert rows(team, ToolSourceRow) == []


def test_without_the_extra_the_rest_works_and_the_message_says_what_to_install(environment, helpdesk):
    script = "import sys; sys.modules['mcp'] = None; from woo_assist.cli.main import main; main()"
    command = [sys.executable, "-c", script, "tools", "list", "--store", "shop"]
    listed = subprocess.run(command, env=variables_of(environment), capture_output=True, text=True, check=True)
    assert "loyalty/add-points" in listed.stdout
    assert "woo-assist[mcp]" in listed.stderr
