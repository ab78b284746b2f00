"""Databases that take no writes for a while."""

import sqlite3
from contextlib import closing, contextmanager

from sqlalchemy import create_engine, event, text

from woo_assist.db.schema import METADATA


@contextmanager
def locked(console):
    """As another process would: nothing can be written, and all can be read."""
    if console.services.db.is_sqlite:
        with closing(sqlite3.connect(console.services.environment.sqlite_file, timeout=60)) as other:
            other.execute("BEGIN IMMEDIATE")
            yield
    else:
        with elsewhere(console) as other:
            other.execute(text(f"LOCK TABLE {', '.join(METADATA.tables)} IN EXCLUSIVE MODE"))
            yield


@contextmanager
def elsewhere(console):
    """A transaction on PostgreSQL that is not the console's."""
    engine = create_engine(console.services.db.engine.url)
    with engine.begin() as other:
        yield other
    engine.dispose()


@contextmanager
def full(console):
    """SQLite's file may not grow. PostgreSQL answers a long setting as it does when a table cannot."""
    db = console.services.db
    if not db.is_sqlite:
        with elsewhere(console) as other:
            other.exec_driver_sql(
                "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;"
                "CREATE TRIGGER no_room BEFORE INSERT ON setting FOR EACH ROW "
                "WHEN (length(NEW.value::text) > 100000) EXECUTE FUNCTION no_room()"
            )
        yield
        with elsewhere(console) as other:
            other.exec_driver_sql("DROP TRIGGER no_room ON setting")
        return

    def limit(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")

    event.listen(db.engine, "checkout", limit)
    yield
    event.remove(db.engine, "checkout", limit)
    db.engine.dispose()
