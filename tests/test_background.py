"""One slow thing holds up nothing else."""

import asyncio
import socket
import threading
from contextlib import closing

import pytest

from tests.support.waiting import eventually
from woo_assist import background as module
from woo_assist.background import Background


@pytest.fixture
def background():
    with closing(Background()) as background:
        yield background


@pytest.fixture
def release(background):
    event = threading.Event()
    yield event
    event.set()


async def look_up(host):
    return await asyncio.get_running_loop().getaddrinfo(host, 443)


def test_slow_lookups_hold_up_neither_other_work_nor_other_hosts(background, release, monkeypatch):
    asked, real = [], socket.getaddrinfo

    def resolver(host, *rest, **options):
        if host == "127.0.0.1":  # A thread that an earlier test left may still connect.
            return real(host, *rest, **options)
        asked.append(host)
        if host.startswith("slow"):
            release.wait()
            raise socket.gaierror
        return [host]

    monkeypatch.setattr(socket, "getaddrinfo", resolver)
    hosts = [f"slow-{number}.invalid" for number in range(module.WORK_THREADS + 1)]
    impatient, *slow = [background.spawn(look_up(host)) for host in hosts * 2]
    assert background.spawn(look_up("quick.invalid")).result(30) == ["quick.invalid"]
    assert background.spawn(asyncio.to_thread(int, "1")).result(30) == 1
    eventually(lambda: len(asked) > len(hosts))
    assert sorted(asked) == sorted([*hosts, "quick.invalid"])

    impatient.cancel()
    background.run(asyncio.sleep(0.01))
    release.set()
    assert {type(each.exception(30)) for each in slow} == {socket.gaierror}


def test_stuck_work_holds_up_no_other_and_no_amount_of_it_a_lease(background, release):
    for _ in range(100):
        background.spawn(asyncio.to_thread(release.wait))
    assert background.spawn(asyncio.to_thread(int, "1")).result(30) == 1
    for _ in range(module.WORK_THREADS):
        background.spawn(asyncio.to_thread(release.wait))
    assert background.spawn(background.for_lease(lambda: "renewed")).result(30) == "renewed"


def test_a_slow_round_does_not_put_off_the_next(background):
    rounds = []

    async def chore():
        rounds.append(True)
        await asyncio.Event().wait()

    background.every(0.001, chore, overlap=True)
    eventually(lambda: len(rounds) > 2)
