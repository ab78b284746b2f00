"""Finding and changing orders, with their side effects."""

from datetime import datetime, timedelta

import pytest

from tests.support.api import as_meta, pick
from tests.support.orders import unique

STATUSES = ["pending", "processing", "on-hold", "completed", "cancelled", "refunded", "failed", "awaiting-pickup"]
MAILED_FROM = {
    "processing": {"pending", "on-hold", "failed", "cancelled"},
    "on-hold": {"pending", "failed", "cancelled"},
    **dict.fromkeys(("completed", "refunded", "failed"), frozenset(STATUSES)),
}


def test_search_is_one_substring(api, goods, buy):
    name, email = unique(), f"ann.{goods.tag}@example.com"
    goods.make("coupons", code=f"first{goods.tag}", amount="5")
    id = buy(
        billing={"first_name": "Zoë", "last_name": f"O'{name}", "email": email, "phone": "+1 503.555.0199"},
        shipping={"first_name": "Lucía", "last_name": f"R{name}"},
        coupon_lines=[{"code": f"first{goods.tag}"}],
    )["id"]
    longer = buy(billing={"email": f"jo{email}"})["id"]
    api.create(f"orders/{id}/notes", note=f"Holding {name}")
    assert set(api.ids("orders", search=f" {email.upper()} ")) == {id, longer}
    for text in (f"zoe o'{name}", f"Lucia R{name}", f"first{goods.tag}"):
        assert api.ids("orders", search=text) == [id], text
    assert api.ids("orders", search=id, include=id) == [id]
    for missed in (f"O'{name} Zoë", f"O’{name}", f"#{id}", "5035550199", f"{goods.tag}-0", f"Holding {name}"):
        assert api.ids("orders", search=missed) == [], missed


def test_a_plugins_number_is_shown_but_not_searched(api, path):
    number = f"JT-{unique()}"
    assert api.change(path, meta_data=[{"key": "_order_number", "value": number}])["number"] == number
    assert api.ids("orders", search=number) == []


def test_filters(api, goods, account, buy):
    parent, variation = goods.variable(sizes=("One",))
    own = buy("on-hold", customer_id=account, line_items=[{"variation_id": variation}])["id"]
    guest, draft, trashed = (buy(status)["id"] for status in ("pending", "checkout-draft", "pending"))
    api.delete(f"orders/{trashed}")
    all_four = f"{own},{guest},{draft},{trashed}"

    def found(query):
        return {order["id"] for order in api.get(f"orders?include={all_four}&{query}").json()}

    unfiltered = api.get("orders?email=ann@example.com&include=&_fields=id").headers["x-wp-total"]
    assert unfiltered == api.get("orders?_fields=id").headers["x-wp-total"]
    assert found("status=any,trash") == {own, guest}
    assert found("status=trash") == {trashed}
    for ids in ([guest, own], [own, guest]):
        assert api.ids("orders", include=f"{ids[0]},{ids[1]},99999999", orderby="include") == ids
    assert found("status=pending&status=on-hold") == {own}
    assert found("status[]=pending&status[]=on-hold") == {own, guest}
    assert (found(f"customer={account}"), found("customer=0")) == ({own}, {guest})
    assert (found(f"product={parent}"), api.ids("orders", product=variation)) == ({own}, [])


def test_date_bounds(api, order):
    local, utc = (datetime.fromisoformat(order[name]) for name in ("date_created", "date_created_gmt"))
    second = timedelta(seconds=1)

    def found(**bounds):
        return api.ids("orders", include=order["id"], **bounds) != []

    assert utc - local in (timedelta(hours=7), timedelta(hours=8))
    assert not found(after=local.isoformat())
    assert not found(before=local.isoformat())
    assert found(after=(local - second).isoformat())
    assert found(after=f"{(utc - second).isoformat()}Z")
    assert found(after=(utc - second).isoformat(), dates_are_gmt=True)
    assert found(after=f"{(utc + (utc - local) - second).isoformat()}Z", dates_are_gmt=True)
    assert not found(after=f"{(utc - second).isoformat()}.000Z")


