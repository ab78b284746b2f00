"""A console on a fresh home, with accounts and stores put straight into its database."""

import atexit
import os
import socket
from datetime import timedelta
from functools import cache

from woo_assist.clock import utc_now
from woo_assist.db.tables.access import AccountRow
from woo_assist.db.tables.stores import StoreRow
from woo_assist.settings.environment import Environment
from woo_assist.settings.tuning import save_tuning
from woo_assist.woo.connection import Credentials
from woo_assist.woo.profile import fetch_first_weekday, fetch_index, fetch_settings, fetch_statuses
from woo_assist.woo.reader import StoreReader
from woo_assist.woo.setup import fetch_setup

POSTGRES = os.environ.get("TEST_POSTGRES_URL")
"""Set to run the tests on that server, each in a database of its own."""


class MovableClock:
    """Real time, plus however far a test has moved it."""

    def __init__(self):
        self.ahead = timedelta()

    def __call__(self):
        return utc_now() + self.ahead

    def advance(self, **duration):
        self.ahead += timedelta(**duration)


@cache
def _closed_port():
    """Bound and never listening, so that no test reaches a model at the default address."""
    reserved = socket.socket()
    reserved.bind(("127.0.0.1", 0))
    atexit.register(reserved.close)
    return reserved.getsockname()[1]


def make_environment(home, **values):
    return Environment(_env_file=None, home=home, **{"chat_url": f"http://127.0.0.1:{_closed_port()}/v1"} | values)


def variables_of(environment, **more):
    """The environment variables with which a child process opens the same installation."""
    values = {name: value for name, value in environment if name in environment.model_fields_set} | more
    plain = {
        name: getattr(value, "get_secret_value", value.__str__)() for name, value in values.items() if value is not None
    }
    return os.environ | {f"WOO_ASSIST_{name.upper()}": value for name, value in plain.items()}


def add_account(console, name, role, stores=None):
    with console.services.db.write() as session:
        session.merge(AccountRow(name=name, role=role, stores=stores, created_at=utc_now()))
    return console.as_user(name)


async def fetch_profile(reader):
    profile = await fetch_settings(reader, await fetch_index(reader))
    return profile.model_copy(
        update={
            "first_weekday": await fetch_first_weekday(reader),
            "statuses": await fetch_statuses(reader),
            "setup": await fetch_setup(reader),
        }
    )


def add_store(console, slug, shop, *, can_write=True, credentials=None, **options):
    services = console.services
    sealed = services.directory.seal(credentials or Credentials(shop.key, shop.secret))
    row = StoreRow(
        slug=slug, url=shop.url, credentials=sealed, can_write=can_write, checked_at=utc_now(), options=options
    )
    profile = services.background.run(fetch_profile(StoreReader(services.directory.connection(row))))
    row.profile = profile.model_dump(mode="json")
    with services.db.write() as session:
        session.merge(row)


def tune(console, **changes):
    with console.services.db.write() as session:
        save_tuning(session, changes)
