"""The expected values are worked out from the table in tests/support/telemetry.py, not by running the queries."""

import csv
import io
from dataclasses import replace
from datetime import date
from zoneinfo import ZoneInfo

import pytest

from tests.support.telemetry import NOW, THREE_DAYS, versions
from woo_assist.agent.events import Outcome
from woo_assist.errors import NotFound
from woo_assist.settings.tuning import save_tuning
from woo_assist.telemetry.event_figures import CardUse, ToolUse
from woo_assist.telemetry.events import Answerer, Kind
from woo_assist.telemetry.measures import Amount, Share, Spread
from woo_assist.telemetry.period import Period
from woo_assist.telemetry.proposal_figures import Fate
from woo_assist.telemetry.turn_figures import StoreHealth, TimeSplit
from woo_assist.telemetry.turn_list import Focus, Had, Proposed


def only(**filters):
    return replace(THREE_DAYS, **filters)


def ids(actions, selection=THREE_DAYS, **focus):
    return [turn.id for turn in actions.turns(selection, Focus(**focus)).turns]


def set_prices(db, **prices):
    with db.write() as session:
        save_tuning(session, {"prices": {name: {"prompt": a, "completion": b} for name, (a, b) in prices.items()}})


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def test_headline_figures(actions):
    figures = actions.overview(THREE_DAYS).figures
    assert (figures.turns, figures.model_turns, figures.completion) == (7, 6, Share(3, 7))
    assert figures.latency == Spread(6, 2_000, 10_000)  # 0.3, 1, 2, 4, 6, 10: the interrupted turn has no time
    assert figures.model_latency == Spread(5, 4_000, 10_000)
    assert figures.first_text == Spread(4, 1_500, 5_000)
    assert figures.tokens == Amount(4_400, unknown_turns=3)
    assert figures.tool_failures == Share(3, 6)


def test_the_period_before_stops_at_the_same_time_of_day(actions):
    before = actions.overview(THREE_DAYS).before
    assert (before.turns, before.latency, before.tokens) == (2, Spread(2, 8_000, 9_000), Amount(110))


def test_cost_is_unknown_without_a_price_and_a_lower_bound_without_usage(actions, db):
    assert actions.overview(THREE_DAYS).figures.cost == Amount(0, unknown_turns=6)
    set_prices(db, big=(2, 10))
    overview = actions.overview(THREE_DAYS)
    assert overview.figures.cost == Amount(0.003, unknown_turns=4)  # 1,000 in at $2 and 100 out at $10
    assert overview.before.cost == Amount(0.0003)
    set_prices(db, small=(0, 0))
    assert actions.overview(only(model="small")).figures.cost == Amount(0)


def test_commands_use_no_tokens_and_no_model_time(actions):
    overview = actions.overview(only(answerer=Answerer.COMMAND))
    assert (overview.figures.turns, overview.figures.tokens, overview.figures.cost) == (1, Amount(0), Amount(0))
    assert overview.slots[2].time == TimeSplit(0, 200, 100)


def test_days_follow_the_zone_through_a_day_of_25_hours(actions):
    slots = actions.overview(THREE_DAYS).slots
    assert [slot.outcomes for slot in slots] == [
        {"completed": 1},
        {"completed": 1, "failed": 1},
        {"completed": 1, "interrupted": 1, "max_iterations": 1, "stopped": 1},
    ]
    assert [slot.errors for slot in slots] == [{}, {"timeout": 1}, {}]
    assert [slot.latency for slot in slots] == [Spread(1, 2000, 2000), Spread(2, 4000, 10_000), Spread(3, 1000, 6000)]


def test_another_zone_has_other_days(actions):
    in_utc = only(period=replace(THREE_DAYS.period, zone=ZoneInfo("UTC")))
    assert [sum(slot.outcomes.values()) for slot in actions.overview(in_utc).slots] == [1, 2, 3]


def test_one_day_is_cut_into_hours(actions):
    day = only(period=Period(date(2026, 10, 25), date(2026, 10, 25), THREE_DAYS.period.zone))
    assert [sum(slot.outcomes.values()) for slot in actions.overview(day).slots] == [1, *[0] * 23, 1]


