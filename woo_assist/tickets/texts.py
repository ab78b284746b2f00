"""Gives one store's tools what the team has written for it."""

from dataclasses import dataclass

from woo_assist.clock import Clock
from woo_assist.db.engine import Database
from woo_assist.lookup.context import ReadyReply
from woo_assist.lookup.policies import StorePolicy
from woo_assist.shop.order import OrderFacts
from woo_assist.shop.remedies import Remedies
from woo_assist.stores.directory import find_row
from woo_assist.stores.store import Store
from woo_assist.tickets.order_reply import applied_lately, resolution_of_order
from woo_assist.tickets.playbooks.case import TicketFacts
from woo_assist.tickets.policies import policies_of
from woo_assist.tickets.replies import wording_of
from woo_assist.tickets.reply import build_reply
from woo_assist.woo.profile import StoreProfile


@dataclass(frozen=True)
class SavedTexts:
    """The `StoreTexts` that the database holds."""

    db: Database
    clock: Clock
    store: str

    def policies(self) -> list[StorePolicy]:
        with self.db.read() as session:
            return policies_of(session, self.store)

    def ready_reply(self, profile: StoreProfile, order: OrderFacts, remedies: Remedies) -> ReadyReply:
        with self.db.read() as session:
            store, now = Store.of(find_row(session, self.store)), self.clock()
            resolution = resolution_of_order(TicketFacts(profile, now, order, remedies), store.options.rules)
            applied = applied_lately(session, store.slug, resolution, now, now)
            reply = build_reply(resolution, applied, wording_of(session, store))
        return ReadyReply(
            text=reply.text, resolution=resolution.model_dump(mode="json", exclude_defaults=True), read_at=now
        )
