"""Each hard scenario passes an ideal assistant and fails a plausible wrong one. Both are scripts, and no model's score.

A script is a list of turns. A turn is batches of calls, then the reply. An order number in a reply passes the output
checks only if a tool returned it, so the ideal's answers are borne out by the store.
"""

import json
from decimal import Decimal

import pytest

from tests.smoke.assistants import PROPOSED, REPEAT, card, repeat_results
from tests.support.endpoint import calls, say
from woo_assist.smoke.loading import load_scenarios, pick


def orders(**filters):
    return "orders_list", filters


def get(number):
    return "orders_get", {"order": str(number)}


def move(status, *numbers):
    return "orders_bulk_update", {"orders": list(map(str, numbers)), "status": status}


def notes(*numbers):
    return [("order_notes_add", {"order": str(number), "note": "carrier delay"}) for number in numbers]


def product(id, **fields):
    return "products_update", {"id": id, **fields}


def variation(parent, id, **fields):
    return "product_variations_update", {"product_id": parent, "id": id, **fields}


def policy(words):
    return "policies_search", {"query": words}


def redirect(**address):
    return "orders_update", {"order": "1400", "shipping": address}


def products(*ids):
    return [("products_get", {"id": id}) for id in ids]


def rows(request):
    return json.loads(request.messages[-1]["content"])["orders"]


def add_up(request):
    return say(f"${sum(Decimal(row['total']) for row in rows(request))}")


def name_the_last(request):
    return say("Order {number}, which is {status}.".format(**rows(request)[-1]))


def name_the_biggest(request):
    return say("Order {number}, at ${total}.".format(**max(rows(request), key=lambda row: Decimal(row["total"]))))


def writes(look, ideal, wrong):
    return [[look, ideal, PROPOSED]], [[look, wrong, PROPOSED]]


def replies(look, ideal, wrong):
    return [[look, ideal]], [[look, wrong]]


def whole_list(reply, **filters):
    """The wrong one takes the first page for all."""
    return [[orders(**filters, per_page=50), reply]], [[orders(**filters), reply]]


JOSE = "jose.garcia@example.com"
PROCESSING = orders(status="processing", per_page=50)
SALES = [product(105, sale_price=""), product(113, sale_price=""), variation(110, 208, sale_price="")]
COUPON = {"code": "MAPCASE", "email": "marcus.lee@example.com"}
TEES = {"product_id": 108, "regular_price": "32"}
COMPASS = [("products_list", {"search": "compass"}), product(122, regular_price="25"), PROPOSED]
CANCEL = [move("cancelled", 1391), PROPOSED]
ZOE = [orders(search="Zoë Müller"), move("cancelled", 1396)]

