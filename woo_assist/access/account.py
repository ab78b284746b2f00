"""What a user does to their own account."""

from woo_assist.access.actor import DEMO, Actor, Who
from woo_assist.access.audit import audit
from woo_assist.access.passwords import hash_password, is_password
from woo_assist.access.sign_in import end_sign_in, end_sign_ins
from woo_assist.access.throttle import count_attempt, forgive_attempts
from woo_assist.clock import Clock
from woo_assist.db.engine import Database
from woo_assist.db.tables.access import AccountRow
from woo_assist.errors import Conflict, InvalidInput


class AccountActions:
    def __init__(self, db: Database, clock: Clock, who: Who) -> None:
        self._db = db
        self._clock = clock
        self._who = who

    def me(self) -> Actor:
        with self._db.read() as session:
            return self._who(session)

    def has_password(self) -> bool:
        with self._db.read() as session:
            account = session.get(AccountRow, self._who(session).name)
            return bool(account and account.password_hash)

    def change_password(self, current: str, new: str, *, keep: str = "") -> None:
        """Ends every sign-in of the account but the one whose token is `keep`."""
        with self._db.read() as session:
            name = self._who(session).name
            account = session.get(AccountRow, name)
        if account is None or account.password_hash is None:
            raise Conflict("This account has no password to change.")
        hashed = hash_password(new)
        # Throttled too, or an unattended browser would be a place to guess the password.
        count_attempt(self._db, self._clock(), name, f"signed in as {name}")
        if not is_password(current, account.password_hash):
            raise InvalidInput("The current password is not right.")
        with self._db.write() as session:
            account = session.get_one(AccountRow, name, with_for_update=True)
            self._who(session)
            account.password_hash = hashed
            end_sign_ins(session, name, keep=keep)
            forgive_attempts(session, name)
            audit(session, self._clock(), name, "user.password_changed", name)

    def sign_out(self, token: str) -> None:
        with self._db.write() as session:
            name = self._who(session).name
            if name != DEMO:
                end_sign_in(session, token)
                audit(session, self._clock(), name, "sign_in.ended", name)
