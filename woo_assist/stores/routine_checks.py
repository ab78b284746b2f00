"""Keeps each store's zone, currency and access current, and lets a store that has recovered back in."""

import asyncio
from datetime import datetime, timedelta

from sqlmodel import col, or_, select

from woo_assist.access.audit import audit
from woo_assist.clock import Clock
from woo_assist.db.claims import claim
from woo_assist.db.engine import Database
from woo_assist.db.tables.stores import StoreRow
from woo_assist.stores.check import check_store
from woo_assist.stores.directory import StoreDirectory, find_row
from woo_assist.stores.pacing import opens_after, share_of_round
from woo_assist.stores.report import Report
from woo_assist.stores.status import access_summary, is_same_connection, keep_report, last_report
from woo_assist.stores.store import Store

CHECK_EVERY = timedelta(hours=6)
AFTER_AN_OUTAGE = timedelta(minutes=30)
"""Wrong credentials are not tried this often: security plugins lock out an address that keeps failing."""
_CLAIM_LAPSES = timedelta(minutes=10)
_ACTOR = "(routine check)"


async def refresh_profiles(db: Database, directory: StoreDirectory, clock: Clock) -> None:
    async def refresh(row: StoreRow) -> None:
        connection = await asyncio.to_thread(directory.connection, row)
        report = await check_store(connection, clock, Store.of(row).profile)
        await asyncio.to_thread(_keep, db, row, report)

    await asyncio.to_thread(_forget_replaced, db, directory)
    await asyncio.gather(*map(refresh, await asyncio.to_thread(_claim_due, db, clock())))


def _forget_replaced(db: Database, directory: StoreDirectory) -> None:
    """Another process may have edited or removed a store."""
    with db.read() as session:
        directory.forget_replaced(session)


def _claim_due(db: Database, now: datetime) -> list[StoreRow]:
    """A claim lapses, so that a server that dies midway holds up no store for long."""
    claimed_at = col(StoreRow.check_claimed_at)
    unclaimed = or_(claimed_at.is_(None), claimed_at <= now - _CLAIM_LAPSES)
    checked_at = col(StoreRow.checked_at)
    not_fresh = or_(checked_at.is_(None), checked_at <= now - opens_after(AFTER_AN_OUTAGE))
    with db.read() as session:
        rows = session.exec(select(StoreRow).where(col(StoreRow.enabled), ~col(StoreRow.removed), unclaimed, not_fresh))
        due = [(row, deadline) for row in rows if (deadline := _deadline(row, now))]
    return [row for row in share_of_round(due, now) if claim(db, row, unclaimed, check_claimed_at=now)]


def _deadline(row: StoreRow, now: datetime) -> datetime | None:
    """None while it is too early for a check."""
    if row.checked_at is None:
        return now
    report = last_report(row)
    was_out = report and (report.problem.may_pass if report.problem else report.can_write is None)
    interval = AFTER_AN_OUTAGE if was_out else CHECK_EVERY
    return row.checked_at + interval if now - row.checked_at >= opens_after(interval) else None


def _keep(db: Database, checked: StoreRow, report: Report) -> None:
    with db.write() as session:
        row = find_row(session, checked.slug, lock=True)
        if not is_same_connection(row, checked) or row.checked_at != checked.checked_at:
            return
        before = access_summary(row)
        keep_report(row, report, routine=True)
        if access_summary(row) != before:
            audit(session, report.checked_at, _ACTOR, "store.checked", row.slug, access_summary(row), store=row.slug)
