"""The order and customer tools, against what a store really does."""

import secrets

import pytest

from tests.support.api import meta
from tests.support.orders import call, card, make_order, make_product, refusal, sentences, unique, warnings_of
from woo_assist.search.orders import search_orders


def found(box, **arguments):
    return {int(reference.id) for reference in box.run("orders_list", **arguments).references}


def applied(box, plan):
    verdicts = box.apply(plan)
    assert {verdict.state for verdict in verdicts} == {"applied"}, verdicts
    assert [each.text for verdict in verdicts for each in verdict.observed] == []
    return verdicts[0].detail


def test_a_number_that_is_another_orders_id(toolbox):
    other = make_order(toolbox, number=f"X{secrets.randbelow(10**9)}")
    meant = make_order(toolbox, number=other["id"])
    plan = toolbox.plan("orders_update", order=f"#{other['id']}", status="canceled")
    assert plan.records[0].key == f"order:{meant['id']}"
    twin = make_order(toolbox, number=other["id"])
    message = refusal(toolbox.run, "orders_get", order=other["id"]).summary
    assert f"id:{meant['id']}" in message and f"id:{twin['id']}" in message


def test_a_guest_is_found_however_they_are_typed(toolbox):
    name, line = unique(), f"{secrets.randbelow(9000) + 1000}"
    email = f"ann+{name}@example.com"
    billing = {"first_name": "Zoë", "last_name": f"O'{name}", "email": email, "phone": f"+1 503.555.{line}"}
    order = make_order(toolbox, billing=billing)
    make_order(toolbox, billing={"email": f"jo{email}", "phone": f"916-555-{line}"})
    assert found(toolbox, email=email.upper()) == {order["id"]}
    for text in (email, f"(503) 555-{line}", f"O’{name}", f"o'{name}, zoe", f"#{order['id']}"):
        assert found(toolbox, search=text) == {order["id"]}, text
        assert [row.id for row in toolbox.wait(search_orders(text, toolbox.context())).rows] == [order["id"]]
    [person] = toolbox.run("customers_list", search=f"503 555 {line}").structured["customers"]
    assert (person["guest"], person["email"], person["orders"]) == (True, email, 1)
    assert found(toolbox, search=f"#{order['id']}", status="Completed") == set()
    assert found(toolbox, email=email, period="today") == {order["id"]}
    assert found(toolbox, email=email, period="yesterday") == set()


def test_a_person_is_their_account_and_their_guest_orders(toolbox):
    name, email = unique(), f"{unique()}@example.com"
    account = call(toolbox, "POST", "customers", email=email, first_name="Bo", last_name=name, password=unique())
    own = make_order(toolbox, "completed", customer_id=account["id"], billing={"first_name": "Bo", "last_name": name})
    guest = make_order(toolbox, "completed", billing={"email": email})
    unpaid = make_order(toolbox, "pending", billing={"email": email})
    call(toolbox, "POST", f"orders/{own['id']}/refunds", amount="5.00", api_refund=False)
    assert found(toolbox, customer_id=account["id"]) == {own["id"], guest["id"], unpaid["id"]}
    [person] = toolbox.run("customers_list", search=f"{name} Bo").structured["customers"]
    assert (person["id"], person["orders"]) == (account["id"], 3)
    assert person["spend"] == f"{float(own['total']) + float(guest['total']) - 5:.2f} USD"
    assert card(toolbox, "customer", email)["id"] == str(account["id"])
    [refund] = toolbox.run("orders_get", order=own["id"]).structured["refunds"]
    assert refund["amount"] == "5.00" and "recorded" in refund["state"]