def test_reads_that_overlap_count_once_in_where_the_time_goes(actions):
    first, second, third = (slot.time for slot in actions.overview(THREE_DAYS).slots)
    assert first == TimeSplit(model=1_300, store=600, console=100)
    assert second == TimeSplit(model=6_850, store=100, console=50)
    assert (third.model, third.store, third.console) == pytest.approx((7_000 / 3, 200 / 3, 100 / 3))


def test_tools(actions):
    assert actions.tools(THREE_DAYS) == [
        ToolUse("orders_get", 4, {"not_found": 1, "bad_arguments": 1}, Spread(4, 200, 400)),
        ToolUse("products_get", 1, {}, Spread(1, 500, 500)),
        ToolUse("unknown", 1, {"unknown_tool": 1}, Spread(1, 0, 0)),
    ]


def test_iterations_count_model_turns_only(actions):
    assert actions.iterations(THREE_DAYS) == {1: 2, 2: 2, 3: 1}


def test_guards_nudges_and_output_checks(actions):
    assert [(each.kind, each.detail, each.count) for each in actions.interventions(THREE_DAYS)] == [
        ("guard", "call_was_text", 2),
        ("guard", "bad_arguments", 1),
        ("guard", "prompt_cut", 1),
        ("guard", "repeat", 1),
        ("guard", "unknown_tool", 1),
        ("nudge", "repeated_call", 1),
        ("output_refused", "unknown_order", 1),
    ]


def test_stores_come_worst_first(actions):
    assert actions.stores(THREE_DAYS) == [
        StoreHealth("south", Share(1, 3), Share(2, 3), Share(0, 1), 5_150, 100),
        StoreHealth("north", Share(2, 4), Share(1, 4), Share(3, 5), 3_250, 200),
    ]


def test_each_proposal_counts_once_where_it_now_stands(actions):
    proposals = actions.proposals(THREE_DAYS)
    orders, products = proposals.by_tool["orders_update"], proposals.by_tool["products_update"]
    assert orders.fates == {"applied": 2, "rejected": 1, "expired": 1}
    assert products.fates == {"stale": 1, "failed": 1, "waiting": 1, "confirmed": 1}
    assert (orders.acceptance, products.acceptance) == (Share(2, 4), Share(3, 3))
    assert (proposals.total.made, proposals.total.acceptance) == (8, Share(5, 7))
    assert proposals.total.decision_time == Spread(6, 20_000, 50_000)  # 5, 10, 20, 30, 40, 50: expiry is no decision


def test_proposals_follow_the_model_and_version_that_made_them(actions):
    assert actions.proposals(only(model="big")).total.fates == {"applied": 2, "rejected": 1, "waiting": 1}
    assert actions.proposals(only(version=versions()[1])).total.fates == {"expired": 1}


def test_feedback_is_the_last_rating_of_each_selected_turn(actions):
    assert actions.feedback(THREE_DAYS).ratings == {"helpful": 1, "too_slow": 1}
    assert actions.feedback(only(model="small")).helpful == Share(0, 1)


def test_cards(actions):
    assert actions.cards(THREE_DAYS) == actions.cards(only(model="big")) == [CardUse("order", 1, 1)]
    assert actions.cards(only(model="small")) == []


def test_two_versions_side_by_side(actions):
    older, newer = (actions.side(only(version=version)) for version in versions())
    assert (older.figures.completion, older.interventions, older.proposals.made) == (Share(3, 6), 3, 7)
    assert (newer.figures.completion, newer.interventions, newer.proposals.made) == (Share(0, 1), 5, 1)
    assert (newer.figures.tokens, newer.figures.latency) == (Amount(3_300), Spread(1, 6_000, 6_000))


