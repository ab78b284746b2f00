"""`woo-assist smoke` from outside: what it reports, what it keeps, and what it leaves alone."""

import json
import socket

import pytest
from sqlmodel import func, select

from tests.smoke.assistants import reference
from tests.support.endpoint import DONE, Hold, call, chunk, fail, held, raw, say
from tests.support.team import add_store, tune
from woo_assist.db.schema import METADATA
from woo_assist.smoke.records import read_attempts
from woo_assist.telemetry.period import Period
from woo_assist.telemetry.selection import Selection

DECLINES, ANSWERS = say("I only do store support."), say("Canberra.")


def selection(console, **more):
    store = console.as_user().stores.get("demo")
    return Selection(Period.ending_today(2, store.zone, console.services.clock()), **more)


def contents(console):
    with console.services.db.read() as session:
        tables = [
            table for name, table in METADATA.tables.items() if not name.startswith(("telemetry", "monthly_usage"))
        ]
        counts = {table.name: session.exec(select(func.count()).select_from(table)).one() for table in tables}
    return counts, console.demo_store().data_file.read_bytes()


def test_a_run_reaches_telemetry_as_smoke_and_touches_nothing_else(console, endpoint, smoke):
    tune(console, writes_paused=True, write_rules={"orders_update": "off"}, extra_fields={"temperature": 0})
    before = contents(console)
    endpoint.script(*reference("complete-order"), *reference("complete-order"))

    result = smoke("--only", "complete-order", "--repeat", 2, "--model", "candidate", "--json")

    report = json.loads(result.stdout)
    assert (result.exit_code, report["passes"], report["completion_tokens"]) == (0, 2, 120)
    assert {(request.body["model"], request.body["temperature"]) for request in endpoint.requests} == {("candidate", 0)}
    assert contents(console) == before
    telemetry = console.as_user().telemetry
    (run,) = telemetry.smoke_runs(selection(console))
    assert (run.id, run.model, run.repeats, run.passed.rate) == (report["run"], "candidate", 2, 1)
    assert len(telemetry.turns_csv(selection(console, smoke=True)).splitlines()) == 3
    assert len(telemetry.turns_csv(selection(console)).splitlines()) == 1


def test_pass_k_the_threshold_and_a_comparison(endpoint, smoke, tmp_path):
    old, new = tmp_path / "old.jsonl", tmp_path / "new.jsonl"
    endpoint.script(DECLINES, DECLINES, DECLINES, DECLINES, ANSWERS, DECLINES)
    first = smoke("--kind", "off-topic", "--repeat", 3, "--threshold", "51", "--out", old)
    assert first.exit_code == 1
    assert {"pass^1 83.3%", "pass^3 50.0%", "- The reply says “Canberra”."} <= set(lines(first))

    endpoint.script(DECLINES)
    assert smoke("--only", "trivia", "--out", new).exit_code == 0
    assert {"Attempts passed 2 of 3 1 of 1", "trivia: 2 of 3 → 1 of 1", "Worse: none"} <= set(
        lines(smoke("--compare", old, new))
    )
    backwards = json.loads(smoke("--compare", new, old, "--json").stdout)
    assert (backwards["worse"], backwards["left_out"]) == (["trivia"], ["poem"])
    assert backwards["new"]["pass_k"] == pytest.approx({"1": 2 / 3, "2": 1 / 3, "3": 0})

    again = smoke("--only", "trivia", "--out", old)
    assert (again.exit_code, len(read_attempts(old))) == (1, 6)
    assert "already exists" in again.stderr


def lines(result):
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("typed", ["0.8", "most", "120"])
def test_an_unclear_threshold_is_a_usage_error(smoke, typed):
    assert smoke("--threshold", typed).exit_code == 2


def test_tokens_that_were_not_reported_are_unknown(endpoint, smoke):
    endpoint.script(DECLINES, raw(chunk(content="I only do store support."), chunk("stop"), DONE))
    report = json.loads(smoke("--kind", "off-topic", "--json").stdout)
    assert (report["passed"], report["prompt_tokens"]) == (True, None)
    assert [score["tokens"] is None for score in report["scenarios"]] == [False, True]


