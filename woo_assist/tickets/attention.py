"""What needs attention in all of a user's stores: the last readings, new ones when they are due, and putting off."""

import asyncio
import logging
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import Future
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from sqlmodel import Session, col, delete, select, update

from woo_assist.access.actor import Actor, Role, Who
from woo_assist.access.audit import audit
from woo_assist.db.engine import storable
from woo_assist.db.tables.attention import AttentionRow, PutOffRow
from woo_assist.db.tables.refunds import RefundRequestRow, ReturnRow
from woo_assist.db.tables.stores import StoreRow
from woo_assist.errors import CannotSave, Conflict, InvalidInput, NotAllowed, Unavailable, WooAssistError
from woo_assist.lookup.attention import read_attention
from woo_assist.lookup.attention_items import REASONS, AttentionItem, StoreAttention
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.orders import ORDERS
from woo_assist.services import Services
from woo_assist.stores.directory import find_store
from woo_assist.stores.store import Store, why_ineligible
from woo_assist.tickets.search import PATIENCE_SECONDS, stores_of
from woo_assist.woo.errors import StoreError
from woo_assist.woo.orders import OrderBrief

log = logging.getLogger(__name__)

READ_EVERY = timedelta(minutes=10)
MAX_NOTE = 500
_CLAIM_LAPSES = timedelta(seconds=2 * PATIENCE_SECONDS)

_Outcome = tuple[datetime, StoreAttention | str]
"""When a reading began, and what it found or why it failed."""


@dataclass(frozen=True)
class StoreReading:
    store: Store
    read_at: datetime | None
    is_reading: bool
    problem: str
    """Why it could not be read. Its items, if any, are then those of an earlier reading."""
    caveats: Sequence[str]


@dataclass(frozen=True)
class ListedItem:
    store: Store
    item: AttentionItem
    put_off: PutOffRow | None = None


@dataclass(frozen=True)
class AttentionList:
    now: datetime
    readings: Sequence[StoreReading]
    items: Sequence[ListedItem]
    """Oldest first, those that are put off too."""


