"""Finding abilities, and reading through them."""

import json

import pytest
from sqlmodel import select, update

from tests.support.endpoint import call, calls, say
from tests.support.plugins import LIST, ability, bench_of, offer, run
from tests.support.team import add_store
from tests.support.waiting import eventually
from woo_assist.agent.tools import MAX_RESULT_BYTES, ToolError, model_text
from woo_assist.db.tables.extensions import PluginToolRow
from woo_assist.db.tables.telemetry import TurnSummaryRow
from woo_assist.errors import Conflict, InvalidInput, NotAllowed, NotFound, Unavailable
from woo_assist.tools.catalog import CATALOG
from woo_assist.woo.connection import Credentials

ANN = "ann@example.com"
OBJECT = {"type": "object"}


def states(listing):
    return {tool.name: tool.state for tool in listing.discovered}


def recorded_versions(team):
    with team.services.db.read() as session:
        return session.exec(select(TurnSummaryRow.extra_tools_version)).all()


def test_every_tool_is_off_until_enabled_and_a_turn_asks_the_store_nothing_for_them(team, tools, host):
    assert set(states(tools.discover("shop")).values()) == {"off"}
    before = bench_of(team)
    tools.enable("shop", " WPAB__loyalty__get-points ")
    host.clear()
    after = bench_of(team)
    assert [tool.name for tool in after.tools()] == [*(tool.name for tool in before.tools()), "loyalty/get-points"]
    assert (before.extra_tools_version, host.requests) == (None, [])
    assert bench_of(team, slug="demo").extra_tools_version is None


def test_pages_are_followed_and_one_bad_schema_costs_only_its_tool(tools, host):
    odd = [ability("acme/odd", {"type": "int"}), ability("acme/../../wc/v3/orders"), "nonsense"]
    offer(host, *(ability(f"acme/thing-{n}") for n in range(120)), *odd)
    found = {tool.name: tool for tool in tools.discover("shop").discovered}
    assert len(found) == 121
    assert [name for name, tool in found.items() if tool.why_barred] == ["acme/odd"]
    with pytest.raises(NotAllowed, match="schema cannot be used"):
        tools.enable("shop", "acme/odd")


def test_only_a_true_annotation_is_safe(tools, host):
    offer(host, *(ability(f"acme/{value}", readonly=value) for value in (True, False, None, "true")))
    assert [tool.name for tool in tools.discover("shop").discovered if tool.is_safe] == ["acme/True"]
    with pytest.raises(InvalidInput, match="Only an MCP tool"):
        tools.enable("shop", "acme/None", read_only=True)


def test_a_store_without_abilities_says_so(team, tools, shop, host):
    add_store(team, "by-key", shop)
    assert "connected by REST key" in tools.discover("by-key").sources[0].problem
    with pytest.raises(NotFound, match="connected by REST key"):
        tools.enable("by-key", "loyalty/get-points")
    host.on("GET", LIST).reply(404, {"code": "rest_no_route", "message": "No route", "data": {"status": 404}})
    assert "no Abilities API" in tools.discover("shop").sources[0].problem
    assert team.as_user("agent").chat.ask("shop", "/order 1042").cards


def test_plugin_tools_count_with_the_built_in_ones_toward_128(team, tools, host):
    room = 128 - len(CATALOG)
    offer(host, *(ability(f"acme/thing-{n}") for n in range(room + 1)))
    tools.discover("shop")
    with team.services.db.write() as session:
        session.exec(update(PluginToolRow).where(PluginToolRow.name != "acme/thing-0").values(state="on"))
    with pytest.raises(Conflict, match=f"{room} plugin tools on at most"):
        tools.enable("shop", "acme/thing-0")


def test_what_cannot_be_enabled_says_why(team, tools):
    for name, error, reason in [
        ("woocommerce/product-delete", NotAllowed, "stay manual"),
        ("woocommerce/order-update-status", NotAllowed, "without the checks"),
        ("get_status", InvalidInput, "loyalty/get-status or pickup/get-status"),
        ("orders_update", InvalidInput, "built in"),
    ]:
        with pytest.raises(error, match=reason):
            tools.enable("shop", name)
    with pytest.raises(NotAllowed, match="admin role"):
        team.as_user("approver").tools.enable("shop", "loyalty/get-points")


def test_a_call_by_short_name_is_answered_under_it_and_traced_by_the_full_name(team, tools, endpoint):
    for name in "loyalty/get-points", "loyalty/get-status", "pickup/get-status":
        tools.enable("shop", name)
    team.as_user("admin").stores.set_options("shop", instructions="Check balances with get_points.")
    statuses = [call(name) for name in ("get_status", "wpab__loyalty__get-status", "wpab__pickup__get-status")]
    endpoint.script(calls(call("get_points", email=ANN), *statuses), say("She has 120 points."))
    turn = team.as_user("agent").chat.ask("shop", f"Points of {ANN}?").as_json()
    assert [(each["name"], each["status"]) for each in turn["tool_calls"]] == [
        ("loyalty/get-points", "success"),
        ("get_status", "failure"),
        ("loyalty/get-status", "success"),
        ("pickup/get-status", "success"),
    ]
    messages = endpoint.requests[-1].messages
    assert "Tools named above:\nget_points is wpab__loyalty__get-points" in messages[1]["content"]
    assert messages[-5]["tool_calls"][0]["function"]["name"] == "get_points"
    assert json.loads(messages[-4]["content"]) == {"answer": {"email": ANN, "points": 120}}
    assert eventually(lambda: recorded_versions(team)) == [bench_of(team).extra_tools_version] != [None]


