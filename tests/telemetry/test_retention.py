from sqlalchemy import select

from tests.support.telemetry import NOW, ended, record_turn
from woo_assist.settings.tuning import save_tuning
from woo_assist.telemetry.events import Source
from woo_assist.telemetry.retention import delete_samples, prune_events
from woo_assist.telemetry.selection import EVENTS, TURNS


def kept(db):
    with db.read() as session:
        turns = set(session.scalars(select(TURNS.c.id)))
        assert turns == set(session.scalars(select(EVENTS.c.turn_id)))
    return turns


def test_nothing_goes_until_a_period_is_set_and_then_only_whole_turns(db):
    record_turn(db, "old", "2026-10-24T10:59:59Z", "north", None, ended(5))
    record_turn(db, "new", "2026-10-24T11:00:00Z", "north", None, ended(5))
    prune_events(db, lambda: NOW)
    assert kept(db) == {"old", "new"}
    with db.write() as session:
        save_tuning(session, {"event_retention_days": 2})
    prune_events(db, lambda: NOW)
    assert kept(db) == {"new"}


def test_removing_samples_leaves_staffs_turns(db):
    for source in Source:
        record_turn(db, source.value, NOW.isoformat(), "demo", None, ended(1), source=source)
    with db.write() as session:
        delete_samples(session)
    assert kept(db) == {"staff", "smoke"}
