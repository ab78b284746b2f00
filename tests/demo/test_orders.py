"""Finding and changing orders, with the side effects that a real store has."""

from datetime import UTC, datetime

import pytest

ANN = "ann@example.com"
STATUSES = ["pending", "processing", "on-hold", "completed", "cancelled", "refunded", "failed", "awaiting-pickup"]
MAILED_FROM = {
    "processing": {"pending", "on-hold", "failed", "cancelled"},
    "on-hold": {"pending", "failed", "cancelled"},
    **dict.fromkeys(("completed", "refunded", "failed"), frozenset(STATUSES)),
}


def mugs(api):
    return api.read("products/101")["stock_quantity"]


def notes(api, order=1042):
    return [note["note"] for note in sorted(api.read(f"orders/{order}/notes"), key=lambda note: note["id"])]


def test_search_is_one_substring(api):
    assert api.ids("orders", search=" ANN@example.com ") == [1050, 1042, 1017]
    assert 1046 in api.ids("orders", search="zoe muller")
    assert 1044 in api.ids("orders", search="O'Brien")
    assert api.ids("orders", search="Lucia Romero") == [1048]
    assert api.ids("orders", search="1042") == [1042]
    assert api.ids("orders", search="firsttwo") == [1050, 1048]
    for missed in ("Lee Ann", "O’Brien", "#1042", "5035550142", "MUG-ENAMEL", "Holding this"):
        assert api.ids("orders", search=missed) == []


def test_a_plugins_number_is_shown_but_not_searched(api):
    assert api.change("orders/1042", meta_data=[{"key": "_order_number", "value": "JT-7"}])["number"] == "JT-7"
    assert api.ids("orders", search="JT-7") == []


def test_filters(api):
    assert api.get("orders?email=ann@example.com&include=").headers["x-wp-total"] == "398"
    assert api.ids("orders", include="1200,1398,1390", status="any,trash") == [1390]
    assert api.ids("orders", status="trash") == [1200]
    assert api.ids("orders", include="1043,1044,1042,9", orderby="include") == [1043, 1044, 1042]
    assert {o["status"] for o in api.get("orders?status=pending&status=on-hold").json()} == {"on-hold"}
    assert {o["status"] for o in api.get("orders?status[]=pending&status[]=on-hold").json()} == {"pending", "on-hold"}
    assert api.ids("orders", include="1043,1048", customer=2) == [1043]
    assert api.ids("orders", include="1043,1048", customer=0) == [1048]
    assert api.ids("orders", include="1043", product=108) == [1043]
    assert api.ids("orders", product=202) == []


def test_date_bounds(api, time):
    time.now = datetime(2026, 12, 21, 8, 0, tzinfo=UTC)
    order = api.create("orders")

    def found(**bounds):
        return api.ids("orders", include=order["id"], **bounds) != []

    assert (order["date_created"], order["date_created_gmt"]) == ("2026-12-21T00:00:00", "2026-12-21T08:00:00")
    assert not found(after="2026-12-21T00:00:00")
    assert not found(before="2026-12-21T00:00:00")
    assert found(after="2026-12-20T23:59:59")
    assert found(after="2026-12-21T07:59:59Z")
    assert found(after="2026-12-21T07:59:59", dates_are_gmt=True)
    assert found(after="2026-12-21T15:59:59Z", dates_are_gmt=True)
    assert not found(after="2026-12-21T07:59:59.000Z")


def test_naming_an_address_taxes_a_paid_order_afresh(store, api):
    assert api.change("orders/1042", shipping={"state": "OR"})["total"] == "40.00"
    back = api.change("orders/1042", shipping={"state": "CA"})
    assert (back["total"], back["shipping"]["address_2"]) == ("42.90", "Apt 7")
    api.change("taxes/1", rate="9")
    assert api.change("orders/1042", customer_note="Ring the bell")["total"] == "42.90"
    assert api.change("orders/1042", billing={"phone": "555-0100"})["total"] == "43.60"
    assert store.emails() == []


def test_meta_data_sets_the_address_and_keeps_the_total(api):
    changes = [{"key": "_shipping_state", "value": "OR"}, {"key": "_billing_email", "value": "new@example.com"}]
    order = api.change("orders/1042", meta_data=changes)
    assert (order["shipping"]["state"], order["total"], order["meta_data"]) == ("OR", "42.90", [])
    assert api.ids("orders", search="new@example.com") == [1042]


def test_a_single_write_is_validated(api):
    for body in [
        {"status": "trash"},
        {"status": "wc-completed"},
        {"billing": {"email": ""}},
        {"shipping": {"city": 1}},
    ]:
        assert api.put("orders/1042", json=body).json()["code"] == "rest_invalid_param"


def test_who_is_mailed_on_each_of_the_56_moves(store, api):
    moves = [(old, new) for old in STATUSES for new in STATUSES if old != new]
    items = [{"product_id": 107}]
    drafts = [
        {"status": old, "billing": {"email": f"{old}.{new}@example.com"}, "line_items": items} for old, new in moves
    ]
    orders = api.create("orders/batch", create=drafts)["create"]
    already = len(store.emails())
    api.create(
        "orders/batch", update=[{"id": o["id"], "status": new} for o, (_, new) in zip(orders, moves, strict=True)]
    )
    mailed = [email.to for email in store.emails()[already:] if email.template.startswith("customer_")]
    assert mailed == [f"{old}.{new}@example.com" for old, new in moves if old in MAILED_FROM.get(new, ())]


