"""Connecting and managing mailboxes."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from sqlalchemy.exc import IntegrityError
from sqlmodel import Session, col, select

from woo_assist.access.actor import Actor, Role, Who, has_accounts
from woo_assist.access.audit import audit
from woo_assist.db.tables.mailboxes import MailboxRow
from woo_assist.db.tables.stores import StoreRow
from woo_assist.errors import Conflict, InvalidInput, NotFound
from woo_assist.mailboxes.check import MailboxReport, check_mailbox
from woo_assist.mailboxes.fetching import FetchResult, fetch_mailbox
from woo_assist.mailboxes.login import Login, mail_address, short_name
from woo_assist.mailboxes.servers import MailServers
from woo_assist.mailboxes.status import Mailbox, SilentMailbox
from woo_assist.mailboxes.vouching import auth_server_id
from woo_assist.services import Services
from woo_assist.stores.directory import find_row
from woo_assist.woo.connection import is_loopback
from woo_assist.woo.errors import StoreError
from woo_assist.woo.options import fetch_option

MAX_OLDER_DAYS = 365
_ACCOUNT_FIRST = (
    "Create the admin account before connecting a real mailbox: until then, anyone at this computer is an admin. "
    "Use Settings > Users, or run: woo-assist user add NAME --role admin"
)


class MailboxActions:
    def __init__(self, services: Services, servers: MailServers, who: Who) -> None:
        self._services = services
        self._servers = servers
        self._who = who

    def list(self, store: str = "") -> Sequence[Mailbox]:
        with self._services.db.read() as session:
            self._admin(session)
            return [Mailbox.of(row) for row in _all(session) if store in ("", row.store)]

    def silent(self) -> Sequence[SilentMailbox]:
        """Of the user's stores. While there is one, the inbox may not hold every ticket."""
        with self._services.db.read() as session:
            actor, now = self._who(session), self._services.clock()
            rows = session.exec(select(MailboxRow, StoreRow.enabled).join(StoreRow).order_by(col(MailboxRow.name)))
            found = (SilentMailbox.of(row, now, is_store_enabled=on) for row, on in rows if actor.sees(row.store))
            return [each for each in found if each]

    def add(self, name: str, store: str, address: str, login: Login, *, auth_server: str = "") -> Mailbox:
        """Check it and save it, or raise `MailboxProblem`. Only mail that arrives from now on is taken."""
        services = self._services
        with services.db.read() as session:
            self._admin(session)
            name, address, auth_server = short_name(name, "mailbox"), mail_address(address), auth_server_id(auth_server)
            if session.get(MailboxRow, name):
                raise Conflict(f"There is a mailbox named {name} already.")
            owner = _require_usable(session, name, store, login)
        now = services.clock()
        report = check_mailbox(self._servers, login, address)
        row = MailboxRow(
            name=name,
            store=owner.slug,
            address=address,
            auth_server=auth_server,
            store_address=self._store_address(owner),
            since=now.replace(microsecond=0),
            uid_validity=report.uid_validity,
            last_uid=report.newest_uid,
            older_uid=0,
            due_at=now,
            fetched_at=now,
            **login.columns(services.vault),
        )
        _keep(row, report)
        try:
            with services.db.write() as session:
                services.vault.require_current(session)
                _require_usable(session, name, store, login)
                session.add(row)
                self._audit(session, "mailbox.added", row, f"{_described(login)}, {_vouching(auth_server)}")
        except IntegrityError:
            raise Conflict(f"Someone has just connected a mailbox named {name}.") from None
        return Mailbox.of(row)

    def reconnect(self, name: str, login: Login, *, address: str = "") -> Mailbox:
        """Check new servers or credentials and save them. Mail that came meanwhile is taken."""
        services = self._services
        with services.db.read() as session:
            before = self._row(session, name)
            _require_usable(session, before.name, before.store, login)
        address = mail_address(address or before.address)
        report = check_mailbox(self._servers, login, address)
        with services.db.write() as session:
            services.vault.require_current(session)
            row = self._row(session, name, lock=True)
            if (row.imap_url, row.user) != (str(login.imap), login.user):
                _start_again(row, report)
                # Another server's word is not the one that was confirmed.
                row.auth_server = row.auth_server if row.auth_server == report.auth_server else ""
            row.sqlmodel_update({"address": address, "due_at": services.clock(), **login.columns(services.vault)})
            _keep(row, report)
            self._audit(session, "mailbox.edited", row, f"{_described(login)}, {_vouching(row.auth_server)}")
        return Mailbox.of(row)

    def check(self, name: str) -> Mailbox:
        """Raises `MailboxProblem`."""
        before, report = self._checked(name)
        with self._services.db.read() as session:
            owner = find_row(session, before.store)
        store_address = self._store_address(owner)
        with self._services.db.write() as session:
            row = self._unchanged(session, before)
            row.store_address, row.due_at = store_address or row.store_address, self._services.clock()
            _keep(row, report)
        return Mailbox.of(row)

    def trust(self, name: str, auth_server: str) -> Mailbox:
        """Confirm the id of the mailbox's own server, for mail that comes from now on. An empty one trusts none."""
        with self._services.db.write() as session:
            row = self._row(session, name, lock=True)
            row.auth_server = auth_server_id(auth_server)
            self._audit(session, "mailbox.edited", row, _vouching(row.auth_server))
        return Mailbox.of(row)

    def take_older(self, name: str, days: int) -> Mailbox:
        """Also take the mail of the last so many days, at the next fetch."""
        if not 1 <= days <= MAX_OLDER_DAYS:
            raise InvalidInput(f"Older mail can be taken from 1 to {MAX_OLDER_DAYS} days back.")
        before, report = self._checked(name)
        with self._services.db.write() as session:
            row, now = self._unchanged(session, before), self._services.clock()
            _start_again(row, report)
            row.since, row.due_at = min(row.since, now - timedelta(days)), now
            self._audit(session, "mailbox.edited", row, f"takes the mail of the last {days} days")
        return Mailbox.of(row)

    def remove(self, name: str) -> None:
        """Erase its credentials. Its tickets stay, and so does the mail."""
        with self._services.db.write() as session:
            row = self._row(session, name, lock=True)
            self._audit(session, "mailbox.removed", row, "")
            session.delete(row)

    def fetch(self, name: str = "") -> Sequence[FetchResult]:
        """Take the new mail now: of one mailbox, or of all whose store is enabled."""
        with self._services.db.read() as session:
            self._admin(session)
            enabled = select(MailboxRow).join(StoreRow).where(col(StoreRow.enabled)).order_by(col(MailboxRow.name))
            rows = [self._row(session, name)] if name else session.exec(enabled).all()
        return [fetch_mailbox(self._services, self._servers, row) for row in rows]

    def _checked(self, name: str) -> tuple[MailboxRow, MailboxReport]:
        with self._services.db.read() as session:
            row = self._row(session, name)
        return row, check_mailbox(self._servers, Login.of(row, self._services.vault), row.address)

    def _store_address(self, store: StoreRow) -> str:
        """Empty while the store is down. Its notifications then become tickets, which loses nothing."""
        reader = self._services.directory.reader(store)
        with suppress(StoreError):
            return self._services.background.run(
                fetch_option(reader, "email", "woocommerce_email_from_address")
            ).lower()
        return ""

    def _admin(self, session: Session) -> Actor:
        actor = self._who(session)
        actor.require(Role.ADMIN, "Managing mailboxes")
        return actor

    def _row(self, session: Session, name: str, *, lock: bool = False) -> MailboxRow:
        self._admin(session)
        if row := session.get(MailboxRow, name.strip().lower(), with_for_update=lock):
            return row
        raise NotFound(f"There is no mailbox named {name.strip()}.")

    def _unchanged(self, session: Session, before: MailboxRow) -> MailboxRow:
        row = self._row(session, before.name, lock=True)
        if (row.imap_url, row.user) != (before.imap_url, before.user):
            raise Conflict("Someone has changed this mailbox meanwhile. Try again.")
        return row

    def _audit(self, session: Session, action: str, row: MailboxRow, detail: str) -> None:
        audit(session, self._services.clock(), self._admin(session).name, action, row.name, detail, store=row.store)


