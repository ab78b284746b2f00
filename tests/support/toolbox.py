"""Runs the built-in tools against a store, with no console around them."""

import asyncio

import httpx

from woo_assist.clock import utc_now
from woo_assist.tools.catalog import CATALOG, OPERATIONS
from woo_assist.tools.context import ToolContext
from woo_assist.tools.definition import BuiltinTools
from woo_assist.tools.operations import Verdict
from woo_assist.woo.connection import Credentials, StoreConnection
from woo_assist.woo.profile import fetch_first_weekday, fetch_index, fetch_settings
from woo_assist.woo.reader import StoreReader
from woo_assist.woo.writer import StoreWriter

TLS = httpx.create_ssl_context()


async def fetch_profile(reader):
    profile = await fetch_settings(reader, await fetch_index(reader))
    return profile.model_copy(update={"first_weekday": await fetch_first_weekday(reader)})


class Toolbox:
    def __init__(self, url, key, secret, clock=utc_now):
        self.api = httpx.Client(base_url=f"{url}/wp-json/", auth=(key, secret), verify=TLS, timeout=60)
        self.clock = clock
        self.wait = (runner := asyncio.Runner()).run
        self._runner = runner
        self._connection = StoreConnection(url, Credentials(key, secret), TLS)
        self.reader = StoreReader(self._connection)
        self.refresh_profile()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.wait(self._connection.aclose())
        self._runner.close()
        self.api.close()

    def refresh_profile(self):
        self.store = self.wait(fetch_profile(self.reader))

    def context(self, known=None):
        return ToolContext(self.reader, self.store, "staff", self.clock, known)

    def tool(self, name, context=None):
        return next(tool for tool in BuiltinTools(context or self.context(), CATALOG).tools() if tool.name == name)

    def run(self, name, context=None, /, **arguments):
        return self.wait(self.tool(name, context).run(arguments))

    def plan(self, name, context=None, /, **arguments):
        return self.wait(self.tool(name, context).plan(arguments))

    def apply(self, plan):
        """Check that nothing is stale, send, read back and judge. Gives a verdict for each record."""
        chunks = [plan.records[start : start + 10] for start in range(0, len(plan.records), 10)]
        return [verdict for chunk in chunks for verdict in self._apply(chunk)]

    def _apply(self, records):
        operation, context = OPERATIONS[records[0].operation], self.context()
        before = self.wait(operation.observe(records, context))
        for record, values in zip(records, before, strict=True):
            assert {e.field: values[e.field].raw for e in record.expects} == {
                e.field: e.value.raw for e in record.expects
            }
        receipts = self.wait(operation.send(records, context, StoreWriter(self._connection)))
        after = self.wait(operation.observe(records, context))
        return [
            Verdict("failed", receipt.error) if receipt.error else operation.judge(record, was, receipt, now)
            for record, was, receipt, now in zip(records, before, receipts, after, strict=True)
        ]
