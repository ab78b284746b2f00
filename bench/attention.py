"""The Attention page for a team with many stores, some of which hang."""

import logging
import socket
import time

from bench.figures import Figure, Rounds, check
from bench.rig import SHOP, USER, Rig
from bench.served import serve
from bench.tab import Tab
from tests.support.team import add_account
from woo_assist.db.tables.stores import StoreRow

STORES, HANGING = 100, 10
ROUNDS = 5


def measure(rig: Rig) -> Rounds:
    slugs = [f"shop-{number}" for number in range(STORES)]
    with rig.console() as console, socket.create_server(("127.0.0.1", 0), backlog=1000) as silent:
        attention = add_account(console, USER, "approver", slugs).attention
        with console.services.db.write() as session:
            shop = session.get_one(StoreRow, SHOP).model_dump()
            session.add_all(StoreRow(**shop | {"slug": slug}) for slug in slugs)
        for slug in slugs:
            items = len(attention.read_now(slug).items)
        with console.services.db.write() as session:
            for slug in slugs[:HANGING]:
                session.get_one(StoreRow, slug).url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with serve(console) as served:
            for slug in slugs[:HANGING]:
                attention.refresh(slug, asked=True)
            work = f"The Attention page with {STORES} stores of {items} items, {HANGING} of them hanging"
            for _ in range(ROUNDS + 1):
                yield [Figure(work, _open(served.url, served.sign_in(USER)), limit=1)]
        logging.disable()  # The reads that still hang are cut off as the console closes.


def _open(url: str, token: str) -> float:
    start = time.perf_counter()
    with Tab(url, token, "attention") as tab:
        seconds = time.perf_counter() - start
        check(tab.widget("attention-more") and "Reading" in tab.text, tab.text)
    return seconds
