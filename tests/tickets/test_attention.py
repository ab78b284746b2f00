import json
from concurrent.futures import wait
from datetime import date, timedelta
from decimal import Decimal

import pytest
from typer.testing import CliRunner

from tests.support.orders import call, make_order, make_product
from tests.support.pages import open_page
from tests.support.screen import open_row, press, rows
from tests.support.team import variables_of
from woo_assist.cli.main import app
from woo_assist.demo.shop import stripe
from woo_assist.errors import InvalidInput, NotAllowed
from woo_assist.lookup.attention import MAX_LOOKED_INTO, MAX_REQUESTS, business_days
from woo_assist.shop.plan import Call
from woo_assist.values import Reference


@pytest.fixture
def attention(team):
    return team.as_user("agent").attention


def reasons(attention):
    found = attention.read_now("shop")
    assert [reading.problem for reading in found.readings] == [""]
    return {each.item.number: each.item.reason for each in found.items if not each.put_off}


def assert_within_the_budget(host):
    """Every request is counted. These stores have no open refund request or return."""
    paths = [request.path for request in host.requests]
    assert sum(path.endswith("/orders") for path in paths) <= MAX_REQUESTS
    looked_into = {path.split("/")[-2] for path in paths if path.endswith(("/notes", "/refunds", "/fulfillments"))}
    assert len(looked_into) <= MAX_LOOKED_INTO and len(paths) <= MAX_REQUESTS + 4 * len(looked_into)


@pytest.mark.parametrize(("last", "days"), [(6, 0), (8, 0), (9, 1), (13, 5), (17, 7)])
def test_business_days_from_a_friday(last, days):
    assert business_days(date(2026, 3, 6), date(2026, 3, last)) == days


def test_each_reason_is_listed_oldest_first_within_the_budget(attention, host):
    host.clear()
    listed = reasons(attention)
    assert_within_the_budget(host)
    assert attention.list("shop").readings[0].caveats == ()
    assert (listed["1042"], listed["1049"]) == ("unshipped", "refund_due")
    assert not {"1044", "1046", "1400", "1398"} & listed.keys()
    times = [each.item.since for each in attention.list("shop").items]
    assert times == sorted(times)


def test_what_needs_no_shipping_and_what_has_shipped_is_left_out(attention, toolbox, clock):
    mug, class_ = make_product(toolbox), make_product(toolbox, virtual=True)
    tracked = [{"key": "_tracking_number", "value": "1Z1"}]
    late = make_order(toolbox, product=mug)
    others = [
        make_order(toolbox, product=class_, shipping_lines=[]),
        make_order(toolbox, product=mug, shipping_lines=[{"method_id": "local_pickup", "method_title": "Pickup"}]),
        make_order(toolbox, product=mug, meta_data=tracked),
    ]
    unpaid = make_order(toolbox, "pending", mug)
    assert not {late["number"], unpaid["number"]} & reasons(attention).keys()
    clock.advance(days=7)
    listed = reasons(attention)
    assert (listed[late["number"]], listed[unpaid["number"]]) == ("unshipped", "unpaid")
    assert not {order["number"] for order in others} & listed.keys()


def test_the_limits_and_meanings_are_the_stores_own(team, shop, attention, clock):
    clock.advance(days=7)
    assert "1390" not in reasons(attention)
    stores = team.as_user("admin").stores
    stores.check("shop")
    stores.set_options("shop", unpaid_days=365, status_meanings={"awaiting-pickup": "paid", "dropped": "paid"})
    assert "unpaid" not in reasons(attention).values()
    stores.set_options("shop", unshipped_days=365)
    assert "unshipped" not in reasons(attention).values()


def test_an_item_leaves_when_the_store_shows_it_resolved(attention, toolbox):
    failed = make_order(toolbox, "failed")
    assert reasons(attention)[failed["number"]] == "payment_failed"
    make_order(toolbox, billing={"email": failed["billing"]["email"].upper()})
    call(toolbox, "POST", "orders/1049/refunds", amount=call(toolbox, "GET", "orders/1049")["total"], api_refund=False)
    assert not {failed["number"], "1049"} & reasons(attention).keys()


def test_closed_orders_are_looked_at_for_120_days_and_waiting_ones_for_ever(attention, clock):
    clock.advance(days=400)
    assert ((listed := reasons(attention))["1042"], "1049" in listed) == ("unshipped", False)


def test_a_refund_request_takes_the_place_of_the_refund_that_is_due(team, attention):
    approvals = team.as_user("agent").approvals
    request = Call(tool="refunds_request", arguments={"order": "1049", "reason": "Cancelled"})
    assert reasons(attention)["1049"] == "refund_due"
    assert approvals.approve(approvals.propose("shop", request, words="").id).state == "applied"
    wait(attention.refresh("shop"))
    assert [each.item.reason for each in attention.list("shop").items if each.item.number == "1049"] == [
        "refund_requested"
    ]


