"""PgBouncer in transaction mode gives each transaction any connection, so none may leave anything on one."""

import pytest

from tests.support.approvals import back_office, propose
from tests.support.team import POSTGRES, add_account, add_store
from woo_assist.backups import back_up
from woo_assist.console import Console

pytestmark = pytest.mark.skipif(not POSTGRES, reason="It needs the server in TEST_POSTGRES_URL.")

LEFT_BEHIND = """
SELECT statement FROM pg_prepared_statements
UNION ALL SELECT name FROM pg_settings WHERE source = 'session' AND name <> 'transaction_isolation'
UNION ALL SELECT name FROM pg_cursors WHERE is_holdable
UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
UNION ALL SELECT relname FROM pg_class WHERE relnamespace = pg_my_temp_schema()
UNION ALL SELECT pg_listening_channels()
"""


def test_migrating_a_turn_an_apply_and_a_backup_leave_nothing_on_a_connection(environment, shop, host, tmp_path):
    with Console(environment=environment) as console, back_office(shop, host) as office:
        add_store(console, "shop", shop)
        admin, pool = add_account(console, "admin", "admin"), console.services.db.engine.pool
        assert admin.chat.ask("shop", "/orders").outcome == "completed"
        change = propose(admin.approvals, "orders_update", order=office.order(), status="on-hold")
        assert admin.approvals.approve(change.id).state == "applied"
        back_up(console.services.db, tmp_path / "backup")
        connections = [pool.connect() for _ in range(pool.checkedin())]
        found = [each.driver_connection.execute(LEFT_BEHIND).fetchall() for each in connections]
        # The driver forgets its prepared statements at each rollback, so they would not always show above.
        thresholds = {each.driver_connection.prepare_threshold for each in connections}
        for each in connections:
            each.close()
    assert not any(found) and thresholds == {None}
