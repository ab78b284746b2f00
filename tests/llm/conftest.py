import asyncio
import ssl
from dataclasses import dataclass
from datetime import UTC, datetime

import pytest

from tests.support.endpoint import ScriptedEndpoint
from woo_assist.agent.chat_service import ChatError
from woo_assist.agent.messages import UserMessage
from woo_assist.agent.tools import ToolSpec
from woo_assist.llm.chat import ModelChat
from woo_assist.llm.endpoint import Endpoint, RequestOptions, StaticToken

TOOLS = (ToolSpec("orders_get", "One order.", {"type": "object", "properties": {"order": {"type": "string"}}}),)


@dataclass
class Answered:
    events: list

    @property
    def text(self):
        return "".join(event.text for event in self.events[:-1])

    @property
    def end(self):
        return self.events[-1]

    @property
    def calls(self):
        return [(call.name, call.arguments) for call in self.end.calls]


class Client:
    """The real client, driven from a synchronous test."""

    key = "sk-test-0123456789abcdef"
    tools = TOOLS

    def __init__(self, server, wait):
        self.server, self.wait, self.slept, self.endpoint = server, wait, [], None
        self.connect(server.url)

    def connect(self, url, tokens=None, api="chat"):
        if self.endpoint:
            self.wait(self.endpoint.aclose())
        self.endpoint = Endpoint(url, tokens or StaticToken(self.key), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), api)

    def service(self, model="test-model", stand_ins=(), **options):
        async def sleep(seconds):
            self.slept.append(seconds)

        now = datetime(2026, 3, 2, 12, tzinfo=UTC)
        return ModelChat(
            self.endpoint, model, RequestOptions(**options), stand_ins=stand_ins, sleep=sleep, clock=lambda: now
        )

    async def collect(self, messages=None, tools=TOOLS, **options):
        stream = self.service(**options).stream(messages or [UserMessage("Hi")], tools)
        return Answered([event async for event in stream])

    def answer(self, *steps, **options):
        self.server.script(*steps)
        return self.wait(self.collect(**options))

    def failure(self, *steps, **options):
        with pytest.raises(ChatError) as raised:
            self.answer(*steps, **options)
        assert self.key not in str(raised.value)
        return raised.value

    @property
    def sent(self):
        return self.server.requests[-1]


@pytest.fixture
def client():
    with ScriptedEndpoint() as server, asyncio.Runner() as runner:
        client = Client(server, runner.run)
        yield client
        runner.run(client.endpoint.aclose())
