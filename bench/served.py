"""An installation served by `woo-assist serve`, in a process whose CPU and memory can be read."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httpx
import psutil
from playwright.sync_api import Browser, Page
from sqlmodel import func, select

from bench.figures import check
from bench.tab import PATIENCE, Tab
from tests.support.browser import block_outside_requests, free_port
from tests.support.pages import LAPTOP, PASSWORD, give_password
from tests.support.team import variables_of
from tests.support.waiting import eventually
from woo_assist.console import Console
from woo_assist.db.tables.conversations import TurnRow
from woo_assist.resources import app_root
from woo_assist.web.sign_in_page import COOKIE

WOO_ASSIST = [sys.executable, "-c", "from woo_assist.cli.main import main; main()"]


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

    def page(self, browser: Browser, user: str, path: str = "") -> Page:
        context = browser.new_context(viewport=LAPTOP)
        context.set_default_timeout(PATIENCE * 1000)
        context.add_cookies([{"name": COOKIE, "value": self.sign_in(user), "url": self.url}])
        page = context.new_page()
        block_outside_requests(page, self.url)
        page.goto(f"{self.url}/{path}")
        return page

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
    """Started as a user starts it. The tests' servers are forks of a process that has loaded much more."""

    def is_ready() -> bool:
        check(process.poll() is None, "the server did not start")
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/readyz", verify=console.services.tls).is_success
        return False

    environment, port = console.services.environment, free_port()
    url, log = f"http://127.0.0.1:{port}", environment.home / "server.log"
    command = [*WOO_ASSIST, "serve", "--port", str(port), "--no-browser"]
    with (
        log.open("w") as output,
        psutil.Popen(command, env=variables_of(environment), cwd=app_root(), stdout=output, stderr=output) as process,
    ):
        try:
            eventually(is_ready, PATIENCE)
            yield Served(console, url, process)
        except Exception as failure:
            failure.add_note(f"The end of the server's log:\n{log.read_text()[-3000:]}")
            raise
        finally:
            process.kill()