def test_each_mark_leads_to_its_turns(actions):
    assert ids(actions) == ["t7", "t6", "t5", "t4", "t3", "t2", "t1"]
    assert ids(actions, slowest_first=True) == ["t3", "t6", "t2", "t1", "t7", "t4", "t5"]
    assert ids(actions, span=THREE_DAYS.period.slots[1]) == ["t3", "t2"]
    assert ids(actions, span=THREE_DAYS.period.slots[1], outcome=Outcome.COMPLETED) == ["t2"]
    assert ids(actions, error_kind="timeout") == ["t3"]
    assert ids(actions, model_calls=2) == ["t2", "t1"]
    assert ids(actions, store="south", went_wrong=True) == ["t5", "t3"]
    assert ids(actions, had=Had(Kind.TOOL_RESULT, "orders_get", failed=True)) == ["t6", "t2"]
    assert ids(actions, had=Had(Kind.TOOL_RESULT, "orders_get", failed=False)) == ["t4", "t1"]
    assert ids(actions, had=Had(Kind.GUARD, detail="call_was_text")) == ["t6"]
    assert ids(actions, had=Had(Kind.FEEDBACK, detail="too_slow")) == ["t3"]
    assert ids(actions, proposed=Proposed(Fate.APPLIED, "orders_update")) == ["t2", "t1"]


def test_turns_come_a_page_at_a_time(actions):
    week = only(period=replace(THREE_DAYS.period, first=date(2026, 10, 20)))
    second = actions.turns(week, Focus(), page=2)
    assert (second.total, [turn.id for turn in second.turns]) == (11, ["b0"])


def test_a_turns_waterfall(actions):
    calls = [
        (step.tool, step.offset_ms, step.duration_ms) for step in actions.steps("t1") if step.offset_ms is not None
    ]
    assert [call for call in calls if call[2]] == [
        (None, 0, 500),
        ("orders_get", 500, 400),
        ("products_get", 600, 500),
        (None, 1_100, 800),
    ]


def test_a_user_sees_only_the_granted_stores(actions_for):
    actions = actions_for(frozenset({"south"}))
    assert ids(actions) == ["t5", "t4", "t3"]
    assert actions.overview(only(store="north")).figures.turns == actions.proposals(THREE_DAYS).total.made == 0
    assert [use.calls for use in actions.tools(THREE_DAYS)] == [1]
    assert actions.interventions(THREE_DAYS) == actions.cards(THREE_DAYS) == []
    assert actions.feedback(THREE_DAYS).ratings == {"too_slow": 1}
    assert list(actions.inventory().stores) == ["south"]
    assert "north" not in actions.turns_csv(THREE_DAYS) + actions.events_csv(THREE_DAYS)
    with pytest.raises(NotFound):
        actions.steps("t1")
    assert ids(actions_for(frozenset())) == []


def test_smoke_runs_keep_to_themselves(actions):
    assert ids(actions, only(smoke=True)) == ["s1"]
    assert actions.inventory().models == ["big", "small"]
    [run] = actions.smoke_runs(THREE_DAYS)
    assert (run.at, run.model, run.repeats) == (NOW, "trial", 3)
    assert (run.passed, run.tokens, run.seconds) == (Share(4, 6), None, 20)
    assert actions.smoke_runs(only(model="big")) == []


@pytest.mark.parametrize(("stores", "runs"), [({"north"}, 1), ({"south"}, 0), (set(), 0)])
def test_a_viewer_sees_the_smoke_runs_of_their_own_stores(actions_for, stores, runs):
    assert len(actions_for(frozenset(stores)).smoke_runs(THREE_DAYS)) == runs


def test_the_export_has_local_times_and_leaves_the_unknown_empty(actions):
    turns = {row["id"]: row for row in rows_of(actions.turns_csv(THREE_DAYS))}
    assert list(turns) == ["t1", "t2", "t3", "t4", "t5", "t6", "t7"]
    assert (turns["t2"]["at"], turns["t3"]["at"]) == ("2026-10-25T00:00:00.000+02:00", "2026-10-25T23:59:59.000+01:00")
    assert [turns[turn]["prompt_tokens"] for turn in ("t1", "t3", "t4")] == ["300", "", "0"]
    assert turns["t5"]["total_ms"] == turns["t5"]["tool_calls"] == ""
    events = rows_of(actions.events_csv(only(answerer=Answerer.COMMAND)))
    assert [row["kind"] for row in events] == ["turn_started", "tool_result", "turn_ended"]