def test_a_list_that_is_cut_short_says_so(attention, host, toolbox):
    order = call(toolbox, "GET", "orders/1042")

    def endless(_):
        return [order | {"id": 10_000 * len(host.requests) + n} for n in range(100)]

    host.clear()
    host.on("GET", "/orders$", when=lambda request: "processing" in str(request.query)).rewrite(endless)
    (reading,) = attention.read_now("shop").readings
    assert "paid orders were looked at" in reading.caveats[0]
    assert_within_the_budget(host)


def test_a_store_is_read_every_ten_minutes_by_one_server_unless_someone_asks(attention, host, clock):
    first = attention.refresh("shop")
    assert len(first) == 1 and not attention.refresh("shop")
    wait(first)
    assert not attention.refresh("shop")
    assert len(wait(attention.refresh("shop", asked=True)).done) == 1
    clock.advance(minutes=10)
    assert len(wait(attention.refresh("shop")).done) == 1


def test_a_store_that_is_down_is_named_and_keeps_its_last_list(team, second_store, attention, host):
    before = attention.read_now("shop").items
    host.on("GET").reply(500)
    found = attention.read_now("shop")
    assert found.readings[0].problem and [each.item for each in found.items] == [each.item for each in before]
    attention.read_now("other")
    at = open_page(team, "attention", "agent")
    assert "Not read" in at.warning[0].value and not at.success
    assert at.caption[0].value.startswith("1 of 2 stores was read just now")


def test_an_item_is_put_off_until_its_day_for_the_whole_team(team, attention, clock):
    item = next(each.item for each in attention.read_now("shop").items if each.item.number == "1049")
    with pytest.raises(InvalidInput, match="after today"):
        attention.put_off("shop", item, clock().date() - timedelta(days=1))
    with pytest.raises(NotAllowed):
        team.as_user("viewer").attention.put_off("shop", item, clock().date() + timedelta(days=3))
    attention.put_off("shop", item, clock().date() + timedelta(days=3), "Bank is asked")
    (later,) = (each.put_off for each in team.as_user("viewer").attention.list("shop").items if each.put_off)
    assert (later.by, later.note) == ("agent", "Bank is asked")
    turn = team.as_user("agent").chat.ask("shop", "/attention refund due")
    assert "1 more have been put off" in turn.text and "1049" not in [card.id for card in turn.cards]
    clock.advance(days=4)
    assert "1049" in reasons(attention)


def test_the_put_off_list_stays_open_as_its_count_changes(team, attention, clock):
    for each in attention.read_now().items[:2]:
        attention.put_off(each.store.slug, each.item, clock().date() + timedelta(days=3))
    at = open_page(team, "attention", "agent", state={"attention-put-off-open": True})
    press(at, "Bring back")
    assert (at.session_state["attention-put-off"], at.session_state["attention-put-off-label"]) == (True, "Put off (1)")


def test_a_row_opens_its_card_on_the_reply(team, second_store, attention):
    attention.read_now()
    at = open_page(team, "attention", "agent")
    at.selectbox("attention-store").set_value("shop").run()
    index = next(index for index, row in enumerate(rows(at)) if "1042" in row.label)
    assert "Ann" in open_row(at, index).text_area[0].value


def test_a_row_s_age_goes_by_the_store_s_days(team, second_store, attention, clock):
    def headline(days_later):
        clock.ahead += noon + timedelta(days=days_later) - clock()
        at = open_page(team, "attention", "agent")
        at.selectbox("attention-store").set_value("shop").run()
        return next(row.label for row in rows(at) if "1042" in row.label)

    listed = next(each for each in attention.read_now().items if each.item.number == "1042")
    noon = listed.item.since.astimezone(listed.store.zone).replace(hour=12)
    for days_later, age in enumerate(("today", "yesterday", "2 days")):
        assert age in headline(days_later)


def test_the_command_line_reads_again_and_names_what_it_could_not(team, second_store, host, environment):
    host.on("GET").reply(500)
    found = json.loads(CliRunner().invoke(app, "attention --as agent --json", env=variables_of(environment)).stdout)
    assert found["not_searched"] == ["shop"]
    assert {"store": "other", "order": "1049", "reason": "refund_due"}.items() <= next(
        item for item in found["items"] if item["order"] == "1049"
    ).items()


