"""Slows the guessing of passwords, across every process that shares the database."""

import hashlib
from datetime import datetime, timedelta
from math import ceil

from sqlmodel import Session, col, delete, or_, select

from woo_assist.db.engine import Database
from woo_assist.db.tables.access import AttemptRow
from woo_assist.errors import NotAllowed

WINDOW = timedelta(minutes=15)
# The tight limit is for a name at one address, so that a stranger cannot lock a colleague out with five tries.
FOR_NAME_AT_ADDRESS, FOR_NAME, FOR_ADDRESS = 5, 25, 50


class TooManyAttempts(NotAllowed):
    pass


def count_attempt(db: Database, now: datetime, name: str, address: str) -> None:
    """Counted before the password is checked, so that guesses sent together cannot all slip under the limit."""
    attempt = AttemptRow(name_hash=_hashed(name), address=address, at=now)
    with db.write() as session:
        session.add(attempt)
    with db.write() as session:
        until = _blocked_until(session, attempt)
        if until is None:
            return
        session.exec(delete(AttemptRow).where(col(AttemptRow.id) == attempt.id))
    minutes = ceil((until - now) / timedelta(minutes=1))
    raise TooManyAttempts(f"Too many wrong passwords. Try again in {minutes} minute{'s' * (minutes != 1)}.")


def forgive_attempts(session: Session, name: str) -> None:
    session.exec(delete(AttemptRow).where(col(AttemptRow.name_hash) == _hashed(name)))


def forget_old_attempts(session: Session, now: datetime) -> None:
    session.exec(delete(AttemptRow).where(col(AttemptRow.at) <= now - WINDOW))


def _blocked_until(session: Session, attempt: AttemptRow) -> datetime | None:
    others = session.exec(
        select(AttemptRow)
        .where(AttemptRow.at > attempt.at - WINDOW, AttemptRow.id != attempt.id)
        .where(or_(AttemptRow.name_hash == attempt.name_hash, AttemptRow.address == attempt.address))
        .order_by(col(AttemptRow.at).desc())
    ).all()
    for_name = [other for other in others if other.name_hash == attempt.name_hash]
    for_address = [other for other in others if other.address == attempt.address]
    for_both = [other for other in for_name if other.address == attempt.address]
    limits = (for_both, FOR_NAME_AT_ADDRESS), (for_name, FOR_NAME), (for_address, FOR_ADDRESS)
    return max((tried[limit - 1].at + WINDOW for tried, limit in limits if len(tried) >= limit), default=None)


def _hashed(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()
