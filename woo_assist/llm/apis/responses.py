"""OpenAI's Responses API, with nothing stored at the provider."""

from collections.abc import Collection, Iterator
from typing import Any

from woo_assist.agent.messages import AssistantMessage, ToolCall, ToolMessage
from woo_assist.llm.apis.base import Api, ModelRequest, StreamedReply, place_reasoning
from woo_assist.llm.failures import Quirk
from woo_assist.llm.usage import count, usage_of
from woo_assist.llm.wire import WireMessage
from woo_assist.values import JsonObject

_REASONING_FIELDS = ("type", "id", "summary", "content", "encrypted_content")


def _body(request: ModelRequest) -> JsonObject:
    # Left unsaid, `strict` is on, and the model then fills in every optional argument.
    tools = [{"type": "function", **tool.as_function()["function"], "strict": False} for tool in request.tools]
    return {
        "stream": True,
        "include": None if Quirk.REFUSES_ENCRYPTED_REASONING in request.quirks else ["reasoning.encrypted_content"],
        "temperature": request.temperature,
        **request.extra_fields,
        **request.with_format("text", {"type": "json_schema", "name": "answer", "strict": True}),
        "store": False,
        "model": request.model,
        "instructions": request.prompt or None,
        "input": [item for message in request.messages for item in _items(message)],
        "tools": tools if request.may_call else None,
    }


def _items(message: WireMessage) -> Iterator[JsonObject]:
    match message:
        case ToolMessage():
            yield {"type": "function_call_output", "call_id": message.call_id, "output": message.content}
        case AssistantMessage():
            yield from message.echo.get("before", ())
            if message.text:
                phase = {"phase": message.echo["phase"]} if "phase" in message.echo else {}
                yield {"type": "message", "role": "assistant", "content": message.text, **phase}
            for call in message.calls:
                yield from call.echo.get("before", ())
                yield {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
        case _:
            yield {"type": "message", "role": "user", "content": message.text}


class _ResponsesReply(StreamedReply):
    """Text is taken from the deltas, and all else from the finished items."""

    def __init__(self, tool_names: Collection[str]) -> None:
        super().__init__(tool_names)
        self._items: list[JsonObject] = []
        self._has_text = False

    def _take_event(self, event: Any) -> str:
        match event["type"]:
            case "response.output_text.delta" | "response.refusal.delta":
                self._has_text = True
                return str(event["delta"])
            case "response.output_item.added":
                self.begun = True
                return "\n\n" if self._has_text and event["item"]["type"] == "message" else ""
            case "response.output_item.done":
                self._items.append(event["item"])
            case "response.completed" | "response.incomplete":
                return self._take_whole({"status": event["type"].removeprefix("response.")} | event["response"])
        return ""

    def _take_whole(self, body: Any) -> str:
        self.closed = True
        self.ending = str((body.get("incomplete_details") or {}).get("reason") or body["status"])
        self._items = self._items or body.get("output") or []
        usage = body.get("usage") or {}
        details = usage.get("input_tokens_details")
        cached, written = count(details, "cached_tokens"), count(details, "cache_write_tokens")
        self.usage = usage_of(count(usage, "input_tokens"), count(usage, "output_tokens"), cached, written)
        self.may_cut_prompts = not cached
        parts = (part for item in self._items if item["type"] == "message" for part in item["content"])
        return "" if self._has_text else "\n\n".join(part.get("text") or part.get("refusal") or "" for part in parts)

    def _calls_and_echo(self) -> tuple[list[ToolCall], JsonObject]:
        parts: list[JsonObject | ToolCall | None] = []
        phase = None
        for item in self._items:
            if item["type"] == "function_call":
                parts.append(ToolCall(item.get("call_id") or "", item["name"], item["arguments"]))
            elif item["type"] == "message":
                parts.append(None)
                phase = item.get("phase")
            # Reasoning with only an id would be looked for in the provider's store.
            elif item["type"] == "reasoning" and (item.get("encrypted_content") or item.get("content")):
                parts.append({name: item[name] for name in _REASONING_FIELDS if item.get(name) is not None})
        calls, echo = place_reasoning(parts)
        return calls, echo | {"phase": phase} if phase else echo


RESPONSES = Api("responses", "responses", _body, _ResponsesReply)
