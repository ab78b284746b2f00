from zoneinfo import ZoneInfo

import pytest

from tests.support.exports import outgrow_an_export
from tests.support.telemetry import NOW
from woo_assist.errors import InvalidInput
from woo_assist.telemetry.period import Period
from woo_assist.telemetry.selection import EVENTS, Selection


def test_an_export_past_the_limit_is_refused_by_name(actions, db):
    week = Selection(Period.ending_today(7, ZoneInfo("UTC"), NOW))
    outgrow_an_export(db, EVENTS, EVENTS.c.turn_id == "t1")
    with pytest.raises(InvalidInput, match="at most 200,000 rows"):
        actions.events_csv(week)
    assert actions.turns_csv(week).count("\n") > 1
