import json
import os
import signal
from contextlib import contextmanager

import httpx
import pytest
from typer.testing import CliRunner

from tests.support.forks import WOO_ASSIST, Fork
from tests.support.team import add_account, variables_of
from tests.support.waiting import eventually
from woo_assist.cli.main import app

CURRENCY = "wp-json/wc/v3/settings/general/woocommerce_currency"


@pytest.fixture
def run(environment):
    return lambda *words, input=None: CliRunner().invoke(app, words, input=input, env=variables_of(environment))


@pytest.fixture
def add(run, shop):
    def add_shop(*more, secret=shop.secret):
        return run("store", "add", "Shop", "--url", f"{shop.url}/", "--key", shop.key, *more, input=f"{secret}\n")

    return add_shop


def test_adding_says_how_to_create_the_first_account(add):
    result = add("--secret-stdin")
    assert (result.exit_code, "woo-assist user add" in result.stderr) == (1, True)


def test_a_secret_that_is_piped_in_needs_its_flag(add):
    assert add().exit_code == 2


def test_add_check_and_list(run, add, console, shop, host):
    add_account(console, "admin", "admin")
    refused = add("--secret-stdin", secret="cs_wrong")
    assert (refused.exit_code, "secret is wrong" in refused.stderr) == (1, True)

    host.on().strip_authorization()
    assert "--key-in-query" in add("--secret-stdin").stderr
    added = add("--secret-stdin", "--key-in-query")
    assert (added.exit_code, "Read and write" in added.stdout) == (0, True)
    assert shop.key not in added.output
    assert json.loads(run("store", "check", "shop", "--json").stdout)["time_zone"] == "America/Los_Angeles"

    host.on().maintenance()
    failed = run("store", "check", "shop")
    assert (failed.exit_code, "Blocked by the host" in failed.stdout, "Fix" in failed.stdout) == (1, True, True)
    lines = run("store", "list").stdout.splitlines()
    assert [line.split()[:2] for line in lines] == [["demo", "Ready"], ["shop", "Check"]]


def test_a_disabled_or_unknown_store_is_not_usable(run, console):
    assert run("store", "check", "demo").exit_code == 0
    console.as_user().stores.set_enabled("demo", False)
    disabled, unknown = run("store", "check", "demo"), run("store", "check", "nope", "--json")
    assert (disabled.exit_code, "is disabled" in disabled.stdout) == (1, True)
    assert (unknown.exit_code, json.loads(unknown.stdout)) == (1, {"error": "There is no store named nope."})


@contextmanager
def demo_store(environment, stop_with, *options):
    with Fork(WOO_ASSIST, "demo-store", "--port", 0, *options, env=variables_of(environment)) as store:
        first = json.loads(eventually(lambda: store.output.partition("\n")[1] and store.output.splitlines()[0]))
        login = first["key"], first["secret"]
        with httpx.Client(base_url=first["url"], auth=login, trust_env=False, timeout=60) as client:
            yield client
        os.kill(store.process.pid, stop_with)
        assert (store.wait(), store.errors) == (0, "")


def test_the_demo_store_runs_alone_over_the_consoles_data(environment, console, run):
    def currency():
        return console.as_user().stores.check("demo").profile.currency.code

    with demo_store(environment, signal.SIGINT) as client:
        client.put(CURRENCY, json={"value": "EUR"})
        assert currency() == "EUR"
        taken = run("demo-store", "--port", str(client.base_url.port), "--reset")
        assert (taken.exit_code, "is taken" in taken.stderr, currency()) == (1, True, "EUR")
    with demo_store(environment, signal.SIGTERM, "--reset"):
        assert currency() == "USD"


def test_rules_are_set_together_or_not_at_all(run):
    changed = run(
        "store", "rules", "demo", "--set", "return_days=14", "--set", r"return_address=1 Road\nTown", "--json"
    )
    assert json.loads(changed.stdout)["return_address"] == "1 Road\nTown"
    refused = run("store", "rules", "demo", "--set", "return_days=7", "--set", "photo_wanted=perhaps")
    assert refused.exit_code == 1 and "yes or no" in refused.stderr
    assert "return_days 14 " in " ".join(run("store", "rules", "demo").stdout.split())
