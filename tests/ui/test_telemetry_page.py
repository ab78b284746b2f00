import json
from dataclasses import replace

import pytest

from tests.support.exports import outgrow_an_export
from tests.support.pages import open_page
from tests.support.team import add_account
from tests.support.telemetry import ended, record_three_days, record_turn
from woo_assist.access.actor import Actor, Role
from woo_assist.conversations.pinned import pinned_content
from woo_assist.db.tables.stores import StoreRow
from woo_assist.telemetry.actions import TelemetryActions
from woo_assist.telemetry.recorder import Recorder
from woo_assist.telemetry.selection import EVENTS
from woo_assist.ui.text import literal

DAYS = {"period": "Choose dates", "from": "2026-10-24", "to": "2026-10-26", "zone": "Europe/Berlin"}


@pytest.fixture
def recorded(console):
    record_three_days(console.services.db)
    return console


def metrics(at):
    return {metric.label: metric.value for metric in at.metric}


def charts(at):
    return [json.loads(chart.proto.spec) for chart in at.get("plotly_chart")]


def button(at, label):
    return next((each for each in at.button if each.label == label), None)


def test_a_new_install_runs_samples_and_removes_them(console):
    at = open_page(console, "telemetry")
    assert at.subheader[0].value == "No turns yet"
    button(at, "Run sample turns").click().run()
    assert int(metrics(at)["Turns"]) > 3
    assert any("sample turns" in each.value for each in at.markdown)
    button(at, "Remove samples").click().run()
    assert at.subheader[0].value == "No turns yet"


def test_the_demo_store_counts_only_when_chosen_once_there_is_a_real_one(team, clock):
    for id, store in enumerate(("demo", "demo", "shop")):
        record_turn(team.services.db, f"t{id}", clock().isoformat(), store, None, ended(1))
    for query, turns in ({}, "1"), ({"in_store": "demo"}, "2"):
        at = open_page(team, "telemetry", "viewer", query=query)
        assert next(each.value for each in at.metric if each.label == "Turns") == turns


def test_a_viewer_is_not_offered_samples(console):
    add_account(console, "vi", "viewer")
    assert button(open_page(console, "telemetry", "vi"), "Run sample turns") is None


def test_a_figure_that_has_not_moved_has_no_arrow(console, clock):
    for days in (-7, 7):
        clock.advance(days=days)
        console.as_user().chat.ask("demo", "/help")
    changes = {metric.label: metric.delta for metric in open_page(console, "telemetry").metric}
    assert changes["Turns"] == changes["Cost"] == "No change"


def test_the_overview_follows_the_address(recorded):
    at = open_page(recorded, "telemetry", query=DAYS)
    shown = metrics(at)
    assert (shown["Turns"], shown["Completed"], shown["Latency p50"]) == ("7", "42.9%", "2.0 s")
    assert (shown["Tokens"], shown["Cost"]) == ("≥ 4,400", "Unknown")
    assert any("Without them, p50 is 4.0 s" in caption.value for caption in at.caption)
    assert {bars["name"]: bars["y"] for bars in charts(at)[0]["data"]}["Failed"] == [0, 1, 0]
    narrowed = open_page(recorded, "telemetry", query=DAYS | {"in_store": "south", "answered_by": "A model"})
    assert (metrics(narrowed)["Turns"], metrics(narrowed)["Tokens"]) == ("2", "Unknown")


def test_dates_the_wrong_way_round_say_so(recorded):
    at = open_page(recorded, "telemetry", query=DAYS | {"from": "2026-10-27"})
    assert "before it starts" in at.error[0].value


def test_every_tab_draws_itself_alone_with_and_without_turns(recorded):
    drawn = {"Tools": 5, "Proposals": 1, "Stores": 2, "Feedback": 2, "Turns": 0, "Compare": 0, "Smoke runs": 1}
    for tab, count in drawn.items():
        full = open_page(recorded, "telemetry", query=DAYS | {"report": tab})
        empty = open_page(recorded, "telemetry", query={"period": "Choose dates", "to": "2020-01-01", "report": tab})
        assert (tab, len(charts(full)), len(charts(empty))) == (tab, count, 0)
        assert not [*full.error, *full.exception, *empty.error, *empty.exception]