def test_naming_an_address_taxes_a_paid_order_again(api, change, order, path, new_mail):
    assert api.change(path, shipping={"state": "OR"})["total"] == "40.00"
    back = api.change(path, shipping={"state": "CA"})
    assert (back["total"], back["shipping"]["address_2"]) == ("42.90", "Apt 2")
    change(f"taxes/{order['tax_lines'][0]['rate_id']}", rate="9")
    assert api.change(path, customer_note="Ring the bell")["total"] == "42.90"
    assert api.change(path, billing={"phone": "555-0100"})["total"] == "43.60"
    assert new_mail() == []


def test_meta_data_sets_the_address_and_keeps_the_total(api, order, path):
    email, meta = f"{unique()}@example.com", api.read(path)["meta_data"]
    changes = [{"key": "_shipping_state", "value": "OR"}, {"key": "_billing_email", "value": email}]
    moved = api.change(path, meta_data=changes)
    assert (moved["shipping"]["state"], moved["total"], moved["meta_data"]) == ("OR", "42.90", meta)
    assert api.ids("orders", search=email) == [order["id"]]


def test_a_single_write_is_validated(api, path):
    for body in [
        {"status": "trash"},
        {"status": "wc-completed"},
        {"billing": {"email": ""}},
        {"shipping": {"city": 1}},
    ]:
        assert api.put(path, json=body).json()["code"] == "rest_invalid_param"


def test_a_refused_write_leaves_nothing_behind(api, path):
    body = {"customer_note": "x", "meta_data": [{"key": "_billing_email", "value": "nope"}]}
    before = api.read(path)
    assert api.put(path, json=body).status_code == 400
    assert api.read(path) == before


def test_who_is_mailed_on_each_move(api, goods, mail_to):
    known = {status["slug"] for status in api.read("reports/orders/totals")}
    moves = [(old, new) for old in STATUSES for new in STATUSES if old != new and {old, new} <= known]
    emails = [f"{goods.tag}.{old}.{new}@example.com" for old, new in moves]
    items = [{"product_id": goods.product()}]
    drafts = [
        {"status": old, "billing": {"email": email}, "line_items": items}
        for (old, _), email in zip(moves, emails, strict=True)
    ]
    orders = api.create("orders/batch", create=drafts)["create"]
    before = [len(mail_to(email)) for email in emails]
    api.create(
        "orders/batch", update=[{"id": o["id"], "status": new} for o, (_, new) in zip(orders, moves, strict=True)]
    )
    mailed = {move: len(mail_to(email)) - count for move, email, count in zip(moves, emails, before, strict=True)}
    assert mailed == {(old, new): old in MAILED_FROM.get(new, ()) for old, new in moves}


def test_stock_follows_the_status(api, goods, mug, path):
    for status, left in [("cancelled", 50), ("on-hold", 48), ("failed", 48), ("pending", 50), ("completed", 48)]:
        assert api.change(path, status=status)["date_paid"]
        assert api.stock(mug) == [left]
    assert f"Stock levels increased: {goods.tag} Mug (48&rarr;50)" in api.notes(path)


def test_a_repeated_status_or_a_template_that_is_off_mails_nobody(api, change, path, new_mail):
    change("settings/email_customer_completed_order/enabled", value="no")
    api.change(path, status="processing")
    api.change(path, status="completed")
    assert new_mail() == []


def test_the_refunded_status_records_a_refund_and_moves_no_money(api, mug, path, new_mail):
    api.change(path, status="refunded")
    assert api.change(path, status="processing")["refunds"][0]["total"] == "-42.90"
    (refund,) = api.read(f"{path}/refunds")
    assert (refund["amount"], refund["refunded_payment"], api.stock(mug)) == ("42.90", False, [48])
    assert ["has been refunded" in subject for subject in new_mail()] == [True]


