import pytest

from tests.support.team import add_account


@pytest.fixture
def stores(console):
    """An admin's actions, on a console that has only its demo store."""
    return add_account(console, "admin", "admin").stores


@pytest.fixture
def connected(stores, shop, host):
    """The same, with `shop` connected as "shop"."""
    stores.add("shop", shop.url, shop.key, shop.secret)
    host.clear()
    return stores
