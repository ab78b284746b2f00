"""The usual turn in bare httpx, openai-agents and pydantic-ai: the same prompt, catalog, requests and streaming.

Their tools do the least that gives the same traffic: they send the GETs that ours send, decode the JSON, and return the
text that ours return. They check no arguments, build no cards and check no output.
"""

import asyncio
import json
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

import agents
import httpx
import pydantic_ai
from openai import AsyncOpenAI
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from bench.scripts import MODEL

Contender = Callable[[], Awaitable[str]]
"""Runs the turn once, and gives the text that was streamed."""


@dataclass(frozen=True)
class Recording:
    """One turn of ours, for the others to repeat."""

    model_url: str
    prompt: str
    briefing: str
    question: str
    catalog: list[dict]
    reads: dict[str, list[str]]
    """By tool, the URLs that it read."""
    results: dict[str, str]

    @property
    def history(self) -> list[dict]:
        return [{"role": "user", "content": text} for text in (self.briefing, self.question)]

    async def run_tool(self, store: httpx.AsyncClient, name: str) -> str:
        async def read(url: str) -> object:
            return (await store.get(f"{url}&_nocache={secrets.token_hex(6)}")).raise_for_status().json()

        await asyncio.gather(*map(read, self.reads[name]))
        return self.results[name]


def bare_httpx(turn: Recording, store: httpx.AsyncClient, model: httpx.AsyncClient) -> Contender:
    async def ask(messages: list[dict]) -> tuple[str, list[dict]]:
        body = {"model": MODEL, "messages": messages, "tools": turn.catalog}
        body |= {"stream": True, "stream_options": {"include_usage": True}}
        text, calls = "", []
        async with model.stream("POST", f"{turn.model_url}/chat/completions", json=body) as response:
            async for line in response.aiter_lines():
                for choice in json.loads(line[6:])["choices"] if line.startswith("data: {") else ():
                    text += choice["delta"].get("content", "")
                    for part in choice["delta"].get("tool_calls", ()):
                        if "id" in part:
                            calls.append(part | {"function": part["function"] | {"arguments": ""}})
                        calls[part["index"]]["function"]["arguments"] += part["function"].get("arguments", "")
        return text, calls

    async def run() -> str:
        messages = [{"role": "system", "content": turn.prompt}, *turn.history]
        while True:
            text, calls = await ask(messages)
            if not calls:
                return text
            results = await asyncio.gather(*(turn.run_tool(store, call["function"]["name"]) for call in calls))
            messages.append({"role": "assistant", "content": None, "tool_calls": calls})
            for call, result in zip(calls, results, strict=True):
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})

    return run


def openai_agents(turn: Recording, store: httpx.AsyncClient, client: AsyncOpenAI) -> Contender:
    async def invoke(name: str, _context: object, _arguments: str) -> str:
        return await turn.run_tool(store, name)

    agents.set_tracing_disabled(True)
    tools = [
        agents.FunctionTool(
            f["name"], f["description"], f["parameters"], partial(invoke, f["name"]), strict_json_schema=False
        )
        for f in (tool["function"] for tool in turn.catalog)
    ]
    agent = agents.Agent(
        "assistant",
        instructions=turn.prompt,
        tools=tools,
        model=agents.OpenAIChatCompletionsModel(MODEL, client),
        model_settings=agents.ModelSettings(include_usage=True),
    )

    async def run() -> str:
        text = ""
        async for event in agents.Runner.run_streamed(agent, turn.history).stream_events():
            if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
                text += event.data.delta
        return text

    return run


def pydantic_agent(turn: Recording, store: httpx.AsyncClient, client: AsyncOpenAI) -> Contender:
    def tool(function: dict) -> pydantic_ai.Tool:
        async def invoke(**_arguments: object) -> str:
            return await turn.run_tool(store, function["name"])

        return pydantic_ai.Tool.from_schema(invoke, function["name"], function["description"], function["parameters"])

    pydantic_ai.Agent.instrument_all(False)
    agent = pydantic_ai.Agent(
        OpenAIChatModel(MODEL, provider=OpenAIProvider(openai_client=client)),
        instructions=turn.prompt,
        tools=[tool(each["function"]) for each in turn.catalog],
    )
    briefed = [pydantic_ai.ModelRequest([pydantic_ai.UserPromptPart(turn.briefing)])]

    async def run() -> str:
        async with agent.run_stream(turn.question, message_history=briefed) as result:
            return "".join([piece async for piece in result.stream_text(delta=True, debounce_by=None)])

    return run
