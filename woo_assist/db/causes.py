"""What a database driver's error means, in words for staff."""

import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path

from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import DBAPIError, IntegrityError

from woo_assist.errors import CannotSave, DatabaseDown, DatabaseFault, DatabaseLocked, DiskFull

_NEARLY_NOTHING = 2**16


def trouble_of(failure: ExceptionContext, file: Path | None) -> DatabaseDown | None:
    """`file` is SQLite's. None for a broken constraint, which is an answer that callers expect, and for a ping."""
    error, wrapped = failure.original_exception, failure.sqlalchemy_exception
    if failure.is_pre_ping or not isinstance(wrapped, DBAPIError) or isinstance(wrapped, IntegrityError):
        return None
    if getattr(error, "sqlstate", None) == "P0001":  # A trigger's refusal, which SQLite counts as a constraint.
        return None
    if named := _on_sqlite(error, file) if file else _on_postgres(error):
        return named
    if failure.is_disconnect or failure.connection is None:
        return DatabaseDown()
    # PostgreSQL's own text can quote a customer's data.
    what = str(error) if file else type(error).__name__
    return DatabaseFault(f"The console's database failed ({what}).", "The server's log has the details.")


def _on_sqlite(error: BaseException, file: Path) -> CannotSave | None:
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_BUSY:
            return DatabaseLocked()
        case sqlite3.SQLITE_FULL:
            return DiskFull()
        # What it reports when there is no room for the files beside the database.
        case sqlite3.SQLITE_IOERR | sqlite3.SQLITE_CANTOPEN if _is_full(file.parent):
            return DiskFull()
        case sqlite3.SQLITE_READONLY:
            return _read_only()
    return None


def _on_postgres(error: BaseException) -> CannotSave | None:
    match getattr(error, "sqlstate", None):
        case "55P03" | "40P01":  # lock_not_available, deadlock_detected
            return DatabaseLocked("another transaction")
        case "53100":  # disk_full
            return DiskFull()
        case "25006":  # read_only_sql_transaction
            return _read_only()
        # With no room for its log it stops, and says why only as it hangs up.
        case None if "No space left on device" in str(error):
            return DiskFull()
    return None


def _read_only() -> CannotSave:
    return CannotSave("The console's database is read-only.", "Nothing can be saved until it takes writes again.")


def _is_full(folder: Path) -> bool:
    with suppress(OSError):
        return shutil.disk_usage(folder).free < _NEARLY_NOTHING
    return False
