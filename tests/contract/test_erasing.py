"""Asking a store which records are one customer's."""

from tests.support.orders import unique
from woo_assist.erasing.customer import ask_stores


def records_of(toolbox, email):
    customer, failures = toolbox.wait(ask_stores({"shop": toolbox.reader}, email))
    assert failures == {}
    return {record for _, record in customer.records}


def test_a_guest_s_orders_are_found_in_the_trash_too(toolbox, buy):
    email = f"{unique()}+shop@example.com"
    live, trashed, _ = (buy(billing={"email": each})["id"] for each in (email.upper(), email, f"jo{email}"))
    toolbox.api.delete(f"wc/v3/orders/{trashed}").raise_for_status()
    assert records_of(toolbox, email) == {f"order:{live}", f"order:{trashed}"}


def test_an_account_leads_to_its_orders_and_subscriptions(toolbox, api, account, subscribe):
    subscription, order = (path.replace("s/", ":") for path in subscribe())
    holder = api.change(f"customers/{account}", first_name="Ann", last_name="Lee")
    billed_to = api.read(f"orders/{order.partition(':')[2]}")["billing"]["email"]
    for email in (holder["email"], billed_to):
        assert records_of(toolbox, email) == {f"customer:{account}", subscription, order}
