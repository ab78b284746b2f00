"""Runs this process's turns in the background, and watches the database for a reason to stop each."""

import asyncio
import logging
from concurrent.futures import Future
from datetime import datetime

from sqlmodel import Session, col, select

from woo_assist.access.actor import ACCOUNTS, actor_of, load_actor
from woo_assist.agent.events import Outcome, TurnEnded
from woo_assist.approvals.origin import Origin
from woo_assist.approvals.service import Approvals
from woo_assist.conversations.leases import INTERRUPTED, LEASE, recover_turns
from woo_assist.conversations.opening import OpenedTurn
from woo_assist.conversations.running import RunningTurn
from woo_assist.conversations.saving import Saver
from woo_assist.conversations.summaries import summarise
from woo_assist.db.tables.access import AccountRow
from woo_assist.db.tables.conversations import TurnRow
from woo_assist.db.tables.stores import StoreRow
from woo_assist.errors import NotAllowed
from woo_assist.llm.models import SWITCH_POLL_SECONDS, Models
from woo_assist.logs import turn_id
from woo_assist.services import Services
from woo_assist.settings.tuning import load_tuning
from woo_assist.stores.store import Store, why_ineligible
from woo_assist.telemetry.events import Answerer

log = logging.getLogger(__name__)

STOPPED = TurnEnded(Outcome.STOPPED, message="Stopped.")
_SHUTDOWN_GRACE_SECONDS = 5


class TurnRunner:
    def __init__(self, services: Services, models: Models, approvals: Approvals) -> None:
        self.services = services
        self.models = models
        self._approvals = approvals
        self._running: dict[str, RunningTurn] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._summarising: set[str] = set()
        self._saver = Saver(services.db)
        services.background.spawn(self._saver.keep_saving())
        services.background.every(SWITCH_POLL_SECONDS, self._watch)

    def start(self, opened: OpenedTurn) -> Future[None]:
        """The future is done once the turn's outcome is stored."""
        return self.services.background.spawn(self._run(opened))

    async def stop(self, turn: str) -> None:
        """At once if the turn runs here. Another process finds the request in the database."""
        if running := self._running.get(turn):
            running.cut_short(STOPPED)

    def recover(self) -> None:
        recover_turns(self.services, set(self._running))

    async def drain(self) -> None:
        """Give running turns and summaries a moment to finish, and end the turns that do not as interrupted."""
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_SHUTDOWN_GRACE_SECONDS)
        for running in self._running.values():
            running.cut_short(INTERRUPTED)
        while self._running:
            await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)

    async def _run(self, opened: OpenedTurn) -> None:
        row = opened.row
        turn_id.set(row.id)
        self._track(asyncio.current_task())
        policy = self._approvals.policy(Origin(row.asked_by, opened.scope, row.question, opened.toolset.store.url))
        self._running[row.id] = running = RunningTurn(self.services, self.models, self._saver, opened, policy)
        try:
            await running.finish()
        finally:
            del self._running[row.id]
        if opened.summarise and row.conversation_id not in self._summarising:
            self._summarising.add(row.conversation_id)
            summarising = asyncio.create_task(summarise(self.services, self.models, row.conversation_id))
            summarising.add_done_callback(lambda _: self._summarising.discard(row.conversation_id))
            self._track(summarising)

    def _track(self, task: asyncio.Task[None] | None) -> None:
        if task:
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _watch(self) -> None:
        if running := dict(self._running):
            renewal = self.services.clock() + LEASE
            leases, endings = await asyncio.to_thread(self._review, running)
            for turn, ending in endings.items():
                running[turn].cut_short(ending)
            if any(until < renewal - LEASE / 4 for until in leases):
                await self._saver.renew_leases(running, renewal)

    def _review(self, running: dict[str, RunningTurn]) -> tuple[list[datetime], dict[str, TurnEnded]]:
        """When the leases run out, and the turns that must end."""
        mine = col(TurnRow.id).in_(running)
        with self.services.db.read() as session:
            rows = session.exec(select(TurnRow.id, TurnRow.stop_requested, TurnRow.lease_until).where(mine)).all()
            leases = {turn: until for turn, stop_requested, until in rows if until and not stop_requested}
            models_off = self.models.why_off(load_tuning(session))
            users = {(turn.opened.row.asked_by, turn.opened.scope.store) for turn in running.values()}
            revoked = _why_revoked(session, users)

        endings = dict.fromkeys(running.keys() - leases, STOPPED)
        for turn in leases:
            opened = running[turn].opened
            reason = revoked[opened.row.asked_by, opened.scope.store]
            if reason := reason or (models_off if opened.answerer is Answerer.MODEL else None):
                endings[turn] = TurnEnded(Outcome.STOPPED, message=f"Stopped. {reason}")
        return list(leases.values()), endings


def _why_revoked(session: Session, users: set[tuple[str, str]]) -> dict[tuple[str, str], str | None]:
    """For each user and store. They are read together, since 50 turns may be asked about twice a second."""
    names, slugs = zip(*users, strict=True)
    accounts = {row[0]: row for row in session.exec(ACCOUNTS.where(col(AccountRow.name).in_(names)))}
    stores = {row.slug: Store.of(row) for row in session.exec(select(StoreRow).where(col(StoreRow.slug).in_(slugs)))}

    def why(name: str, slug: str) -> str | None:
        try:
            actor = actor_of(*accounts[name]) if name in accounts else load_actor(session, name)
            return why_ineligible(stores[slug], actor)
        except NotAllowed as error:
            return str(error)

    return {user: why(*user) for user in users}
