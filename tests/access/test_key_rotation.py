"""`woo-assist key rotate`."""

import re
import shutil

import pytest
from sqlalchemy import select
from starlette.applications import Starlette
from starlette.testclient import TestClient
from typer.testing import CliRunner

from tests.support.approvals import change_store
from tests.support.forks import Fork
from tests.support.team import make_environment, variables_of
from woo_assist import backups
from woo_assist.access.audit_log import AuditFilter
from woo_assist.cli.main import app
from woo_assist.console import Console
from woo_assist.db.schema import METADATA
from woo_assist.db.tables.extensions import ToolSourceRow
from woo_assist.errors import CannotStart, KeyChanged
from woo_assist.settings.vault import Vault
from woo_assist.web.routes import routes

NEW = "a new key that is long enough"
CRASH = """
import os, sys
from woo_assist.cli.main import main
from woo_assist.settings.key_files import KeyFiles
step = getattr(KeyFiles, "{step}")
setattr(KeyFiles, "{step}", lambda *given: ({call}, os._exit(9)))
sys.argv[1:] = ["key", "rotate"]
main()
"""


@pytest.fixture
def used(team):
    """It holds one of each thing that is encrypted."""
    team.as_user("admin").admin.change_settings(extra_headers={"api-key": "sesame"})
    with team.services.db.write() as session:
        server = team.services.vault.seal('{"url": "https://desk.invalid", "token": "secret"}')
        session.add(ToolSourceRow(store="shop", name="desk", server=server))
    return team


def rotate(environment, *options, typed=None, **variables):
    return CliRunner().invoke(app, ["key", "rotate", *options], input=typed, env=variables_of(environment, **variables))


def secrets_in(console, key):
    """Every encrypted value in any table, which must all open with the key."""
    with console.services.db.read() as session:
        rows = [session.connection().execute(select(table)).all() for table in METADATA.sorted_tables]
    return sorted(map(Vault(key).open, re.findall(r"gAAAAA[\w=-]+", str([list(map(tuple, each)) for each in rows]))))


def test_everything_is_encrypted_again_and_an_older_backup_opens_with_the_kept_key(used, environment, tmp_path):
    old = used.services.vault.key
    before = secrets_in(used, old)
    backups.back_up(used.services.db, tmp_path / "backup")
    said = rotate(environment).stdout
    assert "1 store, 1 MCP server, 1 model header" in said and "Backups made before now need the old key" in said
    with Console(environment=environment) as restarted:
        new, admin = restarted.services.vault.key, restarted.as_user("admin")
        assert (new != old, len(before), secrets_in(restarted, new)) == (True, 5, before)
        assert admin.chat.ask("shop", "/orders").cards
        [entry] = admin.admin.audit_page(AuditFilter(action="key.rotated")).entries
        assert entry.actor == "(command line)" and old not in said and new not in said

    [kept] = environment.home.glob("secret.key.*")
    assert str(kept) in said and not (kept.stat().st_mode | (environment.home / "secret.key").stat().st_mode) & 0o077
    with pytest.raises(CannotStart, match="older backups the old one"):
        backups.restore(make_environment(tmp_path / "other", secret_key=new), tmp_path / "backup")
    shutil.copy(kept, tmp_path / "other" / "secret.key")
    assert backups.restore(make_environment(tmp_path / "other"), tmp_path / "backup").rows


def test_a_key_in_the_environment_is_replaced_only_by_one_that_the_admin_holds(used, environment):
    old = used.services.vault.key
    before = secrets_in(used, old)
    for options, typed, refusal in [
        ((), None, "--key-stdin"),
        (("--key-stdin",), "short", "at least 20"),
        (("--key-stdin",), old, "in use already"),
    ]:
        result = rotate(environment, *options, typed=typed, secret_key=old)
        assert (result.exit_code, refusal in result.stderr) == (1, True)
    assert "Set WOO_ASSIST_SECRET_KEY" in rotate(environment, "--key-stdin", typed=f"{NEW}\r\n", secret_key=old).stdout
    assert secrets_in(used, NEW) == before
    assert "needs the new key" in rotate(environment, "--key-stdin", typed=NEW, secret_key=old).stderr


@pytest.mark.parametrize(
    ("step", "call", "is_changed"),
    [("prepare", "step(*given)", False), ("promote", "None", True)],
    ids=["before the commit", "after the commit"],
)
def test_a_crash_loses_nothing(used, environment, step, call, is_changed):
    old = used.services.vault.key
    before = secrets_in(used, old)
    with Fork("-c", CRASH.format(step=step, call=call), env=variables_of(environment)) as crashing:
        assert crashing.wait() == 9, crashing.errors
    with Console(environment=environment) as restarted:
        key = restarted.services.vault.key
    assert (key != old, secrets_in(used, key)) == (is_changed, before)
    assert (environment.home / "secret.key").read_text() == key
    assert rotate(environment).exit_code == 0
    assert secrets_in(used, (environment.home / "secret.key").read_text()) == before


def test_a_value_that_cannot_be_opened_stops_it_whole(used, environment):
    key = used.services.vault.key
    change_store(used, credentials="damaged")
    before = secrets_in(used, key)
    assert "does not open the store shop" in rotate(environment).stderr
    assert (secrets_in(used, key), (environment.home / "secret.key").read_text()) == (before, key)


def test_a_process_with_the_old_key_says_so_and_stores_nothing_with_it(used, environment, shop):
    admin = used.as_user("admin")
    admin.stores.remove("shop")
    assert rotate(environment, "--key-stdin", typed=NEW).exit_code == 0
    for action in (
        lambda: admin.stores.add("shop", shop.url, shop.key, shop.secret),
        lambda: admin.admin.change_settings(extra_headers={"api-key": "other"}),
        lambda: used.services.vault.open_all(admin.admin.settings().extra_headers),
    ):
        with pytest.raises(KeyChanged, match="Restart it"):
            action()
    assert sorted(secrets_in(used, NEW), key=len)[:-1] == [
        "sesame",
        "secret_key_check",
    ]  # And the key for buyers' emails.
    answer = TestClient(Starlette(routes=routes(lambda: used))).get("/readyz")
    assert (answer.status_code, "key has been changed" in answer.text) == (503, True)
