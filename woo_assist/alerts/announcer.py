"""Announces each trouble once, whichever process finds it, in a few tries."""

import asyncio
import logging
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from sqlalchemy.exc import IntegrityError
from sqlmodel import Session, col, delete, select, update

from woo_assist.alerts.outages import follow_outages
from woo_assist.alerts.troubles import Trouble, troubles
from woo_assist.approvals.webhook import TIMEOUT_SECONDS, keep_undelivered, post
from woo_assist.db.claims import claim
from woo_assist.db.tables.alerts import AlertRow
from woo_assist.errors import DatabaseDown
from woo_assist.services import Services

log = logging.getLogger(__name__)

ROUND_SECONDS = 5
PAUSES = (timedelta(minutes=1), timedelta(minutes=5), timedelta(minutes=30))
"""Between tries. After the last, the message is left for admins."""
LAST_ASKING_SECONDS = 2


class Announcer:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._started = services.clock()
        self._announcing = asyncio.Lock()

    def keep_watch(self) -> None:
        """Two chores, so that a store which hangs holds up no alert."""
        if self._services.environment.webhook_url:
            self._services.background.every(ROUND_SECONDS, self.ask_stores)
            self._services.background.every(ROUND_SECONDS, self.announce)

    async def ask_stores(self) -> None:
        await follow_outages(self._services)

    async def announce(self, left_since: datetime | None = None) -> None:
        async with self._announcing:
            await asyncio.to_thread(self._take_stock, left_since)
            while alert := await asyncio.to_thread(self._claim_next):
                problem = await post(self._services, self._as_sent(alert))
                if problem and alert.tries < len(PAUSES):
                    break
                await asyncio.to_thread(self._finish, alert, problem)

    async def aclose(self) -> None:
        """A last, short round: no server may be running to see what a command leaves behind."""
        if not self._services.environment.webhook_url:
            return
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.ask_stores(), LAST_ASKING_SECONDS)
            # Longer than a post may take: one that is cut short may have arrived, and would be sent again.
            await asyncio.wait_for(self.announce(self._started), 2 * TIMEOUT_SECONDS)
        except (TimeoutError, DatabaseDown):
            log.warning("Alerts are left for a server or the next command to send")
        except Exception:
            log.exception("Looking for trouble to announce failed")

    def _take_stock(self, left_since: datetime | None) -> None:
        db = self._services.db
        with db.read() as session:
            if not any(self._changes(session, left_since)):
                return
        # If another process adds the same alert first, the next round does the rest.
        with suppress(IntegrityError), db.write() as session:
            (new, over), now = self._changes(session, left_since), self._services.clock()
            session.exec(delete(AlertRow).where(col(AlertRow.key).in_(over), col(AlertRow.due_at).is_(None)))
            session.add_all(AlertRow(key=each.key, text=self._text(each), noticed_at=now, due_at=now) for each in new)

    def _changes(self, session: Session, left_since: datetime | None) -> tuple[list[Trouble], set[str]]:
        """The troubles that have no alert, and the keys of sent alerts whose trouble is over."""
        known = dict(session.exec(select(AlertRow.key, AlertRow.due_at)).all())
        found = troubles(session, self._services.clock(), known, left_since)
        sent = {key for key, due_at in known.items() if due_at is None}
        return [each for each in found if each.key not in known], sent - {each.key for each in found}

    def _text(self, trouble: Trouble) -> str:
        if public_url := self._services.environment.public_url:
            return f"{trouble.text} {public_url.rstrip('/')}/{trouble.page}?{trouble.query}"
        return f"{trouble.text} See the {trouble.page.title()} page."

    def _as_sent(self, alert: AlertRow) -> str:
        is_late = self._services.clock() - alert.noticed_at >= PAUSES[0]
        return (
            f"Delayed from {alert.noticed_at.astimezone(UTC):%d %b, %H:%M} UTC: {alert.text}" if is_late else alert.text
        )

    def _claim_next(self) -> AlertRow | None:
        """The claim is the time of the next try, so a failed post and a process that dies need no undoing."""
        db, now = self._services.db, self._services.clock()
        is_due = col(AlertRow.due_at) <= now
        with db.read() as session:
            due = session.exec(select(AlertRow).where(is_due).order_by(col(AlertRow.noticed_at))).all()
        for alert in due:
            pause = PAUSES[min(alert.tries, len(PAUSES) - 1)]
            if claim(db, alert, is_due, due_at=now + pause, tries=alert.tries + 1):
                return alert
        return None

    def _finish(self, alert: AlertRow, problem: str | None) -> None:
        if problem:
            keep_undelivered(self._services, alert.text, problem)
        with self._services.db.write() as session:
            session.exec(update(AlertRow).filter_by(key=alert.key).values(due_at=None))
