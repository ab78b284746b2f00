"""A store's policies: typed by an admin, or imported from its published pages."""

from dataclasses import dataclass

from sqlmodel import Session, select

from woo_assist.access.actor import Actor, Role, Who
from woo_assist.access.audit import audit
from woo_assist.db.engine import new_id, storable
from woo_assist.db.tables.tickets import StorePolicyRow
from woo_assist.errors import Conflict, InvalidInput, NotFound, Unavailable
from woo_assist.html_text import html_text
from woo_assist.lookup.policies import StorePolicy
from woo_assist.services import Services
from woo_assist.stores.directory import find_row, find_store
from woo_assist.woo.errors import StoreError
from woo_assist.woo.pages import policy_pages

MAX_POLICY = 100_000
MAX_TITLE = 120


@dataclass(frozen=True)
class ImportReport:
    imported: list[str]
    removed: list[str]
    """Those whose pages are no longer published."""
    left_out: list[str]
    """Pages with no text, or too much."""


class PolicyActions:
    def __init__(self, services: Services, who: Who) -> None:
        self._services = services
        self._who = who

    def list(self, store: str) -> list[StorePolicy]:
        with self._services.db.read() as session:
            self._admin(session)
            return policies_of(session, find_row(session, store).slug)

    def save(self, store: str, title: str, text: str, *, replacing: StorePolicy | None = None) -> None:
        """`replacing` is the policy as the admin last saw it."""
        title, text = " ".join(storable(title).split()), "\n".join(storable(text).strip().splitlines())
        if not title or not text:
            raise InvalidInput("A policy needs a title and a text.")
        if len(title) > MAX_TITLE or len(text) > MAX_POLICY:
            raise InvalidInput(f"A policy's title can have {MAX_TITLE} characters, and its text {MAX_POLICY:,}.")
        with self._services.db.write() as session:
            actor, now, shop = self._admin(session), self._services.clock(), find_store(session, store)
            if replacing:
                row = _row(session, shop.slug, replacing.id)
                if row.page_id:
                    raise Conflict("This policy is one of the store's pages. Change it there, and import again.")
                if (row.title, row.text) != (replacing.title, replacing.text):
                    raise Conflict("Someone has changed this policy since you opened it. Nothing was saved.")
            id, today = replacing.id if replacing else new_id(), now.astimezone(shop.zone).date()
            session.merge(StorePolicyRow(id=id, store=shop.slug, title=title, text=text, changed_on=today))
            audit(session, now, actor.name, "store_policy.saved", title, store=shop.slug)

    def remove(self, store: str, id: str) -> None:
        with self._services.db.write() as session:
            actor, row = self._admin(session), _row(session, store, id)
            session.delete(row)
            audit(session, self._services.clock(), actor.name, "store_policy.removed", row.title, store=row.store)

    def import_pages(self, store: str) -> ImportReport:
        with self._services.db.read() as session:
            actor = self._admin(session)
            slug = self._services.toolsets.of(session, actor, store).store.slug
        return import_policies(self._services, slug, by=actor.name)

    def _admin(self, session: Session) -> Actor:
        actor = self._who(session)
        actor.require(Role.ADMIN, "Managing a store's policies")
        return actor


def import_policies(services: Services, slug: str, *, by: str = "") -> ImportReport:
    """Replace what was imported before with what the store publishes now. Typed policies stay."""
    with services.db.read() as session:
        context = services.toolsets.context(session, slug, by)
    try:
        pages = services.background.run(policy_pages(context.reader))
    except StoreError as error:
        raise Unavailable(
            f"The store's pages could not be read as a visitor, so type its policies in. {error}"
        ) from None
    rows = [
        StorePolicyRow(
            id=f"{slug}-{page.id}",
            store=slug,
            title=storable(page.title.rendered or page.slug)[:MAX_TITLE],
            text=storable(html_text(page.content.rendered)),
            changed_on=context.store.local(page.modified_gmt).date(),
            page_id=page.id,
            imported_on=context.today(),
        )
        for page in pages
    ]
    kept = {row.id: row for row in rows if 0 < len(row.text) <= MAX_POLICY}
    with services.db.write() as session:
        find_row(session, slug, lock=True)
        earlier = session.exec(select(StorePolicyRow).where(StorePolicyRow.store == slug)).all()
        gone = [row for row in earlier if row.page_id and row.id not in kept]
        for row in gone:
            session.delete(row)
        for row in kept.values():
            session.merge(row)
        titles = sorted(row.title for row in kept.values())
        if by:
            audit(session, services.clock(), by, "store_policy.imported", slug, "; ".join(titles), store=slug)
    return ImportReport(titles, [row.title for row in gone], [row.title for row in rows if row.id not in kept])


def policies_of(session: Session, store: str) -> list[StorePolicy]:
    rows = session.exec(select(StorePolicyRow).where(StorePolicyRow.store == store).order_by(StorePolicyRow.title))
    return [StorePolicy.model_validate(row, from_attributes=True) for row in rows]


def _row(session: Session, store: str, id: str) -> StorePolicyRow:
    row = session.get(StorePolicyRow, id, with_for_update=True)
    if row is None or row.store != store:
        raise NotFound("That policy has been removed.")
    return row
