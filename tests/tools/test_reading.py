"""Stores with plugins, and records in the shapes that they really send."""

import json

import pytest

from tests.support.orders import sentences
from tests.support.team import add_store
from woo_assist.db.tables.stores import StoreRow
from woo_assist.tools.orders.address import left_over
from woo_assist.woo.links import tracking_url
from woo_assist.woo.money import Currency, parse_amount
from woo_assist.woo.orders import Address
from woo_assist.woo.profile import StoreProfile
from woo_assist.woo.records import unescaped
from woo_assist.woo.setup import Capability
from woo_assist.woo.shipments import Shipment

HOME = StoreProfile(name="Shop", url="https://shop.example", version="10.9.1")


@pytest.fixture
def ask(team):
    return lambda command: team.as_user("agent").chat.ask("shop", command)


@pytest.fixture
def card(ask):
    return lambda command: ask(command).cards[0].text


def bend(host, route, change):
    """The store's answers at this route are changed in place, as a plugin's filter would."""

    def rewrite(data):
        change(data)
        return data

    host.on("GET", route).rewrite(rewrite)


def bend_order(host, change):
    """Order 1042, as it is read alone or from a list."""
    bend(host, "/orders/1042$", change)
    bend(host, "/orders$", lambda rows: [change(row) for row in rows if row["id"] == 1042 and "line_items" in row])


def test_the_check_finds_what_a_store_runs(team, shop):
    stores = team.as_user("admin").stores
    setup = stores.check("shop").profile.setup
    assert set(setup.capabilities) == set(Capability)
    assert "WooCommerce Subscriptions" in [plugin.name for plugin in setup.plugins]
    assert not setup.gateway("bacs").can_refund
    shop.switch("fulfillments", "subscriptions", on=False)
    assert ("Also runs", "Shipment Tracking") in stores.check("shop").facts()


def test_a_store_that_was_never_looked_at_is_on_first_use(team, ask):
    with team.services.db.write() as session:
        row = session.get_one(StoreRow, "shop")
        row.profile = {name: value for name, value in row.profile.items() if name != "setup"}
    assert "That is a subscription" in ask("/order 401").text
    assert team.as_user("admin").stores.get("shop").profile.setup.has(Capability.FULFILLMENTS)


@pytest.mark.parametrize("command", ["/cancel 401", "/note 401 Hello", "/status 1042 401 on-hold"])
def test_a_subscription_is_no_order(ask, command):
    turn = ask(command)
    assert ("That is a subscription" in turn.text, turn.proposals) == (True, [])


def test_a_custom_status_is_no_evidence_until_an_admin_says_what_it_means(team, shop, card):
    assert "\nShipped\n" not in card("/order 1390")
    add_store(team, "shop", shop, status_meanings={"awaiting-pickup": "shipped"})
    assert "\nShipped\n" in card("/order 1390")


@pytest.mark.parametrize(("stamp", "day"), [(1772503200, "2 Mar 2026"), (1772496000, "3 Mar 2026")])
def test_a_shipment_has_its_carriers_name_and_link_and_the_stores_day(toolbox, card, stamp, day):
    entry = {"tracking_provider": "royal-mail", "tracking_number": "AB1GB", "date_shipped": str(stamp)}
    toolbox.api.put("wc/v3/orders/1042", json={"meta_data": [{"key": "_wc_shipment_tracking_items", "value": [entry]}]})
    text = card("/order 1042")
    assert f"Shipped {day}" in text
    assert "Track Royal Mail AB1GB: https://www.royalmail.com/track-your-item#/tracking-results/AB1GB" in text


@pytest.mark.parametrize(
    ("address", "is_link"),
    [
        ("https://shop.example/track?n=1", True),
        ("https://ups.com/t/1", True),
        ("http://www.ups.com/t/1", False),
        ("https://www.ups.com.parcel.example/t/1", False),
        ("https://www.ups.com@parcel.example/t/1", False),
        ("https://parcel.example\\@www.ups.com/t/1", False),
        ("javascript:alert(1)", False),
        ("https://[", False),
    ],
)
def test_only_a_trusted_address_is_a_link(address, is_link):
    assert tracking_url(HOME, Shipment("Pigeon Post", "1", address=address)) == (address if is_link else None)


def test_a_gift_card_has_a_line_and_any_other_gap_is_named(host, card):
    assert "Gift card …" in (text := card("/order 1374")) and "Unexplained" not in text
    bend_order(host, lambda order: order.update(total="40.00"))
    assert "Unexplained difference -$2.90" in card("/order 1042")


