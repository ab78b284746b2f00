import asyncio
import gc
import os

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from tests.support.approvals import back_office
from tests.support.browser import SharedChromium
from tests.support.endpoint import ScriptedEndpoint
from tests.support.goods import Goods
from tests.support.hosts import Host
from tests.support.installations import blank_installation, started_installation
from tests.support.mail import ADDRESS, AUTH_SERVER, MailProvider
from tests.support.shortcuts import spare_repeated_work
from tests.support.team import MovableClock, add_account, add_store
from tests.support.toolbox import Toolbox
from woo_assist.console import Console
from woo_assist.demo.server import DemoStore
from woo_assist.woo.connection import StoreConnection

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# Or it also draws the constants of whichever modules earlier tests have imported, and a seed fixes nothing.
providers._get_local_constants = lambda: providers._local_constants

_chromium = SharedChromium()


def pytest_addoption(parser):
    parser.addoption(
        "--store-is-disposable",
        action="store_true",
        help="let tests/contract write to the store that WOO_CONTRACT_URL names",
    )


def pytest_configure():
    """No test may reach the developer's own model, database or collector."""
    for name in list(os.environ):
        if name.upper().startswith(("WOO_ASSIST_", "OTEL_")) and "_TEST_" not in name:
            del os.environ[name]
    # A console that several tests share starts in the checkout, whose `.env` may name a collector.
    os.environ["OTEL_SDK_DISABLED"] = "true"
    spare_repeated_work()


def pytest_collection_finish():
    """What is imported lives to the end, so the garbage collector need not walk it again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_collection_modifyitems(items):
    """Browser tests go together, so that they share Chromium, and first, so that no worker is left last with one."""
    items.sort(key=lambda item: "chromium" not in item.fixturenames)


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(nextitem):
    """While Playwright is open its event loop runs, and another kind of test could not start its own."""
    if nextitem is None or "chromium" not in nextitem.fixturenames:
        _chromium.close()


@pytest.fixture(scope="session")
def chromium():
    return _chromium


@pytest.fixture
def browser(chromium):
    return chromium.open()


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
def office(shop, host):
    with back_office(shop, host) as office:
        yield office


@pytest.fixture
def toolbox(shop):
    with Toolbox(shop.url, shop.key, shop.secret) as box:
        yield box


@pytest.fixture
def clock():
    return MovableClock()


@pytest.fixture
def environment(request, tmp_path, monkeypatch):
    """A fresh installation with no model. The working folder moves too, away from any `.env`."""
    monkeypatch.chdir(tmp_path)
    installation = started_installation if "console" in request.fixturenames else blank_installation
    with installation(tmp_path / "home") as environment:
        yield environment


@pytest.fixture
def console(environment, clock):
    """A console after its first start: no accounts, and only its own demo store."""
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
def second_store(team, tmp_path):
    """Another store, connected as "other", on a host that never misbehaves."""
    with DemoStore(tmp_path / "other.sqlite") as store:
        add_store(team, "other", store)
        yield store


@pytest.fixture
def rounds(team, monkeypatch):
    """Requests, grouped by how many answers had to come, one after another, before each could be sent."""
    found, answered, send = [], 0, StoreConnection._answer

    async def counted(connection, request, auth):
        nonlocal answered
        number = answered
        found.extend([] for _ in range(number + 1 - len(found)))
        found[number].append(request.url.path)
        for _ in range(50):  # Lets all that wait for no answer go out, however quick the store is.
            await asyncio.sleep(0)
        try:
            return await send(connection, request, auth)
        finally:
            answered = max(answered, number + 1)

    monkeypatch.setattr(StoreConnection, "_answer", counted)
    return found


@pytest.fixture
def goods(toolbox):
    with Goods(toolbox) as made:
        yield made


@pytest.fixture
def endpoint():
    with ScriptedEndpoint() as endpoint:
        yield endpoint


@pytest.fixture(scope="session")
def mail_provider():
    with MailProvider() as provider:
        yield provider


@pytest.fixture
def mail_account(mail_provider, monkeypatch):
    """An empty mailbox, whose servers' certificate is trusted."""
    monkeypatch.setenv("SSL_CERT_FILE", str(mail_provider.certificate))
    return mail_provider.account()


@pytest.fixture
def mailbox(mail_account, team):
    """That mailbox, connected to "shop" as "help"."""
    team.as_user("admin").mailboxes.add("help", "shop", ADDRESS, mail_account.login(), auth_server=AUTH_SERVER)
    return mail_account
