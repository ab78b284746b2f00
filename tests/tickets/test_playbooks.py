"""The playbooks, on the demo store's orders. Nothing is proposed here, so one console serves them all."""

from dataclasses import replace
from datetime import timedelta
from itertools import combinations
from typing import get_args

import pytest

from tests.support.installations import started_installation
from woo_assist.console import Console
from woo_assist.lookup.orders import find_order
from woo_assist.shop.delivery import Delivery, DeliveryState
from woo_assist.shop.payment import PaymentState
from woo_assist.stores.demo import DEMO_RULES
from woo_assist.stores.rules import StoreRules
from woo_assist.tickets.playbooks.case import Standing
from woo_assist.tickets.playbooks.gathering import gather
from woo_assist.tickets.playbooks.goods import variation_meant
from woo_assist.tickets.playbooks.planning import PLAYBOOKS, work_out
from woo_assist.tickets.playbooks.resolution import Resolution
from woo_assist.tickets.reply import build_reply
from woo_assist.tickets.requests import Kind, Reading, Request
from woo_assist.tickets.wording import ReplyWording, gaps_in, slots_in
from woo_assist.woo.products import Product
from woo_assist.woo.shipments import Shipment

BUYER, STRANGER = Standing("buyer", checked=True), Standing("other", checked=True, address="eve@example.net")
RENO = {"address_1": "9 Dock Road", "city": "Reno", "state": "NV", "postcode": "89501"}
DETAILS = {"address": RENO, "instead": "L", "coupon": "welcome10", "action": "pause", "about": "stove"}


def ask(kind, *items, **fields):
    named = [dict(zip(("sku", "quantity"), item.split("*"), strict=False)) for item in items]
    return Request(kind=kind, items=named, **fields)


class Desk:
    def __init__(self, console):
        self._run, self._store = console.services.background.run, console.as_user().stores.get("demo")
        with console.services.db.read() as session:
            self._context = console.services.toolsets.context(session, "demo", "demo")

    def facts(self, number, *requests, days_after_leaving=None):
        order = self._run(find_order(str(number), self._context)) if number else None
        facts = self._run(gather(Reading(requests=requests), order, self._context))
        if days_after_leaving is None:
            return facts
        now = facts.store.local(facts.now)  # On the store's clock, or summer time could move it past midnight.
        return replace(facts, now=now + (facts.order.delivery.last_day - now.date() + timedelta(days_after_leaving)))

    def answer(self, order, *requests, standing=BUYER, rules=DEMO_RULES, **when):
        """`order` is a number, or facts. Gives the tools, the reply before anything is proposed, and all."""
        facts = self.facts(order, *requests, **when) if order is None or isinstance(order, int) else order
        resolution = work_out(Reading(requests=requests), facts, rules, standing)
        store = replace(self._store, options=self._store.options.model_copy(update={"rules": rules}))
        return (
            [call.tool for call in resolution.calls],
            build_reply(resolution, [], ReplyWording(store)).text,
            resolution,
        )


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with started_installation(tmp_path_factory.mktemp("desk") / "home") as home, Console(environment=home) as console:
        yield Desk(console)


def changed(facts, **parts):
    return replace(facts, order=replace(facts.order, **parts))


def test_every_kind_has_a_playbook():
    assert set(PLAYBOOKS) == set(get_args(Kind))


@pytest.mark.parametrize("number", [1043, 1044, 1049, 1379, 1394])
def test_any_two_requests_give_no_clash_and_a_stranger_nothing(desk, number):
    requests = [ask(kind, **DETAILS) for kind in PLAYBOOKS]
    facts = desk.facts(number, *requests)
    order = facts.order.order
    private = {order.number, order.billing.first_name, order.billing.email, order.shipping.address_1, str(order.total)}
    for pair in combinations(requests, 2):
        *_, resolution = desk.answer(facts, *pair)
        assert Resolution.model_validate_json(resolution.model_dump_json()) == resolution
        matters = [call.subject.matter for each in resolution.handlings for call in each.calls]
        assert len(resolution.calls) == len(set(matters))
        assert "cancellation" not in matters or not {"address", "items", "replacement", "return"} & set(matters)
        tools, text, refused = desk.answer(facts, *pair, standing=STRANGER)
        assert not (tools or refused.held or refused.holds_order)
        assert not any(each in text + refused.model_dump_json() for each in private)


