"""What every row is given: the servers, and fresh installations that are connected to them."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

from bench.figures import check
from bench.scripts import ANSWER, MODEL
from bench.servers import Model, Store
from tests.support.team import add_account, add_store, make_environment, tune
from woo_assist.console import Console
from woo_assist.conversations.transcript import Turn
from woo_assist.demo.server import DemoStore

SHOP = "shop"
USER = "staff"
STORE_SECONDS = 0.3
MODEL_SECONDS = 1.0


@dataclass(frozen=True)
class Rig:
    folder: Path
    model: Model
    store: Store

    def take(self, *, model: float = 0, store: float = 0) -> None:
        """Set how many seconds each server takes for a request."""
        self.model.take(model)
        self.store.take(store)

    @contextmanager
    def console(self, users: Sequence[str] = (USER,), stores: Sequence[str] = (SHOP,)) -> Iterator[Console]:
        """On SQLite, with the default settings but for the limit on messages a minute."""
        self.take()
        home = Path(tempfile.mkdtemp(dir=self.folder)) / "home"
        with Console(environment=make_environment(home, chat_model=MODEL, chat_url=self.model.url())) as console:
            shop = SimpleNamespace(url=self.store.url(), key=DemoStore.key, secret=DemoStore.secret)
            for slug in stores:
                add_store(console, slug, shop)
            for user in users:
                add_account(console, user, "approver", list(stores))
            tune(console, turns_per_minute=1_000_000)
            yield console


def check_usual(turn: Turn) -> None:
    """The usual turn ran its three tools, showed its card and gave its whole answer."""
    done = turn.outcome, [step.status for step in turn.steps], len(turn.cards), turn.text
    check(done == ("completed", ["success"] * 3, 1, ANSWER), done)
