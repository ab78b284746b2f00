"""Brings a database up to this program's schema."""

from functools import cache
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, text
from sqlalchemy.exc import DBAPIError

from woo_assist.db.engine import Database
from woo_assist.errors import CannotSave, CannotStart, DatabaseDown

_MIGRATION_LOCK = 0x576F6F41
# Seconds to wait for another process that is migrating.
_SQLITE_PATIENCE, _POSTGRES_PATIENCE = 30, 3600


def alembic_config(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
    return config


def migrate(db: Database) -> None:
    """Safe when several processes start together: one migrates, and the others wait and find it done.

    A database that is up to date is only read, so that it opens while it is locked or full.
    """
    try:
        with db.read() as session:
            if _is_current(session.connection()):
                return
        with db.waiting(_SQLITE_PATIENCE if db.is_sqlite else _POSTGRES_PATIENCE), db.write() as session:
            connection = session.connection()
            if not db.is_sqlite:
                connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _MIGRATION_LOCK})
            if not _is_current(connection):
                command.upgrade(alembic_config(connection), "head")
    except CannotSave:
        raise
    except (DBAPIError, DatabaseDown) as error:
        cause = str(error.__cause__).partition("\n")[0]
        where = "" if db.is_sqlite else " Check that PostgreSQL is running, and WOO_ASSIST_DATABASE_URL."
        raise CannotStart(f"The database cannot be opened: {cause}.{where}") from None


@cache
def _scripts() -> ScriptDirectory:
    return ScriptDirectory.from_config(alembic_config())


def _is_current(connection: Connection) -> bool:
    scripts = _scripts()
    current = MigrationContext.configure(connection).get_current_revision()
    if current and current not in {script.revision for script in scripts.walk_revisions()}:
        raise CannotStart(
            f"The database was written by a newer Woo Assist (its schema is {current}, and this program knows "
            f"{scripts.get_current_head()}). Upgrade the program, or restore a backup made with this version."
        )
    return current == scripts.get_current_head()