def test_stock_follows_the_status(api):
    for status, left in [("cancelled", 50), ("on-hold", 48), ("failed", 48), ("pending", 50), ("completed", 48)]:
        assert api.change("orders/1042", status=status)["date_paid"]
        assert mugs(api) == left
    assert "Stock levels increased: Enamel Camp Mug (48&rarr;50)" in notes(api)


def test_a_repeated_status_or_a_template_that_is_off_mails_nobody(store, api):
    api.change("settings/email_customer_completed_order/enabled", value="no")
    api.change("orders/1042", status="processing")
    api.change("orders/1042", status="completed")
    assert store.emails() == []


def test_the_refunded_status_records_a_refund_and_moves_no_money(store, api):
    api.change("orders/1042", status="refunded")
    assert api.change("orders/1042", status="processing")["refunds"][0]["total"] == "-42.90"
    (refund,) = api.read("orders/1042/refunds")
    assert (refund["amount"], refund["refunded_payment"], mugs(api)) == ("42.90", False, 48)
    assert [(email.to, email.template) for email in store.emails()] == [(ANN, "customer_refunded_order")]


def test_refunds(store, api):
    too_much = api.post("orders/1042/refunds", json={"amount": "500"})
    assert (too_much.status_code, too_much.json()["data"]) == (500, 500)
    assert "does not support" in api.post("orders/1394/refunds", json={"amount": "5"}).json()["message"]
    line = {"id": api.read("orders/1042")["line_items"][0]["id"], "quantity": 1, "refund_total": 20}
    assert api.create("orders/1042/refunds", line_items=[line])["refunded_payment"] is True
    order = api.read("orders/1042")
    assert (order["status"], order["total"], mugs(api)) == ("processing", "42.90", 49)
    assert "partially refunded" in store.emails()[-1].subject
    api.create("orders/1042/refunds", amount="22.90", api_refund=False)
    assert api.read("orders/1042")["status"] == "refunded"


def test_a_batch_validates_nothing_and_reports_each_item(api):
    items = [{"id": 1042, "status": "shipped"}, {"id": 9}, {"id": 1043, "billing": {"city": "X", "email": "no"}}]
    first, second, third = api.create("orders/batch", update=items)["update"]
    assert (first["status"], mugs(api)) == ("pending", 50)
    assert second["error"]["message"] == "ID is invalid."
    assert third["error"]["code"] == "order_invalid_billing_email"
    assert api.read("orders/1043")["billing"]["city"] == "Oakland"
    assert api.post("orders/batch?_fields=id", json={"update": [{"id": 1043}]}).json() == []
    assert api.post("orders/batch", json={"update": [{"id": 1043}] * 101}).status_code == 413


def test_delete_trashes_singly_and_destroys_in_a_batch(api):
    assert api.delete("orders/1042").json()["status"] == "processing"
    assert (api.read("orders/1042")["status"], mugs(api)) == ("trash", 48)
    assert api.delete("orders/1042").status_code == 410
    api.create("orders/batch", delete=[1043])
    assert api.get("orders/1043").status_code == 404


def test_notes_are_escaped_and_leave_the_modified_time(store, api):
    modified = api.read("orders/1042")["date_modified"]
    note = api.create("orders/1042/notes", note='R&D: 2 < 3, <b>bold</b>, <foo>tag</foo>\n"back\\slash"')
    assert note["note"] == 'R&amp;D: 2 &lt; 3, <b>bold</b>, tag\n"backslash"'
    assert (note["author"], store.emails()) == ("WooCommerce", [])
    assert api.create("orders/1042/notes", note="Hi", customer_note=True, added_by_user=True)["author"] == "admin"
    assert [(email.to, email.template) for email in store.emails()] == [(ANN, "customer_note")]
    assert api.delete(f"orders/1042/notes/{note['id']}").status_code == 501
    assert api.read("orders/1042")["date_modified"] == modified
    assert api.change("orders/1042")["date_modified"] > modified


@pytest.mark.parametrize("enabled", ["yes", "no"])
def test_a_resend_says_sent_even_when_the_template_is_off(store, api, enabled):
    api.change("settings/email_customer_processing_order/enabled", value=enabled)
    before = len(notes(api))
    offered = [template["id"] for template in api.read("orders/1042/actions/email_templates")]
    assert offered == ["customer_invoice", "customer_processing_order"]
    message = api.create("orders/1042/actions/send_email", template_id=offered[1])["message"]
    assert message == f"Email template &quot;Processing order&quot; sent to {ANN}."
    assert notes(api)[before:] == (['Email "Processing order" sent.', message] if enabled == "yes" else [message])
    assert len(store.emails()) == (enabled == "yes")
    assert api.post("orders/1042/actions/send_email", json={"template_id": "customer_note"}).status_code == 400
