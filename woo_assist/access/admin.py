"""What an admin does: users, settings and the audit log."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlmodel import Session, select

from woo_assist.access import audit_log, users
from woo_assist.access.actor import Actor, Role, Who, has_accounts
from woo_assist.access.audit import audit
from woo_assist.access.audit_log import AuditChoices, AuditFilter, AuditPage
from woo_assist.access.passwords import hash_password
from woo_assist.access.setting_changes import LABELS, describe, save_checked
from woo_assist.access.sign_in import ProviderIdentity, end_sign_ins
from woo_assist.access.throttle import forgive_attempts
from woo_assist.access.users import User
from woo_assist.clock import Clock
from woo_assist.db.engine import Database
from woo_assist.db.tables.access import AccountRow
from woo_assist.errors import InvalidInput
from woo_assist.settings.tuning import Tuning, load_tuning, save_tuning
from woo_assist.settings.vault import Vault

_NO_WAY_IN = "Give a password, or an email address for single sign-on."


class AdminActions:
    def __init__(
        self, db: Database, vault: Vault, clock: Clock, who: Who, *, single_sign_on: bool, chat_model: str | None
    ) -> None:
        self._db = db
        self._vault = vault
        self._clock = clock
        self._who = who
        self._single_sign_on = single_sign_on
        self._chat_model = chat_model

    def has_single_sign_on(self) -> bool:
        with self._db.read() as session:
            self._admin(session, "Managing users")
        return self._single_sign_on

    def list_users(self) -> list[User]:
        with self._db.read() as session:
            self._admin(session, "Listing users")
            return [User.of(row) for row in session.exec(select(AccountRow).order_by(AccountRow.name))]

    def add_user(
        self,
        name: str,
        role: str,
        password: str | None,
        *,
        stores: Sequence[str] | None = None,
        email: str | None = None,
    ) -> User:
        """`stores` None is all stores. With no password, the user can only use single sign-on."""
        hashed = None if password is None else self._hash(password)
        with self._changing_accounts() as (session, actor):
            name, role = users.free_name(session, name), users.known_role(role)
            if not has_accounts(session):
                if role is not Role.ADMIN or hashed is None:
                    raise InvalidInput("The first account must be an admin with a password, so that it can add others.")
                users.inherit_from_demo(session, name)
            account = AccountRow(
                name=name,
                role=role,
                stores=users.known_stores(session, role, stores),
                password_hash=hashed,
                email=users.free_email(session, email, name),
                created_at=self._clock(),
            )
            if not (hashed or account.email):
                raise InvalidInput(_NO_WAY_IN)
            session.add(account)
            user = User.of(account)
            detail = ", ".join(filter(None, [user.role, user.grants, user.email]))
            audit(session, self._clock(), actor.name, "user.added", name, detail)
        return user

    def set_access(self, name: str, role: str, stores: Sequence[str] | None) -> User:
        with self._changing_accounts() as (session, actor):
            account, role = users.find_account(session, name), users.known_role(role)
            before = User.of(account)
            account.role, account.stores = role, users.known_stores(session, role, stores)
            users.require_an_admin(session, account.name)
            after = User.of(account)
            if after != before:
                detail = f"{before.role} ({before.grants}) → {after.role} ({after.grants})"
                audit(session, self._clock(), actor.name, "user.access_changed", account.name, detail)
        return after

    def set_email(self, name: str, email: str | None) -> None:
        """Replacing an address unlinks the account and ends its sign-ins: whoever had the old one may hold both."""
        with self._changing_accounts() as (session, actor):
            account = users.find_account(session, name)
            before, account.email = account.email, users.free_email(session, email, account.name)
            if account.email == before:
                return
            if not (account.email or account.password_hash):
                raise InvalidInput(_NO_WAY_IN)
            if before:
                _unlink(session, account)
            detail = f"{before or 'none'} → {account.email or 'none'}"
            audit(session, self._clock(), actor.name, "user.email_changed", account.name, detail)

    def link(self, name: str, code: str) -> None:
        """For someone whose address the provider never marks as verified. They are shown the code when refused."""
        with self._changing_accounts() as (session, actor):
            account, identity = users.find_account(session, name), ProviderIdentity.of_code(code)
            if holder := session.exec(select(AccountRow.name).filter_by(**identity.link)).first():
                raise InvalidInput(f"That identity is already linked to {holder}.")
            if account.provider_subject:
                raise InvalidInput(f"{account.name} is linked to another identity. Unlink that first.")
            account.sqlmodel_update(identity.link)
            audit(session, self._clock(), actor.name, "user.linked", account.name, f"By code, at {identity.issuer}")

    def unlink(self, name: str) -> None:
        """The next single sign-on with the account's verified address links it again."""
        with self._changing_accounts() as (session, actor):
            account = users.find_account(session, name)
            if issuer := account.provider_issuer:
                _unlink(session, account)
                audit(session, self._clock(), actor.name, "user.unlinked", account.name, issuer)

    def set_enabled(self, name: str, enabled: bool) -> None:
        with self._changing_accounts() as (session, actor):
            account = users.find_account(session, name)
            if account.enabled == enabled:
                return
            account.enabled = enabled
            users.require_an_admin(session, account.name)
            end_sign_ins(session, account.name)
            audit(session, self._clock(), actor.name, "user.enabled" if enabled else "user.disabled", account.name)

    def reset_password(self, name: str, password: str) -> None:
        """Ends the user's sign-ins, and lifts any wait that wrong passwords have earned."""
        hashed = self._hash(password)
        with self._changing_accounts() as (session, actor):
            account = users.find_account(session, name)
            account.password_hash = hashed
            end_sign_ins(session, account.name)
            forgive_attempts(session, account.name)
            audit(session, self._clock(), actor.name, "user.password_reset", account.name)

    def settings(self) -> Tuning:
        with self._db.read() as session:
            self._admin(session, "Seeing settings")
            return load_tuning(session)

    def change_settings(self, **changes: Any) -> Tuning:
        """All of the changes or none, by the names of `Tuning`'s fields."""
        with self._db.write() as session:
            actor = self._admin(session, "Changing settings")
            if "extra_headers" in changes:
                self._vault.require_current(session)
            before, after = load_tuning(session), save_checked(session, changes)
            if unpriced := sorted({*after.unpriced(self._chat_model)} - {*before.unpriced(self._chat_model)}):
                advice = f"Give one for {' and '.join(unpriced)}, or 0 if it is free."
                raise InvalidInput(f"A monthly cap needs a price for each model in use. {advice}")
            if "extra_headers" in changes:
                after = save_tuning(session, {"extra_headers": self._sealed_headers(before, after)})
            for name in changes:
                old, new = getattr(before, name), getattr(after, name)
                if old != new:
                    audit(session, self._clock(), actor.name, "setting.changed", LABELS[name], describe(name, old, new))
        return after

    def audit_page(self, wanted: AuditFilter, page: int = 1) -> AuditPage:
        """Approvers may read the log too, as far as it concerns their stores."""
        with self._db.read() as session:
            return audit_log.read_page(session, self._who(session), wanted, page)

    def audit_choices(self) -> AuditChoices:
        with self._db.read() as session:
            return audit_log.read_choices(session, self._who(session))

    def audit_csv(self, wanted: AuditFilter) -> str:
        with self._db.read() as session:
            return audit_log.export_csv(session, self._who(session), wanted)

    def _admin(self, session: Session, doing: str) -> Actor:
        actor = self._who(session)
        actor.require(Role.ADMIN, doing)
        return actor

    def _sealed_headers(self, before: Tuning, after: Tuning) -> dict[str, str]:
        """A value that comes back as `settings` gave it is sealed already."""
        sealed = set(before.extra_headers.values())
        return {name: text if text in sealed else self._vault.seal(text) for name, text in after.extra_headers.items()}

    def _hash(self, password: str) -> str:
        """Slow, so it is done before the transaction, and only for someone who may go on."""
        with self._db.read() as session:
            self._admin(session, "Managing users")
        return hash_password(password)

    @contextmanager
    def _changing_accounts(self) -> Iterator[tuple[Session, Actor]]:
        with self._db.write() as session:
            users.lock_accounts(session)
            yield session, self._admin(session, "Managing users")


def _unlink(session: Session, account: AccountRow) -> None:
    account.provider_issuer = account.provider_subject = None
    end_sign_ins(session, account.name)
