"""What SQLite is made to wait for."""

import sqlite3
from contextlib import closing

from woo_assist.db import engine
from woo_assist.db.engine import Database

NORMAL, FULL = 1, 2


def test_a_write_is_durable_unless_it_says_not_whatever_its_connection_did_before(tmp_path):
    def synchronous(**how):
        with db.write(**how) as session:
            return session.connection().exec_driver_sql("PRAGMA synchronous").scalar()

    db = Database(f"sqlite:///{tmp_path / 'test.sqlite'}")
    assert [synchronous(), synchronous(durable=False), synchronous()] == [FULL, NORMAL, FULL]
    db.close()


def test_a_new_file_that_another_process_is_setting_up_is_waited_for(tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "new.sqlite", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        monkeypatch.setattr(engine, "sleep", lambda _: other.rollback())
        with closing(Database(f"sqlite:///{tmp_path / 'new.sqlite'}")) as db, db.read() as session:
            assert session.connection().exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
