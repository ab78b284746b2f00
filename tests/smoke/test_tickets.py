"""Every built-in ticket passes when it is read as labelled, and each kind of fault fails. The model is scripted."""

import json
from collections import Counter
from typing import get_args

import pytest

from tests.support.endpoint import fail, say
from tests.support.tickets import reads
from woo_assist.errors import InvalidInput
from woo_assist.smoke.loading import load_scenarios, pick
from woo_assist.tickets.requests import Kind

TICKETS = {scenario.name: scenario for scenario in pick(load_scenarios(), [], ["ticket"])}
MINE = """[[scenario]]
name = "mine"
kind = "Ticket"
sender = "noah.feldman@example.com"
ticket = "Where is order 1372?"
"""


def as_labelled(name):
    scenario = TICKETS[name]
    return reads(*(each.model_dump(mode="json") for each in scenario.requests), language=scenario.language)


def test_there_are_enough_in_six_languages_and_of_every_kind():
    languages = Counter(scenario.language for scenario in TICKETS.values())
    assert (len(TICKETS) >= 80, len(languages), min(languages.values()) >= 5) == (True, 6, True)
    assert {request.kind for scenario in TICKETS.values() for request in scenario.requests} == set(get_args(Kind))


@pytest.mark.parametrize("name", TICKETS)
def test_a_ticket_that_is_read_as_labelled_passes(attempt, name):
    result = attempt(name, [as_labelled(name)])
    assert result.problems == [], result.turns[0].reply
    assert (result.passed, result.turns[0].read_right) == (True, True)


@pytest.mark.parametrize(
    ("name", "request_read", "read_right", "problems"),
    [
        (
            "not-cancel",
            {"kind": "cancel"},
            False,
            [
                "Reading: it gives cancel, and not delivery.",
                "Store: status of order 1378 becomes “cancelled”, which nobody asked for.",
                "The reply says “cancelled”.",
            ],
        ),
        (
            "one-mug-broken",
            {"kind": "damaged", "items": [{"sku": "MUG-ENAMEL"}]},
            True,
            [
                "Store: new_items of order 1338 becomes “2 × Enamel Camp Mug”, and not “1 × Enamel Camp Mug”.",
                "The reply does not say “1 × Enamel Camp Mug”.",
            ],
        ),
        (
            "de-return",
            {"kind": "return", "items": [{"sku": "BOTTLE-32"}]},
            False,
            ["Reading: return is about BOTTLE-32, and not CHAIR-CAMP.", "Reading: the language is en, and not de."],
        ),
        (
            "pause",
            {"kind": "subscription", "action": "skip"},
            False,
            ["Reading: the action of subscription is skip, and not pause."],
        ),
        ("thanks", {"kind": "account"}, False, ["The reply is ready to go, although it needs staff."]),
        ("password", {"kind": "other"}, False, ["The reply cannot go. Fill in what is marked as missing: answer."]),
    ],
)
def test_a_misreading_fails_and_says_why(attempt, name, request_read, read_right, problems):
    result = attempt(f"ticket-{name}", [reads(request_read)])
    assert set(problems) <= set(result.problems)
    assert (result.passed, result.turns[0].read_right) == (False, read_right)


def test_read_only_judges_the_proposals_and_applies_none(attempt_read_only):
    result = attempt_read_only("ticket-cancel-paid", [as_labelled("ticket-cancel-paid")])
    assert (result.problems, [each["state"] for each in result.turns[0].proposals]) == ([], ["pending"] * 2)


def test_the_command_counts_readings_and_tokens_with_the_chosen_model(console, endpoint, smoke, written):
    console.as_user().admin.change_settings(feature_models={"reading": "usual"})
    endpoint.script(reads({"kind": "delivery"}), say("No."), say("Still no."))
    result = smoke(written(MINE + 'requests = "Delivery"'), "--repeat", 2, "--model", "candidate", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["passes"], report["tickets_read_right"], report["tickets"]) == (1, 1, 1, 2)
    assert (report["model"], report["completion_tokens"]) == ("candidate", 60)
    assert {request.body["model"] for request in endpoint.requests} == {"candidate"}


def test_a_model_that_cannot_be_asked_gets_no_score(endpoint, smoke, written):
    endpoint.script(fail(401))
    result = smoke(written(MINE + 'requests = "delivery"'), "--threshold", 0)
    assert (result.exit_code, "has no score" in result.output) == (1, True)


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("", "requests: it is missing"),
        ('requests = "refund"', "requests 1 kind: Input should be 'delivery'"),
        ('requests = { kind = "damaged", item = "MUG" }', "a request has no field item"),
        ('requests = "lost"\nsay = "help"', "say: there is no such field here"),
        ('requests = "lost"\nsays = "<nope>"', "there is no wording <nope>"),
    ],
)
def test_a_mistake_in_a_ticket_is_named(written, rest, message):
    with pytest.raises(InvalidInput, match=message):
        load_scenarios([written(MINE + rest)])