@pytest.mark.parametrize(
    ("number", "request_"),
    [(1400, ask("cancel")), (1049, ask("refund_status")), (1214, ask("subscription", action="skip"))],
)
def test_money_and_subscriptions_wait_for_a_checked_sender(desk, number, request_):
    tools, text, resolution = desk.answer(number, request_, standing=Standing("buyer"))
    assert not tools and slots_in(text) and resolution.held == desk.answer(number, request_)[2].calls


def test_a_general_answer_holds_not_even_the_buyers_name(desk):
    _, text, resolution = desk.answer(1044, ask("account", topic="password"), standing=Standing(name="Sam Reed"))
    assert text.startswith("Hello Sam,") and "lostpassword" in text and not resolution.holds_order


def test_a_ticket_with_no_order_asks_for_it_once_and_answers_its_question(desk):
    _, text, resolution = desk.answer(None, ask("delivery"), ask("cancel"), ask("question", about="trail tee large"))
    assert text.count("your order number") == 1 and "Trail Tee - L is in stock" in text
    assert (
        resolution.waits_for == "customer"
        and "Ours." in build_reply(resolution.with_answer("Ours."), [], ReplyWording()).text
    )


def test_delivery_gives_the_tracking_after_a_refund_and_dates_only_by_rule(desk):
    assert "https://www.ups.com/" in (text := desk.answer(1045, ask("delivery"))[1]) and "refund" not in text
    assert "should leave us by" in desk.answer(1400, ask("delivery"))[1]
    assert "should" not in desk.answer(1400, ask("delivery"), rules=StoreRules())[1]
    assert "sorry" in desk.answer(1044, ask("delivery"), days_after_leaving=12)[1]
    assert "sorry" not in desk.answer(1044, ask("delivery"), days_after_leaving=1)[1]
    assert any("Please hold this" in notice for notice in desk.answer(1042, ask("delivery"))[2].notices)


def test_a_parcel_that_is_not_on_record_is_never_denied_and_a_private_number_is_only_for_staff(desk):
    unknown = Delivery(DeliveryState.UNKNOWN, mentions=[Shipment("DPD", "05212345678")])
    _, text, resolution = desk.answer(changed(desk.facts(1044), delivery=unknown), ask("delivery"))
    assert "We completed your order" in text and "tracking" not in text and "05212345678" not in text
    assert "05212345678" in resolution.notices[0]


def test_the_buyer_gets_the_link_that_the_store_recorded(desk):
    parcel = Shipment("DHL Paket", "00340434", address="https://www.dhl.de/verfolgen?piececode=00340434")
    facts = changed(desk.facts(1044), delivery=Delivery(DeliveryState.SHIPPED, [parcel]))
    assert parcel.address in desk.answer(facts, ask("delivery"))[1]


def test_a_parcel_is_lost_from_the_stores_day_on(desk):
    wait = DEMO_RULES.lost_after_days
    assert desk.answer(1044, ask("lost"), days_after_leaving=wait - 1)[0] == []
    assert desk.answer(1044, ask("lost"), days_after_leaving=wait)[0] == ["orders_create"]
    [refund] = desk.answer(959, ask("lost", prefers_refund=True), days_after_leaving=wait)[2].calls
    assert (refund.tool, refund.arguments["shipping"]) == ("refunds_request", True)
    tools, text, _ = desk.answer(1044, ask("lost"), rules=StoreRules())
    assert not tools and [gap.rule for gap in gaps_in(text)] == ["lost_after_days"]


