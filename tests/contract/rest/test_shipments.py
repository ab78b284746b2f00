"""Shipments in WooCommerce's Fulfillments and in Advanced Shipment Tracking."""

import pytest

from tests.support.api import as_meta, meta, pick, refused
from tests.support.orders import unique

NUMBER = "1Z999AA10123456784"
UPS = f"https://www.ups.com/track?tracknum={NUMBER}"


def progress(api, path):
    order = api.read(path)
    return order["status"], meta(order).get("_fulfillment_status")


@pytest.fixture
def parcel(needs, order):
    """Gives the meta data of a fulfillment of so many mugs."""
    needs("fulfillments")
    tracking = {"_tracking_number": NUMBER, "_shipment_provider": "ups", "_tracking_url": UPS}
    return lambda qty: as_meta({"_items": [{"item_id": order["line_items"][0]["id"], "qty": qty}], **tracking})


@pytest.fixture
def trackings(needs, path):
    needs("tracking")
    return f"{path}/shipment-trackings"


@pytest.mark.parametrize(
    ("extension", "route"),
    [("fulfillments", "{}/fulfillments"), ("tracking", "{}/shipment-trackings"), ("subscriptions", "{}/subscriptions")],
)
def test_what_the_status_report_lists_has_its_route(api, needs, path, extension, route):
    needs(extension)
    assert api.read(route.format(path)) == []


def test_a_repeated_fulfillment_ships_and_mails_again_and_the_status_stays(api, parcel, path, new_mail):
    for count, state in enumerate(["partially_fulfilled", "fulfilled", "fulfilled"], 1):
        api.create(f"{path}/fulfillments?notify_customer=true", status="fulfilled", meta_data=parcel(1))
        assert (progress(api, path), len(new_mail())) == (("processing", state), count)
    shipments = api.read(f"{path}/fulfillments")
    assert [pick(each, "status", "is_fulfilled") for each in shipments] == [("fulfilled", "1")] * 3
    assert meta(shipments[0])["_date_fulfilled"].endswith("Z")
    assert sum(f"Tracking: {NUMBER}, Provider: ups" in note for note in api.notes(path)) == 3
    assert api.ids("orders", search=NUMBER) == []


def test_only_the_status_fulfils_and_only_a_flag_mails(api, parcel, path, new_mail):
    body = {"is_fulfilled": True, "notify_customer": True, "meta_data": parcel(2)}
    assert api.post(f"{path}/fulfillments", json=body).json()["message"] == "Invalid fulfillment status."
    id = api.create(f"{path}/fulfillments", **body, status="unfulfilled")["id"]
    assert pick(api.read(f"{path}/fulfillments/{id}"), "status", "is_fulfilled") == ("unfulfilled", "0")
    assert progress(api, path) == ("processing", "unfulfilled")
    assert api.put(f"{path}/fulfillments/{id}", json={"status": "fulfilled"}).json()["data"]["params"] == ["meta_data"]
    api.change(f"{path}/fulfillments/{id}", status="fulfilled", meta_data=parcel(2))
    assert (progress(api, path), new_mail()) == (("processing", "fulfilled"), [])
    api.delete(f"{path}/fulfillments/{id}").raise_for_status()
    assert (api.read(f"{path}/fulfillments"), progress(api, path)) == ([], ("processing", None))


def test_a_fulfillment_needs_items_but_not_the_orders_own(api, parcel, path):
    def post(items):
        return api.post(f"{path}/fulfillments", json={"status": "fulfilled", "meta_data": as_meta({"_items": items})})

    api.change(path, status="cancelled")
    assert post([]).json()["message"] == "The fulfillment should contain at least one item."
    assert post([{"item_id": "7", "qty": 1}]).json()["message"] == "Invalid item."
    assert post([{"item_id": 99999999, "qty": 50}]).status_code == 201


