"""Exchanges, new orders and tracking, through the real apply."""

import pytest

from tests.support.api import as_meta, meta, pick
from tests.support.orders import refusal, sentences, unique
from woo_assist.woo.setup import Setup

NUMBER, OTHER = "1Z999AA10123456784", "1Z999AA10123456795"
SHIPPING = [{"method_id": "flat_rate", "method_title": "Flat rate", "total": "6.95"}]


@pytest.fixture
def sizes(goods):
    """The ids of a shirt's Small, at 19.90, and its Large, at 30.00. There are 5 of each."""
    parent, small, large = goods.variable(each=5)
    goods.put(f"products/{parent}/variations/{small}", regular_price="19.90")
    return small, large


@pytest.fixture(params=["net", "gross"])
def pricing(request, goods):
    """What an order needs to have a coupon and shipping, at prices without tax and with it."""
    goods.set("tax", prices_include_tax="yes" if "gross" in request.param else "no")
    goods.make("coupons", code=goods.tag, discount_type="percent", amount="13")
    return {"shipping_lines": SHIPPING, "coupon_lines": [{"code": goods.tag}]}


@pytest.fixture
def apply(toolbox):
    """Plans and applies a write, which must do all that its preview says and nothing else. Gives the record."""

    def run(tool, **arguments):
        plan = toolbox.plan(tool, **arguments)
        (result,) = toolbox.apply(plan)
        assert (result.state, result.observed) == ("applied", ()), result.detail
        return plan.records[0]

    return run


def named(order):
    return f"id:{order['id']}"


def item(id, quantity=1):
    return [{"sku": f"id:{id}", "quantity": quantity}]


def line(variation, quantity=2, **fields):
    return [{"variation_id": variation, "quantity": quantity, **fields}]


def held(order):
    return sorted((each["variation_id"] or each["product_id"], each["quantity"]) for each in order["line_items"])


@pytest.mark.parametrize("count", [2, 1])
def test_an_exchange_keeps_a_paid_total_and_can_be_undone(api, apply, buy, mail_to, sizes, pricing, count):
    small, large = sizes
    order = buy(line_items=line(small), **pricing)
    path, mail = f"orders/{order['id']}", mail_to(order["billing"]["email"])
    record = apply("order_items_update", order=named(order), remove=item(small, count), add=item(large, count))
    after = api.read(path)
    assert pick(after, "total", "discount_total") == pick(order, "total", "discount_total")
    assert held(after) == ([(large, 2)] if count == 2 else [(small, 1), (large, 1)])
    assert api.stock(small, large) == [3 + count, 5 - count]
    assert f"costs ${10.10 * count:.2f} more, which is not charged" in " ".join(sentences(record))
    apply(record.undo.tool, **record.undo.arguments)
    assert (api.read(path)["total"], api.stock(small, large)) == (order["total"], [3, 5])
    assert mail_to(order["billing"]["email"]) == mail


def test_an_unpaid_order_comes_to_the_total_that_was_previewed(api, apply, buy, mug, sizes, pricing):
    small, large = sizes
    order = buy("on-hold", line_items=line(small, 3), payment_method="bacs", **pricing)
    record = apply("order_items_update", order=named(order), remove=item(small), add=item(mug, 3) + item(large))
    after = api.read(f"orders/{order['id']}")
    assert after["total"] == record.changes[1].after.raw != order["total"]
    assert (held(after), api.stock(small, large, mug)) == (sorted([(small, 2), (large, 1), (mug, 3)]), [3, 4, 47])


def test_an_exchange_keeps_what_the_buyer_entered(api, apply, buy, sizes):
    order = buy(line_items=line(sizes[0], meta_data=as_meta({"Print": "Jo"})))
    apply("order_items_update", order=named(order), remove=item(sizes[0], 2), add=item(sizes[1], 2))
    (new,) = api.read(f"orders/{order['id']}")["line_items"]
    assert pick(meta(new), "size", "Print") == ("Large", "Jo")