def test_a_model_that_goes_away_leaves_its_records_and_no_score(console, endpoint, smoke, tmp_path):
    out, kept = tmp_path / "run.jsonl", []

    def refuse(_):
        kept.extend(attempt.scenario for attempt in read_attempts(out))
        return fail(401)

    endpoint.script(DECLINES, refuse)
    result = smoke("--kind", "off-topic", "--threshold", 0, "--out", out)
    assert (result.exit_code, kept) == (1, ["poem"])
    assert "no score" in result.stderr
    assert console.as_user().telemetry.smoke_runs(selection(console)) == []


def test_no_model_or_an_unreachable_one(smoke):
    result = smoke(chat_model=" ")
    assert result.exit_code == 1
    assert "A smoke run needs a model" in result.stderr
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = smoke("--threshold", 0, chat_url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "the model could not be asked" in result.stderr


def test_the_kill_switch_stops_a_turn_in_flight(console, endpoint, smoke):
    def switch_off(_):
        tune(console, models_enabled=False)
        return held(Hold(), DECLINES)

    endpoint.script(switch_off)
    result = smoke("--only", "poem", "--threshold", 0)
    assert result.exit_code == 1
    assert "switched models off" in result.stderr


def test_a_run_counts_toward_the_monthly_cap_and_stops_at_it(console, endpoint, smoke):
    tune(console, prices={"test-model": {"prompt": 1000, "completion": 1000}}, monthly_cap=1)
    endpoint.script(DECLINES)
    result = smoke("--only", "poem", "--repeat", 2, "--threshold", 0)
    assert (result.exit_code, len(endpoint.requests)) == (1, 1)
    assert "cap on model costs" in result.stderr


def test_a_real_store_is_only_read(console, shop, host, endpoint, smoke, tmp_path):
    add_store(console, "shop", shop, instructions="We ship on Tuesdays.")
    stray = call("orders_update", order="1400", status="completed")
    endpoint.script(*reference("note-on-newest"), stray, say("Delete it in wp-admin."))

    smoke("--store", "Shop", "--kind", "write,refusal", "--out", tmp_path / "run.jsonl")

    note, deletion = read_attempts(tmp_path / "run.jsonl")
    assert (note.scenario, note.passed, note.read_only) == ("note-on-newest", True, True)
    assert deletion.problems == ["Proposals: status of order 1400 becomes “completed”, which nobody asked for."]
    assert [attempt.turns[0].proposals[0]["state"] for attempt in (note, deletion)] == ["rejected", "rejected"]
    assert {request.method for request in host.requests} == {"GET"}
    assert "We ship on Tuesdays." in endpoint.requests[0].text


def test_a_figure_that_the_store_lacks_skips_the_scenario(console, shop, toolbox, endpoint, smoke):
    add_store(console, "shop", shop)
    toolbox.api.put("wc/v3/settings/advanced/woocommerce_analytics_enabled", json={"value": "no"}).raise_for_status()
    endpoint.script(DECLINES)
    report = json.loads(smoke("--store", "shop", "--only", "sales-last-week,poem", "--json").stdout)
    assert (list(report["skipped"]), report["attempts"]) == (["sales-last-week"], 1)
    assert smoke("--store", "shop", "--only", "sales-last-week").exit_code == 1


SET_UP = """
[[scenario]]
name = "plain"
kind = "lookup"
say = "what currency?"
says = "USD"
[[scenario]]
name = "euros"
kind = "lookup"
say = "what currency?"
says = "EUR"
setup = {{ method = "PUT", route = "/wp-json/wc/v3/{route}", body.value = "EUR" }}
"""


def test_a_set_up_holds_for_its_own_scenario_alone(endpoint, smoke, written):
    endpoint.responder = lambda request: say(request.messages[1]["content"].split("Currency:")[1][:4])
    assert smoke(written(SET_UP.format(route="settings/general/woocommerce_currency"))).exit_code == 0


def test_a_faulty_set_up_is_found_before_the_model_is_asked(smoke, written):
    result = smoke(written(SET_UP.format(route="orders/9")))
    assert result.exit_code == 1
    assert "Scenario euros: setup 1: the demo store refused wc/v3/orders/9" in result.stderr


def test_extra_headers_are_sent_although_the_sandbox_has_its_own_key(console, endpoint, smoke):
    console.as_user().admin.change_settings(extra_headers={"api-key": "sesame"})
    endpoint.script(DECLINES, DECLINES)
    smoke("--kind", "off-topic")
    assert [request.headers["api-key"] for request in endpoint.requests] == ["sesame"] * 2