def _all(session: Session) -> Sequence[MailboxRow]:
    return session.exec(select(MailboxRow).order_by(col(MailboxRow.name))).all()


def _require_usable(session: Session, name: str, store: str, login: Login) -> StoreRow:
    owner = find_row(session, store)
    if owner.removed:
        raise Conflict(f"The store {owner.slug} has been removed from the console.")
    if not has_accounts(session) and not is_loopback(login.imap.host):
        raise Conflict(_ACCOUNT_FIRST)
    for other in _all(session):
        if other.name != name and (other.imap_url, other.user.lower()) == (str(login.imap), login.user.lower()):
            raise Conflict(f"That mailbox is connected already, as {other.name} for the store {other.store}.")
    return owner


def _keep(row: MailboxRow, report: MailboxReport) -> None:
    row.sent_folder, row.suggested_auth_server = report.sent_folder, report.auth_server


def _start_again(row: MailboxRow, report: MailboxReport) -> None:
    """Go through all of its mail that arrived after `since`. What was taken before is known by its key."""
    row.uid_validity, row.last_uid, row.older_uid, row.tries = report.uid_validity, 0, report.newest_uid, 0


def _described(login: Login) -> str:
    return f"{login.imap}, {login.smtp}, {'OAuth' if login.token_url else 'password'}"


def _vouching(auth_server: str) -> str:
    return f"senders checked by {auth_server}" if auth_server else "no sender checked"
