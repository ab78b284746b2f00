"""Deletes telemetry that is older than the retention period, and that of sample turns."""

from sqlmodel import Session, col, delete, select

from woo_assist.clock import DAY_MS, Clock, to_ms
from woo_assist.db.engine import Database
from woo_assist.db.tables.telemetry import AnswerRow, DamageRow, EventRow, GiveawayRow, SmokeScoreRow, TurnSummaryRow
from woo_assist.settings.tuning import load_tuning
from woo_assist.telemetry.events import Kind, Source

_BATCH = 5_000
"""Rows to a transaction. The first pruning may delete a year of events, and turns must be able to write meanwhile."""


def prune_events(db: Database, clock: Clock) -> None:
    with db.read() as session:
        days = load_tuning(session).event_retention_days
    if days is None:
        return
    cutoff = max(0, to_ms(clock()) - days * DAY_MS)
    turn_ids = select(TurnSummaryRow.id).where(TurnSummaryRow.at_ms < cutoff).limit(_BATCH)
    event_ids = select(EventRow.id).where(col(EventRow.kind).in_(Kind), EventRow.at_ms < cutoff).limit(_BATCH)
    for statement in (
        delete(TurnSummaryRow).where(col(TurnSummaryRow.id).in_(turn_ids)),
        delete(EventRow).where(col(EventRow.id).in_(event_ids)),
        *(delete(each).where(col(each.at_ms) < cutoff) for each in (SmokeScoreRow, AnswerRow, DamageRow, GiveawayRow)),
    ):
        deleted = _BATCH
        while deleted >= _BATCH:
            with db.write() as session:
                deleted = session.exec(statement).rowcount


def delete_samples(session: Session) -> None:
    session.exec(delete(EventRow).where(col(EventRow.source) == Source.SAMPLE))
    session.exec(delete(TurnSummaryRow).where(col(TurnSummaryRow.source) == Source.SAMPLE))
