"""Finding subscriptions and changing them, as far as their gateways allow."""

import pytest

from tests.support.api import pick
from tests.support.orders import sentences

DUE = "2099-01-10T10:00:00"


@pytest.fixture
def change(toolbox):
    """Applies a change, or the undo of a record, and gives its record."""

    def apply(path, undoing=None, **arguments):
        arguments = undoing.undo.arguments if undoing else {"id": id_of(path), **arguments}
        plan = toolbox.plan("subscriptions_update", **arguments)
        (result,) = toolbox.apply(plan)
        assert (result.state, result.observed) == ("applied", ()), result.detail
        return plan.records[0]

    return apply


@pytest.fixture(params=["tax added", "tax included", "tax added, coupon", "tax included, coupon"])
def priced(request, api, goods, subscribe, mug):
    """The paths of a subscription and its first order. Its price must be the same when the test ends."""
    goods.set("tax", prices_include_tax="yes" if "included" in request.param else "no")
    path, parent = subscribe()
    if "coupon" in request.param:
        api.change(f"products/{mug}", type="subscription")
        goods.make("coupons", code=goods.tag, discount_type="recurring_percent", amount="13")
        assert float(api.change(path, coupon_lines=[{"code": goods.tag}])["discount_total"])
    price = pick(api.read(path), "total", "total_tax", "discount_total")
    yield path, parent
    assert pick(api.read(path), "total", "total_tax", "discount_total") == price


def id_of(path):
    return path.partition("/")[2]


def state(api, path):
    return pick(api.read(path), "status", "next_payment_date_gmt", "end_date_gmt")


@pytest.mark.parametrize(
    ("action", "after"), [("pause", ("on-hold", DUE, "")), ("Cancel at period end", ("pending-cancel", "", DUE))]
)
def test_pausing_and_cancelling_are_undone_and_mail_nobody(api, subscribe, change, mail_to, action, after):
    path, _ = subscribe()
    email = api.read(path)["billing"]["email"]
    mails, record = mail_to(email), change(path, action=action)
    assert state(api, path) == after
    change(path, record)
    assert (state(api, path), mail_to(email)) == (("active", DUE, ""), mails)


def test_the_next_payment_moves_to_the_stores_day_and_back(api, subscribe, change):
    path, _ = subscribe()
    record = change(path, next_payment="2099-02-14")
    assert state(api, path) == ("active", "2099-02-14T10:00:00", "")
    change(path, record)
    assert state(api, path) == ("active", DUE, "")


def test_resuming_after_a_missed_payment_leaves_one_scheduled(api, subscribe, change):
    path, _ = subscribe()
    api.change(path, transition_status="on-hold", next_payment_date="")
    record = change(path, action="resume")
    assert "a day that the store works out" in sentences(record)[0]
    assert state(api, path)[1]
    change(path, record)
    change(path, action="resume", next_payment="2099-01-11")
    assert state(api, path)[1].startswith("2099-01-1")


def test_an_address_in_another_state_leaves_the_price_and_the_first_order(api, priced, change):
    path, parent = priced
    before = api.read(path)
    record = change(path, shipping={"address_1": "5 O'Neil Rd", "city": "Bend", "state": "Oregon", "postcode": "97701"})
    after = api.read(path)
    assert (after["shipping"]["state"], after["total"]) == ("OR", before["total"])
    assert api.read(parent)["shipping"]["state"] == "CA"
    change(path, record)
    assert pick(api.read(path), "shipping", "total") == pick(before, "shipping", "total")


def test_pausing_and_resuming_on_another_day_leave_the_price(api, priced, change):
    path, _ = priced
    change(path, action="pause")
    change(path, action="resume", next_payment="2099-02-14")
    assert state(api, path) == ("active", "2099-02-14T10:00:00", "")


def test_a_gateway_that_only_cancels_is_asked_for_nothing_else(api, goods, subscribe, change):
    path, _ = subscribe("subscription_cancellation", lacks="subscription_suspension")

    def why(**arguments):
        return goods.refused("subscriptions_update", id=id_of(path), **arguments).summary

    assert "cannot pause" in why(action="pause")
    assert "keeps its own schedule" in why(next_payment="2099-02-01")
    card = goods.card("subscription", id_of(path))
    assert (card.action_choices, card.takes_date) == (("cancel_at_period_end",), False)
    pausing, moving = card.limits
    assert "cannot pause" in pausing and "keeps its own schedule" in moving
    record = change(path, action="cancel_at_period_end")
    assert (record.undo, record.irreversible) == (None, ["Status can be put back to Active only in wp-admin."])
    assert "cannot resume" in why(action="resume")


def test_what_would_end_it_stop_its_renewals_or_crash_the_store_is_refused(api, goods, subscribe, renew, mug):
    path, parent = subscribe()

    def why(id=path, **arguments):
        return goods.refused("subscriptions_update", id=id_of(id), **arguments).summary

    assert "must be after today" in why(next_payment="2020-01-01")
    assert "Say what to change" in why(next_payment="")
    assert "There is no subscription" in why(parent, action="pause")
    renew(path, "failed")
    api.change(path, transition_status="on-hold")
    assert "would end at once" in why(action="cancel_at_period_end")
    api.change(f"products/{mug}", status="draft")
    assert "no longer on sale" in why(action="resume")
    api.change(path, transition_status="cancelled")
    assert "It is cancelled" in why(action="resume")


def test_it_is_found_by_email_order_and_id_and_shows_on_their_cards(api, goods, toolbox, subscribe, renew, account):
    path, parent = subscribe()
    renewal, id = renew(path, "processing"), id_of(path)
    emails = f"{goods.tag.upper()}@example.com", api.read(path)["billing"]["email"]
    orders = f"id:{id_of(parent)}", f"id:{id_of(renewal)}"
    for asked in [{"id": f"#{id}"}, *({"email": each} for each in emails), *({"order": each} for each in orders)]:
        (row,) = toolbox.run("subscriptions_list", **asked).structured["subscriptions"]
        assert (row["id"], row["price"], row["next"]) == (int(id), "$42.90 every month", "Next payment 10 Jan 2099")
    assert [f"orders/{order.id}" for order in goods.card("subscription", id).recent_orders] == [renewal, parent]
    for family, key in ("order", orders[0]), ("order", orders[1]), ("customer", account):
        assert f"#{id} · Active" in goods.card(family, key).text
