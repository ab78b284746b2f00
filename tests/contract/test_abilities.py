"""Abilities, through the whole console. Skipped on a real store without the demo's `pickup` and `loyalty`."""

from uuid import uuid4

import pytest

from tests.support.plugins import propose, run
from tests.support.team import add_account
from woo_assist.extensions.parameters import parameters_of


@pytest.fixture
def tools(admin_toolbox, console, credentials):
    user = credentials("user")
    admin, *_ = (add_account(console, role, role) for role in ("admin", "approver", "agent"))
    admin.stores.add("shop", admin_toolbox.reader.url, user.key, user.secret)
    if "loyalty/add-points" not in [tool.name for tool in admin.tools.discover("shop").discovered]:
        pytest.skip("the store has no test abilities")
    return admin.tools


def test_woocommerces_own_writes_and_nothing_else_are_barred(tools):
    found = tools.list("shop").discovered
    writes = {tool.name for tool in found if tool.name.startswith("woocommerce/") and not tool.is_safe}
    assert {tool.name for tool in found if tool.why_barred} == writes > {"woocommerce/product-delete"}


def test_every_schema_can_be_prepared(admin_toolbox):
    listing = admin_toolbox.api.get("wp-abilities/v1/abilities")
    if listing.status_code == 404:
        pytest.skip("the store has no Abilities API")
    for item in listing.json():
        assert set(parameters_of(item["input_schema"])) <= {"type", "properties", "required", "additionalProperties"}


def test_every_read_that_needs_no_argument_runs(console, tools):
    reads = [tool for tool in tools.list("shop").discovered if tool.is_safe and "required" not in tool.spec.parameters]
    assert {"pickup/opening-hours", "pickup/get-status", "loyalty/get-status"} <= {tool.name for tool in reads}
    for tool in reads:
        tools.enable("shop", tool.name)
        assert run(console, tool.name).structured["answer"]


def test_an_approved_write_shows_in_a_read(console, tools):
    email = f"points+{uuid4().hex[:8]}@example.com"
    tools.enable("shop", "loyalty/get-points")
    tools.enable("shop", "loyalty/add-points")
    proposal = propose(console, "loyalty/add-points", email=email, points=25)
    assert run(console, "loyalty/get-points", email=email).structured["answer"]["points"] == 0
    assert console.as_user("approver").approvals.approve(proposal.id).state == "applied"
    assert run(console, "loyalty/get-points", email=email).structured["answer"] == {"email": email, "points": 25}
