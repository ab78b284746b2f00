"""What `/find` costs a real store, against that store's own search. It only reads."""

import os
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace

import httpx
import psutil

from bench.figures import Figure, Rounds, check, timed
from bench.rig import USER, Rig
from tests.support.team import add_account, add_store

ROUNDS = 5
NOBODY = "Nobody Atall"
_SERVERS = "php-fpm", "mariadbd", "mysqld"


def measure(rig: Rig) -> Rounds:
    """The store is named as for the contract tests. It must run on this machine, and do nothing else meanwhile."""
    check("WOO_CONTRACT_URL" in os.environ, "set WOO_CONTRACT_URL, WOO_CONTRACT_KEY and WOO_CONTRACT_SECRET")
    store = SimpleNamespace(**{name: os.environ[f"WOO_CONTRACT_{name.upper()}"] for name in ("url", "key", "secret")})
    servers = [each for each in psutil.process_iter(["name"]) if each.info["name"].startswith(_SERVERS)]
    check(servers, "PHP and the database do not run on this machine")

    def cpu_of(work: Callable[[], object]) -> float:
        return timed(work, lambda: sum(sum(server.cpu_times()[:2]) for server in servers))

    with (
        rig.console() as console,
        httpx.Client(base_url=f"{store.url}/wp-json", auth=(store.key, store.secret), timeout=60) as api,
    ):
        add_store(console, "real", store)
        chat = add_account(console, USER, "agent", ["real"]).chat

        def search(text: str) -> None:
            api.get("wc/v3/orders", params={"search": text}).raise_for_status()

        def find(text: str) -> None:
            turn = chat.ask("real", f"/find {text}")
            check(turn.outcome == "completed" and bool(turn.cards) == (text != NOBODY), turn.text)

        texts = _texts(api)
        for _ in range(ROUNDS + 1):
            figures = []
            for what, text in texts.items():
                own, ours = cpu_of(partial(search, text)), cpu_of(partial(find, text))
                figures += [
                    Figure(f"A real store's CPU for its own search of {what}", own),
                    Figure(f"`/find` with {what}, against that", ours / own, "times", 5 if text == NOBODY else 3),
                ]
            yield figures


def _texts(api: httpx.Client) -> dict[str, str]:
    newest = api.get("wc/v3/orders", params={"per_page": 1}).json()[0]["billing"]
    ranking = {"orderby": "orders_count", "order": "desc", "per_page": 1}
    [best] = api.get("wc-analytics/reports/customers", params=ranking).json()
    return {
        "the last buyer's name": f"{newest['first_name']} {newest['last_name']}",
        "their email": newest["email"],
        "their phone": newest["phone"],
        f"the name of a buyer of {best['orders_count']:,}": best["name"],
        "a name that nobody has": NOBODY,
    }