def test_an_exchange_follows_stacked_rates_and_taxed_shipping(api, apply, goods, buy, sizes):
    goods.make("taxes", country="US", state="NV", rate="6.85", priority=1, shipping=True)
    goods.make("taxes", country="US", state="NV", rate="1.525", priority=2, shipping=False)
    reno = {"address_1": "1 Test St", "city": "Reno", "state": "NV", "country": "US"}
    order = buy(line_items=line(sizes[0], 3), shipping=reno, shipping_lines=SHIPPING)
    apply("order_items_update", order=named(order), remove=item(sizes[0]), add=item(sizes[1]))
    assert (len(order["tax_lines"]), api.read(f"orders/{order['id']}")["total"]) == (2, order["total"])


def test_an_exchange_is_refused_wherever_a_paid_total_could_move(api, toolbox, goods, buy, mug):
    cup, untaxed = goods.product("Cup"), goods.product("Book", tax_status="none")

    def why(order, remove=2, add=cup):
        changes = {"remove": item(mug, remove), "add": item(add, 2)}
        return refusal(toolbox.plan, "order_items_update", order=named(order), **changes).summary

    order = buy()
    assert "one for one" in why(order, remove=1)
    assert "taxed differently: its total would move from $42.90 to $40.00" in why(order, add=untaxed)
    api.change(f"orders/{order['id']}", meta_data=as_meta({"_shipping_state": "OR"}))
    assert "would move its total from $42.90 to $40.00" in why(order)
    refunded = buy()
    part = [{"id": refunded["line_items"][0]["id"], "quantity": 1, "refund_total": 20}]
    api.create(f"orders/{refunded['id']}/refunds", line_items=part, api_refund=False)
    assert "has been refunded" in why(refunded)


def test_a_free_replacement_is_linked_both_ways(api, apply, toolbox, goods, buy, mail_to, mug, pricing):
    order = buy("completed", **pricing)
    email, asked = order["billing"]["email"], {"for_order": named(order), "items": item(mug), "reason": "Chipped"}
    mail = mail_to(email)
    record = apply("orders_create", **asked)
    (new,) = api.read("orders", parent=order["id"])
    assert pick(new, "total", "status", "shipping") == ("0.00", "processing", order["shipping"])
    assert (api.stock(mug), len(mail_to(email)) - len(mail)) == ([47], 1)
    assert sentences(record)[0].startswith("Gives away $20.00")
    assert f"Made order #{new['number']} for this one" in " ".join(api.notes(f"orders/{order['id']}"))
    assert f"Made for order #{order['number']}" in " ".join(api.notes(f"orders/{new['id']}"))
    assert [each.id for each in goods.card("order", named(order)).linked] == [str(new["id"])]
    assert [each.id for each in goods.card("order", named(new)).linked] == [str(order["id"])]
    asked["for_order"] = named(buy(billing={"email": email}))
    assert f"other orders: #{new['number']} on" in " ".join(
        sentences(toolbox.plan("orders_create", **asked).records[0])
    )


def test_an_order_to_be_paid_is_silent_and_has_the_previewed_total(api, apply, buy, mail_to, sizes, pricing):
    order = buy("completed", **pricing)
    mail, moved = mail_to(order["billing"]["email"]), {"address_1": "9 Elm St"}
    asked = {"items": item(sizes[0], 3), "reason": "Wants more", "free": False, "shipping": moved}
    record = apply("orders_create", for_order=named(order), **asked)
    (new,) = api.read("orders", parent=order["id"])
    assert pick(new, "total", "status", "needs_payment") == (record.changes[1].after.raw, "pending", True)
    assert new["total"] == ("59.70" if order["prices_include_tax"] else "64.03")
    assert (new["shipping"]["address_1"], api.stock(sizes[0]), mail_to(new["billing"]["email"])) == (
        "9 Elm St",
        [5],
        mail,
    )


def test_a_fulfillment_is_mailed_completes_and_is_corrected(api, apply, needs, toolbox, buy, mail_to, pricing):
    needs("fulfillments")
    toolbox.refresh_profile()
    order = buy(**pricing)
    path, mail = f"orders/{order['id']}", len(mail_to(order["billing"]["email"]))
    apply("order_tracking_add", order=named(order), number=NUMBER, complete=True)
    (first,) = api.read(f"{path}/fulfillments")
    record = apply("order_tracking_add", order=named(order), number=OTHER, replaces=NUMBER)
    (second,) = api.read(f"{path}/fulfillments")
    assert pick(meta(second), "_tracking_number", "_shipment_provider") == (OTHER, "UPS")
    assert pick(meta(second), "_items", "_date_fulfilled") == pick(meta(first), "_items", "_date_fulfilled")
    assert pick(api.read(path), "status", "total") == ("completed", order["total"])
    assert len(mail_to(order["billing"]["email"])) == mail + 3
    apply(record.undo.tool, **record.undo.arguments)
    assert meta(api.read(f"{path}/fulfillments")[0])["_tracking_number"] == NUMBER


