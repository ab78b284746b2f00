"""What a search asks of a big store, and how soon it is usable when some stores hang."""

import random
import time
from collections.abc import Callable
from functools import partial

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bench.figures import Figure, Rounds, check
from bench.rig import USER, Rig
from tests.support.crowd import add_orders, buyer
from tests.support.hosts import Host
from tests.support.team import add_account, add_store
from woo_assist.demo.server import DemoStore
from woo_assist.search.orders import OrderSearch
from woo_assist.tickets.search import SearchProgress

ORDERS = 24_000
STORES, HANGING = 100, 10
SEARCHES = {
    "Meg Okoro": 600,
    "meg.okoro@example.net": 600,
    "206 555 0600": 600,
    "lee@example.org": 3,
    "(541) 555-7205": 3,
    "Nobody Atall": 0,
}


class Meter:
    def __init__(self) -> None:
        self.requests = self.bytes = 0

    def __call__(self, app: ASGIApp) -> ASGIApp:
        async def metered(scope: Scope, receive: Receive, send: Send) -> None:
            async def counted(message: Message) -> None:
                self.bytes += len(message.get("body", b""))
                await send(message)

            self.requests += 1
            await app(scope, receive, counted)

        return metered

    def figures(self, name: str, work: Callable[[], object]) -> list[Figure]:
        self.requests = self.bytes = 0
        check(work(), name)
        return [
            Figure(f"{name} among {ORDERS:,} orders: requests", self.requests, "count"),
            Figure(f"{name}: what the store sent", self.bytes, "bytes"),
        ]


def crowd() -> list[dict[str, str]]:
    """Lee's email is within Ashlee's, and her phone ends like Ashlee's postcode."""
    buyers = [buyer("Meg", "Okoro", phone="(206) 555-0600")] * 600
    buyers += [buyer("Ashlee", "Brandt", email="ashlee@example.org", postcode="97205")] * 790
    buyers += [buyer("Al", f"Moss{n // 3}", phone=f"503-444-{n // 3:04}") for n in range(ORDERS - len(buyers) - 3)]
    random.Random(1).shuffle(buyers)
    return buyers + [buyer("Lee", "Marchetti", email="lee@example.org", phone="+1 541.555.7205")] * 3


def cost(rig: Rig) -> Rounds:
    meter = Meter()
    with rig.console() as console, DemoStore(rig.folder / "big.sqlite", wrap=meter) as store:
        add_store(console, "big", store)
        add_orders(store, crowd())
        staff = add_account(console, "searcher", "agent", ["big"])

        def search(text: str) -> bool:
            [answer] = staff.search.progress(staff.search.start(text, patience=300), wait_seconds=300).answers
            return bool(answer.found and 0 <= answer.found.total - SEARCHES[text] <= 3)

        def find() -> bool:
            turn = staff.chat.ask("big", "/find Meg Okoro")
            return "600 orders" in turn.cards[0].text

        yield []
        for text in SEARCHES:
            yield meter.figures(f"Search `{text}`", partial(search, text))
        yield meter.figures("`/find` for a buyer of 600", find)


def _quick(progress: SearchProgress[OrderSearch]) -> int:
    """Those that hang may time out meanwhile."""
    return sum(int(answer.store.slug[1:]) >= HANGING for answer in progress.answers)


def hanging(rig: Rig) -> Rounds:
    host, folder = Host(), rig.folder
    with (
        rig.console() as console,
        DemoStore(folder / "quick.sqlite") as quick,
        DemoStore(folder / "hanging.sqlite", wrap=host) as slow,
    ):
        slugs = [f"s{number:03}" for number in range(STORES)]
        for number, slug in enumerate(slugs):
            add_store(console, slug, slow if number < HANGING else quick)
        actions = add_account(console, USER, "agent", slugs).search
        host.on("GET").hold_before()
        yield []
        start, times = time.perf_counter(), []
        search = actions.start("ann@example.com", patience=300)
        for answered in (1, STORES - HANGING):
            while _quick(progress := actions.progress(search, wait_seconds=0.05)) < answered:
                continue
            times.append(time.perf_counter() - start)
        found = [answer for answer in progress.answers if answer.found]
        check(len(found) == STORES - HANGING, [answer.problem for answer in progress.answers])
        search.cancel()
    yield [
        Figure(f"Search in {STORES} stores, {HANGING} hanging: the first answer", times[0]),
        Figure("The same: all that do not hang", times[1]),
    ]
