"""The chores of mail, for a process that stays up. Each is claimed in the database, so replicas share them."""

import asyncio
import threading
from collections.abc import Sequence
from functools import partial
from time import thread_time

from sqlmodel import col, select

from woo_assist.db.claims import claim
from woo_assist.db.tables.mailboxes import MailboxRow
from woo_assist.db.tables.stores import StoreRow
from woo_assist.mailboxes.delivery import doubt_abandoned, due_replies, send_reply
from woo_assist.mailboxes.fetching import CLAIM_LAPSES, fetch_mailbox
from woo_assist.mailboxes.intake import prune_intake, take_in_next
from woo_assist.mailboxes.servers import MailServers
from woo_assist.services import Services
from woo_assist.tickets.sending import catch_up

ROUND_SECONDS = 2
_TAKEN_IN_A_ROUND = 2
"""So that a flood of mail does not become a flood of requests to the store."""
_REST = 4
"""A backlog rests this many times as long as it works, because staff's pages share the process with it."""


class Mailroom:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._closing = threading.Event()
        self.servers = MailServers(services.clock)

    def keep_house(self) -> None:
        # With overlap, so that a mailbox which hangs holds up no other.
        self._services.background.every(ROUND_SECONDS, self.fetch_due, overlap=True)
        self._services.background.every(ROUND_SECONDS, self.take_in)
        self._services.background.every(ROUND_SECONDS, self.send_due)
        self._services.background.every(3600, partial(asyncio.to_thread, prune_intake, self._services))

    def close(self) -> None:
        self._closing.set()

    async def fetch_due(self) -> None:
        due = await asyncio.to_thread(self._claim_due)
        await asyncio.gather(*(asyncio.to_thread(self._fetch, mailbox) for mailbox in due))

    async def take_in(self, most: int = _TAKEN_IN_A_ROUND) -> None:
        for _ in range(most):
            if not await take_in_next(self._services):
                return

    async def send_due(self) -> None:
        """Move on the tickets whose review has ended, and send each approved reply that can go."""

        def due() -> Sequence[str]:
            doubt_abandoned(self._services)
            catch_up(self._services)
            with self._services.db.read() as session:
                return due_replies(session)

        for reply_id in await asyncio.to_thread(due):
            if not self._closing.is_set():
                await asyncio.to_thread(self.send, reply_id)

    def send(self, reply_id: str) -> None:
        send_reply(self._services, self.servers, reply_id)

    def _claim_due(self) -> list[MailboxRow]:
        db, now = self._services.db, self._services.clock()
        is_due = col(MailboxRow.due_at) <= now
        with db.read() as session:
            due = session.exec(select(MailboxRow).join(StoreRow).where(is_due, col(StoreRow.enabled))).all()
        return [mailbox for mailbox in due if claim(db, mailbox, is_due, due_at=now + CLAIM_LAPSES)]

    def _fetch(self, mailbox: MailboxRow) -> None:
        rested_at = thread_time()

        def go_on() -> bool:
            nonlocal rested_at
            worked, rested_at = thread_time() - rested_at, thread_time()
            return not self._closing.wait(_REST * worked)

        fetch_mailbox(self._services, self.servers, mailbox, go_on)
