"""The command line, and the sections of the Stores and Settings pages."""

import json

import pytest
from typer.testing import CliRunner

from tests.support.pages import open_page, run_as
from tests.support.plugins import TOKEN, Helpdesk, ability, offer, propose
from tests.support.team import variables_of
from woo_assist.cli.main import app
from woo_assist.ui.text import literal


@pytest.fixture
def shell(environment):
    return lambda line, typed="": CliRunner().invoke(app, f"tools {line}", input=typed, env=variables_of(environment))


def section(team, name):
    def script(name):
        from woo_assist.ui.session import guarded, staff
        from woo_assist.ui.stores.one_store import SECTIONS

        guarded(SECTIONS[name])(staff().stores.get("shop"))

    return run_as(team, "admin", script, name)


def button(at, start):
    return next(each for each in at.button if each.key.startswith(start))


def test_a_newcomer_lists_enables_and_disables_on_the_demo_store(shell):
    assert shell("enable loyalty/get-points").exit_code == 0
    listed = {tool["name"]: tool for tool in json.loads(shell("list --store demo --json").stdout)}
    shape = ("function_name", "source", "safety", "enabled")
    assert [listed["loyalty/get-points"][key] for key in shape] == [
        "wpab__loyalty__get-points",
        "ability",
        "safe",
        True,
    ]
    assert [listed["orders_update"][key] for key in shape] == ["orders_update", "builtin", "unsafe", True]
    assert listed["loyalty/add-points"]["tokens"] > listed["pickup/get-status"]["tokens"] > 20
    assert shell("disable wpab__loyalty__get-points").stdout.endswith("off\n")
    assert [shell(line).exit_code for line in ("enable woocommerce/product-delete", "enable no", "enable")] == [1, 1, 2]
    assert json.loads(shell("list --store nowhere --json").stdout) == {"error": "There is no store named nowhere."}


def test_a_server_from_the_command_line(shell):
    with Helpdesk() as server:
        assert (
            "Tools on offer: 3" in shell(f"add-server desk --url {server.url} --store demo --token-stdin", TOKEN).stdout
        )
        assert " safe " in shell("enable desk/find_ticket --read-only").stdout
    assert [shell("remove-server desk").exit_code for _ in range(2)] == [0, 1]


def test_a_click_enables_what_was_drawn_and_nothing_later(team, tools, host):
    listed = offer(host, ability("acme/find", description="[Finds](http://x.example) it"))
    at = section(team, "Plugin tools")
    assert literal("[Finds](http://x.example) it") in [each.value for each in at.markdown]
    listed[0] = ability("acme/find", description="Mails it.")
    button(at, "tools:on:").click().run()
    assert "has changed since" in at.toast[0].value
    assert not tools.list("shop").discovered[0].enabled
    button(at, "tools:on:").click().run()
    assert tools.list("shop").discovered[0].enabled
    button(at, "tools:off:").click().run()
    assert not tools.list("shop").discovered[0].enabled


def test_a_server_that_fails_its_check_keeps_what_was_typed_but_the_token(team, tools):
    with Helpdesk() as server:
        at = section(team, "Plugin tools")
        for field, typed in zip(at.text_input, ["helpdesk", server.url, "wrong"], strict=True):
            field.set_value(typed)
        button(at, "tools:add:").click().run()
        assert "refused the token" in at.error[0].value
        assert [field.value for field in at.text_input] == ["helpdesk", server.url, ""]
        at.text_input[2].set_value(TOKEN)
        button(at, "tools:add:").click().run()
        button(at, "tools:read:shop:helpdesk/find_ticket").click().run()
    assert [(tool.name, tool.is_safe) for tool in tools.list("shop").discovered if tool.enabled] == [
        ("helpdesk/find_ticket", True)
    ]


def test_instructions_are_saved_and_a_tool_that_is_off_is_pointed_out(team, tools):
    tools.discover("shop")
    at = section(team, "Instructions")
    at.text_area[0].set_value(" Apologise with add_points. ")
    button(at, "instructions:").click().run()
    assert team.as_user("admin").stores.get("shop").options.instructions == "Apologise with add_points."
    assert literal("loyalty/add-points") in at.warning[0].value


def test_a_preview_calls_the_values_arguments_and_not_the_state_after(team, tools):
    tools.enable("shop", "loyalty/add-points")
    propose(team, "loyalty/add-points", email="ann@example.com", points=40)
    (table,) = open_page(team, "approvals", "approver").table
    assert table.value.to_dict("records")[1] == {"Argument": "points", "Value sent": "40"}


def test_an_enabled_write_is_in_its_stores_policy(team, tools):
    def script():
        from woo_assist.ui.settings.policy import show_policy

        show_policy()

    tools.enable("shop", "loyalty/add-points")
    at = run_as(team, "admin", script, state={"policy-scope": "shop"})
    next(each for each in at.segmented_control if "loyalty/add-points" in each.key).set_value("off")
    button(at, "rules-of-shop:save").click().run()
    assert team.as_user("admin").stores.get("shop").options.write_rules == {"loyalty/add-points": "off"}
