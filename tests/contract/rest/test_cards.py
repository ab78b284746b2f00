"""What the console makes of shipments, subscriptions and prices with tax."""

import pytest

from tests.support.api import as_meta
from woo_assist.agent.tools import ToolError
from woo_assist.cards.index import read_cards


@pytest.fixture
def card(toolbox):
    def text(order):
        shown = toolbox.run("show_cards", references=[{"family": "order", "id": f"id:{order['id']}"}])
        return read_cards(shown.ui_structured)[0].text

    return text


def test_a_fulfillment_shows_with_what_is_still_to_ship(api, needs, toolbox, order, path, card):
    needs("fulfillments")
    one_mug = {"_items": [{"item_id": order["line_items"][0]["id"], "qty": 1}], "_shipment_provider": "royal-mail"}
    api.create(f"{path}/fulfillments", status="unfulfilled", meta_data=as_meta(one_mug | {"_tracking_number": "AB0GB"}))
    assert "No shipment recorded" in card(order)
    api.create(f"{path}/fulfillments", status="fulfilled", meta_data=as_meta(one_mug | {"_tracking_number": "AB1GB"}))
    text = card(order)
    assert "Partly shipped" in text and "Royal Mail · AB1GB" in text and "Still to ship: 1 × " in text
    assert toolbox.run("orders_get", order=f"id:{order['id']}").structured["delivery"] == "partly shipped"
    api.create(f"{path}/fulfillments", status="fulfilled", meta_data=as_meta(one_mug))
    assert "\nShipped " in (text := card(order)) and "Still to ship" not in text and "· AB0GB" not in text


def test_a_download_that_fulfils_itself_is_no_shipment(needs, buy, mug, ebook, card):
    needs("fulfillments")
    assert "No shipment recorded" in card(buy(line_items=[{"product_id": mug}, {"product_id": ebook()}]))


def test_a_tracking_plugins_shipment_shows_and_a_strange_address_is_no_link(api, needs, order, path, card):
    needs("tracking")
    number = f"{path.replace(str(order['id']), order['number'])}/shipment-trackings"
    api.create(number, tracking_provider="UPS", tracking_number="1Z1", date_shipped="2026-03-02")
    api.create(number, tracking_provider="Pigeon", tracking_number="PP1", custom_tracking_link="https://p.example/1")
    text = card(order)
    assert "UPS · 1Z1, 2 Mar 2026" in text and "Track UPS 1Z1: https://www.ups.com/" in text
    assert "https://p.example/1" in text and ": https://p.example/1" not in text


def test_a_subscription_is_no_order_and_a_renewal_says_what_it_renews(api, toolbox, subscribe, renew, card):
    path, _ = subscribe()
    toolbox.refresh_profile()
    id = api.read(path)["id"]
    with pytest.raises(ToolError, match="That is a subscription"):
        toolbox.run("orders_get", order=f"id:{id}")
    assert f"Renews subscription #{id}" in card(api.read(renew(path, "processing")))


def test_prices_that_include_tax_are_shown_as_the_buyer_saw_them(change, buy, card):
    change("settings/tax/woocommerce_prices_include_tax", value="yes")
    order = buy()
    text = card(order)
    assert f"| 2 | ${order['total']}" in text and f"Amounts include ${order['total_tax']} tax" in text
