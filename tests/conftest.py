import pytest
from hypothesis import settings

from tests.support.toolbox import Toolbox

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def host():
    """The demo store's web host, which a test can make misbehave."""
    from tests.support.hosts import Host

    return Host()


@pytest.fixture
def shop(tmp_path, host):
    """A fresh demo store."""
    from woo_assist.demo.server import DemoStore

    with DemoStore(tmp_path / "shop.sqlite", wrap=host) as store:
        yield store


@pytest.fixture
def toolbox(shop):
    with Toolbox(shop.url, shop.key, shop.secret) as box:
        yield box


def pytest_addoption(parser):
    parser.addoption(
        "--store-is-disposable",
        action="store_true",
        help="let tests/contract write to the store that WOO_CONTRACT_URL names",
    )
