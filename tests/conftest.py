import os
from contextlib import nullcontext

import pytest
from hypothesis import settings

from tests.support.goods import Goods
from tests.support.hosts import Host
from tests.support.team import POSTGRES, MovableClock, add_account, add_store, make_environment, postgres_database
from tests.support.toolbox import Toolbox
from woo_assist.demo.server import DemoStore

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--store-is-disposable",
        action="store_true",
        help="let tests/contract write to the store that WOO_CONTRACT_URL names",
    )


def pytest_configure():
    """No test may reach the developer's own model or database."""
    for name in [name for name in os.environ if name.startswith("WOO_ASSIST_") and "_TEST_" not in name]:
        del os.environ[name]


@pytest.fixture
def host():
    """The web host of `shop`, which a test can make misbehave."""
    return Host()


@pytest.fixture
def shop(tmp_path, host):
    """A fresh demo store."""
    with DemoStore(tmp_path / "shop.sqlite", wrap=host) as store:
        yield store


@pytest.fixture
def toolbox(shop):
    with Toolbox(shop.url, shop.key, shop.secret) as box:
        yield box


@pytest.fixture
def clock():
    return MovableClock()


@pytest.fixture
def environment(tmp_path, monkeypatch):
    """A fresh installation with no model. The working folder moves too, away from any `.env`."""
    monkeypatch.chdir(tmp_path)
    with postgres_database() if POSTGRES else nullcontext() as url:
        yield make_environment(tmp_path / "home", database_url=url)


@pytest.fixture
def console(environment, clock):
    """A console on its first start: no accounts, and only its own demo store."""
    from woo_assist.console import Console

    with Console(environment=environment, clock=clock) as console:
        yield console


@pytest.fixture
def team(shop, console):
    """The console with `shop` connected as "shop", and an account of each role named after the role."""
    add_store(console, "shop", shop)
    for role in ("admin", "approver", "agent", "viewer"):
        add_account(console, role, role)
    return console


@pytest.fixture
def goods(toolbox):
    with Goods(toolbox) as made:
        yield made
