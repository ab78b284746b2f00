from contextlib import ExitStack
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text

from tests.support.forks import Fork
from tests.support.team import make_environment, variables_of
from woo_assist.console import Console
from woo_assist.db.migrate import alembic_config
from woo_assist.db.schema import METADATA
from woo_assist.errors import CannotStart


def test_the_migrations_build_exactly_the_tables(console):
    with console.services.db.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), METADATA) == []


def test_the_migrations_run_in_the_order_of_their_file_names():
    scripts = list(ScriptDirectory.from_config(alembic_config()).walk_revisions())

    assert [script.revision for script in scripts] == sorted((Path(x.path).name[:4] for x in scripts), reverse=True)


def test_a_newer_database_is_refused(console, environment):
    with console.services.db.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(CannotStart, match="newer Woo Assist"), Console(environment=environment):
        pass


def test_processes_that_start_together_on_nothing_all_start(environment):
    program = "from woo_assist import Console\nwith Console() as c: assert c.as_user().stores.list()"
    with ExitStack() as running:
        children = [running.enter_context(Fork("-c", program, env=variables_of(environment))) for _ in range(4)]
        assert [child.wait() for child in children] == [0] * 4


@pytest.mark.parametrize(("url", "cause"), [("mysql://host/db", "must be a PostgreSQL URL"), ("host/db", "not a URL")])
def test_a_wrong_database_url_is_named(tmp_path, url, cause):
    with pytest.raises(CannotStart, match=cause), Console(environment=make_environment(tmp_path, database_url=url)):
        pass


def test_a_file_that_is_no_database_is_refused_and_left_alone(tmp_path):
    (tmp_path / "woo-assist.sqlite").write_text("notes " * 100)
    with pytest.raises(CannotStart, match="cannot be opened"), Console(environment=make_environment(tmp_path)):
        pass
    assert (tmp_path / "woo-assist.sqlite").read_text() == "notes " * 100
