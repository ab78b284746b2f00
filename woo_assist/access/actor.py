"""Who is acting, and what they may do."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from sqlmodel import Session, bindparam, select

from woo_assist.db.tables.access import AccountRow
from woo_assist.errors import NotAllowed, SignedOut

DEMO = "demo"
"""The built-in admin who acts until the first account exists, and the demo store's slug."""


class Role(StrEnum):
    """Each role may do all that those before it may."""

    VIEWER = "viewer"
    AGENT = "agent"
    APPROVER = "approver"
    ADMIN = "admin"


@dataclass(frozen=True)
class Actor:
    name: str
    role: Role
    stores: frozenset[str] | None = None
    """None is all stores."""

    def at_least(self, role: Role) -> bool:
        roles = list(Role)
        return roles.index(self.role) >= roles.index(role)

    def sees(self, store: str) -> bool:
        return self.stores is None or store in self.stores

    def require(self, role: Role, doing: str) -> None:
        """`doing` starts the refusal: "Changing settings"."""
        if not self.at_least(role):
            raise NotAllowed(f"{doing} needs the {role} role, and {self.name} has the {self.role} role.")


Who = Callable[[Session], Actor]
"""Says who is acting at this moment, or raises `SignedOut`. It is asked in every action and every poll."""


ACCOUNTS = select(AccountRow.name, AccountRow.role, AccountRow.enabled, AccountRow.stores)
"""What `actor_of` takes. One page asks who is acting 20 times, and `session.get` made that a quarter of its CPU."""
_ACCOUNT_NAMED = ACCOUNTS.where(AccountRow.name == bindparam("name"))


def has_accounts(session: Session) -> bool:
    return session.exec(select(AccountRow.name).limit(1)).first() is not None


def load_actor(session: Session, name: str) -> Actor:
    name = name.strip().lower()
    account = session.connection().execute(_ACCOUNT_NAMED, {"name": name}).first()
    if account is None:
        if name == DEMO and not has_accounts(session):
            return Actor(DEMO, Role.ADMIN)
        raise SignedOut(f"There is no user named {name}.")
    return actor_of(*account)


def actor_of(name: str, role: str, enabled: bool, stores: list[str] | None) -> Actor:
    if not enabled:
        raise SignedOut(f"The account of {name} is disabled.")
    return Actor(name, Role(role), None if role == Role.ADMIN or stores is None else frozenset(stores))
