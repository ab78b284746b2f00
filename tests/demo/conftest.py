"""A demo store at a fixed time, and a plain HTTP client for it."""

from datetime import UTC, datetime, timedelta

import httpx
import pytest

from tests.support.hosts import Host
from woo_assist.demo.server import DemoStore


class Time:
    def __init__(self):
        self.now = datetime(2026, 3, 18, 20, 0, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


class Api(httpx.Client):
    """Paths are under `wc/v3` unless they start with a slash. The short calls insist on success."""

    def __init__(self, store):
        super().__init__(auth=(store.key, store.secret), verify=False, trust_env=False)
        self.root = f"{store.url}/wp-json"

    def request(self, method, url, **options):
        return super().request(method, self.root + (url if url.startswith("/") else f"/wc/v3/{url}"), **options)

    def read(self, path, **params):
        return self.get(path, params=params).raise_for_status().json()

    def ids(self, path, **params):
        return [row["id"] for row in self.read(path, **{"per_page": 100, "_fields": "id"} | params)]

    def change(self, path, **body):
        return self.put(path, json=body).raise_for_status().json()

    def create(self, path, **body):
        return self.post(path, json=body).raise_for_status().json()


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
    with Api(store) as api:
        yield api
