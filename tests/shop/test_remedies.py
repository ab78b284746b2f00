"""The account of what a buyer has been given, with no store."""

from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.shop.records import PLACED, facts, meta_data, note, order, refund
from woo_assist.shop.remedies import (
    Counting,
    RefundRequest,
    Remedy,
    RequestTerms,
    Return,
    ReturnTerms,
    Units,
    is_coupon_for,
    only_in_notes,
    replacement_remedy,
    requested,
    settled,
    unrequested,
)
from woo_assist.woo.coupons import Coupon


def request(number, amount, counts=None, last_refund=0, **fields):
    terms = RequestTerms(
        amount=amount, reason="", shares=(), figures=("Type this",), after_return=False, last_refund=last_refund
    )
    return RefundRequest(number, terms, "agent", PLACED, PLACED, counting=Counting(counts=counts or {}), **fields)


def payment(*amounts, of=None):
    refunds = [refund(id, amount) for id, amount in enumerate(amounts, 1)]
    return facts(of or order(total="200"), refunds=refunds).payment


def still_due(requests, *refunds):
    return [each.amount if each.is_open else each.state for each in settled(requests, payment(*refunds))]


@pytest.mark.parametrize(
    ("asked", "refunds", "due"),
    [
        ([89], [5], [89]),
        ([89], [5, 84], ["refunded"]),
        ([89], [5, 89], ["refunded"]),
        ([89], [90], ["refunded"]),
        ([10, 20], [20], [10, "refunded"]),
        ([10, 20], [30], ["refunded", "refunded"]),
        ([10, 20], [15], ["refunded", 20]),
        ([30, 20], [5, 15], [30, "refunded"]),
        ([10, 10], [10], ["refunded", 10]),
        ([200], [5], [195]),
    ],
)
def test_a_request_closes_when_refunds_reach_its_amount(asked, refunds, due):
    assert still_due([request(number, amount) for number, amount in enumerate(asked, 1)], *refunds) == due


def test_a_smaller_refund_hides_the_figures_until_staff_say_whether_it_counts():
    (unsure,), (counted,), (apart,) = (settled([request(1, 89, x)], payment(5)) for x in ({}, {1: True}, {1: False}))
    assert ([part.amount for part in unsure.undecided], unsure.figures) == ([5], ())
    assert (counted.amount, counted.undecided, counted.figures) == (84, (), ())
    assert (apart.amount, apart.undecided, apart.figures) == (89, (), ("Type this",))
    assert still_due([request(1, 89, {1: False})], 5, 84) == [89]


def test_a_refund_counts_for_one_request_and_never_for_a_later_one():
    assert still_due([request(1, 10), request(2, 89, {1: True})], 10) == [10, 79]
    assert still_due([request(1, 10, last_refund=1)], 10) == [10]
    assert still_due([request(1, 89, {1: True}, closed_by="lead"), request(2, 10)], 10) == ["closed", 10]


def test_after_a_chargeback_nothing_is_owed():
    lost = order("failed", {"_stripe_status_before_hold": "processing", "_stripe_status_final": "yes"})
    taken = facts(lost, note("The dispute was lost or accepted.")).payment
    (asked,) = settled([request(1, 20)], taken)
    assert (asked.state, asked.figures, requested([asked])) == ("charged_back", (), 0)
    assert unrequested(facts(order("cancelled")).stage, taken, Decimal()) == 0


def test_a_cancelled_order_is_owed_what_no_request_covers():
    cancelled = facts(order("cancelled", total="64.87"))
    assert unrequested(cancelled.stage, cancelled.payment, Decimal(10)) == Decimal("54.87")
    assert unrequested(facts(order()).stage, cancelled.payment, Decimal(10)) == 0


@given(st.lists(st.integers(1, 50), max_size=4), st.lists(st.integers(1, 49), max_size=4))
def test_no_refund_pays_more_than_itself_and_no_more_is_due_than_is_held(asked, refunds):
    found = settled([request(number, amount) for number, amount in enumerate(asked, 1)], payment(*refunds))
    for id, amount in enumerate(refunds, 1):
        assert sum(part.amount for each in found for part in each.refunds if part.refund_id == id) <= amount
    assert sum(each.terms.amount for each in found if not each.is_open) <= sum(refunds)
    assert requested(found) + sum(refunds) <= 200


def remedy(kind, *lines, **fields):
    return Remedy(kind=kind, lines=frozenset(lines), **fields)


@pytest.mark.parametrize(
    ("new", "earlier", "is_twice"),
    [
        (remedy("request", 1), remedy("request", 1), True),
        (remedy("request", 1), remedy("replacement", 1, 2), True),
        (remedy("replacement", 1), remedy("refund"), True),
        (remedy("replacement", 1), remedy("request", 2), False),
        (remedy("request", 1, is_the_rest=True), remedy("refund", 1), False),
        (remedy("request", 1, is_the_rest=True), remedy("replacement", 1), True),
        (remedy("request", 1, for_return=1), remedy("return", 1, for_return=1), False),
        (remedy("replacement", 1), remedy("return", 1, for_return=1), True),
        (remedy("replacement", 1, for_return=1), remedy("replacement", 1, for_return=1), True),
        (remedy("coupon"), remedy("replacement", 1), False),
        (remedy("request", 1), remedy("coupon"), False),
        (remedy("coupon"), remedy("coupon"), True),
        (remedy("request", 1, is_the_rest=True), remedy("noted"), True),
    ],
)
def test_what_counts_as_giving_twice(new, earlier, is_twice):
    assert new.repeats(earlier) is is_twice


def test_a_replacement_stands_for_the_lines_of_its_product_or_of_its_return():
    def lines(product, variation=0, for_return=0):
        mugs = Return(1, ReturnTerms(items=[Units(name="Mug", quantity=1, line_id=1)], reason=""), date.max, "", PLACED)
        sent = [(Units(name="", quantity=1), product, variation)]
        return replacement_remedy(sent, order(), [mugs], for_return).lines

    assert (lines(12), lines(12, variation=99), lines(55), lines(55, for_return=1)) == ({2}, {2}, set(), {1})


def test_requests_and_returns_that_only_the_notes_hold():
    texts = [
        "[Woo Assist] Refund request 1: $5.00. Reason: Late",
        "[Woo Assist] Refund request 2: $9.00. Reason: Broken\nTo type under Refund:",
        "[Woo Assist] Refund request 3: $7.00. Reason: Oops",
        "[Woo Assist] Refund request 3: withdrawn. The $7.00 is not to be refunded.",
        "[Woo Assist] Return 1: 1 × Mug",
        "Refund request 4: typed by a person",
    ]
    found = only_in_notes(facts(order(), *map(note, texts)).notes, {"Refund request": [1]})
    assert [each.text for each in found if not each.is_ended] == [
        "Refund request 2: $9.00. Reason: Broken",
        "Return 1: 1 × Mug",
    ]


@pytest.mark.parametrize(
    ("fields", "is_for_it"),
    [
        ({"code": "sorry", "meta_data": meta_data({"Made for order": "7"})}, True),
        ({"code": "sorry-7", "email_restrictions": ["Ann@example.com"]}, True),
        ({"code": "sorry-77", "email_restrictions": ["ann@example.com"]}, False),
        ({"code": "save7"}, False),
    ],
)
def test_which_coupons_were_given_for_an_order(fields, is_for_it):
    coupon = Coupon(id=1, discount_type="percent", amount=5, **fields)
    assert is_coupon_for(coupon, order(billing={"email": "ann@example.com"})) is is_for_it