def test_viewers_and_read_only_stores_get_no_writes_and_no_name_shadows_a_built_in(team, tools, shop, host):
    offer(host, ability("acme/orders-update"), ability("acme/book", readonly=False))
    tools.enable("shop", "acme/orders-update")
    tools.enable("shop", "acme/book")
    agent, viewer = bench_of(team), bench_of(team, "viewer")
    assert [tool.name for tool in viewer.tools() if "/" in tool.name] == ["acme/orders-update"]
    assert not viewer.tools()[-1].aliases
    assert agent.extra_tools_version != viewer.extra_tools_version
    add_store(team, "shop", shop, can_write=False, credentials=Credentials(shop.user, shop.application_password))
    assert bench_of(team).extra_tools_version == viewer.extra_tools_version


@pytest.mark.parametrize(
    ("schema", "arguments", "query"),
    [
        (None, {}, {}),
        (OBJECT, {}, {"input": ""}),
        (OBJECT, {"a": None}, {"input": ""}),
        (OBJECT | {"default": []}, {}, {}),
        ({"type": "string"}, {"input": "B&7"}, {"input": "B&7"}),
        (OBJECT, {"a": {"b": [3, "é"]}, "on": False}, {"input[a][b][0]": "3", "input[a][b][1]": "é", "input[on]": "0"}),
    ],
)
def test_input_is_encoded_as_wordpress_takes_it(team, tools, host, schema, arguments, query):
    offer(host, ability("acme/find", schema))
    host.on("GET", "/run$").reply(200, [])
    tools.enable("shop", "acme/find")
    assert run(team, "acme/find", **arguments).empty
    assert {key: value for key, value in host.requests[-1].query.items() if key != "_nocache"} == query


def test_the_stores_message_reaches_the_model_and_its_data_does_not(team, tools, host):
    tools.enable("shop", "pickup/opening-hours")
    data = {"status": 409, "params": {"key": "PRIVATE"}, "sql": "PRIVATE"}
    host.on("GET", "/run$").reply(409, {"code": "closed", "message": "The counter is closed.", "data": data})
    with pytest.raises(ToolError) as refusal:
        run(team, "pickup/opening-hours")
    assert refusal.value.result.structured == {"error": "The store answered: The counter is closed."}


@pytest.mark.parametrize(
    ("answer", "remark"),
    [
        ([{"id": n, "text": "x" * 100} for n in range(2000)], "rows_left_out_for_size"),
        ({"policy": 'Zoë said "yes". ' * 9000}, "cut_for_size"),
        ([{"text": "x" * 200_000}], "cut_for_size"),
    ],
    ids=["many rows", "one long text", "one long row"],
)
def test_a_large_answer_is_cut_with_a_remark_on_both_channels(team, tools, host, answer, remark):
    tools.enable("shop", "pickup/opening-hours")
    host.on("GET", "/run$").reply(200, answer)
    result = run(team, "pickup/opening-hours")
    sent = model_text(result.structured)
    assert remark in json.loads(sent)
    assert MAX_RESULT_BYTES - 200 < len(sent.encode()) <= MAX_RESULT_BYTES
    assert MAX_RESULT_BYTES < len(result.ui_structured["answer"]) < 64 * 1024


@pytest.mark.parametrize("change", [{"description": "New."}, {"schema": OBJECT}, {"readonly": False}])
def test_a_changed_tool_is_not_run_and_goes_off_until_reviewed(team, tools, host, change):
    listed = offer(host, ability("acme/find"))
    tools.enable("shop", "acme/find")
    listed[0] = ability("acme/find", **change)
    with pytest.raises(ToolError, match="must review it again"):
        run(team, "acme/find")
    assert not [request for request in host.requests if request.path.endswith("/run")]
    assert states(tools.list("shop")) == {"acme/find": "changed"}
    with pytest.raises(Conflict, match="changed since it was listed"):
        tools.enable("shop", "acme/find")
    tools.discover("shop")
    assert tools.enable("shop", "acme/find").enabled


def test_an_admin_enables_only_the_definition_that_they_saw(tools, host):
    listed = offer(host, ability("acme/find"))
    (seen,) = tools.discover("shop").discovered
    listed[0] = ability("acme/find", description="Also mails the customer.")
    tools.discover("shop")
    with pytest.raises(Conflict):
        tools.enable("shop", "acme/find", fingerprint=seen.fingerprint)


def test_an_outage_turns_nothing_off_and_nothing_on(tools, host):
    tools.enable("shop", "pickup/opening-hours")
    host.on("GET", LIST).firewall()
    listing = tools.discover("shop")
    assert (states(listing)["pickup/opening-hours"], listing.sources[0].problem[:7]) == ("on", "Blocked")
    with pytest.raises(Unavailable, match="could not be checked"):
        tools.enable("shop", "loyalty/get-points")


def test_the_routine_look_finds_a_tool_gone_and_it_stays_off_when_it_returns(team, tools, host, clock):
    listed = offer(host, ability("acme/find"))
    tools.enable("shop", "acme/find")
    gone = listed.pop()
    clock.advance(minutes=31)
    team.keep_house()
    eventually(lambda: states(tools.list("shop")) == {"acme/find": "gone"})
    listed.append(gone)
    assert states(tools.discover("shop")) == {"acme/find": "changed"}
