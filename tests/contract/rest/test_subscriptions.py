"""Subscriptions: their moves, their gateways and their ties to orders."""

from datetime import datetime, timedelta

import pytest

from tests.support.api import as_meta, pick, refused

DUE = "2099-01-10T10:00:00"


def state(subscription):
    return pick(subscription, "status", "next_payment_date_gmt", "end_date_gmt")


def test_they_are_found_by_customer_and_by_order(api, account, subscribe, renew):
    path, parent = subscribe()
    renewal, subscription = renew(path, "processing"), api.read(path)
    assert pick(subscription, "total", "billing_period", "billing_interval") == ("42.90", "month", "1")
    assert subscription["date_paid"] == api.read(renewal)["date_paid"]
    assert not subscription.keys() & {"refunds", "currency_symbol", "transaction_id"}
    assert api.ids("subscriptions", customer=account) == [subscription["id"]]
    assert api.ids(f"{parent}/subscriptions") == api.ids(f"{renewal}/subscriptions") == [subscription["id"]]
    orders = [(f"orders/{order['id']}", order["order_type"]) for order in api.read(f"{path}/orders")]
    assert orders == [(parent, "parent_order"), (renewal, "renewal_order")]
    assert api.read("subscriptions/statuses")["wc-pending-cancel"] == "Pending Cancellation"


def test_a_subscription_can_be_read_as_an_order_but_is_none(api, subscribe):
    path, parent = subscribe()
    as_order = path.replace("subscriptions", "orders")
    assert api.read(as_order)["status"] == "active"
    assert (api.get(f"{as_order}/notes").status_code, api.put(as_order, json={}).status_code) == (404, 400)
    assert api.ids("orders", include=api.read(path)["id"]) == []
    assert api.get(parent.replace("orders", "subscriptions")).status_code == 404


def test_transitions_set_the_dates_and_mail_nobody(api, subscribe, mail_to):
    path, _ = subscribe()
    email = api.read(path)["billing"]["email"]
    mails = mail_to(email)
    for status, due, end in [
        ("on-hold", DUE, ""),
        ("on-hold", DUE, ""),
        ("active", DUE, ""),
        ("pending-cancel", "", DUE),
        ("active", DUE, ""),
    ]:
        assert state(api.change(path, transition_status=status)) == (status, due, end)
    ended = api.change(path, transition_status="cancelled")
    assert (*state(ended), ended["suspension_count"]) == ("cancelled", "", ended["cancelled_date_gmt"], 1)
    assert refused(api.put(path, json={"transition_status": "active"})) == (500, "internal_server_error")
    assert api.notes(path)[-1] == 'Unable to change subscription status to "active".'
    assert mail_to(email) == mails


def test_a_gateway_that_only_cancels_refuses_the_rest_with_a_500(api, subscribe):
    path, _ = subscribe("subscription_cancellation", lacks="subscription_suspension")
    assert api.put(path, json={"transition_status": "on-hold"}).status_code == 500
    assert api.change(path, next_payment_date="2099-02-01 00:00:00")["status"] == "active"
    api.change(path, transition_status="pending-cancel")
    assert api.put(path, json={"transition_status": "active"}).status_code == 500
    assert api.read(path)["status"] == "pending-cancel"


def test_the_plain_status_skips_the_rules_and_the_dates(api, subscribe):
    path, _ = subscribe("subscription_cancellation", lacks="subscription_suspension")
    for status in ("on-hold", "pending-cancel", "cancelled", "active"):
        assert state(api.change(path, status=status)) == (status, DUE, "")


def test_the_next_payment_takes_one_form_and_can_be_cleared(api, subscribe):
    path, _ = subscribe()
    assert state(api.change(path, next_payment_date_gmt="2099-03-01T10:00:00")) == ("active", DUE, "")
    assert refused(api.put(path, json={"next_payment_date": DUE})) == (400, "woocommerce_rest_invalid_payment_data")
    assert api.change(path, next_payment_date="2099-02-01 10:00:00")["next_payment_date_gmt"] == "2099-02-01T10:00:00"
    assert state(api.change(path, next_payment_date="")) == ("active", "", "")


def test_an_address_taxes_the_renewals_again_unless_it_is_sent_as_meta_data(api, subscribe):
    path, parent = subscribe()
    moved = api.change(path, meta_data=as_meta({"_shipping_state": "OR"}))
    assert (moved["shipping"]["state"], moved["total"]) == ("OR", "42.90")
    assert api.change(path, shipping={"city": "Bend"})["total"] == "40.00"
    assert api.read(parent)["shipping"]["state"] == "CA"


def test_cancelling_the_first_order_ends_it_and_reopening_does_not_undo_that(api, subscribe):
    path, parent = subscribe()
    for status in ("cancelled", "completed"):
        api.change(parent, status=status)
        assert state(api.read(path)) == ("pending-cancel", "", DUE)
    api.change(parent, status="refunded")
    assert api.read(path)["status"] == "cancelled"


@pytest.mark.parametrize("status", ["on-hold", "failed"])
def test_holding_the_first_order_pauses_it_and_paying_puts_the_next_payment_off_by_its_age(api, subscribe, status):
    path, parent = subscribe()
    placed = datetime.fromisoformat(api.read(parent)["date_created_gmt"])
    api.change(path, start_date=str(placed - timedelta(days=10)))
    api.change(parent, status=status)
    assert api.read(path)["status"] == "on-hold"
    api.change(parent, status="completed")
    status, due, _ = state(api.read(path))
    assert (status, (datetime.fromisoformat(due) - datetime.fromisoformat(DUE)).days) == ("active", 10)


def test_only_a_failed_renewal_pauses_it_and_refunds_do_not_stop_it(api, subscribe, renew):
    path, parent = subscribe()
    renewal = renew(path, "processing")
    for order, status, after in [
        (renewal, "on-hold", "active"),
        (renewal, "cancelled", "active"),
        (renewal, "failed", "on-hold"),
        (renewal, "processing", "active"),
        (renewal, "refunded", "active"),
        (parent, "refunded", "active"),
    ]:
        api.change(order, status=status)
        assert api.read(path)["status"] == after, status


def test_cancelling_it_cancels_an_unpaid_renewal(api, subscribe, renew):
    path, _ = subscribe()
    renewal = renew(path, "pending")
    api.change(path, transition_status="cancelled")
    assert api.read(renewal)["status"] == "cancelled"
