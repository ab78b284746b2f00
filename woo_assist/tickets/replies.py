"""Keeping a team's words: its saved replies, which are whole letters, and its own wording of the reply's paragraphs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from sqlmodel import Session, bindparam, col, select

from woo_assist.access.actor import Actor, Role, Who
from woo_assist.access.audit import audit
from woo_assist.approvals.proposal import Proposal
from woo_assist.db.tables.tickets import SavedReplyRow
from woo_assist.errors import Conflict, NotAllowed, NotFound
from woo_assist.lookup.context import ReadyReply
from woo_assist.services import Services
from woo_assist.stores.directory import find_row, find_store
from woo_assist.stores.store import Store
from woo_assist.tickets.order_reply import applied_lately
from woo_assist.tickets.playbooks.resolution import Resolution
from woo_assist.tickets.reply import BuiltReply, other_replies
from woo_assist.tickets.wording import ReplyWording, SavedReply, Situation, as_shipped, checked, shipped_paragraphs

_PARAGRAPH = "Paragraph:"
"""Begins the key of a paragraph's row. A letter's key is case-folded, so the two never meet."""
_SAVED = (
    select(SavedReplyRow)
    .where((col(SavedReplyRow.store) == "") | (col(SavedReplyRow.store) == bindparam("store")))
    .order_by(SavedReplyRow.store, SavedReplyRow.key)
)


class ReplyActions:
    def __init__(self, services: Services, who: Who) -> None:
        self._services = services
        self._who = who

    def for_order(self, store: str, ready: ReadyReply, assumed: Sequence[Proposal] = ()) -> Sequence[BuiltReply]:
        """What staff can choose from on an order's card, the best fit first. It is as if `assumed` had applied."""
        with self._services.db.read() as session:
            actor, shop, now = self._who(session), find_store(session, store), self._services.clock()
            if not actor.sees(shop.slug):
                raise NotAllowed(f"{actor.name} has not been granted the store {shop.slug}.")
            resolution = Resolution.model_validate(ready.resolution)
            applied = applied_lately(session, shop.slug, resolution, ready.read_at or now, now)
            return other_replies(resolution, [*applied, *assumed], wording_of(session, shop))

    def paragraphs(self, store: str = "") -> Sequence[SavedReply]:
        """The wording of each, as it is in force on a store or, with none named, on all."""
        with self._services.db.read() as session:
            self._admin(session)
            in_force = _in_force(session, store)
        return [in_force[_PARAGRAPH + key] for key in shipped_paragraphs()]

    def list(self, store: str = "") -> list[SavedReply]:
        """The letters in force on a store or, with none named, on all."""
        with self._services.db.read() as session:
            self._admin(session)
            return [each for each in _in_force(session, store).values() if not each.paragraph]

    def save(self, reply: SavedReply, store: str = "", *, replacing: SavedReply | None = None) -> None:
        """For one store, or for all. `replacing` is the reply as the admin last saw it."""
        reply = checked(reply)
        with self._services.db.write() as session:
            actor, store = self._admin(session), store and find_row(session, store).slug
            present = _in_force(session, store)
            if replacing and present.get(_key(replacing)) != replacing:
                raise Conflict("Someone has changed this reply since you opened it. Nothing was saved.")
            if present.get(_key(reply), replacing) != replacing:
                raise Conflict(f"There is already a reply named “{reply.name}”. Choose another name, or edit that one.")
            if replacing and (old := session.get(SavedReplyRow, (store, _key(replacing)))):
                session.delete(old)
                session.flush()
            fields = {name: getattr(reply, name) for name in ("name", "text", "situation", "language")}
            session.add(SavedReplyRow(store=store, key=_key(reply), **fields))
            audit(session, self._services.clock(), actor.name, "reply.saved", reply.name, store=store or None)

    def remove(self, name: str, store: str = "", *, paragraph: str = "") -> None:
        """What stood in for the team's words, or for the shipped ones, gives way to those again."""
        key = _key(SavedReply(name, "", paragraph=paragraph))
        with self._services.db.write() as session:
            actor, row = self._admin(session), session.get(SavedReplyRow, (store, key))
            if row is None:
                raise NotFound(f"There is no reply of your own named “{name}” here.")
            session.delete(row)
            audit(session, self._services.clock(), actor.name, "reply.removed", row.name, store=store or None)

    def _admin(self, session: Session) -> Actor:
        actor = self._who(session)
        actor.require(Role.ADMIN, "Managing saved replies")
        return actor


def wording_of(session: Session, store: Store) -> ReplyWording:
    own = _saved(session, store.slug).values()
    return ReplyWording(store, {x.paragraph: x for x in own if x.paragraph}, [x for x in own if not x.paragraph])


def _key(reply: SavedReply) -> str:
    return _PARAGRAPH + reply.paragraph if reply.paragraph else reply.name.casefold()


def _in_force(session: Session, store: str) -> dict[str, SavedReply]:
    return {_PARAGRAPH + key: as_shipped(key) for key in shipped_paragraphs()} | _saved(session, store)


def _saved(session: Session, store: str) -> dict[str, SavedReply]:
    """By key. A store's stands in for the team's."""
    found = {}
    for row in session.exec(_SAVED, params={"store": store}):
        reply = SavedReply(
            row.name, row.text, cast(Situation | None, row.situation), row.language, "store" if row.store else "team"
        )
        is_paragraph = row.key.startswith(_PARAGRAPH)
        found[row.key] = replace(reply, paragraph=row.key.removeprefix(_PARAGRAPH)) if is_paragraph else reply
    return found
