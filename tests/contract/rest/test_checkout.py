"""An order placed as the block checkout places it."""

from tests.support.api import pick
from tests.support.orders import check_out, unique


def test_a_name_is_saved_as_html_and_found_only_so(api, store_url, goods):
    name = unique()
    placed = check_out(store_url, goods.product(virtual=True), last_name=f"D'{name}", company="Hale & Sons")
    order = api.read(f"orders/{placed}")
    assert pick(order, "created_via", "status") == ("store-api", "on-hold")
    assert pick(order["billing"], "last_name", "company") == (f"D&#8217;{name}", "Hale &amp; Sons")
    assert api.ids("orders", search=f"D&#8217;{name}") == [order["id"]]
    assert api.ids("orders", search=f"D'{name}") == api.ids("orders", search=f"D’{name}") == []