def test_damage_is_replaced_or_refunded_and_never_guessed(desk):
    assert desk.answer(1044, ask("damaged"))[0] == ["orders_create"]
    assert desk.answer(1044, ask("damaged"), ask("return"))[0] == ["refunds_request"]
    for unclear in (ask("damaged"), ask("damaged", "TENT-2P"), ask("return", items_unclear=True)):
        assert desk.answer(1017, unclear, days_after_leaving=3)[0] == []
    [call] = desk.answer(1017, ask("damaged", "SOCK-WOOL*1"), ask("wrong_item", "sock-wool*5"))[2].calls
    assert sum(item["quantity"] for item in call.arguments["items"]) == 2

    facts = desk.facts(1017, request := ask("damaged", "SOCK-WOOL", "BOTTLE-32"))
    socks = facts.order.order.line_items[0].id
    sold_out = {**facts.products, socks: facts.products[socks].model_copy(update={"stock_quantity": 1})}
    refund, replacement = desk.answer(replace(facts, products=sold_out), request)[2].calls
    assert "every item" in desk.answer(facts, request)[2].notices[-1]
    assert [x.arguments["items"][0]["sku"] for x in (refund, replacement)] == ["SOCK-WOOL", "BOTTLE-32"]


def test_a_photo_is_asked_for_only_by_rule_and_only_once(desk):
    rules = DEMO_RULES.changed({"photo_wanted": "yes"})
    tools, text, _ = desk.answer(1044, ask("damaged"), rules=rules)
    assert not tools and "photo" in text
    assert desk.answer(1044, ask("damaged"), rules=rules, standing=replace(BUYER, has_photo=True))[0]
    assert desk.answer(1044, ask("wrong_item", topic="missing"), rules=rules)[0]


def test_what_is_missing_from_a_part_shipment_is_still_to_come(desk):
    [(line, _)] = desk.facts(1379).order.delivery.to_ship
    tools, text, _ = desk.answer(1379, ask("wrong_item", line.handle, topic="missing"))
    assert not tools and "Still to come" in text


def test_a_return_is_opened_up_to_the_windows_last_day(desk):
    rules = StoreRules(return_days=30)
    assert desk.answer(1044, ask("return"), rules=rules, days_after_leaving=30)[0] == ["returns_update"]
    tools, text, _ = desk.answer(1044, ask("return"), rules=rules, days_after_leaving=31)
    assert not tools and "30 days" in text and not gaps_in(text)
    tools, text, _ = desk.answer(1044, ask("cancel"), rules=StoreRules())
    assert not tools and "can no longer cancel" in text and gaps_in(text)[0].rule == "return_days"


@pytest.mark.parametrize("state", [PaymentState.DISPUTED, PaymentState.CHARGED_BACK, PaymentState.HELD])
def test_a_doubtful_payment_stops_money_and_goods(desk, state):
    requests = [ask(kind, coupon="welcome10") for kind in ("lost", "damaged", "return", "discount")]
    facts = desk.facts(1044, *requests, days_after_leaving=20)
    facts = changed(facts, payment=replace(facts.order.payment, state=state))
    for request in requests:
        tools, _, resolution = desk.answer(facts, request)
        assert not tools and "No money or goods" in resolution.notices[0]


def test_what_was_refunded_is_not_given_again_and_the_rest_still_can_be(desk):
    tools, text, _ = desk.answer(1046, ask("damaged", "HAMMOCK*1"))
    assert not tools and "We refunded $61.95" in text
    assert desk.answer(1045, ask("damaged", "BOTTLE-32*2"))[0] == []
    [call] = desk.answer(1045, ask("return"), days_after_leaving=3)[2].calls
    assert [item["quantity"] for item in call.arguments["items"]] == [1, 1]


def test_a_refund_that_leaves_out_a_gift_card_has_a_gap_for_it(desk):
    def closing(*items):
        [handling] = desk.answer(1374, ask("return", *items), days_after_leaving=3)[2].handlings
        return [each.wording for each in handling.closing]

    assert closing() == ["gift_card"] and closing(f"{desk.facts(1374).order.order.line_items[0].handle}*1") == []


def test_an_order_that_may_be_leaving_is_left_to_staff(desk):
    labelled = Delivery(DeliveryState.LABELLED, [Shipment("UPS", "1Z1", is_label=True)])
    for request in (ask("cancel"), ask("address", address=RENO), ask("exchange", instead="L")):
        tools, text, _ = desk.answer(changed(desk.facts(1400, request), delivery=labelled), request)
        assert not tools and gaps_in(text)


def test_a_refund_that_was_only_recorded_is_a_question_for_staff(desk):
    assert gaps_in(text := desk.answer(1047, ask("refund_status"))[1]) and "refunded" not in text
    assert "We refunded $36.47" in desk.answer(1045, ask("refund_status"))[1]