def test_a_correction_replaces_every_key(api, parcel, path, new_mail):
    shipment = (
        f"{path}/fulfillments/{api.create(f'{path}/fulfillments', status='fulfilled', meta_data=parcel(2))['id']}"
    )
    number = as_meta({"_tracking_number": "1ZNEW"})
    assert api.put(shipment, json={"meta_data": number}).status_code == 400
    for _ in range(2):
        api.change(shipment, meta_data=parcel(2)[:1] + number, notify_customer=True)
    assert meta(api.read(shipment)).keys() == {"_items", "_tracking_number", "_date_fulfilled"}
    assert ["has been updated" in subject for subject in new_mail()] == [True, True]


def test_the_carrier_is_guessed_from_a_number(api, parcel, path):
    guess = api.read(f"{path}/fulfillments/lookup", tracking_number=NUMBER)
    assert pick(guess, "shipping_provider", "tracking_url") == ("ups", UPS)
    assert api.read(f"{path}/fulfillments/lookup", tracking_number="?") == []


def test_a_download_fulfils_itself(api, needs, buy, mug, ebook):
    needs("fulfillments")
    order = buy(line_items=[{"product_id": mug}, {"product_id": ebook()}])
    (shipment,) = api.read(f"orders/{order['id']}/fulfillments")
    assert meta(shipment)["_items"] == [{"item_id": order["line_items"][1]["id"], "qty": 1}]
    assert progress(api, f"orders/{order['id']}") == ("processing", "partially_fulfilled")


def test_tracking_is_repeated_replaced_and_deleted_without_mail(api, trackings, path, new_mail):
    for carrier in ("UPS", "ups"):
        added = api.create(trackings, tracking_provider=carrier, tracking_number=NUMBER, date_shipped="2026-03-02")
        assert pick(added, "tracking_provider", "tracking_link", "date_shipped") == ("UPS", UPS, "2026-03-02")
    stored = meta(api.read(path))["_wc_shipment_tracking_items"]
    assert [pick(entry, "tracking_provider", "tracking_number") for entry in stored] == [("ups", NUMBER)] * 2
    assert api.notes(path)[-1] == f"Order was shipped with UPS and tracking number is: {NUMBER}"
    assert refused(api.put(f"{trackings}/{added['tracking_id']}", json={})) == (404, "rest_no_route")
    only = api.create(trackings, tracking_provider="UPS", tracking_number="1ZNEW", replace_tracking=1)
    assert [entry["tracking_number"] for entry in api.read(trackings)] == ["1ZNEW"]
    api.delete(f"{trackings}/{only['tracking_id']}").raise_for_status()
    assert (api.read(trackings), api.read(path)["status"], new_mail()) == ([], "processing", [])
    assert "_wc_shipment_tracking_items" not in meta(api.read(path))


def test_tracking_completes_even_a_cancelled_order(api, trackings, path, new_mail):
    api.change(path, status="cancelled")
    for _ in range(2):
        api.create(trackings, tracking_provider="UPS", tracking_number=NUMBER, status_shipped=1)
    assert (api.read(path)["status"], len(new_mail())) == ("completed", 1)


def test_an_unknown_carrier_is_taken_and_has_no_name(api, trackings):
    assert api.read(f"{trackings}/providers")["United States (US)"]["UPS"] == UPS.replace(NUMBER, "%number%")
    pigeon = {"tracking_provider": "Pigeon Post", "tracking_number": "PP1"}
    assert pick(api.create(trackings, **pigeon), "tracking_provider", "tracking_link") == ("", "")
    link = "https://pigeon.example/PP1"
    assert api.create(trackings, **pigeon, custom_tracking_link=link)["tracking_link"] == link


def test_with_sequential_numbers_tracking_lands_on_the_order_whose_number_is_the_id(api, needs, trackings, buy, order):
    needs("numbering")
    other = buy()["id"]
    api.change(f"orders/{order['id']}", meta_data=as_meta({"_order_number": unique()}))
    api.change(f"orders/{other}", meta_data=as_meta({"_order_number": str(order["id"])}))
    added = api.create(trackings, tracking_provider="UPS", tracking_number=NUMBER)
    assert added["_links"]["up"][0]["href"].endswith(f"/orders/{other}")
    assert (len(api.read(trackings)), len(api.read(f"orders/{other}/shipment-trackings"))) == (0, 1)