def test_a_shipment_without_a_number_gets_it_and_a_download_does_not(api, apply, needs, toolbox, buy, mug, ebook):
    needs("fulfillments")
    toolbox.refresh_profile()
    order = buy(line_items=[{"product_id": mug}, {"product_id": ebook()}])
    route, items = f"orders/{order['id']}/fulfillments", [{"item_id": order["line_items"][0]["id"], "qty": 1}]
    api.create(route, status="fulfilled", meta_data=as_meta({"_items": items}))
    apply("order_tracking_add", order=named(order), number=NUMBER, carrier="ups")
    assert [meta(each).get("_tracking_number") for each in api.read(route)] == [None, NUMBER]


def test_the_plugin_keeps_a_second_parcel_and_no_correction_wipes_it(api, apply, needs, toolbox, buy, mail_to, pricing):
    needs("tracking")
    toolbox.refresh_profile()
    order = buy(**pricing)
    path, mail = f"orders/{order['id']}", mail_to(order["billing"]["email"])
    first = {"tracking_provider": "ups", "tracking_number": "WRONG1", "tracking_id": "a1", "date_shipped": 1772409600}
    api.change(path, meta_data=as_meta({"_wc_shipment_tracking_items": [first | {"custom_tracking_link": ""}]}))
    apply("order_tracking_add", order=named(order), number=NUMBER, replaces="wrong1")
    apply("order_tracking_add", order=named(order), number=OTHER, carrier="FedEx")
    entries = [pick(each, "tracking_provider", "tracking_number") for each in api.read(f"{path}/shipment-trackings")]
    assert entries == [("UPS", NUMBER), ("FedEx", OTHER)]
    assert (api.read(path)["total"], mail_to(order["billing"]["email"])) == (order["total"], mail)
    refused = refusal(toolbox.plan, "order_tracking_add", order=named(order), number="NEW123", replaces=NUMBER)
    assert "would wipe the order's other shipments" in refused.summary


def test_tracking_never_lands_on_the_order_whose_number_is_this_ones_id(api, apply, needs, toolbox, buy):
    needs("tracking")
    needs("numbering")
    toolbox.refresh_profile()
    order, other = buy(), buy()
    path = f"orders/{order['id']}"
    api.change(f"orders/{other['id']}", meta_data=as_meta({"_order_number": str(order["id"])}))
    first = [{"tracking_provider": "ups", "tracking_number": "A1", "tracking_id": "a1", "date_shipped": 1772409600}]
    kept = {"_wc_shipment_tracking_items": [first[0] | {"custom_tracking_link": ""}]}
    api.change(path, meta_data=as_meta({"_order_number": unique(), **kept}))
    assert "on another order" in refusal(toolbox.plan, "order_tracking_add", order=named(order), number=NUMBER).summary
    api.change(path, meta_data=as_meta({"_order_number": str(900_000 + order["id"])}))
    apply("order_tracking_add", order=named(order), number=NUMBER, carrier="UPS")
    assert [len(api.read(f"orders/{each['id']}/shipment-trackings")) for each in (order, other)] == [2, 0]


def test_with_no_place_for_shipments_the_customer_gets_a_note(api, apply, toolbox, goods, buy, mail_to, pricing):
    order = buy(**pricing)
    path, mail = f"orders/{order['id']}", len(mail_to(order["billing"]["email"]))
    toolbox.store = toolbox.store.model_copy(update={"setup": Setup()})
    apply("order_tracking_add", order=named(order), number=NUMBER, carrier="UPS")
    apply("order_tracking_add", order=named(order), number=OTHER, replaces=NUMBER)
    assert f"https://www.ups.com/track?tracknum={OTHER}" in " ".join(api.notes(path))
    assert (api.read(path)["total"], len(mail_to(order["billing"]["email"]))) == (order["total"], mail + 2)
    assert [each.number for each in goods.card("order", named(order)).tracking] == [OTHER]