def test_a_comparison_gives_sample_sizes_and_calls_no_winner_on_few_turns(recorded):
    at = open_page(recorded, "telemetry", query=DAYS | {"report": "Compare", "compare": "Models"})
    table = next(each.value for each in at.markdown if "| Completed |" in each.value)
    assert "| Completed | 0% :gray[of 2] | 50% :gray[of 4] | :gray-badge[No clear difference] |" in table
    assert any("too few" in warning.value for warning in at.warning)


@pytest.mark.parametrize(("role", "offered"), [("approver", True), ("agent", False), ("viewer", False)])
def test_the_transcript_is_offered_only_to_those_who_may_read_it(team, role, offered):
    turn = add_account(team, "owner", "agent").chat.ask("shop", "/orders")
    at = open_page(team, "telemetry", role, query={"report": "Turns"}, state={f"tab-turn-{turn.id}": True})
    assert len(charts(at)) == 1
    link = f'href="/?conversation={turn.conversation_id}"'
    assert any(link in each.proto.body for each in at.get("html")) is offered


def test_the_dashboard_fails_the_pin_check_and_shows_what_differs(console, clock):
    content = replace(pinned_content(), prompt=pinned_content().prompt + "\nAlways rhyme.")
    drifted = TelemetryActions(console.services.db, clock, lambda _: Actor("demo", Role.ADMIN), lambda: content)
    at = open_page(console, "telemetry", state={"staff under test": replace(console.as_user(), telemetry=drifted)})
    assert "The prompt has changed since version" in at.text[0].value
    assert "+Always rhyme." in at.code[0].value


def test_turns_from_a_version_outside_the_pins_are_flagged(console, clock):
    record_turn(console.services.db, "t1", clock().isoformat(), "demo", None, ended(1))
    assert "from an unknown version" in open_page(console, "telemetry").warning[0].value


def test_an_export_past_the_limit_names_it_and_offers_no_file(recorded):
    outgrow_an_export(recorded.services.db, EVENTS, EVENTS.c.turn_id == "t1")
    at = open_page(recorded, "telemetry", query=DAYS).menu_button("export").click("Events").run()
    assert ("at most 200,000 rows" in at.error[0].value, len(at.get("download_button"))) == (True, 0)
    at.menu_button("export").click("Turns").run()
    assert (len(at.error), len(at.get("download_button"))) == (0, 1)


def test_a_link_keeps_its_store_through_a_rename_and_never_widens(recorded):
    at = open_page(recorded, "telemetry", query=DAYS)
    next(box for box in at.selectbox if box.label == "Store").select("demo").run()
    assert at.query_params["in_store"] in ("demo", ["demo"])
    with recorded.services.db.write() as session:
        row = session.get_one(StoreRow, "demo")
        row.profile = row.profile | {"name": "Renamed"}
    for linked in "demo", "Renamed":
        at = open_page(recorded, "telemetry", query=DAYS | {"in_store": linked})
        assert (at.info[0].value, list(at.metric)) == ("No turns match these filters.", [])
    for name in "in_store", "model", "version":
        at = open_page(recorded, "telemetry", query=DAYS | {name: "gone"})
        assert ("gone" in at.error[0].value, list(at.metric)) == (True, [])


def test_the_export_from_the_turns_tab_follows_its_filter(recorded):
    at = open_page(recorded, "telemetry", query=DAYS | {"report": "Turns", "outcome": "Failed"})
    at.menu_button("export").click("Turns").run()
    assert any("with the outcome **Failed**" in line.value for line in at.markdown)


def test_the_page_names_the_version_that_turns_are_stamped_with_and_asks_for_a_restart(console, clock):
    db, started_with = console.services.db, replace(pinned_content(), prompt="Always rhyme.")
    recorder = Recorder(db, clock, lambda: started_with)
    bumped = TelemetryActions(db, clock, lambda _: Actor("demo", Role.ADMIN), pinned_content, recorder)
    staff = replace(console.as_user(), telemetry=bumped)
    at = open_page(console, "telemetry", query={"report": "Versions"}, state={"staff under test": staff})
    assert "needs a restart" in at.warning[0].value
    assert (literal(recorder.version.label) in at.info[0].value, list(at.success)) == (True, [])
