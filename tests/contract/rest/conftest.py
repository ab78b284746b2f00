"""What WooCommerce itself does, asked with no code of the console. Each test makes the records that it needs."""

import os
from time import sleep

import pytest

from tests.support.api import Api, Time
from tests.support.orders import make_order
from woo_assist.demo.server import DemoStore
from woo_assist.demo.shop.extensions import PLUGINS

IS_REAL = "WOO_CONTRACT_URL" in os.environ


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
    return lambda: sleep(1) if IS_REAL else time.advance(seconds=1)


@pytest.fixture
def auth(credentials):
    return lambda kind: (credentials(kind).key, credentials(kind).secret)


@pytest.fixture
def api(store_url, auth):
    with Api(store_url, auth("key")) as api:
        yield api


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
def needs(request, api):
    """Switches a plugin or feature on in the demo store, and skips the test on a real store that lacks it."""

    def check(extension):
        if not IS_REAL:
            request.getfixturevalue("shop").switch(extension, on=True)
        status = api.read("system_status", _fields="active_plugins,settings.enabled_features")
        running = [plugin["plugin"] for plugin in status["active_plugins"]] + status["settings"]["enabled_features"]
        if (PLUGINS[extension][0] if extension in PLUGINS else extension) not in running:
            assert IS_REAL
            pytest.skip(f"the store does not run {extension}")

    return check


@pytest.fixture
def gateway(api):
    """Gives the id of a gateway by what it supports and what it does not."""

    def find(supports, lacks=None):
        for each in api.read("payment_gateways", _fields="id,method_supports"):
            if supports in each["method_supports"] and lacks not in each["method_supports"]:
                return each["id"]
        return pytest.skip(f"the store has no such gateway for {supports}")

    return find


@pytest.fixture
def mug(goods):
    """The id of a product at 20.00, with 50 in stock."""
    return goods.product(stock=50)


@pytest.fixture
def account(goods):
    return goods.make("customers", email=f"{goods.tag}@example.com")["id"]


@pytest.fixture
def ebook(goods):
    """Makes a download, and gives its id. A store takes a shortcode for a file with no approved folder."""
    files = [{"name": "Atlas", "file": "[atlas]"}]
    return lambda **fields: goods.product("Atlas", virtual=True, downloadable=True, downloads=files, **fields)


@pytest.fixture
def buy(toolbox, mug):
    """Places an order of two mugs for a new buyer in California: 42.90 with tax."""
    return lambda status="processing", **fields: make_order(
        toolbox, status, {"id": mug}, **{"shipping_lines": []} | fields
    )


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
