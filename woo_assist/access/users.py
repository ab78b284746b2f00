"""The rules for accounts: their names, addresses and grants, and that an admin always remains."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session, col, select, text, update

from woo_assist.access.actor import DEMO, Role
from woo_assist.db.tables.access import AccountRow
from woo_assist.db.tables.approvals import ProposalRow
from woo_assist.db.tables.conversations import ConversationRow
from woo_assist.db.tables.stores import StoreRow
from woo_assist.errors import Conflict, InvalidInput, NotFound

_NAME = re.compile(r"[^\W_][\w.@+-]{0,63}")
_EMAIL = re.compile(r"[^\s@<>,;]{1,64}@[^\s@<>,;]{1,255}")
NEEDS_PASSWORD = "They cannot sign in until they have a password, or single sign-on is set up."
_ACCOUNTS_LOCK = 0x576F6F55


@dataclass(frozen=True)
class User:
    name: str
    role: Role
    stores: tuple[str, ...] | None
    """None is all stores."""
    email: str | None
    enabled: bool
    has_password: bool
    signed_in_at: datetime | None
    linked_to: str | None
    """The issuer of the identity that single sign-on has bound it to."""

    @classmethod
    def of(cls, row: AccountRow) -> "User":
        stores = None if row.stores is None else tuple(row.stores)
        return cls(
            row.name,
            Role(row.role),
            stores,
            row.email,
            row.enabled,
            bool(row.password_hash),
            row.signed_in_at,
            row.provider_issuer,
        )

    def can_sign_in(self, has_single_sign_on: bool) -> bool:
        return self.enabled and (self.has_password or (has_single_sign_on and bool(self.email)))

    @property
    def grants(self) -> str:
        return "all stores" if self.stores is None else ", ".join(self.stores) or "no stores"


def lock_accounts(session: Session) -> None:
    """Or two admins who demote each other would each see the other remain. SQLite has one writer anyway."""
    if session.get_bind().dialect.name == "postgresql":
        session.connection().execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _ACCOUNTS_LOCK})


def find_account(session: Session, name: str) -> AccountRow:
    account = session.get(AccountRow, name.strip().lower())
    if account is None:
        raise NotFound(f"There is no user named {name.strip()}.")
    return account


def free_name(session: Session, typed: str) -> str:
    name = unicodedata.normalize("NFC", typed).strip().lower()
    if not _NAME.fullmatch(name):
        raise InvalidInput(
            "A name is up to 64 letters, digits and . _ - + @, starts with a letter or digit, and has no spaces."
        )
    if name == DEMO:
        raise InvalidInput(f"The name {DEMO} is reserved. Choose another.")
    if session.get(AccountRow, name):
        raise Conflict(f"There is already a user named {name}.")
    return name


def free_email(session: Session, typed: str | None, owner: str) -> str | None:
    email = (typed or "").strip().lower()
    if not email:
        return None
    if not (_EMAIL.fullmatch(email) and email.isprintable()):
        raise InvalidInput(f"{email} is not an email address like ann@example.com.")
    if other := session.exec(
        select(AccountRow.name).where(AccountRow.email == email, AccountRow.name != owner)
    ).first():
        raise Conflict(f"{other} already has the address {email}.")
    return email


def known_role(typed: str) -> Role:
    try:
        return Role(typed.strip().lower())
    except ValueError:
        raise InvalidInput(f"There is no role {typed}. The roles are {', '.join(Role)}.") from None


def known_stores(session: Session, role: Role, typed: Iterable[str] | None) -> list[str] | None:
    if typed is None:
        return None
    if role is Role.ADMIN:
        raise InvalidInput("An admin has all stores, and cannot be limited to some.")
    slugs = {slug.strip().lower() for slug in typed}
    if unknown := slugs - set(session.exec(select(StoreRow.slug))):
        raise NotFound(f"There is no store named {', '.join(sorted(unknown))}.")
    return sorted(slugs)


def require_an_admin(session: Session, changed: str) -> None:
    if not session.exec(select(AccountRow.name).where(AccountRow.role == Role.ADMIN, col(AccountRow.enabled))).first():
        raise Conflict(f"{changed} is the last admin. Make someone else an admin first.")


def inherit_from_demo(session: Session, name: str) -> None:
    """Its conversations, and its open proposals, which nobody else could confirm."""
    session.exec(update(ConversationRow).where(col(ConversationRow.owner) == DEMO).values(owner=name))
    left_open = col(ProposalRow.requester) == DEMO, col(ProposalRow.closed_at).is_(None)
    session.exec(update(ProposalRow).where(*left_open).values(requester=name))
