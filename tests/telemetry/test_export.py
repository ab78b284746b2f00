import csv
from zoneinfo import ZoneInfo

import pytest

from tests.support.exports import outgrow_an_export
from tests.support.telemetry import NOW
from woo_assist.errors import InvalidInput
from woo_assist.settings.tuning import save_tuning
from woo_assist.telemetry.period import Period
from woo_assist.telemetry.selection import EVENTS, Selection
from woo_assist.telemetry.turn_list import Focus


def test_an_export_past_the_limit_is_refused_by_name(actions, db):
    week = Selection(Period.ending_today(7, ZoneInfo("UTC"), NOW))
    outgrow_an_export(db, EVENTS, EVENTS.c.turn_id == "t1")
    with pytest.raises(InvalidInput, match="at most 200,000 rows"):
        actions.events_csv(week)
    assert actions.turns_csv(week).count("\n") > 1


def test_an_export_has_the_rows_tokens_and_cost_of_the_page(actions, db):
    week = Selection(Period.ending_today(7, ZoneInfo("UTC"), NOW))
    with db.write() as session:
        save_tuning(session, {"prices": {"big": {"prompt": "2.5", "completion": "10"}}})

    def total(rows, *columns):
        return sum(float(row[column] or 0) for row in rows for column in columns)

    rows, figures = list(csv.DictReader(actions.turns_csv(week).splitlines())), actions.overview(week).figures
    assert total(rows, "prompt_tokens", "completion_tokens") == figures.tokens.known
    assert total(rows, "cost_usd") == pytest.approx(figures.cost.known) != 0
    assert {row["cost_usd"] for row in rows if row["model"] == "small"} == {""}
    failed = Focus(outcome="failed")
    listed = {turn.id for turn in actions.turns(week, failed).turns}
    assert {row["id"] for row in csv.DictReader(actions.turns_csv(week, failed).splitlines())} == listed != set()
    assert {row["turn_id"] for row in csv.DictReader(actions.events_csv(week, failed).splitlines())} == listed
