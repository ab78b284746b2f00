"""Tells an outage from a blip: a store that fails any request, in any process, is asked again until it answers."""

import asyncio
from contextlib import suppress
from datetime import timedelta

from sqlalchemy.exc import IntegrityError
from sqlmodel import col, delete, select, update

from woo_assist.db.claims import claim
from woo_assist.db.tables.alerts import OutageRow
from woo_assist.db.tables.stores import StoreRow
from woo_assist.services import Services
from woo_assist.woo.errors import StoreError
from woo_assist.woo.reader import StoreReader

IN_USE = col(StoreRow.enabled) & ~col(StoreRow.removed)
FAILURES_IN_AN_OUTAGE = 2
PAUSE = timedelta(seconds=30)
PAUSE_IN_AN_OUTAGE = timedelta(minutes=2)


async def follow_outages(services: Services) -> None:
    await asyncio.to_thread(_note_failures, services)
    await asyncio.gather(*(_ask_again(services, row) for row in await asyncio.to_thread(_claim_due, services)))


def _note_failures(services: Services) -> None:
    if not (urls := services.directory.take_failing()):
        return
    new = select(StoreRow.slug).where(
        col(StoreRow.url).in_(urls), IN_USE, col(StoreRow.slug).not_in(select(OutageRow.store))
    )
    with services.db.read() as session:
        slugs = session.exec(new).all()
    for slug in slugs:
        with suppress(IntegrityError), services.db.write() as session:
            session.add(OutageRow(store=slug, due_at=services.clock() + PAUSE))


def _claim_due(services: Services) -> list[StoreRow]:
    now = services.clock()
    is_due = col(OutageRow.due_at) <= now
    with services.db.read() as session:
        due = session.exec(select(StoreRow, OutageRow).join(OutageRow).where(is_due)).all()
    claimed = []
    for row, outage in due:
        if row.removed or not row.enabled:
            _keep(services, row.slug, is_out=False)
            continue
        again = now + (PAUSE if outage.failures < FAILURES_IN_AN_OUTAGE else PAUSE_IN_AN_OUTAGE)
        if claim(services.db, outage, is_due, due_at=again):
            claimed.append(row)
    return claimed


async def _ask_again(services: Services, row: StoreRow) -> None:
    reader = StoreReader(await asyncio.to_thread(services.directory.connection, row))
    is_out = False
    try:
        await reader.get("wc/v3/orders", {"per_page": 1, "_fields": "id"})
    except StoreError as error:
        is_out = error.may_be_outage
    await asyncio.to_thread(_keep, services, row.slug, is_out)


def _keep(services: Services, slug: str, is_out: bool) -> None:
    change = update(OutageRow).values(failures=OutageRow.failures + 1) if is_out else delete(OutageRow)
    with services.db.write() as session:
        session.connection().execute(change.filter_by(store=slug))
