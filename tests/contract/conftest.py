"""The contract suite: the same tests on the demo store, or on a real, disposable store.

See docs/testing.md for the variables that name a real store.
"""

import json
import os
from pathlib import Path

import pytest

from tests.support.api import Api, as_meta
from tests.support.orders import make_order
from tests.support.toolbox import Toolbox
from woo_assist.demo.shop.extensions import PLUGINS
from woo_assist.woo.connection import Credentials

REAL_STORE = os.environ.get("WOO_CONTRACT_URL")
# Each kind of credential by its attributes on the demo store. In capitals, they end the names of the variables.
SECRETS = {"key": "secret", "read_key": "read_secret", "no_role_key": "no_role_secret", "user": "application_password"}


@pytest.fixture
def store_url(request):
    if not REAL_STORE:
        return request.getfixturevalue("shop").url
    if not request.config.getoption("--store-is-disposable"):
        pytest.exit(f"These tests change orders and settings on {REAL_STORE}. Allow it with --store-is-disposable.", 2)
    return REAL_STORE.rstrip("/")


@pytest.fixture
def credentials(request):
    """Gives the store's credentials of one kind."""

    def find(kind):
        names = kind, SECRETS[kind]
        if not REAL_STORE:
            return Credentials(*(getattr(request.getfixturevalue("shop"), name) for name in names))
        values = [os.environ.get(f"WOO_CONTRACT_{name.replace('application', 'app').upper()}") for name in names]
        return Credentials(*values) if all(values) else pytest.skip(f"WOO_CONTRACT_{kind.upper()} is not set")

    return find


@pytest.fixture(scope="session")
def profiles():
    """A real store's profile costs ten requests, and each test puts back the settings that it changes."""
    return {}


@pytest.fixture
def toolbox(store_url, credentials, profiles):
    """The store under test, by REST key."""
    with Toolbox(store_url, credentials("key").key, credentials("key").secret, store=profiles.get(store_url)) as box:
        # What a store runs is found out from an order, and a new store has none.
        if REAL_STORE and store_url not in profiles and box.api.get("wc/v3/orders?per_page=1").json():
            profiles[store_url] = box.store
        yield box


@pytest.fixture
def admin_toolbox(store_url, credentials):
    """The store under test, by an administrator's application password."""
    with Toolbox(store_url, credentials("user").key, credentials("user").secret) as box:
        yield box


@pytest.fixture
def mail_to(request):
    """Gives the subjects of the mail that the store has sent to an address."""
    if not REAL_STORE:
        shop = request.getfixturevalue("shop")
        return lambda address: [mail.subject for mail in shop.emails() if mail.to == address]
    if "WOO_CONTRACT_MAIL_LOG" not in os.environ:
        pytest.skip("WOO_CONTRACT_MAIL_LOG is not set, so the store's mail cannot be seen")
    log = Path(os.environ["WOO_CONTRACT_MAIL_LOG"])
    return lambda address: [
        mail["subject"] for mail in map(json.loads, log.read_text().splitlines()) if address in mail["to"]
    ]


@pytest.fixture
def auth(credentials):
    return lambda kind: (credentials(kind).key, credentials(kind).secret)


@pytest.fixture
def api(store_url, auth):
    with Api(store_url, auth("key")) as api:
        yield api


@pytest.fixture
def needs(request, api):
    """Switches a plugin or feature on in the demo store, and skips the test on a real store that lacks it."""

    def check(extension):
        if not REAL_STORE:
            request.getfixturevalue("shop").switch(extension, on=True)
        status = api.read("system_status", _fields="active_plugins,settings.enabled_features")
        running = [plugin["plugin"] for plugin in status["active_plugins"]] + status["settings"]["enabled_features"]
        if (PLUGINS[extension][0] if extension in PLUGINS else extension) not in running:
            assert REAL_STORE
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
def ebook(goods):
    """Makes a download, and gives its id. A store takes a shortcode for a file with no approved folder."""
    files = [{"name": "Atlas", "file": "[atlas]"}]
    return lambda **fields: goods.product("Atlas", virtual=True, downloadable=True, downloads=files, **fields)


@pytest.fixture
def account(goods):
    return goods.make("customers", email=f"{goods.tag}@example.com")["id"]


@pytest.fixture
def buy(toolbox, mug):
    """Places an order of two mugs for a new buyer in California: 42.90 with tax."""
    return lambda status="processing", **fields: make_order(
        toolbox, status, {"id": mug}, **{"shipping_lines": []} | fields
    )


@pytest.fixture
def subscribe(api, needs, account, gateway, buy, mug):
    """Gives the paths of a new monthly subscription, next due on 10 January 2099, and of its first order."""
    needs("subscriptions")

    def make(supports="subscription_date_changes", lacks=None):
        paid_by = {"customer_id": account, "payment_method": gateway(supports, lacks)}
        parent = buy("completed", **paid_by)
        subscription = api.create(
            "subscriptions",
            **paid_by,
            **{name: parent[name] for name in ("billing", "shipping")},
            parent_id=parent["id"],
            status="active",
            billing_period="month",
            billing_interval=1,
            next_payment_date="2099-01-10 10:00:00",
            line_items=[{"product_id": mug, "quantity": 2}],
        )
        return f"subscriptions/{subscription['id']}", f"orders/{parent['id']}"

    return make


@pytest.fixture
def renew(buy, account):
    def place(subscription, status):
        tie = as_meta({"_subscription_renewal": subscription.partition("/")[2]})
        return f"orders/{buy(status, customer_id=account, meta_data=tie)['id']}"

    return place
