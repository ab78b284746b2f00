"""Brings a database up to this program's schema."""

from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, inspect, text
from sqlalchemy.exc import DBAPIError

from woo_assist.db.engine import Database
from woo_assist.errors import CannotSave, CannotStart, DatabaseDown

if TYPE_CHECKING:
    from alembic.config import Config

_SCRIPTS = Path(__file__).parent / "migrations"
_MIGRATION_LOCK = 0x576F6F41
# Seconds to wait for another process that is migrating.
_SQLITE_PATIENCE, _POSTGRES_PATIENCE = 30, 3600


def alembic_config(connection: Connection | None = None) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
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
                from alembic import command  # Slow to load, and most starts do not need it.

                command.upgrade(alembic_config(connection), "head")
    except CannotSave:
        raise
    except (DBAPIError, DatabaseDown) as error:
        cause = str(error.__cause__).partition("\n")[0]
        where = "" if db.is_sqlite else " Check that PostgreSQL is running, and WOO_ASSIST_DATABASE_URL."
        raise CannotStart(f"The database cannot be opened: {cause}.{where}") from None


def _is_current(connection: Connection) -> bool:
    """A migration's file is named after its revision, and they run in the order of those names."""
    if not inspect(connection).has_table("alembic_version"):
        return False
    current = connection.scalar(text("SELECT version_num FROM alembic_version"))
    known = sorted(script.name.partition("_")[0] for script in (_SCRIPTS / "versions").glob("[0-9]*.py"))
    if current and current not in known:
        raise CannotStart(
            f"The database was written by a newer Woo Assist (its schema is {current}, and this program knows "
            f"{known[-1]}). Upgrade the program, or restore a backup made with this version."
        )
    return bool(current == known[-1])