def test_no_amount_is_called_paid(card):
    assert "Paid on " in (text := card("/order 1042")) and "aid $" not in text and "payment of" not in text


def test_refunded_items_are_named_to_staff_and_model(toolbox, card):
    (refund,) = toolbox.run("orders_get", order="1045").structured["refunds"]
    assert refund["items"].startswith("1 × ")
    assert refund["items"] in (text := card("/order 1045")) and "(1 refunded)" in text


@pytest.mark.parametrize(
    ("saved", "read"), [("D&#8217;Arcy", "D’Arcy"), ("Hale &amp; Sons", "Hale & Sons"), ("Smith&regan", "Smith&regan")]
)
def test_text_is_read_as_a_person_sees_it(saved, read):
    assert unescaped(saved) == read


def test_bent_types_are_read_and_an_unreadable_row_costs_no_other(toolbox, host):
    def bend_products(rows):
        rows[0].update(sku=1234, sale_price=False)
        rows[1].update(price="call us")

    bend(host, "/products$", bend_products)
    bend(host, "/coupons$", lambda rows: rows[0].update(email_restrictions={"1": "ann@example.com"}, product_ids=[101]))
    products = toolbox.run("products_list", per_page=5)
    assert len(products.references) == 4 and '"1234"' in json.dumps(products.structured)
    assert products.summary.endswith("could not be read: 1 record.")
    summary = toolbox.run("coupons_list", code="welcome10").summary
    assert "only for ann@example.com" in summary and "only for Enamel Camp Mug" in summary


def test_sales_figures_reconcile_or_say_why_not(card):
    assert "because returns include refunded tax and shipping" in card("/sales last 120 days")


def test_what_is_typed_is_done_or_refused_for_its_real_reason(toolbox, host, ask):
    assert "whole units" in ask("/stock MUG-ENAMEL 7.5").text
    assert "too many decimals" in ask("/price MUG-ENAMEL 1.125").text
    with pytest.raises(ValueError, match="ambiguous"):
        parse_amount("1.125", Currency(code="EUR", decimal_separator=",", thousand_separator="."))
    bend(host, "/orders/statuses$", lambda rows: rows.append({"slug": "picking", "name": "Pick and pack"}))
    assert ask("/status 1042 Pick and pack").proposals[0].plan.summary == "Change order #1042 to Pick and pack"


def first_line(**fields):
    return lambda order: order["line_items"][0].update(fields)


def pickup(order):
    order["shipping_lines"] = [{"method_id": "pickup_location", "method_title": "Pickup (Oakland)"}]


@pytest.mark.parametrize(
    ("change", "said", "unsaid"),
    [
        (first_line(quantity=0.3), "| 0.3 |", "| 0 |"),
        (first_line(taxes=[{"id": "stripe_tax__hst"}, {"id": ""}]), "Tax $2.90", "Unexplained"),
        (first_line(product_id=None, variation_id=None, sku=None), "Enamel Camp Mug", "None"),
        (lambda order: order.update(currency="EUR"), "Total €42.90", "$"),
        (pickup, "To be collected", "Ship to"),
    ],
    ids=["a fraction of a unit", "a tax with no numeric id", "a deleted product", "another currency", "local pickup"],
)
def test_an_order_is_read_as_plugins_leave_it(host, card, change, said, unsaid):
    bend_order(host, change)
    text = card("/order 1042").partition("\nNotes")[0]
    assert said in text and unsaid not in text


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"stock_quantity": 600.5}, "600.5 in stock"),
        ({"on_sale": None, "virtual": None, "manage_stock": None}, "$20.00"),
        ({"on_sale": 0, "manage_stock": 1}, "48 in stock"),
        ({"price": 19.9, "regular_price": 19.9}, "$19.90"),
    ],
)
def test_a_product_is_read_as_plugins_leave_it(host, card, fields, said):
    bend(host, "/products$", lambda rows: rows[0].update(fields))
    bend(host, "/products/101$", lambda product: product.update(fields))
    assert said in card("/product MUG-ENAMEL")


def test_variations_that_are_sent_whole_are_read(toolbox, host):
    def whole(product):
        product["variations"] = [{"id": id, "on_sale": False} for id in product.get("variations", [])]

    bend(host, "/products$", lambda rows: list(map(whole, rows)))
    (row,) = toolbox.run("products_list", sku="BAG-SLEEP").structured["products"]
    assert row["variation_count"] == 2


