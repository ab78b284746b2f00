import asyncio
import gzip
import tracemalloc
from contextlib import aclosing

import pytest

from tests.support.hosts import answer
from tests.support.toolbox import TLS
from woo_assist.woo.connection import MAX_CONCURRENT_REQUESTS, MAX_RESPONSE_BYTES, Credentials, StoreConnection
from woo_assist.woo.errors import StoreBusy, StoreRedirected, StoreRefused, StoreSilent, StoreUnreachable
from woo_assist.woo.reader import StoreReader
from woo_assist.woo.writer import StoreWriter

STATUSES, BATCH = "wc/v3/orders/statuses", "wc/v3/orders/batch"


@pytest.fixture
def talk(shop):
    """Runs `async work(connection)` on a new connection to the shop."""

    def run(work, *, in_query=False, timeout=30):
        async def connected():
            credentials = Credentials(shop.key, shop.secret, in_query)
            async with aclosing(StoreConnection(shop.url, credentials, TLS, timeout)) as connection:
                return await work(connection)

        return asyncio.run(connected())

    return run


def read(connection):
    return connection.get(STATUSES)


def write(connection):
    return StoreWriter(connection, lambda: asyncio.sleep(0)).send("POST", BATCH, {})


@pytest.mark.parametrize(("status", "wait"), [(429, 0), (503, "Mon, 02 Mar 2020 10:00:00 GMT")])
def test_a_read_is_tried_again_when_the_store_says_when(talk, host, status, wait):
    host.on().times(2).reply(status, "busy", {"Retry-After": wait})
    assert talk(read).data
    assert len(host.requests) == 3


@pytest.mark.parametrize(("work", "wait", "sent"), [(read, 0, 3), (read, 120, 1), (write, 0, 1)])
def test_retries_are_few_never_long_and_never_for_a_write(talk, host, work, wait, sent):
    host.on().rate_limit(wait)
    with pytest.raises(StoreBusy):
        talk(work)
    assert len(host.requests) == sent


def test_requests_are_capped(talk, host):
    host.on().delay(0.05)
    talk(lambda connection: asyncio.gather(*(read(connection) for _ in range(20))))
    assert 1 < host.peak_concurrency <= MAX_CONCURRENT_REQUESTS


def test_a_write_that_only_waited_for_a_slot_was_not_sent(talk, host):
    gate = host.on("GET").hold_before()

    async def behind_a_queue(connection):
        reads = [read(connection) for _ in range(4 * MAX_CONCURRENT_REQUESTS)]
        return await asyncio.gather(*reads, write(connection), return_exceptions=True)

    first, *_, last = talk(behind_a_queue, timeout=0.3)
    gate.release()
    assert isinstance(last, StoreUnreachable)
    assert not last.may_have_written
    assert first.may_have_written or isinstance(first, StoreUnreachable)
    assert not host.writes


def test_a_read_moves_on_from_every_stale_connection_in_the_pool(talk, host, monkeypatch):
    monkeypatch.setattr("woo_assist.woo.connection._KEEP_ALIVE_SECONDS", 600)

    async def after_the_pool_goes_stale(connection):
        await asyncio.gather(*(read(connection) for _ in range(MAX_CONCURRENT_REQUESTS)))
        host.on().times(MAX_CONCURRENT_REQUESTS).drop(apply=False)
        return await read(connection)

    assert talk(after_the_pool_goes_stale).data


def test_a_new_connection_that_is_dropped_is_not_tried_again(talk, host):
    host.on().drop(apply=False)
    with pytest.raises(StoreSilent, match="dropped"):
        talk(read)
    assert len(host.requests) == 1


def test_a_write_on_a_dropped_connection_is_sent_once(talk, host):
    async def read_then_write(connection):
        await read(connection)
        await write(connection)

    host.on("POST").drop()
    with pytest.raises(StoreSilent):
        talk(read_then_write)
    assert len(host.writes) == 1


def test_a_store_that_is_down_was_sent_nothing(talk, shop):
    shop.stop()
    with pytest.raises(StoreUnreachable) as caught:
        talk(write, in_query=True)
    assert not caught.value.may_have_written
    assert caught.value.__context__ is None


def test_a_redirect_is_not_followed(talk, host, shop):
    host.on().redirect(f"{shop.url}/moved")
    with pytest.raises(StoreRedirected, match=f"{shop.url}/moved. Connect it with that address"):
        talk(write)
    assert len(host.requests) == 1


def test_gzip_is_read(talk, host):
    host.on().reply(200, gzip.compress(b'[{"id": 1}]'), {"Content-Encoding": "gzip"})
    assert talk(read).data == [{"id": 1}]


def test_broken_gzip_is_a_store_error(talk, host):
    host.on().reply(200, b"[]", {"Content-Encoding": "gzip"})
    with pytest.raises(StoreSilent, match="garbled"):
        talk(read)


def test_an_answer_over_the_limit_is_refused(talk, host):
    host.on().reply(200, b" " * MAX_RESPONSE_BYTES + b"[]")
    with pytest.raises(StoreSilent, match="limit of 20 MB"):
        talk(read)


def test_a_compressed_answer_is_never_unpacked_far_past_the_limit(talk, host):
    host.on().reply(200, gzip.compress(b" " * 5 * MAX_RESPONSE_BYTES), {"Content-Encoding": "gzip"})
    tracemalloc.start()
    try:
        with pytest.raises(StoreSilent, match="limit of 20 MB"):
            talk(read)
        assert tracemalloc.get_traced_memory()[1] < 3 * MAX_RESPONSE_BYTES
    finally:
        tracemalloc.stop()


def test_cookies_are_not_kept(talk, host):
    async def twice(connection):
        await read(connection)
        await read(connection)

    host.on().reply(200, [], {"Set-Cookie": "currency=EUR; Path=/"})
    talk(twice)
    assert "cookie" not in host.requests[1].headers


def test_no_proxy_variable_diverts_a_loopback_store(talk, host, shop, monkeypatch):
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, shop.url.replace("//", "//proxy:word@"))
    monkeypatch.setenv("no_proxy", "")
    assert talk(read).data
    assert "proxy-authorization" not in host.requests[0].headers


def test_a_refusal_that_quotes_the_request_does_not_pass_the_key_on(talk, host, shop):
    async def quoting(request, forward):
        return answer(403, {"code": "firewall", "message": f"Denied: {request.query_string}"})

    host.on().do(quoting)
    with pytest.raises(StoreRefused, match="Denied: consumer_key=") as caught:
        talk(read, in_query=True)
    assert shop.key not in str(caught.value)
    assert shop.secret not in str(caught.value)
    assert "authorization" not in host.requests[0].headers


def test_a_caching_host_never_answers_a_read_from_its_cache(talk, host):
    async def twice(connection):
        for _ in range(2):
            await StoreReader(connection).get(STATUSES)

    talk(twice)
    assert len({request.query_string for request in host.requests}) == 2
