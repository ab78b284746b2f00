"""The contract suite: the same tests on the demo store, or on a real, disposable store.

See docs/testing.md for the variables that name a real store.
"""

import json
import os
from pathlib import Path

import pytest

from tests.support.toolbox import Toolbox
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


@pytest.fixture
def toolbox(store_url, credentials):
    """The store under test, by REST key."""
    with Toolbox(store_url, credentials("key").key, credentials("key").secret) as box:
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
