"""A demo store at a fixed time, and a plain HTTP client for it."""

import pytest

from tests.support.api import Api, Time
from tests.support.hosts import Host
from woo_assist.demo.server import DemoStore


@pytest.fixture
def time():
    return Time()


@pytest.fixture
def host():
    return Host()


@pytest.fixture
def store(tmp_path, time, host):
    with DemoStore(tmp_path / "demo.db", clock=time, wrap=host) as store:
        yield store


@pytest.fixture
def api(store):
    with Api(store.url, (store.key, store.secret)) as api:
        yield api