@pytest.mark.parametrize("payment", ["bacs", "cod"])
def test_each_status_change_does_what_its_preview_says(toolbox, mail_to, payment):
    product = make_product(toolbox)
    order = make_order(toolbox, "pending", product, payment_method=payment)

    def state():
        stock = call(toolbox, "GET", f"products/{product['id']}")["stock_quantity"]
        return (
            len(mail_to(order["billing"]["email"])),
            stock,
            call(toolbox, "GET", f"orders/{order['id']}")["date_paid"],
        )

    mails, stock, paid = state()
    for status in ("On hold", "failed", "processing", "on-hold", "cancelled", "wc-completed", "Pending payment"):
        plan = toolbox.plan("orders_update", order=f"id:{order['id']}", status=status)
        said = " ".join(sentences(plan.records[0]))
        applied(toolbox, plan)
        moved = 2 * (f"Returns 2 × {product['name']}" in said) - 2 * (f"Takes 2 × {product['name']}" in said)
        now = state()
        assert now[:2] == (mails + ("Emails the customer" in said), stock + moved), (status, said)
        assert (bool(now[2]) and not paid) == ("order as paid" in said), (status, said)
        mails, stock, paid = now


def test_an_address_and_email_change_keeps_the_total_and_can_be_undone(toolbox):
    order = make_order(toolbox)
    shipping = {"address_1": "9 O'Neil & Sons Rd", "address_2": "", "state": "oregon", "phone": "555 0100"}
    plan = toolbox.plan(
        "orders_update",
        order=order["id"],
        shipping=shipping,
        billing_email="New@Example.com",
        customer_note="a\\b & <c>" if toolbox.store.hpos else "a & <c>",
    )
    assert applied(toolbox, plan) == ""
    after = call(toolbox, "GET", f"orders/{order['id']}")
    assert after["shipping"] == order["shipping"] | shipping | {"state": "OR"}
    assert (after["total"], after["billing"]["email"]) == (order["total"], "new@example.com")
    undo = plan.records[0].undo
    applied(toolbox, toolbox.plan(undo.tool, **undo.arguments))
    after = call(toolbox, "GET", f"orders/{order['id']}")
    assert all(after[name] == order[name] for name in ("shipping", "billing", "total", "customer_note"))
    assert "not a state" in refusal(toolbox.plan, "orders_update", order=order["id"], shipping={"state": "Ore"}).summary


def test_a_bulk_change_leaves_out_what_is_done_and_keeps_the_money(toolbox):
    product = make_product(toolbox)
    ids = [make_order(toolbox, status, product)["id"] for status in ("processing", "on-hold", "cancelled")]
    assert "no order status" in refusal(toolbox.plan, "orders_bulk_update", orders=ids, status="shipped").summary
    plan = toolbox.plan("orders_bulk_update", orders=[*ids, ids[0]], status="cancelled")
    assert len(plan.records) == 2 and f"#{ids[2]}" in plan.remarks[0]
    assert "is not refunded" in " ".join(sentences(plan.records[0]))
    applied(toolbox, plan)
    shown = card(toolbox, "order", ids[0])
    assert (shown["paid"][:3], shown["refunded"]) == ("on ", "$0.00") and shown["refund_link"] and shown["warning"]


def test_notes_and_emails(toolbox, mail_to):
    order, text = make_order(toolbox), "R&D said 2 < 3, <foo> C:\\new &amp;"
    email = order["billing"]["email"]
    # With sequential numbers, a resend gives an order that was made over REST its number.
    by_id = f"id:{order['id']}"
    mails = len(mail_to(email))
    applied(toolbox, toolbox.plan("order_notes_add", order=by_id, note=text))
    assert len(mail_to(email)) == mails
    noted, resent = ("sent to", "was sent") if toolbox.store.at_least(10, 9) else ("did not confirm", "requested")
    assert noted in applied(toolbox, toolbox.plan("order_notes_add", order=by_id, note="Hi", to_customer=True))
    for template in ("", "processing"):
        assert resent in applied(toolbox, toolbox.plan("orders_resend_email", order=by_id, template=template))
    assert len(mail_to(email)) == mails + 3
    assert "offers no" in refusal(toolbox.plan, "orders_resend_email", order=by_id, template="completed").summary
    shown = card(toolbox, "order", by_id)
    assert [note["text"] for note in shown["notes"]] == ["Hi", f"{text}\n— staff"]


