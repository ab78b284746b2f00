"""Which writes wait for the disk."""

from woo_assist.db.engine import Database

NORMAL, FULL = 1, 2


def test_a_write_is_durable_unless_it_says_not_whatever_its_connection_did_before(tmp_path):
    def synchronous(**how):
        with db.write(**how) as session:
            return session.connection().exec_driver_sql("PRAGMA synchronous").scalar()

    db = Database(f"sqlite:///{tmp_path / 'test.sqlite'}")
    assert [synchronous(), synchronous(durable=False), synchronous()] == [FULL, NORMAL, FULL]
    db.close()
