"""Gives one store's tools what the team has written for it."""

from dataclasses import dataclass

from woo_assist.clock import Clock
from woo_assist.db.engine import Database
from woo_assist.lookup.policies import StorePolicy
from woo_assist.lookup.reply_values import ReadyReply, ReplyFacts
from woo_assist.stores.directory import find_row
from woo_assist.stores.store import Store
from woo_assist.tickets.policies import policies_of
from woo_assist.tickets.replies import ready_replies


@dataclass(frozen=True)
class SavedTexts:
    """The `StoreTexts` that the database holds."""

    db: Database
    clock: Clock
    store: str

    def policies(self) -> list[StorePolicy]:
        with self.db.read() as session:
            return policies_of(session, self.store)

    def fitting_reply(self, order_id: str, facts: ReplyFacts) -> ReadyReply:
        with self.db.read() as session:
            store = Store.of(find_row(session, self.store))
            return next(ready_replies(session, store, order_id, facts, self.clock()))
