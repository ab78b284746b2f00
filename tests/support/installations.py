"""Fresh installations. A first start, which migrates and seeds, happens once, and each test gets a copy of it."""

import atexit
import secrets
import shutil
import time
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import create_engine, make_url, text

from tests.support.team import POSTGRES, make_environment
from woo_assist.console import Console
from woo_assist.mailboxes.samples import drop_samples

_originals = ExitStack()
atexit.register(_originals.close)


@contextmanager
def blank_installation(home):
    """The environment of an installation that has never been started."""
    with _postgres_database() if POSTGRES else nullcontext() as url:
        yield make_environment(home, database_url=url)


@contextmanager
def started_installation(home, **values):
    """The same, as its first start leaves it: no accounts, only its own demo store, and here no samples."""
    original = _started(time.time() // 900)
    shutil.copytree(original.home, home)
    with _postgres_database(like=original) if POSTGRES else nullcontext() as url:
        yield make_environment(home, database_url=url, **values)


@cache
def _started(_quarter_hour):
    """Made again each quarter hour, since the demo store's "today" is the day of its seeding."""
    folder = Path(_originals.enter_context(TemporaryDirectory()))
    environment = _originals.enter_context(blank_installation(folder / "home"))
    with Console(environment=environment) as console, console.services.db.write() as session:
        drop_samples(session)
    return environment


@contextmanager
def _postgres_database(like=None):
    name = f"test_{secrets.token_hex(8)}"
    template = make_url(like.database).database if like else "template1"
    with _postgres_server().connect() as connection:
        connection.execute(text(f"CREATE DATABASE {name} TEMPLATE {template}"))
        try:
            yield make_url(POSTGRES).set(database=name).render_as_string(hide_password=False)
        finally:
            connection.execute(text(f"DROP DATABASE {name} WITH (FORCE)"))


@cache
def _postgres_server():
    url = make_url(POSTGRES).set(drivername="postgresql+psycopg")
    return create_engine(url, isolation_level="AUTOCOMMIT", max_overflow=-1)
