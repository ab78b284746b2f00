"""Runs the built-in tools against a store, with no turn around them. Their plans are applied by a console."""

import asyncio
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from tests.support.installations import started_installation
from tests.support.team import add_account, add_store, fetch_profile
from woo_assist.approvals.filing import FilingPolicy, Origin
from woo_assist.clock import utc_now
from woo_assist.console import Console
from woo_assist.db.tables.stores import StoreRow
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.remedy_book import RemedyBook
from woo_assist.telemetry.events import Scope
from woo_assist.tools.catalog import CATALOG
from woo_assist.tools.definition import BuiltinTools
from woo_assist.woo.connection import Credentials, StoreConnection
from woo_assist.woo.reader import StoreReader

TLS = httpx.create_ssl_context()


class Toolbox:
    def __init__(self, url, key, secret, clock=utc_now, store=None):
        self.api = httpx.Client(base_url=f"{url}/wp-json/", auth=(key, secret), verify=TLS, timeout=60)
        self.clock = clock
        self.wait = (runner := asyncio.Runner()).run
        self._runner = runner
        self._closing = ExitStack()
        self._credentials = Credentials(key, secret)
        self._connection = StoreConnection(url, self._credentials, TLS)
        self.reader = StoreReader(self._connection)
        self.store = store or self.wait(fetch_profile(self.reader))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._closing.close()
        self.wait(self._connection.aclose())
        self._runner.close()
        self.api.close()

    def refresh_profile(self):
        self.store = self.wait(fetch_profile(self.reader))

    def context(self, known=None):
        book = RemedyBook(self._console.services.db, "shop") if "_console" in vars(self) else None
        return ToolContext(self.reader, self.store, "staff", self.clock, known, remedy_book=book)

    def tool(self, name, context=None):
        return next(tool for tool in BuiltinTools(context or self.context(), CATALOG).tools() if tool.name == name)

    def run(self, name, context=None, /, **arguments):
        return self.wait(self.tool(name, context).run(arguments))

    def plan(self, name, context=None, /, **arguments):
        return self.wait(self.tool(name, context).plan(arguments))

    def apply(self, plan):
        """File the plan as a turn does, and approve it as an admin. Gives the result for each record."""
        console = self._console
        with console.services.db.write() as session:
            session.get_one(StoreRow, "shop").profile = self.store.model_dump(mode="json")
        origin = Origin("staff", Scope("shop"))
        filed = console.services.background.run(FilingPolicy(console.services, origin).propose(plan))
        return console.as_user("staff").approvals.approve(filed.proposal_id).results

    @cached_property
    def _console(self):
        folder = Path(self._closing.enter_context(TemporaryDirectory()))
        environment = self._closing.enter_context(started_installation(folder / "home"))
        console = self._closing.enter_context(Console(environment=environment, clock=lambda: self.clock()))
        add_account(console, "staff", "admin")
        add_store(console, "shop", self.reader, credentials=self._credentials)
        return console
