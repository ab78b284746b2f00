from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import insert, select

from tests.support.telemetry import NOW
from woo_assist.csv_text import MAX_ROWS
from woo_assist.errors import InvalidInput
from woo_assist.telemetry.period import Period
from woo_assist.telemetry.selection import EVENTS, Selection


def test_an_export_past_the_limit_is_refused_by_name(desk, db):
    week = Selection(Period.ending_today(7, ZoneInfo("UTC"), NOW))
    rows = len(desk.events_csv(week).splitlines()) - 1
    columns = [column for column in EVENTS.c if not column.primary_key and not column.nullable]
    with db.write() as session:
        while rows <= MAX_ROWS:
            session.connection().execute(insert(EVENTS).from_select(columns, select(*columns)))
            rows *= 2
    with pytest.raises(InvalidInput, match="at most 200,000 rows"):
        desk.events_csv(week)
    assert desk.turns_csv(week).count("\n") > 1