def test_an_old_refund_should_show_by_now(desk):
    assert "by now" in desk.answer(1045, ask("refund_status"))[1]
    assert "ten working days" in desk.answer(1045, ask("refund_status"), days_after_leaving=6)[1]


def test_an_address_in_another_town_never_takes_the_old_ones_parts_unseen(desk):
    def answer(*left_out):
        return desk.answer(1400, ask("address", address=RENO | dict.fromkeys(left_out, "")))

    tools, text, resolution = answer("postcode")
    assert not tools and "whole new address" in text and "no postcode" in resolution.notices[-1]
    assert "Check that Reno is in it" in answer("state")[2].notices[-1]
    assert not any("Reno" in notice for notice in answer()[2].notices)


def test_a_customer_chooses_only_among_what_has_reached_them(desk):
    text = desk.answer(1379, ask("damaged"))[1]
    assert "2 × Baseplate Compass. Could you tell us how many" in text and "Fleece" not in text


def test_ending_a_subscription_does_not_call_back_its_last_delivery(desk):
    both = ask("cancel"), ask("subscription", action="cancel")
    assert desk.answer(1321, *both, days_after_leaving=3)[0] == ["subscriptions_update"]
    assert "Subscription #401" in desk.answer(1321, ask("cancel"))[2].notices[-1]


def test_adding_to_an_order_that_awaits_a_transfer_says_where_to_pay(desk):
    [handling] = desk.answer(1394, ask("add_item", "beanie"))[2].handlings
    assert [each.wording for each in handling.closing] == ["awaiting_transfer"]


def test_a_buyer_who_has_withdrawn_is_not_told_that_it_is_coming(desk):
    assert gaps_in(text := desk.answer(960, ask("delivery"))[1]) and "prepared" not in text


def test_a_question_gets_the_lines_of_a_long_description_that_it_asks_about(desk):
    facts = desk.facts(None, request := ask("question", topic="product", about="enamel mug dishwasher"))
    found = facts.searches[request.about]
    about = found.about.model_copy(update={"description": f"A mug.\n{'Enamel. ' * 60}\nDishwasher safe."})
    text = desk.answer(replace(facts, searches={request.about: replace(found, about=about)}), request)[1]
    assert "A mug.\nDishwasher safe.\n" in text


def test_a_price_drop_is_the_difference_with_its_tax(desk):
    facts = desk.facts(1042, request := ask("discount", topic="price_drop"))
    assert desk.answer(facts, request)[0] == []
    cheaper = {line: mug.model_copy(update={"price": mug.price - 5}) for line, mug in facts.products.items()}
    [call] = desk.answer(replace(facts, products=cheaper), request)[2].calls
    assert call.arguments["amount"] == "10.73"


def test_only_a_slip_in_the_email_address_is_corrected_and_only_after_staff_overrule(desk):
    def corrected(address, overruled=True):
        standing = Standing("other", checked=True, overruled=overruled, address=address)
        return [
            call.arguments.get("billing_email")
            for call in desk.answer(1042, ask("receipt"), standing=standing)[2].calls
        ]

    assert corrected("anne@example.com") == ["anne@example.com", None]
    assert corrected("anne@example.com", overruled=False) == []
    assert corrected("bob@example.com") == corrected("her.husband@example.net") == [None]


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("L", "Blue, L"),
        ("a size large", "Blue, L"),
        ("RED", "Red, M"),
        ("red in xl", "Red, XL"),
        ("tee-red-l", "Red, L"),
        ("extra large", None),
        ("bigger", None),
        ("", None),
    ],
)
def test_a_customers_words_name_one_variation_or_none(words, meant):
    options = [(colour, size) for colour in ("Blue", "Red") for size in ("M", "L", "XL")]
    variations = [
        Product(
            id=id,
            name=f"Tee - {colour}, {size}",
            sku=f"TEE-{colour}-{size}",
            status="publish",
            stock_status="instock",
            attributes=[{"name": "Colour", "option": colour}, {"name": "Size", "option": size}],
        )
        for id, (colour, size) in enumerate(options, 1)
    ]
    found = variation_meant(words, variations, variations[0])
    assert (found and found.options) == meant