def test_refunds(api, buy, gateway, mug, order, path, new_mail):
    # Stripe's plugin refunds only a charge that it has captured.
    charged = {"transaction_id": f"ch_{order['id']}", "meta_data": as_meta({"_stripe_charge_captured": "yes"})}
    api.change(path, payment_method=gateway("refunds"), **charged)
    too_much = api.post(f"{path}/refunds", json={"amount": "500"})
    assert (too_much.status_code, too_much.json()["data"]) == (500, 500)
    by_transfer = buy("pending", payment_method="bacs")["id"]
    assert "does not support" in api.post(f"orders/{by_transfer}/refunds", json={"amount": "5"}).json()["message"]
    line = {"id": order["line_items"][0]["id"], "quantity": 1, "refund_total": 20}
    assert api.create(f"{path}/refunds", line_items=[line])["refunded_payment"] is True
    assert (*pick(api.read(path), "status", "total"), *api.stock(mug)) == ("processing", "42.90", 49)
    assert "partially refunded" in new_mail()[-1]
    api.create(f"{path}/refunds", amount="22.90", api_refund=False)
    assert api.read(path)["status"] == "refunded"


def test_a_batch_validates_nothing_and_reports_each_item(api, buy, mug, order):
    other = buy("pending")["id"]
    bad_email = {"id": other, "billing": {"city": "X", "email": "no"}}
    items = [{"id": order["id"], "status": "shipped"}, {"id": 99999999}, bad_email]
    first, second, third = api.create("orders/batch", update=items)["update"]
    assert (first["status"], api.stock(mug)) == ("pending", [50])
    assert second["error"]["message"] == "ID is invalid."
    assert third["error"]["code"] == "order_invalid_billing_email"
    assert api.read(f"orders/{other}")["billing"]["city"] == "Fresno"
    assert api.post("orders/batch?_fields=id", json={"update": [{"id": other}]}).json() == []
    assert api.post("orders/batch", json={"update": [{"id": other}] * 101}).status_code == 413


def test_delete_trashes_singly_and_destroys_in_a_batch(api, buy, mug, path):
    assert api.delete(path).json()["status"] == "processing"
    assert (api.read(path)["status"], api.stock(mug)) == ("trash", [48])
    assert api.delete(path).status_code == 410
    other = buy()["id"]
    api.create("orders/batch", delete=[other])
    assert api.get(f"orders/{other}").status_code == 404


def test_notes_are_escaped_and_leave_the_modified_time(api, auth, path, new_mail, next_second):
    modified = api.read(path)["date_modified"]
    next_second()
    note = api.create(f"{path}/notes", note='R&D: 2 < 3, <b>bold</b>, <foo>tag</foo>\n"back\\slash"')
    assert note["note"] == 'R&amp;D: 2 &lt; 3, <b>bold</b>, tag\n"backslash"'
    assert (note["author"], new_mail()) == ("WooCommerce", [])
    assert api.create(f"{path}/notes", note="Hi", customer_note=True, added_by_user=True)["author"] == auth("user")[0]
    assert ["note" in subject.lower() for subject in new_mail()] == [True]
    assert api.delete(f"{path}/notes/{note['id']}").status_code == 501
    assert api.read(path)["date_modified"] == modified
    assert api.change(path)["date_modified"] > modified


@pytest.mark.parametrize("enabled", ["yes", "no"])
def test_a_resend_says_sent_even_when_the_template_is_off(api, toolbox, change, order, path, new_mail, enabled):
    change("settings/email_customer_processing_order/enabled", value=enabled)
    before = len(api.notes(path))
    offered = sorted(template["id"] for template in api.read(f"{path}/actions/email_templates"))
    assert offered == ["customer_invoice", "customer_processing_order"]
    message = api.create(f"{path}/actions/send_email", template_id=offered[1])["message"]
    assert message == f"Email template &quot;Processing order&quot; sent to {order['billing']['email']}."
    confirmed = ['Email "Processing order" sent.'] if enabled == "yes" and toolbox.store.at_least(10, 9) else []
    assert api.notes(path)[before:] == [*confirmed, message]
    assert len(new_mail()) == (enabled == "yes")
    assert api.post(f"{path}/actions/send_email", json={"template_id": "customer_note"}).status_code == 400
