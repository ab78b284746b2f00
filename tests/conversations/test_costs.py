"""Every use of a model is counted, and the monthly cap holds."""

import json
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from tests.support.endpoint import fail, say
from tests.support.waiting import eventually
from woo_assist.errors import InvalidInput, Unavailable
from woo_assist.telemetry.measures import Amount
from woo_assist.telemetry.period import Period
from woo_assist.telemetry.retention import prune_events
from woo_assist.telemetry.selection import Selection
from woo_assist.telemetry.spending import CapLevel

PRICE = {"prompt": 10, "completion": 100}
DOLLAR = {"prompt_tokens": 90_000, "completion_tokens": 1_000}


@pytest.fixture
def admin(team):
    admin = team.as_user("admin")
    admin.admin.change_settings(prices={"default-model": PRICE})
    return admin


def figures(staff, clock, **filters):
    return staff.telemetry.overview(Selection(Period.ending_today(2, ZoneInfo("UTC"), clock()), **filters)).figures


def test_summaries_checks_and_scripts_count(admin, chat, endpoint, clock):
    admin.admin.change_settings(summaries=True, summary_threshold=3)
    endpoint.responder = say(json.dumps({"text": "Hello."}), usage=DOLLAR)
    turn = chat.ask("shop", "one")
    chat.ask("shop", "two", conversation=turn.conversation_id)
    eventually(lambda: chat.conversation(turn.conversation_id).has_summary)
    admin.models.ask("draft_reply", "Where is it?")
    admin.models.check("default-model")
    admin.models.ask("chat", "Hello?")
    [use] = figures(admin, clock).models
    assert (use.turns, use.one_shots, use.cost, admin.models.spending().dollars) == (2, 4, Amount(6), 6)
    assert figures(admin, clock, store="shop").cost == Amount(3)

    endpoint.script(fail(400))
    with pytest.raises(Unavailable):
        admin.models.ask("draft_reply", "Where is it?")
    assert figures(admin, clock).cost == Amount(6, unknown_turns=1)


@pytest.mark.parametrize(("prices", "cost"), [({}, "1"), ({"cached": 1, "cache_written": "12.5"}, "0.51")])
def test_cached_tokens_have_their_own_price(admin, chat, endpoint, clock, prices, cost):
    admin.admin.change_settings(prices={"default-model": PRICE | prices})
    details = {"cached_tokens": 60_000, "cache_write_tokens": 20_000}
    endpoint.script(say("Hello.", usage=DOLLAR | {"prompt_tokens_details": details}))
    chat.ask("shop", "hi")
    assert (figures(admin, clock).cost, admin.models.spending().dollars) == (Amount(float(cost)), Decimal(cost))


def test_the_cap_warns_admins_then_leaves_commands_until_it_is_raised_or_the_month_ends(
    team, admin, chat, endpoint, clock, caplog
):
    def levels():
        return [team.as_user(name).banner.read().cap for name in ("admin", "agent")]

    admin.admin.change_settings(monthly_cap="2.40")
    endpoint.responder = say("Hello.", usage=DOLLAR)
    chat.ask("shop", "hi")
    assert levels() == [CapLevel.BELOW] * 2
    chat.ask("shop", "hi")
    assert levels() == [CapLevel.NEAR, CapLevel.BELOW]
    assert admin.models.ask("draft_reply", "Where is it?") == "Hello."
    assert levels() == [CapLevel.REACHED] * 2
    assert [record.message for record in caplog.records if "monthly cap" in record.message] == [
        "Model costs are near the monthly cap: $2.00 of $2.40",
        "Model costs have reached the monthly cap: $3.00 of $2.40",
    ]

    assert "cap on model costs" in chat.ask("shop", "What should I tell her?").text
    assert [card.id for card in chat.ask("shop", "/order 1042").cards] == ["1042"]
    with pytest.raises(Unavailable, match="cap on model costs"):
        admin.models.ask("draft_reply", "Where is it?")
    assert len(endpoint.requests) == 3

    admin.admin.change_settings(monthly_cap=4)
    assert chat.ask("shop", "hi").model == "default-model"
    assert levels() == [CapLevel.REACHED] * 2
    clock.advance(days=31)
    assert chat.ask("shop", "hi").model == "default-model"


@pytest.mark.parametrize("change", [{"prices": {}}, {"feature_models": {"summary": "new-model"}}])
def test_a_cap_needs_a_price_for_each_model_in_use(admin, change):
    with pytest.raises(InvalidInput, match="needs a price for each model"):
        admin.admin.change_settings(monthly_cap=5, **change)
    admin.admin.change_settings(monthly_cap=5)
    with pytest.raises(InvalidInput, match="needs a price for each model"):
        admin.admin.change_settings(**change)


def test_under_a_cap_a_model_with_no_price_is_not_asked(admin, chat, endpoint):
    admin.admin.change_settings(monthly_cap=5)
    admin.stores.set_options("shop", preferred_model="new-model")
    assert "cannot count what new-model would cost" in chat.ask("shop", "What should I tell her?").text
    with pytest.raises(InvalidInput, match="needs a price for new-model"):
        admin.models.check("new-model")
    admin.admin.change_settings(prices={"default-model": PRICE, "new-model": {"prompt": 0, "completion": 0}})
    endpoint.script(say("Hello."))
    assert chat.ask("shop", "hi").model == "new-model"


def test_pruning_telemetry_frees_nothing_and_a_model_without_a_price_is_named(team, admin, chat, endpoint, clock):
    admin.admin.change_settings(event_retention_days=1, feature_models={"draft_reply": "big-model"})
    endpoint.responder = say("Hello.", usage=DOLLAR)
    chat.ask("shop", "hi")
    admin.models.ask("draft_reply", "Where is it?")
    prune_events(team.services.db, lambda: clock().replace(year=9000, day=1))
    spending = admin.models.spending()
    assert (figures(admin, clock).turns, spending.dollars, spending.unpriced) == (0, 1, ["big-model"])


def test_a_failed_call_that_was_charged_counts(admin, chat, endpoint):
    endpoint.script(say("It is", finish="content_filter", usage=DOLLAR))
    assert (chat.ask("shop", "one").outcome, admin.models.spending().dollars) == ("failed", 1)
