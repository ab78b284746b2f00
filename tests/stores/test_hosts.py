"""What a host's habits come to for a tool, and so for the model."""

import pytest

from tests.support.hosts import BOM, PHP_NOTICE
from woo_assist.agent.tools import ToolError


@pytest.mark.parametrize("noise", [BOM, PHP_NOTICE])
def test_orders_are_the_same_behind_noise(toolbox, host, noise):
    clean = toolbox.run("orders_list").structured
    host.on().prefix(noise)
    assert toolbox.run("orders_list").structured == clean


@pytest.mark.parametrize(("page", "status"), [("firewall", 200), ("firewall", 403), ("maintenance", 503)])
def test_a_page_in_place_of_orders_is_never_no_orders(toolbox, host, page, status):
    getattr(host.on(), page)(status)
    with pytest.raises(ToolError, match=r"^Blocked by the host[^<]*$"):
        toolbox.run("orders_list")
