"""Short sessions on SQLite or PostgreSQL, and values fit for both. The event loop opens sessions in a thread."""

import logging
import secrets
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from time import monotonic, sleep
from typing import cast

from sqlalchemy import URL, create_engine, event, make_url
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError
from sqlalchemy.exc import TimeoutError as NoFreeConnection
from sqlmodel import Session, col, delete, insert

from woo_assist.db.causes import trouble_of
from woo_assist.db.tables.settings import SettingRow
from woo_assist.errors import CannotSave, CannotStart, DatabaseDown, DatabaseFault, DatabaseLocked, DiskFull

log = logging.getLogger(__name__)

LOCK_SECONDS = 5.0
"""How long a write waits for another process's lock."""
BRIEF_SECONDS = 0.5
"""The same for a write that can be left out, and for any while SQLite's lock has outlasted the longer wait."""
QUEUE_SECONDS = 9.0
"""How long a write waits in all, behind this process's other writes too, while none of those gets through."""
# Without these, a server that vanishes with no goodbye holds every page for minutes. The URL can override them.
_POSTGRES_PATIENCE = {"connect_timeout": "10", "tcp_user_timeout": "15000", "keepalives_idle": "10"}
# Of 20 connections, so that writers that wait for a lock leave some for reads and leases.
_POSTGRES_WRITERS = 12
# A full disk can still take a small row, in room that the database already has.
_PROOF_OF_ROOM = 2**18

_patience: ContextVar[float | None] = ContextVar("patience", default=None)


