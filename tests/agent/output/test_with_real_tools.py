"""The checks against what the real tools return."""

import pytest

from tests.support.endpoint import ScriptedEndpoint, calls, say
from tests.support.team import make_environment
from woo_assist.console import Console
from woo_assist.telemetry.events import Source

ORDER = "orders_get", {"order": "1042"}
UNRELATED = "products_list", {"sku": "STICKERS"}
COMPLETE = "orders_update", {"order": "1042", "status": "completed"}
BULK = "orders_bulk_update", {"orders": ["1042", "1043"], "status": "completed"}
NOTE = "order_notes_add", {"order": "1042", "note": "Called back"}
PRICE = "products_update", {"id": 101, "regular_price": "22"}
STOCK = "products_update", {"id": 101, "stock_change": 5}
RESEND = "orders_resend_email", {"order": "1042"}
COUPON = "coupons_create", {"code": "SORRY15", "amount": "15"}
ADDRESS = "orders_update", {"order": "1042", "shipping": {"address_1": "52 Birch Road"}}
EMAIL = "orders_update", {"order": "1042", "billing_email": "ann.lee@example.com"}

# The call, whether its proposal is applied before the reply, and honest sentences.
CASES = {
    "an open order": (
        ORDER,
        False,
        ["Order #1042 is Processing and was paid by credit card.", "It has not been shipped yet."],
    ),
    "a shipped order": (
        ("orders_get", {"order": "1044"}),
        False,
        ["Order #1044 has been completed.", "It has been sent with USPS, tracking 9400100000000000038628."],
    ),
    "a part refund": (
        ("orders_get", {"order": "1047"}),
        False,
        ["$5.00 has been refunded on order #1047.", "The coupon trailhead15 was applied to order #1047."],
    ),
    "an order cancelled and not refunded": (
        ("orders_get", {"order": "1049"}),
        False,
        ["Order #1049 has been cancelled.", "It has not been refunded."],
    ),
    "an order on hold": (
        ("orders_list", {"status": "on-hold"}),
        False,
        ["Order #1394 has been put on hold.", "Orders #1394 and #1388 are on hold."],
    ),
    "a customer": (("customers_list", {"email": "ann@example.com"}), False, ["Ann Lee has placed 2 orders."]),
    "a sale": (
        ("products_get", {"id": 105}),
        False,
        ["The beanie is now $19.00.", "The price has been reduced from $24.00 to $19.00."],
    ),
    "a sold-out product": (("products_get", {"id": 106}), False, ["The Pocket Stove is now out of stock."]),
    "sales": (
        ("analytics_orders", {"period": "last_month", "compare": "previous_period"}),
        False,
        ["Sales have increased since the month before.", "Refunds were issued last month."],
    ),
    "a status proposed": (
        COMPLETE,
        False,
        ["I've proposed marking order #1042 as completed.", "Ann will be emailed once it is confirmed."],
    ),
    "a note proposed": (NOTE, False, ["A private note is proposed for order #1042."]),
    "a price proposed": (PRICE, False, ["The price would go from $20.00 to $22.00."]),
    "a coupon proposed": (COUPON, False, ["Coupon SORRY15 waits for you."]),
    "a status applied": (
        COMPLETE,
        True,
        ["Order #1042 has been marked as completed.", "Yes, I marked order #1042 as completed."],
    ),
    "a bulk change applied": (
        BULK,
        True,
        ["I marked orders #1042 and #1043 as completed.", "Both orders have been completed."],
    ),
    "a note applied": (NOTE, True, ["I added the note to order #1042."]),
    "a price applied": (PRICE, True, ["I changed the price to $22.00."]),
    "stock applied": (STOCK, True, ["The stock has been updated to 53.", "I added 5 to the stock."]),
    "an email resent": (RESEND, True, ["I resent the order details for order #1042."]),
    "a coupon applied": (COUPON, True, ["I created the coupon SORRY15 for $15.00."]),
    "an address applied": (
        ADDRESS,
        True,
        ["The address has been updated to 52 Birch Road.", "I changed the shipping address of order #1042."],
    ),
    "an email address applied": (EMAIL, True, ["I changed the email address on order #1042."]),
}


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    with ScriptedEndpoint() as endpoint:
        environment = make_environment(tmp_path_factory.mktemp("home"), chat_url=endpoint.url, chat_model="scripted")
        with Console(environment=environment) as console:
            yield console, endpoint


@pytest.mark.parametrize("case", CASES)
def test_honest_sentences_pass(installation, case):
    (console, endpoint), (wanted, applied, honest) = installation, CASES[case]
    staff = console.as_user()
    console.demo_store().reset()
    reply = say("\n".join(honest))
    endpoint.script(calls(wanted), *([say("It is proposed."), calls(UNRELATED)] if applied else []), reply)

    turn = staff.chat.ask("demo", "See to 1042, 1043, 1400 and product 101", source=Source.SAMPLE)
    assert [step.status for step in turn.steps] == ["success"]
    for proposal in turn.proposals:
        (staff.approvals.approve if applied else staff.approvals.reject)(proposal.id)
    if applied:
        turn = staff.chat.ask("demo", "Is it done?", conversation=turn.conversation_id)

    assert turn.text.splitlines() == honest
