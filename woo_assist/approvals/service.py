"""Approvals as the rest of the console uses them, with no user acting."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any

from woo_assist.agent.protocols import SafetyPolicy
from woo_assist.approvals.apply import Apply
from woo_assist.approvals.filing import FilingPolicy
from woo_assist.approvals.origin import Origin
from woo_assist.approvals.proposal import Proposal
from woo_assist.approvals.sweep import deal_with_due, look_if_due
from woo_assist.approvals.webhook import announce
from woo_assist.db.tables.approvals import ProposalRow
from woo_assist.services import Services


class Approvals:
    def __init__(self, services: Services) -> None:
        self.services = services
        self._under_way: set[Future[None]] = set()

    def policy(self, origin: Origin) -> SafetyPolicy:
        return FilingPolicy(self.services, origin)

    def apply(self, claimed: ProposalRow) -> None:
        """Wait for the apply of a proposal that this process has claimed. It goes on if the caller is interrupted."""
        self._start(Apply(self.services, claimed).run()).result()

    def announce(self, proposal: Proposal) -> None:
        self._start(announce(proposal, self.services.environment, self.services.tls))

    async def sweep(self) -> None:
        """Expire what has waited too long, recover applies whose lease has run out, and look again at unknown ones."""
        due = await asyncio.to_thread(deal_with_due, self.services)
        await asyncio.gather(*(look_if_due(self.services, id) for id in due))

    async def drain(self) -> None:
        """Let the applies in this process finish."""
        while under_way := [work for work in self._under_way.copy() if not work.done()]:
            await asyncio.gather(*map(asyncio.wrap_future, under_way), return_exceptions=True)

    def _start(self, work: Coroutine[Any, Any, None]) -> Future[None]:
        future = self.services.background.spawn(work)
        self._under_way.add(future)
        future.add_done_callback(self._under_way.discard)
        return future
