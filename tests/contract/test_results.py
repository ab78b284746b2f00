"""What a store records of an ordinary change is foretold, and what a plugin adds is observed."""

from tests.support.orders import call, make_order, make_product, unique


def applied(box, tool, **arguments):
    """Gives what the preview did not mention."""
    (result,) = box.apply(box.plan(tool, **arguments))
    assert result.state == "applied", result
    return [each.text for each in result.observed]


def test_an_order_s_whole_life_holds_no_surprise(toolbox):
    # With a number of its own, or Sequential Order Numbers gives it one at the first resend, which is rightly observed.
    order = f"id:{make_order(toolbox, 'pending', make_product(toolbox), number=unique())['id']}"
    steps = [
        *(("orders_update", {"status": status}) for status in ("on-hold", "processing", "cancelled", "completed")),
        ("orders_update", {"shipping": {"address_1": "9 Elm St"}, "billing_email": f"{unique()}@example.com"}),
        ("order_notes_add", {"note": "On its way & <b>insured</b>", "to_customer": True}),
        ("orders_resend_email", {}),
        ("orders_resend_email", {"template": "completed"}),
    ]
    assert [applied(toolbox, tool, order=order, **arguments) for tool, arguments in steps] == [[]] * len(steps)
    notes = call(toolbox, "GET", f"orders/{order[3:]}/notes")
    assert [note["customer_note"] for note in notes if note["note"].startswith("[Woo Assist] ")] == [False] * 5


def test_changes_to_a_product_and_a_coupon_hold_no_surprise(toolbox):
    id, code = make_product(toolbox, status="draft")["id"], unique()
    steps = [
        ("products_update", {"id": id, "status": "publish", "name": f"Cup {unique()}"}),
        ("products_update", {"id": id, "regular_price": "30", "sale_price": "25", "stock_change": -10}),
        ("coupons_create", {"code": code, "amount": "5", "expires": "2099-01-01"}),
        ("coupons_update", {"code": code, "usage_limit": 3, "expires": "2099-02-01"}),
    ]
    assert [applied(toolbox, tool, **arguments) for tool, arguments in steps] == [[]] * len(steps)


def test_what_becomes_of_a_subscription_is_in_the_result(toolbox, subscribe):
    subscription, order = (path.partition("/")[2] for path in subscribe())
    (result,) = toolbox.apply(toolbox.plan("orders_update", order=f"id:{order}", status="cancelled"))
    said = " ".join([result.detail, *(each.text for each in result.observed)])
    number = call(toolbox, "GET", f"subscriptions/{subscription}")["number"]
    assert f"Status of subscription #{number} changed from Active to Pending cancellation." in said
