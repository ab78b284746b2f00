"""Ollama's own protocol. Only here can a request ask for a context that holds a whole turn."""

import json
from collections.abc import Collection
from typing import Any

from woo_assist.agent.messages import AssistantMessage, ToolCall, ToolMessage
from woo_assist.llm.apis.base import Api, ModelRequest, StreamedReply, valid_text
from woo_assist.llm.usage import count, usage_of
from woo_assist.llm.wire import WireMessage
from woo_assist.values import JsonObject, compact_json

CONTEXT_TOKENS = 16_384
"""The same in every request: Ollama loads the model again whenever it changes."""


def _body(request: ModelRequest) -> JsonObject:
    messages = [_message(message) for message in request.messages]
    theirs = request.extra_fields.get("options")
    options = {"num_ctx": CONTEXT_TOKENS, "temperature": request.temperature}
    options |= theirs if isinstance(theirs, dict) else {}
    return {
        "stream": True,
        # With these off, Ollama refuses a prompt that is too long. By default it silently drops a part of it.
        "truncate": False,
        "shift": False,
        "format": request.schema,
        **request.extra_fields,
        "options": {name: value for name, value in options.items() if value is not None},
        "model": request.model,
        "messages": [{"role": "system", "content": request.prompt}, *messages] if request.prompt else messages,
        "tools": [tool.as_function() for tool in request.tools] if request.may_call else None,
    }


def _message(message: WireMessage) -> JsonObject:
    match message:
        case ToolMessage():
            answers = {"tool_call_id": message.call_id, "tool_name": message.name}
            return {"role": "tool", **answers, "content": message.content}
        case AssistantMessage() if message.calls:
            calls = [
                {"id": call.id, "function": {"name": call.name, "arguments": json.loads(call.arguments)}}
                for call in message.calls
            ]
            return message.echo | {"role": "assistant", "content": message.text, "tool_calls": calls}
        case _:
            return {"role": message.role, "content": message.text}


class _OllamaReply(StreamedReply):
    def __init__(self, tool_names: Collection[str]) -> None:
        super().__init__(tool_names)
        self._calls: list[JsonObject] = []
        self._reasoning: list[str] = []

    def _take_event(self, event: Any) -> str:
        message = event["message"]
        self._calls += message.get("tool_calls") or ()
        if message.get("thinking"):
            self._reasoning.append(message["thinking"])
        self.begun = self.begun or bool(self._calls or self._reasoning)
        if event.get("done"):
            self.closed, self.ending = True, str(event.get("done_reason") or "stop")
            self.usage = usage_of(count(event, "prompt_eval_count"), count(event, "eval_count"), 0, 0)
        return str(message.get("content") or "")

    def _take_whole(self, body: Any) -> str:
        return self._take_event(body)

    def _calls_and_echo(self) -> tuple[list[ToolCall], JsonObject]:
        calls = []
        for call in self._calls:
            function = call["function"]
            calls.append(ToolCall(call.get("id") or "", function["name"], compact_json(function["arguments"] or {})))
        return calls, {"thinking": valid_text("".join(self._reasoning))} if self._reasoning else {}


OLLAMA = Api("ollama", "api/chat", _body, _OllamaReply, models_route="api/tags", streams_lines=True)
