"""Anthropic's Messages API, with the catalog and the prompt marked for caching."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import groupby
from typing import Any

from woo_assist.agent.messages import AssistantMessage, ToolCall, ToolMessage
from woo_assist.llm.apis.base import Api, ModelRequest, StreamedReply, place_reasoning, valid_text
from woo_assist.llm.usage import count, usage_of
from woo_assist.llm.wire import WireMessage
from woo_assist.values import JsonObject, compact_json

_MAX_TOKENS = 8192
"""The protocol demands a limit, and reasoning counts toward it."""
_CACHED = {"cache_control": {"type": "ephemeral"}}
_FIELD_OF_DELTA = {"thinking_delta": "thinking", "signature_delta": "signature", "input_json_delta": "partial_json"}


def _headers(token: str | None) -> dict[str, str]:
    return {"anthropic-version": "2023-06-01"} | ({"x-api-key": token} if token else {})


def _body(request: ModelRequest) -> JsonObject:
    tools = [{"name": t.name, "description": t.description, "input_schema": t.parameters} for t in request.tools]
    prompt: JsonObject = {"type": "text", "text": request.prompt}
    if tools:  # A write to the cache costs extra, and a one-shot call would never read it.
        tools[-1] |= _CACHED
        prompt |= _CACHED
    by_role = groupby(request.messages, lambda message: "assistant" if message.role == "assistant" else "user")
    return {
        "stream": True,
        "max_tokens": _MAX_TOKENS,
        **request.extra_fields,
        **request.with_format("output_config", {"type": "json_schema", "schema": _supported(request.schema)}),
        "model": request.model,
        "system": [prompt] if request.prompt else None,
        "messages": [
            {"role": role, "content": [block for message in messages for block in _blocks(message)]}
            for role, messages in by_role
        ],
        # Reasoning is signed together with the tools that were on offer, so they stay even when none may be called.
        "tools": tools or None,
        **({} if request.may_call else {"tool_choice": {"type": "none"}}),
    }


def _supported(schema: Any) -> Any:
    """Anthropic refuses a schema that limits an array's length."""
    if isinstance(schema, dict):
        return {name: _supported(value) for name, value in schema.items() if name != "maxItems"}
    return [_supported(each) for each in schema] if isinstance(schema, list) else schema


def _blocks(message: WireMessage) -> Iterator[JsonObject]:
    match message:
        case ToolMessage():
            result = {"tool_use_id": message.call_id, "content": message.content, "is_error": not message.ok}
            yield {"type": "tool_result", **result}
        case AssistantMessage():
            yield from message.echo.get("before", ())
            if message.text:
                yield {"type": "text", "text": message.text}
            for call in message.calls:
                yield from call.echo.get("before", ())
                yield {"type": "tool_use", "id": call.id, "name": call.name, "input": json.loads(call.arguments)}
        case _:
            yield {"type": "text", "text": message.text}


class _MessagesReply(StreamedReply):
    def __init__(self, tool_names: Collection[str]) -> None:
        super().__init__(tool_names)
        self._blocks: dict[int, JsonObject] = {}
        self._pieces: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
        self._counts: JsonObject = {}

    def _take_event(self, event: Any) -> str:
        match event["type"]:
            case "message_start":
                self._add_usage(event["message"].get("usage"))
            case "content_block_start":
                self.begun = True
                self._blocks[event["index"]] = event["content_block"]
                return str(event["content_block"].get("text", ""))
            case "content_block_delta":
                delta = event["delta"]
                if name := _FIELD_OF_DELTA.get(delta["type"]):
                    self._pieces[event["index"], name].append(delta[name])
                return str(delta.get("text", ""))
            case "message_delta":
                self.ending = str(event["delta"].get("stop_reason") or self.ending)
                self._add_usage(event.get("usage"))
            case "message_stop":
                self.closed = True
        return ""

    def _take_whole(self, body: Any) -> str:
        self.ending = str(body["stop_reason"] or "")
        self._add_usage(body.get("usage"))
        # Of a call that was cut off, the endpoint gives as much as it could parse.
        self._blocks = dict(enumerate(body["content"][:-1] if self.cut_off else body["content"]))
        return "".join(block.get("text", "") for block in body["content"])

    def _calls_and_echo(self) -> tuple[list[ToolCall], JsonObject]:
        parts: list[JsonObject | ToolCall | None] = []
        for index, block in self._blocks.items():
            if block["type"] == "tool_use":
                given = compact_json(block["input"]) if block.get("input") else ""
                parts.append(ToolCall(block["id"], block["name"], self._whole(index, "partial_json") or given))
            elif block["type"] == "thinking":
                parts.append(block | {name: self._whole(index, name) for name in ("thinking", "signature")})
            else:
                parts.append(block if block["type"] == "redacted_thinking" else None)
        return place_reasoning(parts)

    def _whole(self, index: int, name: str) -> str:
        return valid_text("".join([self._blocks[index].get(name) or "", *self._pieces[index, name]]))

    def _add_usage(self, usage: JsonObject | None) -> None:
        """Later counts replace earlier ones. `input_tokens` leaves out what came from the cache or went to it."""
        counts = self._counts = self._counts | {name: n for name, n in (usage or {}).items() if n is not None}
        cached, written = count(counts, "cache_read_input_tokens"), count(counts, "cache_creation_input_tokens")
        sent = count(counts, "input_tokens") + cached + written
        self.usage = usage_of(sent, count(counts, "output_tokens"), cached, written)
        self.may_cut_prompts = "cache_read_input_tokens" not in counts


MESSAGES = Api("messages", "messages", _body, _MessagesReply, _headers)
