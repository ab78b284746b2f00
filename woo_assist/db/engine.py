"""Short sessions on SQLite or PostgreSQL, and values fit for both. The event loop opens sessions in a thread."""

import logging
import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import URL, create_engine, event, make_url
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError
from sqlmodel import Session

from woo_assist.errors import CannotStart, DatabaseDown

log = logging.getLogger(__name__)

# Without these, a server that vanishes with no goodbye holds every page for minutes. The URL can override them.
_POSTGRES_PATIENCE = {"connect_timeout": "10", "tcp_user_timeout": "15000", "keepalives_idle": "10"}


class Database:
    def __init__(self, url: str | URL) -> None:
        try:
            url = make_url(url)
        except (ArgumentError, ValueError):
            raise CannotStart(
                "WOO_ASSIST_DATABASE_URL is not a URL like postgresql://user:password@host/name."
            ) from None
        self.is_sqlite = url.get_backend_name() == "sqlite"
        # SQLite's own wait for the lock sleeps in steps, so writers in one process queue here first.
        self._sqlite_writer = threading.Lock()
        # hide_parameters keeps customers' data out of error text, and so out of logs.
        if self.is_sqlite:
            self.engine = create_engine(url, max_overflow=-1, pool_size=10, hide_parameters=True)
            event.listen(self.engine, "connect", _configure_sqlite)
        elif url.get_backend_name() in ("postgresql", "postgres"):
            url = url.set(drivername="postgresql+psycopg", query={**_POSTGRES_PATIENCE, **url.query})
            try:
                self.engine = create_engine(url, pool_size=10, pool_pre_ping=True, hide_parameters=True)
            except ImportError:
                raise CannotStart("PostgreSQL needs Woo Assist's `postgres` extra, which is not installed.") from None
        else:
            raise CannotStart("WOO_ASSIST_DATABASE_URL must be a PostgreSQL URL. Leave it unset to use SQLite.")
        self._answers: bool | None = None
        event.listen(self.engine, "handle_error", self._notice_outage)
        event.listen(self.engine, "connect", self._notice_return)

    def read(self) -> Session:
        return Session(self.engine, expire_on_commit=False)

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Session]:
        """One transaction, committed on leaving. Never open one inside another: pass the session on.

        PostgreSQL lets writers run side by side, so a claim must be one conditional UPDATE or a unique key.

        A write that is not `durable` spares SQLite's one writer the wait for the disk. It survives the process's death,
        but a power cut may undo it, whole, until a durable write follows. Proposals and the audit log are never such.
        """
        with self.read() as session:
            if not self.is_sqlite:
                yield session
                session.commit()
                return
            with self._sqlite_writer, session.begin():
                session.connection().exec_driver_sql(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                # A transaction that reads first and asks for the lock later fails at once if another process has it.
                session.connection().exec_driver_sql("BEGIN IMMEDIATE")
                yield session

    def close(self) -> None:
        self.engine.dispose()

    def _notice_outage(self, failure: ExceptionContext) -> None:
        if not failure.is_pre_ping and (failure.is_disconnect or failure.connection is None):
            if self._answers:
                self._answers = False
                log.error("The database has stopped answering")
            raise DatabaseDown

    def _notice_return(self, *_: object) -> None:
        if self._answers is False:
            log.warning("The database answers again")
        self._answers = True


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    for pragma in ("busy_timeout = 30000", "journal_mode = WAL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def new_id() -> str:
    """For a conversation, a turn or a proposal: short enough to type, and not guessable."""
    return secrets.token_hex(6)


def storable(text: str) -> str:
    """PostgreSQL refuses a NUL, and both databases refuse half a surrogate pair. JSON can carry either."""
    return text.replace("\0", "").encode(errors="replace").decode()
