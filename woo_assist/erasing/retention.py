"""Clearing every customer's details from work that ended longer ago than the retention period."""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import false, select, tuple_

from woo_assist.approvals.ledger import SYSTEM, open_ledger
from woo_assist.approvals.redirects import still_remembered
from woo_assist.conversations.library import prune_transcripts
from woo_assist.db.schema import TABLES
from woo_assist.erasing import files
from woo_assist.erasing.clearing import clear, why_busy
from woo_assist.erasing.rows import PERSONAL, Rows, changes_to, everyones
from woo_assist.services import Services
from woo_assist.settings.tuning import load_tuning
from woo_assist.values import ERASED

_BATCH = 50
"""Rows to a transaction. The first round may clear years of them, and staff must be able to write meanwhile."""


def apply_retention(services: Services) -> None:
    with services.db.read() as session:
        days = load_tuning(session).transcript_retention_days
    if not days:
        return
    before = services.clock() - timedelta(days=days)
    prune_transcripts(services)
    for name in PERSONAL:
        keys = _old_keys(services, name, before)
        for start in range(0, len(keys), _BATCH):
            _clear_old(services, name, keys[start : start + _BATCH], before)
    for file in files.smoke_files(services.environment.home):
        if file.stat().st_mtime < before.timestamp():
            files.clear_smoke(file, lambda _: True)


def _old_keys(services: Services, name: str, before: datetime) -> list[tuple[Any, ...]]:
    """A row that has `ERASED` where clearing puts it is passed over, so that each round reads only what is new.

    Not on its first day of being old: it may have been erased on request, and worked on again since.
    """
    personal, table = PERSONAL[name], TABLES[name].__table__
    if personal.old is None:
        return []
    is_due = personal.old(before) & ~still_remembered(services.clock()).get(name, false())
    if marked := next((name for name, value in personal.clear.items() if value == ERASED), None):
        is_due &= table.columns[marked].is_distinct_from(ERASED) | ~personal.old(before - timedelta(days=1))
    with services.db.read() as session:
        found = session.connection().execute(select(*table.primary_key).where(is_due))
        return [tuple(key) for key in found]


def _clear_old(services: Services, name: str, keys: list[tuple[Any, ...]], before: datetime) -> None:
    table, old = TABLES[name], PERSONAL[name].old
    assert old
    with open_ledger(services) as ledger:
        still_old = select(table).where(tuple_(*table.__table__.primary_key).in_(keys), old(before))
        for row in ledger.session.scalars(still_old.with_for_update()).all():
            family = Rows(ledger.session)
            family.add(row)
            family.follow_links()
            for each in () if any(why_busy(each, ledger.now) for each in family) else family:
                if changes := changes_to(each, everyones):
                    clear(ledger, each, changes, SYSTEM)
