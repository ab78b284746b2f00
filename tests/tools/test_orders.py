"""The order tools on large stores, with lost answers and with a careless model."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.hosts import answer
from tests.support.orders import ADDRESS, call, card, make_order, refusal, sentences
from woo_assist.agent.tools import Failure
from woo_assist.lookup.context import KnownRecords
from woo_assist.lookup.display import LABELS
from woo_assist.tools.catalog import OPERATIONS
from woo_assist.values import compact_json


def observe(box, record):
    return box.wait(OPERATIONS[record.operation].observe([record], box.context()))[0]


def is_stale(box, record):
    values = observe(box, record)
    return any(values[each.field].raw != each.value.raw for each in record.expects)


def test_twenty_orders_are_small_and_their_cards_cost_no_order_request(toolbox, host):
    context = toolbox.context()
    result = toolbox.run("orders_list", context, per_page=20)
    assert len(result.references) == 20 and len(compact_json(result.structured).encode()) <= 8000
    host.clear()
    shown = toolbox.run("show_cards", context, references=[each.as_argument() for each in result.references[:10]])
    assert len(shown.shown) == 10
    assert {request.path for request in host.requests} <= {"/wp-json/wc/v3/orders/statuses"}


def test_a_page_past_the_end_keeps_the_total(toolbox):
    total = toolbox.run("orders_list").structured["total"]
    assert toolbox.run("orders_list", page=999).summary == f"Found {total} orders, so there is no page 999."


def test_days_are_the_stores(toolbox):
    rows = call(toolbox, "GET", "orders?per_page=100&_fields=id,date_created_gmt")
    zone = ZoneInfo(toolbox.store.timezone)
    days = {
        row["id"]: str(datetime.fromisoformat(f"{row['date_created_gmt']}Z").astimezone(zone).date()) for row in rows
    }
    day = next(days[row["id"]] for row in rows if days[row["id"]] != row["date_created_gmt"][:10])
    listed = toolbox.run("orders_list", after=day, before=day, per_page=50).references
    assert {int(each.id) for each in listed} == {id for id in days if days[id] == day}


@pytest.mark.parametrize("position", [0, 99, 100, 31_337, 49_999])
def test_a_number_is_found_among_50000_by_bisecting(toolbox, host, position):
    order = make_order(toolbox, number=900_000 - position)

    async def numbers(request, forward):
        page, size = int(request.query["page"]), int(request.query["per_page"])
        spots = range((page - 1) * size, page * size)
        rows = [{"id": order["id"] if at == position else 10**7 - at, "number": str(900_000 - at)} for at in spots]
        return answer(200, rows, {"X-WP-Total": 50_000})

    host.clear()
    host.on("GET", "/orders$", when=lambda request: "orderby" in request.query).do(numbers)
    assert toolbox.run("orders_get", order=900_000 - position).references[0].id == str(order["id"])
    assert len(host.requests) <= 20


def test_a_bounded_scan_says_so(toolbox, host):
    host.on("GET", "/orders$").reply(200, [], {"X-WP-Total": 9000})
    result = toolbox.run("orders_list", search="Ann Lee")
    assert "Ann Lee" in result.summary and "may be missing" in result.summary and result.structured["incomplete"]


def test_a_model_cannot_swap_a_number_for_an_id(toolbox):
    order = make_order(toolbox, number=777_001)
    context = toolbox.context(KnownRecords(f"cancel #{order['id']}", []))
    refused = refusal(toolbox.plan, "orders_update", context, order=f"id:{order['id']}", status="cancelled")
    assert refused.failure is Failure.UNNAMED_TARGET


def test_only_a_rival_write_makes_a_plan_stale(toolbox):
    id = make_order(toolbox)["id"]
    note, status = (
        toolbox.plan("order_notes_add", order=id, note="x"),
        toolbox.plan("orders_update", order=id, status="complete"),
    )
    call(toolbox, "POST", f"orders/{id}/notes", note="Synced")
    assert not is_stale(toolbox, status.records[0])
    toolbox.apply(status)
    assert is_stale(toolbox, status.records[0]) and not is_stale(toolbox, note.records[0])
    assert "already Completed" in refusal(toolbox.plan, "orders_update", order=id, status="completed").summary


@pytest.mark.parametrize(("tool", "arguments"), [("order_notes_add", {"note": "x"}), ("orders_resend_email", {})])
def test_a_lost_answer_is_settled_only_by_a_newer_note(toolbox, tool, arguments):
    id = make_order(toolbox)["id"]
    toolbox.apply(toolbox.plan(tool, order=id, **arguments))
    plan = toolbox.plan(tool, order=id, **arguments)
    [record] = plan.records
    judge, before = OPERATIONS[record.operation].judge, observe(toolbox, record)
    assert judge(record, before, None, observe(toolbox, record)).state == "failed"
    toolbox.apply(plan)
    assert judge(record, before, None, observe(toolbox, record)).state == "applied"


@pytest.mark.parametrize(
    ("note", "state", "said"),
    [("", "applied", "requested"), ('Email "Order details" failed to send.', "failed", "failed to send")],
)
def test_an_email_is_called_sent_only_when_the_store_says_so(toolbox, host, note, state, said):
    plan = toolbox.plan("orders_resend_email", order=make_order(toolbox)["id"])
    host.on("GET", "/notes$").rewrite(
        lambda notes: [
            each | {"note": note} if each["note"] == 'Email "Order details" sent.' else each for each in notes
        ]
    )
    [verdict] = toolbox.apply(plan)
    assert verdict.state == state and said in verdict.detail


def test_an_ignored_write_and_a_moved_total_are_reported(toolbox, host):
    plan = toolbox.plan("orders_update", order=make_order(toolbox)["id"], shipping={"address_1": "2 New St"})
    host.on("PUT").ignore_write()
    host.on("GET", "/orders$", when=lambda _: host.writes[-1].method == "PUT").rewrite(
        lambda rows: [row | {"total": "1.00"} for row in rows]
    )
    [verdict] = toolbox.apply(plan)
    assert verdict.state == "failed" and "to $1.00" in verdict.observed[0].text


def test_the_card_shows_tracking(toolbox):
    parcel = {"tracking_provider": "UPS", "tracking_number": "1Z99", "date_shipped": "1772409600"}
    order = make_order(toolbox, "completed", meta_data=[{"key": "_wc_shipment_tracking_items", "value": [parcel]}])
    shown = card(toolbox, "order", order["id"])
    assert shown["timeline"][2].items() >= {"label": "Shipped", "reached": True, "when": "2 Mar 2026"}.items()
    assert "https://www.ups.com/" in str(shown["tracking"][0]["link"])


@pytest.mark.parametrize(
    ("sent", "changed", "spared"),
    [
        ({"status": "on-hold", "customer_note": ""}, {"status"}, "buyer's note"),
        (
            {"status": "on-hold", "shipping": dict.fromkeys(LABELS, "")},
            {"status"},
            "shipping postcode and shipping phone",
        ),
        (
            {"shipping": {"address_1": "9 New St", "address_2": "", "company": ""}},
            {"shipping.address_1", "shipping.address_2"},
            "shipping company",
        ),
        ({"status": "", "customer_note": ""}, {"customer_note"}, ""),
        ({"shipping": {"phone": ""}}, {"shipping.phone"}, ""),
    ],
)
def test_a_models_blank_clears_a_field_only_by_itself(toolbox, sent, changed, spared):
    address = {**ADDRESS, "country": "US", "company": "Acme", "phone": "555-0100"}
    id = make_order(toolbox, shipping=address, customer_note="Ring twice")["id"]
    plan = toolbox.plan("orders_update", toolbox.context(KnownRecords(f"order {id}", [])), order=id, **sent)
    assert {change.field for change in plan.records[0].changes} == changed
    assert spared in plan.remarks[0] if spared else not plan.remarks


def test_a_person_can_clear_several_fields_at_once(toolbox):
    id = make_order(toolbox, customer_note="Ring twice")["id"]
    plan = toolbox.plan("orders_update", order=id, customer_note="", shipping={"address_2": ""})
    assert [change.after.raw for change in plan.records[0].changes] == ["", ""]


def test_a_zero_is_no_filter(toolbox):
    zeros = dict.fromkeys(("search", "email", "status", "customer_id", "period", "after", "before"), 0)
    assert toolbox.run("orders_list", **zeros).structured == toolbox.run("orders_list").structured


def test_any_number_of_days_ends_on_the_stores_today(toolbox):
    toolbox.clock = lambda: datetime(2026, 3, 15, 3, tzinfo=ZoneInfo("UTC"))
    assert toolbox.run("orders_list", period="Last 14 days").structured["filters"] == "placed 1 Mar 2026 to 14 Mar 2026"
    assert "last_7_days" in refusal(toolbox.run, "orders_list", period=14).summary


def test_a_backslash_that_post_storage_would_drop_is_refused(toolbox):
    toolbox.store = toolbox.store.model_copy(update={"hpos": False})
    assert "would drop" in refusal(toolbox.plan, "orders_update", order=1042, customer_note="Flat 2\\3").summary


@pytest.mark.parametrize(
    ("had", "change", "lasting"),
    [
        ({"shipping": {}}, {"shipping": {**ADDRESS, "country": "US"}}, "shipping address"),
        ({"shipping": {**ADDRESS, "country": "US", "postcode": "9370"}}, {"shipping": ADDRESS}, "shipping address"),
        ({}, {"billing_email": "ann@example.com"}, "billing email"),
        ({"status": "refunded"}, {"status": "on-hold"}, "status"),
    ],
    ids=["no address", "a mistyped postcode", "no email", "refunded"],
)
def test_the_preview_names_what_an_undo_cannot_put_back(toolbox, had, change, lasting):
    id = call(toolbox, "POST", "orders", **{"status": "processing", "customer_note": "Ring"} | had)["id"]
    assert toolbox.plan("orders_update", order=id, **change).records[0].undo is None
    (record,) = toolbox.plan("orders_update", order=id, customer_note="Knock", **change).records
    (said,) = [effect for effect in sentences(record) if effect.startswith("Cannot be undone: ")]
    assert said.startswith(f"Cannot be undone: {lasting.capitalize()} can be put back")
    assert said.removeprefix("Cannot be undone: ") in record.irreversible
    assert record.undo.arguments == {"order": f"id:{id}", "customer_note": "Ring"}


def test_a_move_abroad_is_undone_in_full(toolbox):
    order = make_order(toolbox)
    abroad = {"address_1": "1 High St", "city": "Bath", "postcode": "BA1 1AA", "country": "UK"}
    plan = toolbox.plan("orders_update", order=order["id"], shipping=abroad)
    assert not plan.records[0].irreversible
    toolbox.apply(plan)
    toolbox.apply(toolbox.plan("orders_update", **plan.records[0].undo.arguments))
    assert call(toolbox, "GET", f"orders/{order['id']}")["shipping"] == order["shipping"]


def test_running_out_of_stock_is_foreseen_over_an_orders_lines_and_over_a_bulk_change(toolbox, goods):
    def order(*quantities):
        lines = [{"product_id": mug, "quantity": quantity} for quantity in quantities]
        return goods.make("orders", status="pending", line_items=lines)["number"]

    def warnings(*orders):
        plan = toolbox.plan("orders_bulk_update", orders=list(orders), status="processing")
        return [
            said for each in (plan.remarks, *(sentences(record) for record in plan.records)) for said in each
        ].count(f"{goods.tag} Mug has 3 in stock at present, so it would go below zero.")

    mug = goods.product(stock=3)
    assert warnings(order(2), order(1)) == 0
    assert warnings(order(2), order(2)) == 1
    assert warnings(order(2, 2), order(1)) == 1
