"""The contract suite: the same tests on the demo store, or on a real, disposable store.

See docs/testing.md for the variables that name a real store.
"""

import json
import os
from pathlib import Path

import pytest

from tests.support.toolbox import Toolbox

REAL_STORE = os.environ.get("WOO_CONTRACT_URL")


def connect(request, key_variable, secret_variable, demo_credentials):
    if not REAL_STORE:
        shop = request.getfixturevalue("shop")
        return Toolbox(shop.url, *demo_credentials(shop))
    if not request.config.getoption("--store-is-disposable"):
        pytest.exit(f"These tests change orders and settings on {REAL_STORE}. Allow it with --store-is-disposable.", 2)
    return Toolbox(REAL_STORE.rstrip("/"), os.environ[key_variable], os.environ[secret_variable])


@pytest.fixture
def toolbox(request):
    """The store under test, by REST key."""
    with connect(request, "WOO_CONTRACT_KEY", "WOO_CONTRACT_SECRET", lambda shop: (shop.key, shop.secret)) as box:
        yield box


@pytest.fixture
def admin_toolbox(request):
    """The store under test, by an administrator's application password."""
    variables = "WOO_CONTRACT_USER", "WOO_CONTRACT_APP_PASSWORD"
    with connect(request, *variables, lambda shop: (shop.user, shop.application_password)) as box:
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