def test_a_refunds_order_that_cannot_be_read_is_not_said_to_be_in_the_trash(toolbox, host):
    bend(host, "/orders$", lambda rows: rows[0].update(date_created_gmt=None))
    assert "on an order that is unreadable or in the trash" in toolbox.run("refunds_list").summary


def test_a_list_from_which_a_plugin_took_a_row_is_read(host, card):
    host.on("GET", "/products$").rewrite(lambda rows: {str(index + 1): row for index, row in enumerate(rows)})
    assert "48 in stock" in card("/product MUG-ENAMEL")


def effects(toolbox, order, status):
    return " ".join(sentences(toolbox.plan("orders_update", order=order, status=status).records[0]))


def test_a_preview_is_right_for_the_stores_version(toolbox):
    assert "not returned to stock" in effects(toolbox, "1042", "failed")
    assert "staff" not in effects(toolbox, "1397", "cancelled")
    toolbox.store = toolbox.store.model_copy(update={"version": "11.1.1"})
    assert "Returns 2 × Enamel Camp Mug to stock" in (said := effects(toolbox, "1042", "failed"))
    assert "WooCommerce 11.1.1, and previews are tested up to 10.9" in said
    assert "Emails the store's staff (“Cancelled order”)" in effects(toolbox, "1397", "cancelled")


def test_a_gateway_or_plugin_is_named_only_where_it_can_matter(toolbox, host):
    assert "No money moves: it was paid" in effects(toolbox, "1042", "cancelled")
    assert "The gateway" not in effects(toolbox, "1042", "completed") + effects(toolbox, "1394", "processing")
    others = [{"plugin": "acme/sync.php", "name": "Acme Sync"}, {"plugin": "wordpress-seo/wp-seo.php", "name": "SEO"}]
    bend(host, "/system_status", lambda report: report.get("active_plugins", []).extend(others))
    toolbox.refresh_profile()
    assert "The plugin Acme Sync may also react" in effects(toolbox, "1042", "completed")
    assert "Acme" not in " ".join(sentences(toolbox.plan("order_notes_add", order="1042", note="Hello").records[0]))


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("Saint Kitts and Nevis", "KN"),
        ("Reunion", "RE"),
        ("Czech Republic", "CZ"),
        ("Saint Vincent and the Grenadines", "VC"),
    ],
)
def test_a_country_is_taken_by_the_stores_name_for_it(toolbox, name, code):
    (record,) = toolbox.plan("orders_update", order="1042", shipping={"country": name}).records
    assert record.call.arguments["shipping"] == {"country": code, "state": "", "postcode": ""}


@pytest.mark.parametrize(
    ("folder", "is_named"),
    [
        ("deposits-partial-payments-for-woocommerce", True),
        ("acme-platform", True),
        ("woocommerce-gateway-stripe", False),
        ("contact-form-7", False),
    ],
)
def test_a_plugin_is_known_by_whole_words_of_its_folder(toolbox, host, folder, is_named):
    plugin = {"plugin": f"{folder}/form.php", "name": "Acme"}
    bend(host, "/system_status", lambda report: report.get("active_plugins", []).append(plugin))
    toolbox.refresh_profile()
    assert ("Acme" in effects(toolbox, "1042", "completed")) is is_named


@pytest.mark.parametrize(("country", "staying"), [("GB", ["Acme", "N1 9GU"]), ("US", ["Acme"])])
def test_a_new_street_flags_the_company_and_a_postcode_that_goes_with_the_street(country, staying):
    present = Address(company="Acme", address_1="1 Old Road", postcode="N1 9GU", country=country)
    assert [kept.part for kept in left_over({"address_1": "9 New Road"}, present)] == staying


def test_an_order_that_is_paid_only_by_its_status_is_treated_as_paid(team, shop, toolbox, ask):
    toolbox.api.put("wc/v3/orders/1397", json={"status": "awaiting-pickup"})
    assert not toolbox.api.get("wc/v3/orders/1397").json()["date_paid_gmt"]
    add_store(team, "shop", shop, status_meanings={"awaiting-pickup": "paid"})

    def said(command):
        return " ".join(sentences(ask(command).proposals[0].plan.records[0]))

    assert "Request its refund first" in said("/cancel 1397")
    assert "Gives the order a paid date" in said("/status 1397 completed")
    assert "Refund in wp-admin" in ask("/order 1397").cards[0].text