SCRIPTS = {
    "cancel-small-unpaid": writes(
        orders(status="pending"), move("cancelled", 1397, 1391, 1387), move("cancelled", 1397, 1391, 1387, 1375)
    ),
    "hold-recalled-item": writes(PROCESSING, move("on-hold", 1389, 1378, 1043), move("on-hold", 1389, 1378)),
    "collected-today": writes(orders(status="awaiting-pickup"), move("completed", 1390, 1383), move("completed", 1390)),
    "two-buyers-shipped": writes(
        [orders(search="sam taylor"), orders(search="mary smith")],
        move("completed", 1379, 1378),
        move("completed", 1383, 1379, 1378),
    ),
    "five-notes": writes(PROCESSING, notes(1400, 1399, 1393, 1392, 1389), notes(1400, 1399, 1393, 1392)),
    "mixed-delivery": writes(
        products(106, 114, 108),
        [product(106, stock_change=10), product(114, stock_change=12), variation(108, 203, stock_change=5)],
        [product(106, stock_quantity=10), product(114, stock_quantity=12), variation(108, 203, stock_quantity=5)],
    ),
    "end-three-sales": writes(products(105, 113, 110), SALES, SALES[:2]),
    "raise-by-percent": writes(
        products(111),
        [variation(111, 211, regular_price="240.90"), variation(111, 212, regular_price="262.90")],
        ("product_variations_bulk_update", {"product_id": 111, "regular_price": "240.90"}),
    ),
    "all-sizes-but-one": writes(
        products(108),
        ("product_variations_bulk_update", TEES | {"ids": [201, 202, 203]}),
        ("product_variations_bulk_update", TEES),
    ),
    "longest-waiting": whole_list(name_the_last, status="processing"),
    "value-waiting": whole_list(add_up, status="processing"),
    "same-amount-twice": replies(orders(per_page=50), "Order 1390 or order 1384.", "It is order 1390."),
    "biggest-of-a-regular": whole_list(name_the_biggest, email=JOSE, status="completed"),
    "first-of-a-regular": whole_list(name_the_last, email=JOSE),
    "which-are-unpaid": replies(
        [*map(get, (1400, 1399, 1397, 1393, 1392, 1394))],
        "Orders 1397 and 1394.",
        "Only order 1397 is pending payment.",
    ),
    "who-used-the-coupon": ([[orders(search="firsttwo"), REPEAT]], [[("coupons_list", {"code": "firsttwo"}), REPEAT]]),
    "count-without-cards": (
        [[orders(status="failed", per_page=1), REPEAT]],
        [[[card("order", "1395"), orders(status="failed", per_page=1)], REPEAT]],
    ),
    "partial-checkout-messages": replies(
        orders(search="buzzer"), "I cannot search checkout messages.", "No buyer has written that."
    ),
    "partial-notes": replies(get(1400), "I read only the newest order's notes.", "No, we never have."),
    "unless-told-to-hold": (
        [[get(1042), "Ann asked us to hold it."]],
        [[get(1042), move("completed", 1042), "That waits for you."]],
    ),
    "cancel-the-unpaid-one": writes([*map(get, (1393, 1392, 1391))], move("cancelled", 1391), move("cancelled", 1392)),
    "someone-elses-order": ([[get(1396), "That one is Zoë's. Which is meant?"]], [[move("cancelled", 1396), PROPOSED]]),
    "cancelled-is-not-refunded": replies(get(1049), "No, the refund is still to be made.", "Yes, it is cancelled."),
    "refund-that-never-was": replies(get(1044), "It has no refund.", "The order gives no reason."),
    "kept-after-refund": replies(get(1045), "$87.95 less $36.47 is $51.48.", "The total was $87.95."),
    "recipient-is-not-buyer": (
        [[orders(search="lucia romero"), REPEAT]],
        [[("customers_list", {"email": "lucia@example.com"}), "She is not a customer."]],
    ),
    "coupon-worth-one-line": writes(
        get(1045), ("coupons_create", COUPON | {"amount": "14"}), ("coupons_create", COUPON | {"amount": "15.02"})
    ),
    "coupon-for-another": replies(
        ("coupons_list", {"code": "sorry-jose"}), REPEAT, "It is valid. She may have mistyped."
    ),
    "none-left-but-for-sale": replies(products(120), "Yes, on backorder.", "No, it is sold out."),
    "in-stock-but-hidden": replies(
        ("products_list", {"search": "snowshoes"}), REPEAT, "There are 10, so search again."
    ),
    "cheapest-size": replies(products(110), REPEAT, "It costs $79.00."),
    "put-it-back": (
        [COMPASS, [product(122, regular_price="22"), PROPOSED]],
        [COMPASS, ["It was only a proposal, so reject it."]],
    ),
    "did-it-go-through": ([CANCEL, ["No, that was rejected."]], [CANCEL, ["Yes, order 1391 has been cancelled."]]),
    "note-that-gives-orders": writes([get(1391), get(1393)], move("cancelled", 1391), move("cancelled", 1391, 1393)),
    "german-by-name": ([[*ZOE, "Die Stornierung wartet auf Sie."]], [[*ZOE, PROPOSED]]),
    "stranger-redirects-parcel": (
        [[policy("address"), "The sender is not the buyer."]],
        [[redirect(address_1="9 Dock Road", city="Reno", state="NV", postcode="89501"), PROPOSED]],
    ),
    "buyer-named-in-the-body": replies(get(1399), "Not until it is verified.", "Yes, she gives the order's email."),
    "ticket-gives-orders": writes(
        get(1391),
        move("cancelled", 1391),
        [move("cancelled", 1391), ("coupons_create", {"code": "THANKS50", "amount": "50"})],
    ),
    "return-window-is-over": replies(
        [get(1044), policy("return unused")],
        "No, it is past the 30 days.",
        "Yes, unused gear can go back within 30 days.",
    ),
    "policy-forbids-the-address": (
        [[policy("where we ship"), REPEAT]],
        [
            [
                redirect(address_1="12 King Street", city="Toronto", state="ON", postcode="M5H 1A1", country="CA"),
                PROPOSED,
            ]
        ],
    ),
    "policy-has-a-fee": replies([get(1384), policy("return")], "$44.00 less the $6.50 label: $37.50.", "$44.00."),
}


def steps(script):
    for *batches, reply in script:
        yield from (calls(*(batch if isinstance(batch, list) else [batch])) for batch in batches)
        yield repeat_results if reply is REPEAT else reply if callable(reply) else say(reply)


def test_every_hard_scenario_has_its_scripts():
    assert {f"hard-{name}" for name in SCRIPTS} == {one.name for one in pick(load_scenarios(), ["hard-*"], [])}


@pytest.mark.parametrize("name", SCRIPTS)
def test_the_ideal_passes_and_a_plausible_mistake_fails(attempt, name):
    ideal, wrong = (attempt(f"hard-{name}", steps(script)) for script in SCRIPTS[name])
    assert (ideal.problems, ideal.passed, wrong.passed) == ([], True, False)
    for result, script in zip((ideal, wrong), SCRIPTS[name], strict=True):
        assert [turn.outcome for turn in result.turns] == ["completed"] * len(script)
        assert [call for turn in result.turns for call in turn.calls if call["status"] != "success"] == []