class Database:
    def __init__(self, url: str | URL) -> None:
        try:
            url = make_url(url)
        except (ArgumentError, ValueError):
            raise CannotStart(
                "WOO_ASSIST_DATABASE_URL is not a URL like postgresql://user:password@host/name."
            ) from None
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self._file = Path(url.database or "") if self.is_sqlite else None
        # SQLite's own wait for the lock sleeps in steps, so writers in one process queue here first.
        self._writers = threading.Lock() if self.is_sqlite else threading.Semaphore(_POSTGRES_WRITERS)
        self._saved_at = monotonic()
        # hide_parameters keeps customers' data out of error text, and so out of logs.
        if self.is_sqlite:
            self.engine = create_engine(url, max_overflow=-1, pool_size=10, pool_use_lifo=True, hide_parameters=True)
            event.listen(self.engine, "connect", _configure_sqlite)
        elif url.get_backend_name() in ("postgresql", "postgres"):
            url = url.set(drivername="postgresql+psycopg", query={**_POSTGRES_PATIENCE, **url.query})
            try:
                self.engine = create_engine(
                    url,
                    pool_size=10,
                    pool_timeout=QUEUE_SECONDS,
                    pool_pre_ping=True,
                    hide_parameters=True,
                    # PgBouncer gives each transaction any connection, so nothing may outlast a transaction.
                    connect_args={"prepare_threshold": None},
                )
            except ImportError:
                raise CannotStart("PostgreSQL needs Woo Assist's `postgres` extra, which is not installed.") from None
        else:
            raise CannotStart("WOO_ASSIST_DATABASE_URL must be a PostgreSQL URL. Leave it unset to use SQLite.")
        self.trouble: CannotSave | None = None
        """Why nothing could be saved, until something can again."""
        self.with_each_write: Callable[[Session], None] = lambda _: None
        """Runs last in each write."""
        self._locked_since: float | None = None
        self._lock_tried_at = monotonic()
        self._answers: bool | None = None
        event.listen(self.engine, "handle_error", self._name_failure)
        event.listen(self.engine, "connect", self._notice_return)

    @contextmanager
    def read(self) -> Iterator[Session]:
        try:
            with Session(self.engine, expire_on_commit=False) as session:
                yield session
        except NoFreeConnection:
            raise DatabaseDown("The console's database is too busy to answer.") from None
        except DatabaseFault as fault:
            log.exception(fault.cause)
            raise

    @contextmanager
    def write(self, *, durable: bool = True, urgent: bool = False) -> Iterator[Session]:
        """One transaction, committed on leaving. Never open one inside another: pass the session on.

        PostgreSQL lets writers run side by side, so a claim must be one conditional UPDATE or a unique key. There, an
        `urgent` write, which renews a lease, does not queue behind the others.

        A write that is not `durable` spares SQLite's one writer the wait for the disk. It survives the process's death,
        but a power cut may undo it, whole, until a durable write follows. Proposals and the audit log are never such.
        """
        try:
            with self._transaction(durable=durable, urgent=urgent) as session:
                yield session
                self.with_each_write(session)
        except DatabaseDown as trouble:
            log.warning("A write was not saved. %s", trouble.cause, extra={"error": type(trouble).__name__})
            raise

    @contextmanager
    def waiting(self, seconds: float) -> Iterator[None]:
        """The writes inside wait this long for a lock."""
        usual = _patience.set(seconds)
        try:
            yield
        finally:
            _patience.reset(usual)

    @contextmanager
    def if_possible(self) -> Iterator[None]:
        """For optional writes during a read. They hardly wait, and a refusal only ends the block."""
        with suppress(CannotSave), self.waiting(0 if self.trouble else BRIEF_SECONDS):
            yield

    def check_writable(self) -> None:
        """Store a row and remove it again. Raises `DatabaseDown`."""
        before, name = self.trouble, f"probe-{new_id()}"
        filling = secrets.token_hex(_PROOF_OF_ROOM // 2) if isinstance(before, DiskFull) else ""
        with self._transaction(durable=False, urgent=True) as session:
            session.exec(insert(SettingRow).values(name=name, value=filling))
            session.exec(delete(SettingRow).where(col(SettingRow.name) == name))
        self._notice_saving(before)

    def recheck(self) -> None:
        """Find out whether the trouble is over, without waiting for someone to save something."""
        if self.trouble:
            self.check_writable()

    def compact(self) -> str:
        """Clear deleted text out of SQLite's file and its log. Gives what kept it from that, if anything.

        `secure_delete` would not do: it misses what a build without it has left in free pages.
        """
        if not self.is_sqlite:
            return ""
        with self._writers, closing(self.engine.raw_connection()) as connection:
            try:
                connection.cursor().execute("VACUUM")
                (cursor := connection.cursor()).execute("PRAGMA wal_checkpoint(TRUNCATE)")
                return "another program is reading it" if cursor.fetchall()[0][0] else ""
            except sqlite3.Error as error:
                return str(error)

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _transaction(self, *, durable: bool, urgent: bool) -> Iterator[Session]:
        began, patience = monotonic(), _patience.get()
        in_all = QUEUE_SECONDS if patience is None else patience
        queues = self.is_sqlite or not urgent
        while queues and not self._writers.acquire(timeout=max(0, began + in_all - monotonic())):
            if patience is not None or self._saved_at <= began:
                raise DatabaseLocked("another process" if self._locked_since else "other work of the console")
            began = self._saved_at
        began = max(began, self._saved_at) if patience is None else began
        try:
            with self.read() as session, session.begin():
                if self.is_sqlite:
                    self._lock_sqlite(session, began, patience, durable=durable)
                else:
                    seconds = min(LOCK_SECONDS, began + in_all - monotonic()) if patience is None else patience
                    session.connection().exec_driver_sql(f"SET LOCAL lock_timeout = {_milliseconds(seconds)}")
                yield session
            if queues:
                self._saved_at = monotonic()
        except CannotSave as trouble:
            # PostgreSQL locks single rows, and a brief wait for SQLite's lock proves nothing.
            if not isinstance(trouble, DatabaseLocked) or self._has_waited_out_lock():
                if self.trouble is None or self.trouble.cause != trouble.cause:
                    log.error("Nothing can be saved. %s", trouble.cause)
                self.trouble = trouble
            raise
        finally:
            if queues:
                self._writers.release()
        if isinstance(self.trouble, DatabaseLocked):
            self._notice_saving(self.trouble)

    def _lock_sqlite(self, session: Session, began: float, patience: float | None, *, durable: bool) -> None:
        """One lock is waited out once, however many writes meet it, so that an action of several is refused soon."""
        connection, now = session.connection(), monotonic()
        driver = cast(sqlite3.Connection, connection.connection.driver_connection)
        if self._locked_since is None or now - self._lock_tried_at > LOCK_SECONDS:  # Then it may be another lock.
            self._locked_since = now
        usual = min(max(self._locked_since + LOCK_SECONDS, began + BRIEF_SECONDS), began + QUEUE_SECONDS)
        until = usual if patience is None else began + patience
        connection.exec_driver_sql(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        driver.execute(f"PRAGMA busy_timeout = {_milliseconds(until - now)}")
        try:
            # A transaction that reads first and asks for the lock later fails at once if another process has it.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        finally:
            self._lock_tried_at = monotonic()
            driver.execute(f"PRAGMA busy_timeout = {_milliseconds(LOCK_SECONDS)}")
        self._locked_since = None

    def _has_waited_out_lock(self) -> bool:
        return self._locked_since is not None and monotonic() - self._locked_since >= LOCK_SECONDS / 2

    def _notice_saving(self, ended: CannotSave | None) -> None:
        if ended and self.trouble is ended:
            self.trouble = None
            log.warning("The database saves again")

    def _name_failure(self, failure: ExceptionContext) -> None:
        if trouble := trouble_of(failure, self._file):
            if type(trouble) is DatabaseDown and self._answers:
                self._answers = False
                log.error("The database has stopped answering")
            raise trouble

    def _notice_return(self, *_: object) -> None:
        if self._answers is False:
            log.warning("The database answers again")
        self._answers = True


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    connection.execute(f"PRAGMA busy_timeout = {_milliseconds(LOCK_SECONDS)}")
    connection.execute("PRAGMA foreign_keys = ON")
    # SQLite does not wait for the lock to change a new file's journal, which processes that start together all do.
    until = monotonic() + LOCK_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or monotonic() >= until:
                raise
        sleep(0.02)


def _milliseconds(seconds: float) -> int:
    """To PostgreSQL, 0 means for ever."""
    return max(1, round(seconds * 1000))


def new_id() -> str:
    """For a conversation, a turn or a proposal: short enough to type, and not guessable."""
    return secrets.token_hex(6)


def storable(text: str) -> str:
    """PostgreSQL refuses a NUL, and both databases refuse half a surrogate pair. JSON can carry either."""
    return text.replace("\0", "").encode(errors="replace").decode()
