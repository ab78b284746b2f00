"""What WooCommerce itself does, asked with no code of the console. Each test makes the records that it needs."""

import os
from time import sleep

import pytest

from tests.support.api import Api, Time
from woo_assist.demo.server import DemoStore


@pytest.fixture
def time():
    return Time()


@pytest.fixture
def shop(tmp_path, time):
    with DemoStore(tmp_path / "shop.sqlite", clock=time) as store:
        yield store


@pytest.fixture
def next_second(time):
    """A store keeps whole seconds, and only the demo store's clock can be moved."""
    return lambda: sleep(1) if "WOO_CONTRACT_URL" in os.environ else time.advance(seconds=1)


@pytest.fixture
def admin(store_url, auth):
    with Api(store_url, auth("user")) as api:
        yield api


@pytest.fixture
def change(admin):
    """Changes fields of a route until the test ends."""
    former = []

    def put(path, **fields):
        record = admin.read(path)
        former.append((path, {name: record[name] for name in fields}))
        admin.change(path, **fields)

    yield put
    for path, fields in reversed(former):
        admin.change(path, **fields)


@pytest.fixture
def order(buy):
    return buy()


@pytest.fixture
def path(order):
    return f"orders/{order['id']}"


@pytest.fixture
def new_mail(order, mail_to):
    """Gives the subjects of what the order's buyer has been sent since it was placed."""
    earlier = len(mail_to(order["billing"]["email"]))
    return lambda: mail_to(order["billing"]["email"])[earlier:]
