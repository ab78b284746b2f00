"""A plain client for a store's REST API, and a clock for the demo store that moves only when told."""

from datetime import UTC, datetime, timedelta

import httpx

from tests.support.toolbox import TLS


class Time:
    def __init__(self):
        self.now = datetime(2026, 3, 18, 20, 0, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


class Api(httpx.Client):
    """Paths are under `wc/v3` unless they start with a slash. The short calls insist on success."""

    def __init__(self, url, auth):
        super().__init__(auth=auth, verify=TLS, trust_env=False, timeout=60)
        self.root = f"{url}/wp-json"

    def request(self, method, url, **options):
        return super().request(method, self.root + (url if url.startswith("/") else f"/wc/v3/{url}"), **options)

    def read(self, path, **params):
        return _body(self.get(path, params=params))

    def ids(self, path, **params):
        return [row["id"] for row in self.read(path, **{"per_page": 100, "_fields": "id"} | params)]

    def change(self, path, **body):
        return _body(self.put(path, json=body))

    def create(self, path, **body):
        return _body(self.post(path, json=body))

    def notes(self, path):
        """The texts of a record's notes, oldest first."""
        return [note["note"] for note in sorted(self.read(f"{path}/notes"), key=lambda note: note["id"])]

    def stock(self, *ids):
        return [self.read(f"products/{id}")["stock_quantity"] for id in ids]


def _body(response):
    assert response.is_success, response.text
    return response.json()


def pick(record, *names):
    return tuple(record[name] for name in names)


def refused(response):
    return response.status_code, response.json()["code"]


def meta(record):
    return {entry["key"]: entry["value"] for entry in record["meta_data"]}


def as_meta(values):
    return [{"key": key, "value": value} for key, value in values.items()]
