"""A backup is a SQLite file, whichever database it is of. It holds credentials encrypted, and never the key."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import URL, inspect
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session, delete, func, select

from woo_assist.access.audit import audit
from woo_assist.approvals.ledger import SYSTEM, Ledger
from woo_assist.approvals.unattended import doubt_open_proposals
from woo_assist.clock import utc_now
from woo_assist.db.engine import Database
from woo_assist.db.migrate import migrate
from woo_assist.db.schema import METADATA
from woo_assist.db.tables.access import SignInRow
from woo_assist.db.tables.settings import SettingRow
from woo_assist.db.transfer import copy_rows
from woo_assist.errors import Conflict, DatabaseDown, DatabaseFault, DiskFull, InvalidInput, Unavailable
from woo_assist.mailboxes.delivery import doubt_open_replies
from woo_assist.mailboxes.samples import drop_samples
from woo_assist.settings.environment import Environment
from woo_assist.settings.vault import open_vault

# A first start writes the demo store and the key check here, and nothing else that is not also audited.
_WRITTEN_BY_A_START = ("store", "setting", "store_policy")


@dataclass(frozen=True)
class Restored:
    rows: int
    doubted_proposals: int


def back_up(db: Database, file: Path) -> int:
    """Safe while the console runs. Gives the number of rows."""
    if file.exists():
        raise Conflict(f"{file} exists already. Choose another name.")
    try:
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            draft = Path(folder) / "backup"
            rows = _copy_file(db, draft) if db.is_sqlite else _copy_into_file(db, draft)
            draft.chmod(0o600)
            draft.rename(file)
    except OSError as error:
        raise Unavailable(f"{file} cannot be written: {error.strerror}.") from None
    except DiskFull:
        raise Unavailable(f"{file} cannot be written: its disk is full.") from None
    except DatabaseFault as fault:
        raise Unavailable(f"{file} was not written. {fault.cause} Check the disk that it is to go on.") from None
    return rows


def _copy_file(db: Database, file: Path) -> int:
    """Unlike a copy of the bytes, this is as of one moment, and holds no deleted text."""
    with db.engine.connect() as connection:
        connection.exec_driver_sql("VACUUM INTO ?", (str(file),))
    with file.open("r+b") as written:
        os.fsync(written)  # SQLite does not always wait for the disk here.
    with closing(Database(_sqlite(file))) as copy, copy.read() as session:
        return sum(session.exec(select(func.count()).select_from(table)).one() for table in METADATA.sorted_tables)


def _copy_into_file(db: Database, file: Path) -> int:
    with _opened(_sqlite(file)) as copy, copy.write() as session:
        session.exec(delete(SettingRow))  # The key that migrating the empty file has made.
        return copy_rows(db, session.connection())


def restore(environment: Environment, file: Path) -> Restored:
    """Into an installation that has not been used. The backup itself is left as it is."""
    environment.make_home()
    with tempfile.TemporaryDirectory(dir=environment.home) as folder:
        try:
            draft = Path(shutil.copyfile(file, Path(folder) / "backup"))
        except OSError as error:
            raise Unavailable(f"{file} cannot be copied into {environment.home}: {error.strerror}.") from None
        _require_ours(draft, f"{file} is not a Woo Assist backup.")
        with _opened(_sqlite(draft)) as source, _unused(environment, source) as session:
            rows, now = copy_rows(source, session.connection()), utc_now()
            # A sign-in that was ended after the backup must not come back.
            session.exec(delete(SignInRow))
            audit(session, now, SYSTEM, "database.restored", file.name)
            doubt_open_replies(session, now)
            return Restored(rows, doubt_open_proposals(Ledger(session, now)))


def move_to_postgres(environment: Environment) -> tuple[int, Path]:
    """Gives the number of rows, and where the SQLite file was put aside so that nothing is decided in both."""
    file = environment.sqlite_file
    if environment.database_url is None:
        raise InvalidInput("Set WOO_ASSIST_DATABASE_URL to the PostgreSQL database to move to.")
    if not file.exists():
        raise InvalidInput(f"There is no {file} to move. Check WOO_ASSIST_HOME.")
    _require_idle(file)
    with _opened(_sqlite(file)) as source, _unused(environment, source) as session:
        rows = copy_rows(source, session.connection())
        audit(session, utc_now(), SYSTEM, "database.moved", "PostgreSQL")
    return rows, file.replace(file.with_name(f"{file.name}.moved"))


@contextmanager
def _unused(environment: Environment, source: Database) -> Iterator[Session]:
    """One transaction on the installation's database, emptied, once its key is known to open the source."""
    open_vault(environment, source)
    with _opened(environment.database) as target:
        try:
            with target.write() as session:
                drop_samples(session)  # Working on one leaves other rows, which are found below.
                for table in reversed(METADATA.sorted_tables):
                    if table.name in _WRITTEN_BY_A_START:
                        session.connection().execute(table.delete())
                    elif session.connection().execute(select(table).limit(1)).first():
                        raise Conflict(
                            "The database has been used, and nothing in it was changed. Name a new, empty one: "
                            "another WOO_ASSIST_HOME, or another database in WOO_ASSIST_DATABASE_URL."
                        )
                yield session
        except DBAPIError as error:
            raise Unavailable(f"The copy failed, and nothing was changed: {error.orig}") from None


@contextmanager
def _opened(url: str | URL) -> Iterator[Database]:
    with closing(Database(url)) as db:
        migrate(db)
        yield db


def _sqlite(file: Path) -> URL:
    return URL.create("sqlite", database=str(file))


def _require_ours(file: Path, refusal: str) -> None:
    with closing(Database(_sqlite(file))) as db:
        try:
            tables = inspect(db.engine).get_table_names()
        except DiskFull:
            raise
        except DatabaseDown:
            tables = []
    if "proposal" not in tables:
        raise InvalidInput(refusal)


def _require_idle(file: Path) -> None:
    """SQLite leaves write-ahead logging only when no other process has the file open."""
    try:
        with closing(sqlite3.connect(file, timeout=0)) as connection:
            connection.execute("PRAGMA journal_mode = DELETE")
    except sqlite3.OperationalError:
        raise Conflict("Woo Assist is still running on the SQLite file. Stop it first.") from None