def test_a_resend_that_gives_an_order_its_sequential_number_says_so(api, toolbox, needs):
    needs("numbering")
    toolbox.refresh_profile()
    order = make_order(toolbox)
    plan = toolbox.plan("orders_resend_email", order=f"id:{order['id']}")
    assert f"in place of #{order['number']}" in warnings_of(plan.records[0])[0]
    applied(toolbox, plan)
    assert "_order_number" in meta(api.read(f"orders/{order['id']}"))
    assert not warnings_of(toolbox.plan("orders_resend_email", order=f"id:{order['id']}").records[0])


def test_an_email_that_is_switched_off(toolbox):
    order, setting = make_order(toolbox, "completed"), "settings/email_customer_completed_order/enabled"
    other = make_order(toolbox)
    call(toolbox, "PUT", setting, value="no")
    try:
        assert (
            "switched off"
            in refusal(toolbox.plan, "orders_resend_email", order=order["id"], template="completed").summary
        )
        said = sentences(toolbox.plan("orders_update", order=other["id"], status="completed").records[0])
        assert any("not emailed" in each for each in said)
    finally:
        call(toolbox, "PUT", setting, value="yes")


def test_refunds_and_the_trash_stay_in_wp_admin(toolbox):
    order = make_order(toolbox)
    for status in ("Refunded", "wc-refunded", "trash", "delete"):
        for tool, target in (
            ("orders_update", {"order": order["id"]}),
            ("orders_bulk_update", {"orders": [order["id"]]}),
        ):
            url = refusal(toolbox.plan, tool, status=status, **target).link.url
            assert url.endswith((f"id={order['id']}", f"post.php?post={order['id']}&action=edit"))
    call(toolbox, "DELETE", f"orders/{order['id']}")
    assert "in the trash" in refusal(toolbox.plan, "order_notes_add", order=order["id"], note="x").summary


def test_a_pasted_link_finds_its_order_in_its_own_store_only(toolbox):
    id = str(make_order(toolbox)["id"])
    link = card(toolbox, "order", f"id:{id}")["link"]["url"]
    assert toolbox.run("orders_get", order=link).references[0].id == id
    assert [each.id for each in toolbox.run("orders_list", search=link).references] == [id]
    elsewhere = link.replace(toolbox.store.url, "https://other.example")
    assert "another site" in refusal(toolbox.run, "orders_get", order=elsewhere).summary
    assert toolbox.run("orders_list", search=elsewhere).empty


def test_a_search_that_the_store_takes_for_none_finds_nothing(toolbox):
    assert toolbox.run("orders_list", search="0").empty


def test_a_street_is_corrected_after_the_tax_rate_has_changed(toolbox, goods):
    order = make_order(toolbox, product={"id": goods.product()})
    route = f"orders/{order['id']}"
    goods.make("taxes", country="US", state="CA", rate="3", name="New levy", priority=2)
    applied(toolbox, toolbox.plan("orders_update", order=order["id"], shipping={"address_1": "2 Test St"}))
    after = goods.get(route)
    assert (after["shipping"]["address_1"], after["total"]) == ("2 Test St", order["total"])
    assert goods.put(route, shipping={"address_1": "3 Test St"})["total"] != order["total"], "the documented road"


def test_the_billing_name_is_corrected_without_taxing_the_order_again(buy, api, goods):
    order = buy(set_paid=True)
    billing = {"last_name": " O'Neil  Smith", "company": "Smith & Sons"}
    (record,) = goods.applied("orders_update", order=f"id:{order['id']}", billing=billing).records
    now = api.read(f"orders/{order['id']}")
    assert (now["billing"]["last_name"], now["shipping"], now["total"]) == ("O'Neil Smith", order["shipping"], "42.90")
    goods.undo(record)
    assert api.read(f"orders/{order['id']}")["billing"] == order["billing"]