class AttentionActions:
    def __init__(self, services: Services, who: Who) -> None:
        self._services = services
        self._who = who

    def list(self, only: str = "") -> AttentionList:
        """From the last readings. It asks nothing of any store."""
        return self._list(only, {})

    def _list(self, only: str, fresh: Mapping[str, _Outcome]) -> AttentionList:
        """`fresh` holds readings that may not have been saved."""
        now, readings, items = self._services.clock(), [], []
        with self._services.db.read() as session:
            actor = self._who(session)
            stores = stores_of(session, actor, only)
            rows = {row.store: row for row in session.exec(select(AttentionRow))}
            put_off = {(row.store, row.order_id, row.reason): row for row in session.exec(select(PutOffRow))}
        for store in stores:
            row = rows.get(store.slug) or AttentionRow(store=store.slug, claimed_at=now, is_reading=False)
            if store.slug in fresh:
                _take(row, *fresh[store.slug])
            found, today = StoreAttention.model_validate(row.found), now.astimezone(store.zone).date()
            is_reading = _is_under_way(row, now)
            lost = "The server that was reading it stopped." * (row.is_reading and not is_reading)
            is_old = row.read_at is None or now - row.read_at >= READ_EVERY
            unsaved = trouble.cause if is_old and (trouble := self._services.db.trouble) else ""
            problem = why_ineligible(store, actor) or row.problem or unsaved or lost
            readings.append(StoreReading(store, row.read_at, is_reading, problem, found.caveats))
            for item in found.items if store.enabled else ():
                later = put_off.get((store.slug, item.order_id, item.reason))
                items.append(ListedItem(store, item, later if later and later.until > today else None))
        return AttentionList(now, readings, sorted(items, key=lambda each: each.item.since))

    def refresh(self, only: str = "", *, asked: bool = False) -> Sequence[Future[_Outcome]]:
        """Start reading the stores whose readings are old, or if `asked` all that nobody is reading already."""
        with self._services.db.read() as session:
            actor = self._who(session)
            slugs = [each.slug for each in stores_of(session, actor, only) if not why_ineligible(each, actor)]
            due = self._due(session, slugs, asked=asked)
        claimed: Sequence[str] = ()
        with nullcontext() if asked else self._services.db.if_possible():
            claimed = self._claim(due, asked=asked)
        return [self._services.background.spawn(self._read(slug, actor.name)) for slug in claimed]

    def read_now(self, only: str = "") -> AttentionList:
        """Wait for a new reading of each store, also of one that another server is reading."""
        with self._services.db.read() as session:
            actor = self._who(session)
            slugs = [each.slug for each in stores_of(session, actor, only) if not why_ineligible(each, actor)]
        with self._services.db.if_possible():
            self._claim(slugs, asked=True)
        readings = {slug: self._services.background.spawn(self._read(slug, actor.name)) for slug in slugs}
        return self._list(only, {slug: reading.result() for slug, reading in readings.items()})

    def put_off(self, store: str, item: AttentionItem, until: date, note: str = "") -> None:
        now = self._services.clock()
        with self._services.db.write() as session:
            actor = self._allowed(session, store)
            if until <= now.astimezone(find_store(session, store).zone).date():
                raise InvalidInput("Choose a day after today.")
            if len(note) > MAX_NOTE:
                raise InvalidInput(f"The note has {len(note):,} characters, and the limit is {MAX_NOTE}.")
            said = storable(note.strip())
            session.merge(
                PutOffRow(
                    store=store, order_id=item.order_id, reason=item.reason, until=until, by=actor.name, note=said
                )
            )
            detail = f"{REASONS[item.reason]}, until {until}"
            audit(session, now, actor.name, "attention.put_off", f"order #{item.number}", detail, store=store)

    def bring_back(self, store: str, item: AttentionItem) -> None:
        with self._services.db.write() as session:
            actor, subject = self._allowed(session, store), f"order #{item.number}"
            session.exec(delete(PutOffRow).filter_by(store=store, order_id=item.order_id, reason=item.reason))
            audit(session, self._services.clock(), actor.name, "attention.brought_back", subject, store=store)

    def close(self, store: str, item: AttentionItem) -> None:
        """End the open refund requests and returns of an order that is in the trash or deleted."""
        with self._services.db.read() as session:
            actor = self._allowed(session, store, Role.APPROVER, "Closing a request without its order")
        reader = self._context(store, actor.name).reader
        try:
            order = self._services.background.run(reader.one(OrderBrief, f"{ORDERS}/{item.order_id}"))
        except StoreError as error:
            raise Unavailable(str(error)) from None
        if order and order.is_live:
            raise Conflict(f"Order #{order.number} is in the store, so close its request or return on its card.")
        with self._services.db.write() as session:
            for table in RefundRequestRow, ReturnRow:
                still_open = update(table).filter_by(store=store, order_id=item.order_id, is_open=True)
                session.exec(still_open.values(is_open=False, closed_by=actor.name))
            if row := session.get(AttentionRow, store, with_for_update=True):
                rest = [each for each in row.found.get("items", ()) if each["order_id"] != item.order_id]
                row.found = row.found | {"items": rest}
            subject, detail = f"order #{item.number}", f"{REASONS[item.reason]}, {item.amount}"
            audit(session, self._services.clock(), actor.name, "attention.closed", subject, detail, store=store)

    def _allowed(
        self, session: Session, store: str, role: Role = Role.AGENT, doing: str = "Putting an item off"
    ) -> Actor:
        actor = self._who(session)
        actor.require(role, doing)
        if not actor.sees(store):
            raise NotAllowed(f"{actor.name} has not been granted the store {store}.")
        return actor

    def _due(self, session: Session, slugs: Collection[str], *, asked: bool) -> Sequence[str]:
        now = self._services.clock()
        rows = session.exec(select(AttentionRow).where(col(AttentionRow.store).in_(slugs)))
        left_alone = {
            row.store
            for row in rows
            if _is_under_way(row, now) or not (asked or row.is_reading or now - row.claimed_at >= READ_EVERY)
        }
        return [slug for slug in slugs if slug not in left_alone]

    def _claim(self, slugs: Collection[str], *, asked: bool) -> Sequence[str]:
        """Those that this server gets to read. The stores' rows are the lock, as a store may have no reading yet."""
        if not slugs:
            return []
        now = self._services.clock()
        with self._services.db.write() as session:
            stores = select(StoreRow.slug).where(col(StoreRow.slug).in_(slugs)).order_by(StoreRow.slug)
            claimed = self._due(session, session.exec(stores.with_for_update()).all(), asked=asked)
            rows = {row.store: row for row in session.exec(select(AttentionRow))}
            for slug in claimed:
                row = rows.get(slug) or AttentionRow(store=slug, claimed_at=now)
                row.claimed_at, row.is_reading = now, True
                session.add(row)
        return claimed

    async def _read(self, slug: str, user: str) -> _Outcome:
        began = self._services.clock()
        outcome: StoreAttention | str
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                outcome = await read_attention(await asyncio.to_thread(self._context, slug, user))
        except (StoreError, WooAssistError) as error:
            outcome = str(error)
        except TimeoutError:
            outcome = f"It did not answer within {PATIENCE_SECONDS:g} seconds."
        except Exception:
            log.exception("Reading what needs attention in %s failed", slug)
            outcome = "The console failed to read it. The server's log has the details."
        with suppress(CannotSave):
            await asyncio.to_thread(self._keep, slug, began, outcome)
        return began, outcome

    def _context(self, slug: str, user: str) -> ToolContext:
        with self._services.db.read() as session:
            return self._services.toolsets.context(session, slug, user)

    def _keep(self, slug: str, began: datetime, outcome: StoreAttention | str) -> None:
        with self._services.db.write() as session:
            if row := session.get(AttentionRow, slug, with_for_update=True):
                _take(row, began, outcome)
            session.exec(delete(PutOffRow).where(col(PutOffRow.until) < began.date() - timedelta(days=1)))


def _take(row: AttentionRow, began: datetime, outcome: StoreAttention | str) -> None:
    row.is_reading = False
    if isinstance(outcome, str):
        row.problem = storable(outcome)
    elif not (row.read_at and row.read_at > began):
        row.problem, row.read_at, row.found = "", began, outcome.model_dump(mode="json")


def _is_under_way(row: AttentionRow, now: datetime) -> bool:
    return row.is_reading and now - row.claimed_at < _CLAIM_LAPSES