def test_a_cancelled_order_and_one_that_has_shipped_in_part_are_listed(attention, toolbox):
    lines = call(toolbox, "GET", "orders/1043")["line_items"]
    part = {"tracking_number": "1Z1", "products_list": [{"item_id": lines[0]["id"], "qty": lines[0]["quantity"]}]}
    call(toolbox, "PUT", "orders/1043", meta_data=[{"key": "_wc_shipment_tracking_items", "value": [part]}])
    call(toolbox, "PUT", "orders/1042", status="cancelled")
    assert ((listed := reasons(attention))["1042"], listed["1043"]) == ("refund_due", "partly_shipped")


def test_what_costs_money_is_listed(attention):
    found = {(each.item.number, each.item.reason): each.item for each in attention.read_now("shop").items}
    assert {pair for pair in found if int(pair[0]) < 1000} == {
        ("951", "authorised"),
        ("952", "disputed"),
        ("954", "refund_failed"),
        ("956", "disputed"),
        ("957", "held"),
        ("958", "unshipped"),
        ("960", "withdrawn"),
        ("961", "unshipped"),
        ("962", "unshipped"),
        ("962", "duplicate"),
        ("965", "unshipped"),
    }
    assert found["956", "disputed"].detail.startswith("answer by ")
    assert found["958", "unshipped"].detail == "a label has been bought"


def test_a_later_reading_asks_only_for_what_changed_and_keeps_what_it_found(attention, host, shop, toolbox, clock):
    def read():
        clock.advance(minutes=20)
        host.clear()
        return reasons(attention)

    read()
    first = read()
    assert read() == first and len(host.requests) <= MAX_REQUESTS
    assert not [request for request in host.requests if "/notes" in request.path]
    with shop.writing() as store:
        stripe.refund_in_dashboard(store, store.orders[1017], Decimal(5))
        stripe.fail_refund(store, store.orders[1017])
        store.orders[1017].status, store.orders[1017].modified = "completed", clock()
    assert read()["1017"] == read()["1017"] == "refund_failed"
    call(toolbox, "DELETE", "orders/1017")
    assert "1017" not in read()


@pytest.mark.parametrize("gateway_says_so", [True, False])
def test_a_refund_that_fails_or_is_deleted_reopens_its_request_with_no_card_opened(
    team, attention, shop, gateway_says_so
):
    def listed():
        return {
            (x.item.reason, x.item.amount, x.item.detail)
            for x in attention.read_now("shop").items
            if x.item.number == "959"
        }

    approvals = team.as_user("agent").approvals
    request = Call(tool="refunds_request", arguments={"order": "959", "reason": "Late", "amount": "5"})
    assert approvals.approve(approvals.propose("shop", request, words="").id).state == "applied"
    with shop.writing() as store:
        stripe.refund_in_dashboard(store, store.orders[959], Decimal(5))
    assert listed() == set()
    with shop.writing() as store:
        stripe.fail_refund(store, store.orders[959])
        if not gateway_says_so:
            store.orders[959].payment_method = "acme_pay"
    failed = {("refund_failed", "$5.00", "a request is open")} if gateway_says_so else set()
    assert listed() == {("refund_requested", "$5.00", ""), *failed}


def test_the_card_of_a_duplicate_says_so_until_its_twin_is_cancelled(team, attention, toolbox):
    def concerns(number):
        return [each.text for each in team.as_user("agent").search.card("shop", Reference("order", number)).concerns]

    reasons(attention)
    assert ("duplicate of order #961" in concerns("962")[0], concerns("961")) == (True, [])
    call(toolbox, "PUT", "orders/961", status="cancelled")
    assert concerns("962") == []


def test_a_duplicate_of_an_order_that_an_earlier_reading_saw_is_found(attention, shop, toolbox, clock):
    mug, buyer = make_product(toolbox), {"email": "twice@example.com"}
    first = make_order(toolbox, product=mug, billing=buyer)
    clock.advance(hours=1)
    assert first["number"] not in reasons(attention)
    second = make_order(toolbox, product=mug, billing=buyer)
    with shop.writing() as store:
        store.orders[second["id"]].modified = clock()
    assert reasons(attention)[second["number"]] == "duplicate"
    call(toolbox, "PUT", f"orders/{first['id']}", status="cancelled")
    assert second["number"] not in reasons(attention)


def test_an_order_whose_number_is_only_in_a_note_is_not_late(attention, toolbox):
    call(toolbox, "POST", "orders/1043/notes", note="On its way: 1Z999AA10123456784", customer_note=True)
    reasons(attention)
    assert "1043" not in reasons(attention)


def test_a_row_of_a_store_that_is_down_says_so_and_can_be_put_off(team, attention, host):
    reasons(attention)
    host.on("GET").reply(500)
    at = open_row(open_page(team, "attention", "agent"), 0)
    assert "could not be read" in at.error[0].value
    host.clear()
    press(at, "Put off")
    assert at.date_input and not host.requests
