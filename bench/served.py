"""An installation served by `woo-assist serve`, in a process whose CPU and memory can be read."""

from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass

import psutil
from sqlmodel import func, select

from bench.tab import Tab
from tests.support.pages import PASSWORD, give_password
from tests.support.processes import Server
from woo_assist.console import Console
from woo_assist.db.tables.conversations import TurnRow


@dataclass(frozen=True)
class Served:
    console: Console
    """The same installation, opened in this process."""
    url: str
    process: psutil.Process

    def sign_in(self, user: str) -> str:
        give_password(self.console, user)
        return self.console.sign_ins.with_password(user, PASSWORD, user)

    def tab(self, user: str, page: str = "", query: str = "") -> Tab:
        return Tab(self.url, self.sign_in(user), page, query)

    def cpu(self) -> float:
        times = self.process.cpu_times()
        return times.user + times.system

    def memory(self) -> int:
        return self.process.memory_info().rss

    def completed_turns(self) -> int:
        with self.console.services.db.read() as session:
            return session.exec(select(func.count()).where(TurnRow.outcome == "completed")).one()


@contextmanager
def serve(console: Console) -> Iterator[Served]:
    # `Server` prints its whole log on leaving, and standard output is the table's.
    with redirect_stdout(None), Server(console.services.environment) as server:
        try:
            server.wait_until_ready()
            yield Served(console, server.url, psutil.Process(server.process.pid))
        except Exception as failure:
            failure.add_note(f"The end of the server's log:\n{server.output[-3000:]}")
            raise
