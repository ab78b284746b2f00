"""An order placed as the block checkout places it."""

from tests.support.api import Api, pick
from tests.support.orders import ADDRESS, unique

STORE_API = "/wc/store/v1"


def test_a_name_is_saved_as_html_and_found_only_so(api, store_url, goods):
    name = unique()
    typed = {"first_name": "Erin", "last_name": f"D'{name}", "company": "Hale & Sons", "country": "US", **ADDRESS}
    addresses = {"billing_address": typed | {"email": f"{name}@example.com"}, "shipping_address": typed}
    with Api(store_url, None) as browser:
        browser.headers["Cart-Token"] = browser.get(f"{STORE_API}/cart").headers["cart-token"]
        browser.create(f"{STORE_API}/cart/add-item", id=goods.product(virtual=True), quantity=1)
        form = browser.create(f"{STORE_API}/cart/update-customer", **addresses)
        placed = browser.create(
            f"{STORE_API}/checkout", **{kind: form[kind] for kind in addresses}, payment_method="bacs"
        )
    order = api.read(f"orders/{placed['order_id']}")
    assert pick(order, "created_via", "status") == ("store-api", "on-hold")
    assert pick(order["billing"], "last_name", "company") == (f"D&#8217;{name}", "Hale &amp; Sons")
    assert api.ids("orders", search=f"D&#8217;{name}") == [order["id"]]
    assert api.ids("orders", search=f"D'{name}") == api.ids("orders", search=f"D’{name}") == []
