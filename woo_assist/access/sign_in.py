"""Sign-ins: a random token that the browser holds, and of which the database keeps only a hash."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import timedelta

from sqlmodel import Session, bindparam, col, delete, func, select

from woo_assist.access.actor import ACCOUNTS, DEMO, Actor, Role, Who, actor_of, has_accounts
from woo_assist.access.audit import audit
from woo_assist.access.passwords import is_password
from woo_assist.access.throttle import count_attempt, forget_old_attempts, forgive_attempts
from woo_assist.access.users import lock_accounts
from woo_assist.clock import Clock
from woo_assist.db.engine import Database, storable
from woo_assist.db.tables.access import AccountRow, SignInRow
from woo_assist.errors import InvalidInput, NotAllowed, SignedOut

PASSWORD_LIFETIME = timedelta(days=14)
# Shorter, because the console does not hear when the provider closes someone's account.
PROVIDER_LIFETIME = timedelta(hours=12)
_NOBODY = "(unknown)"
_WRONG = "That name and password do not match an account."
_DISABLED = "This account is disabled. An admin can enable it."
_HOLDER = ACCOUNTS.join(SignInRow).where(
    SignInRow.token_hash == bindparam("token_hash"), col(SignInRow.expires_at) > bindparam("now")
)


@dataclass(frozen=True)
class ProviderIdentity:
    issuer: str
    subject: str
    email: str = ""
    verified: bool | None = None
    """None where the provider did not say."""

    @property
    def link(self) -> dict[str, str]:
        return {"provider_issuer": self.issuer, "provider_subject": self.subject}

    @property
    def code(self) -> str:
        """What its owner gives an admin, to have it linked. An issuer holds no "#"."""
        return f"{self.issuer}#{self.subject}"

    @classmethod
    def of_code(cls, typed: str) -> "ProviderIdentity":
        issuer, _, subject = storable(typed).strip().strip('“”"').partition("#")
        if not (issuer.startswith(("https://", "http://")) and subject) or len(typed) > 1000:
            raise InvalidInput(
                "That is not a link code. It is shown after a refused sign-on, and looks like https://…#…."
            )
        return cls(issuer, subject)


class SignIns:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db = db
        self._clock = clock

    def required(self) -> bool:
        """False until the first account exists."""
        with self._db.read() as session:
            return has_accounts(session)

    def nobody_has_signed_in(self) -> bool:
        with self._db.read() as session:
            return not session.exec(select(func.count(col(AccountRow.signed_in_at)))).one()

    def who(self, token: str) -> Who:
        def holder(session: Session) -> Actor:
            values = {"token_hash": _hashed(token), "now": self._clock()}
            if account := session.connection().execute(_HOLDER, values).first():
                return actor_of(*account)
            if not has_accounts(session):
                return Actor(DEMO, Role.ADMIN)
            raise SignedOut("You are signed out. Sign in to go on.")

        return holder

    def with_password(self, name: str, password: str, address: str) -> str:
        """Gives the token. `address` is where the attempt came from."""
        name = name.strip().lower()
        count_attempt(self._db, self._clock(), name, address)
        with self._db.read() as session:
            account = session.get(AccountRow, name) if name.isprintable() else None
        checked = account.password_hash if account else None
        if not is_password(password, checked):
            raise self._refusal(name if account else _NOBODY, f"Wrong name or password, from {address}", _WRONG)
        with self._db.write() as session:
            # Read again under a lock: the password may have been reset while the old one was being checked.
            account = session.get_one(AccountRow, name, with_for_update=True)
            if account.enabled and account.password_hash == checked:
                forgive_attempts(session, name)
                return self._start(session, account, PASSWORD_LIFETIME, f"With a password, from {address}")
        message = _WRONG if account.enabled else _DISABLED
        raise self._refusal(name, f"The account is disabled or was just reset, from {address}", message)

    def with_provider(self, identity: ProviderIdentity, address: str) -> str:
        """For someone whom the identity provider has just vouched for. Never makes an account."""
        email = storable(identity.email).strip().lower()
        with self._db.write() as session:
            lock_accounts(session)
            account = session.exec(select(AccountRow).filter_by(**identity.link)).first()
            is_linked = account is not None
            if not is_linked and email and identity.verified:
                account = session.exec(select(AccountRow).where(AccountRow.email == email)).first()
            if account and account.enabled and (is_linked or account.provider_subject is None):
                if not is_linked:
                    account.sqlmodel_update(identity.link)
                    audit(
                        session,
                        self._clock(),
                        account.name,
                        "user.linked",
                        account.name,
                        f"{email} at {identity.issuer}",
                    )
                return self._start(session, account, PROVIDER_LIFETIME, f"With single sign-on, from {address}")
        why = _why_not_let_in(account, email, identity.verified)
        # An address that the provider does not vouch for could be anyone's, so only a person can say whose this is.
        way_in = "" if account or identity.verified else f" Or give an admin this link code: {identity.code}"
        name = account.name if account else _NOBODY
        raise self._refusal(name, f"Single sign-on from {address}. {why}", why + way_in)

    def sweep(self) -> None:
        """Forget sign-ins and failed attempts that have run out."""
        with self._db.write() as session:
            session.exec(delete(SignInRow).where(col(SignInRow.expires_at) <= self._clock()))
            forget_old_attempts(session, self._clock())

    def _start(self, session: Session, account: AccountRow, lifetime: timedelta, how: str) -> str:
        token, now = secrets.token_urlsafe(32), self._clock()
        session.add(SignInRow(token_hash=_hashed(token), account=account.name, expires_at=now + lifetime))
        account.signed_in_at = now
        audit(session, now, account.name, "sign_in.succeeded", account.name, how)
        return token

    def _refusal(self, name: str, why: str, message: str) -> NotAllowed:
        with self._db.write() as session:
            audit(session, self._clock(), name, "sign_in.failed", name, why)
        return NotAllowed(message)


def _why_not_let_in(account: AccountRow | None, email: str, verified: bool | None) -> str:
    if account and not account.enabled:
        return _DISABLED
    if account:
        return (
            f"The account with the address {email} is linked to another identity at the provider. "
            "If it is yours, an admin can unlink it in Settings."
        )
    if not email:
        return "The identity provider gave no email address. An admin can have it send the claim “email”."
    if verified is None:
        return (
            f"The identity provider did not say whether {email} is verified. "
            "An admin can have it send the claim “email_verified”, or on Entra ID “xms_edov”."
        )
    if not verified:
        return f"The identity provider says that {email} is not verified. Verify it there, and try again."
    return f"No account here has the address {email}. An admin can add it in Settings."


def end_sign_in(session: Session, token: str) -> None:
    session.exec(delete(SignInRow).where(col(SignInRow.token_hash) == _hashed(token)))


def end_sign_ins(session: Session, name: str, *, keep: str = "") -> None:
    """All of this account's, but for the one whose token is `keep`."""
    session.exec(delete(SignInRow).where(col(SignInRow.account) == name, col(SignInRow.token_hash) != _hashed(keep)))


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
