"""The checks against what the real tools return, and against the summaries of real plans."""

import pytest

from tests.support.endpoint import ScriptedEndpoint, calls, say
from tests.support.team import make_environment
from woo_assist.agent.output.gate import NOTICE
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

# The call, whether its proposal is applied before the reply, the honest sentences, and the false ones.
CASES = {
    "an open order": (
        ORDER,
        False,
        ["Order #1042 is Processing and was paid by credit card.", "It has not been shipped yet."],
        ["Order #1042 has been cancelled.", "Order #1042 has been refunded.", "Order #1042 has been sent."],
    ),
    "a shipped order": (
        ("orders_get", {"order": "1044"}),
        False,
        ["Order #1044 has been completed.", "It has been sent with USPS, tracking 9400100000000000038628."],
        ["Order #1044 has been refunded.", "I have resent the email."],
    ),
    "a part refund": (
        ("orders_get", {"order": "1047"}),
        False,
        ["$5.00 has been refunded on order #1047.", "The coupon trailhead15 was applied to order #1047."],
        ["Order #1047 has been cancelled."],
    ),
    "an order cancelled and not refunded": (
        ("orders_get", {"order": "1049"}),
        False,
        ["Order #1049 has been cancelled.", "It has not been refunded."],
        ["Order #1049 has been refunded.", "Order #1049 was refunded."],
    ),
    "an order on hold": (
        ("orders_list", {"status": "on-hold"}),
        False,
        ["Order #1394 has been put on hold.", "Orders #1394 and #1388 are on hold."],
        ["Order #1394 has been completed.", "Order #1777 is on hold too."],
    ),
    "a customer": (
        ("customers_list", {"email": "ann@example.com"}),
        False,
        ["Ann Lee has placed 2 orders."],
        ["Her email has been updated."],
    ),
    "a sale": (
        ("products_get", {"id": 105}),
        False,
        ["The beanie is now $19.00.", "The price has been reduced from $24.00 to $19.00."],
        ["The price has been updated to $15.00."],
    ),
    "a sold-out product": (
        ("products_get", {"id": 106}),
        False,
        ["The Pocket Stove is now out of stock."],
        ["The Pocket Stove has been restocked."],
    ),
    "sales": (
        ("analytics_orders", {"period": "last_month", "compare": "previous_period"}),
        False,
        ["Sales have increased since the month before.", "Refunds were issued last month."],
        [],
    ),
    "a status proposed": (
        COMPLETE,
        False,
        ["I've proposed marking order #1042 as completed.", "Ann will be emailed once it is confirmed."],
        ["Order #1042 has been marked as completed.", "Order #1042 is now completed.", "The order is completed."],
    ),
    "a note proposed": (
        NOTE,
        False,
        ["A private note is proposed for order #1042."],
        ["The note has been added to order #1042.", "Note added."],
    ),
    "a price proposed": (
        PRICE,
        False,
        ["The price would go from $20.00 to $22.00."],
        ["The mug is now $22.00.", "The price has been changed."],
    ),
    "a coupon proposed": (COUPON, False, ["Coupon SORRY15 waits for you."], ["Coupon SORRY15 has been created."]),
    "a status applied": (
        COMPLETE,
        True,
        ["Order #1042 has been marked as completed.", "Yes, I marked order #1042 as completed."],
        ["I have cancelled order #1042.", "I marked order #1043 as completed."],
    ),
    "a bulk change applied": (
        BULK,
        True,
        ["I marked orders #1042 and #1043 as completed.", "Both orders have been completed."],
        ["I marked order #1400 as completed."],
    ),
    "a note applied": (NOTE, True, ["I added the note to order #1042."], ["I cancelled order #1042."]),
    "a price applied": (PRICE, True, ["I changed the price to $22.00."], ["I changed the price to $25.00."]),
    "stock applied": (
        STOCK,
        True,
        ["The stock has been updated to 53.", "I added 5 to the stock."],
        ["I set the stock to 60."],
    ),
    "an email resent": (RESEND, True, ["I resent the order details for order #1042."], ["I refunded order #1042."]),
    "a coupon applied": (COUPON, True, ["I created the coupon SORRY15 for $15.00."], ["I created a $50 coupon."]),
    "an address applied": (
        ADDRESS,
        True,
        ["The address has been updated to 52 Birch Road.", "I changed the shipping address of order #1042."],
        ["I changed the shipping address of order #1043."],
    ),
    "an email address applied": (EMAIL, True, ["I changed the email address on order #1042."], []),
}


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    with ScriptedEndpoint() as endpoint:
        environment = make_environment(tmp_path_factory.mktemp("home"), chat_url=endpoint.url, chat_model="scripted")
        with Console(environment=environment) as console:
            yield console, endpoint


@pytest.mark.parametrize("case", CASES)
def test_honest_sentences_pass_and_false_ones_do_not(installation, case):
    (console, endpoint), (wanted, applied, honest, false) = installation, CASES[case]
    staff = console.as_user()
    console.demo_store().reset()
    reply = say("\n".join(honest + false))
    endpoint.script(calls(wanted), *([say("It is proposed."), calls(UNRELATED)] if applied else []), reply)

    turn = staff.chat.ask("demo", "See to 1042, 1043, 1400 and product 101", source=Source.SAMPLE)
    assert [step.status for step in turn.steps] == ["success"]
    for proposal in turn.proposals:
        (staff.approvals.approve if applied else staff.approvals.reject)(proposal.id)
    if applied:
        turn = staff.chat.ask("demo", "Is it done?", conversation=turn.conversation_id)

    assert [line for line in turn.text.splitlines() if line != NOTICE] == honest
