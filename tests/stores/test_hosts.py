"""What a host's habits come to for a tool, and so for the model."""

from dataclasses import replace

import pytest

from tests.support.hosts import BOM, PHP_NOTICE, answer
from tests.support.orders import call
from woo_assist.agent.tools import ToolError
from woo_assist.woo.orders import OrderNumber

pytestmark = pytest.mark.sqlite_is_enough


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


async def without_totals(request, forward):
    return replace(await forward(request), headers={})


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("orders_list", {}),
        ("orders_list", {"status": "processing", "per_page": 3, "page": 2}),
        ("orders_list", {"page": 99}),
        ("orders_list", {"search": "example com"}),
        ("customers_list", {"per_page": 1}),
        ("products_list", {"per_page": 5}),
        ("products_list", {"low_stock": True, "per_page": 2}),
        ("product_variations_list", {"product_id": 108, "per_page": 2}),
        ("analytics_products", {"period": "last_30_days", "per_page": 3}),
        ("analytics_orders", {"period": "last_120_days", "interval": "day"}),
        ("analytics_orders", {"period": "last_100_days", "interval": "day"}),
    ],
)
def test_a_list_is_the_same_without_its_total_headers(toolbox, host, tool, arguments):
    whole = toolbox.run(tool, **arguments).structured
    host.on().do(without_totals)
    assert toolbox.run(tool, **arguments).structured == whole


def test_an_old_renumbered_order_is_found_without_total_headers(toolbox, host):
    call(toolbox, "PUT", "orders/1003", meta_data=[{"key": "_order_number", "value": "JT-7"}])
    host.on().do(without_totals)
    assert toolbox.run("orders_get", order="JT-7").references[0].id == "1003"


@pytest.mark.parametrize("total", [10, 99, 100, 101, 200, 777, 50_000])
def test_a_list_is_counted_in_few_requests(toolbox, host, total):
    async def numbers(request, forward):
        page, size = int(request.query.get("page", 1)), int(request.query.get("per_page", 10))
        return answer(200, [{"id": at, "number": str(at)} for at in range(total)[(page - 1) * size : page * size]])

    host.clear()
    host.on().do(numbers)
    assert toolbox.wait(toolbox.reader.page(OrderNumber, "wc/v3/orders", {}))[1] == total
    assert len(host.requests) <= 20
