"""What tools, stores and extensions hold can only read. The import rules keep the writer from them."""

import ast
import asyncio
from pathlib import Path

import pytest

import woo_assist
from woo_assist.db.tables.stores import StoreRow
from woo_assist.woo.connection import StoreConnection
from woo_assist.woo.errors import NotSent
from woo_assist.woo.reader import StoreReader
from woo_assist.woo.writer import StoreWriter

pytestmark = pytest.mark.sqlite_is_enough

ORDER = "wc/v3/orders/1042"


@pytest.fixture
def connection(team, host):
    with team.services.db.read() as session:
        connection = team.services.directory.connection(session.get_one(StoreRow, "shop"))
    host.clear()
    return connection


def test_all_that_a_connection_offers_is_a_get_or_the_empty_batch(team, connection, host):
    assert {name for name in vars(StoreConnection) if name[0] != "_"} == {"get", "probe", "probe_write", "aclose"}
    for work in (connection.get(ORDER), connection.probe("/wp-json/", {}), connection.probe_write()):
        team.services.background.run(work)
    assert [(each.method, each.path, each.json) for each in host.writes] == [
        ("POST", "/wp-json/wc/v3/orders/batch", {})
    ]


def test_only_the_writer_reaches_into_a_connection():
    inside = {"_request", "_ask", "_exchange", "_send", "_http", "_connection"}
    package = Path(woo_assist.__file__).parent
    reaching = {
        path.relative_to(package).as_posix()
        for path in package.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Attribute) and node.attr in inside and ast.unparse(node.value) != "self"
    }
    assert reaching == {"woo/writer.py"}


@pytest.mark.parametrize(
    "ask",
    [
        lambda connection: StoreReader(connection).get(ORDER, {"_method": "PUT", "status": "completed"}),
        lambda connection: connection.get(ORDER, {".method": "PUT"}),
        lambda connection: connection.probe(f"/wp-json/{ORDER}", {}, {"X-HTTP-Method-Override": "PUT"}),
    ],
)
def test_a_get_that_wordpress_would_carry_out_as_a_write_is_not_sent(team, connection, host, ask):
    with pytest.raises(NotSent):
        team.services.background.run(ask(connection))
    assert host.requests == []


def test_a_write_that_fails_its_last_check_does_not_leave(team, connection, host):
    async def refuse():
        raise NotSent("Held back.")

    run = team.services.background.run
    with pytest.raises(NotSent, match="Held back"):
        run(StoreWriter(connection, refuse).send("PUT", ORDER, {}))
    assert host.requests == []
    assert run(StoreWriter(connection, lambda: asyncio.sleep(0)).send("PUT", ORDER, {})).data["id"] == 1042
