"""Chat completions, which nearly every endpoint speaks, each a little differently."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from woo_assist.agent.messages import AssistantMessage, ToolCall, ToolMessage
from woo_assist.llm.apis.base import Api, ModelRequest, StreamedReply, valid_text
from woo_assist.llm.failures import Quirk, decode
from woo_assist.llm.usage import count, usage_of
from woo_assist.llm.wire import WireMessage
from woo_assist.values import JsonObject, compact_json

_REASONING_FIELDS = ("reasoning_content", "reasoning")


def _body(request: ModelRequest) -> JsonObject:
    messages = [_message(message) for message in request.messages]
    if Quirk.WANTS_REASONING_EVERYWHERE in request.quirks or any("reasoning_content" in each for each in messages):
        messages = [{"reasoning_content": ""} | each if each["role"] == "assistant" else each for each in messages]
    asks_usage = request.extra_fields.get("stream", True) and Quirk.REFUSES_USAGE_OPTION not in request.quirks
    form = {"name": "answer", "strict": True, "schema": request.schema}
    # No max_tokens: newer OpenAI models refuse it.
    return {
        "stream": True,
        "stream_options": {"include_usage": True} if asks_usage else None,
        "response_format": {"type": "json_schema", "json_schema": form} if request.schema else None,
        "temperature": request.temperature,
        **request.extra_fields,
        "model": request.model,
        "messages": [{"role": "system", "content": request.prompt}, *messages] if request.prompt else messages,
        "tools": [tool.as_function() for tool in request.tools] if request.may_call else None,
    }


def _message(message: WireMessage) -> JsonObject:
    match message:
        case ToolMessage():
            return {"role": "tool", "tool_call_id": message.call_id, "content": message.content}
        case AssistantMessage() if message.calls:
            calls = [_call(call) for call in message.calls]
            return message.echo | {"role": "assistant", "content": message.text or None, "tool_calls": calls}
        case _:
            return {"role": message.role, "content": message.text}


def _call(call: ToolCall) -> JsonObject:
    return call.echo | {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}


@dataclass
class _PartialCall:
    id: str
    index: object
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    echo: JsonObject = field(default_factory=dict)


class _CompletionsReply(StreamedReply):
    def __init__(self, tool_names: Collection[str]) -> None:
        super().__init__(tool_names)
        self._calls: list[_PartialCall] = []
        self._reasoning: dict[str, list[str]] = {}
        self._echo: JsonObject = {}

    def _take_event(self, event: Any) -> str:
        if usage := event.get("usage"):
            self._add_usage(usage, event.get("system_fingerprint"))
        choices = event.get("choices")
        return self._add_choice(choices[0]) if choices else ""

    def _take_whole(self, body: Any) -> str:
        if not body["choices"]:
            raise ValueError("no choices")
        return self._take_event(body)

    def _calls_and_echo(self) -> tuple[list[ToolCall], JsonObject]:
        calls = [ToolCall(call.id, call.name, "".join(call.arguments), call.echo) for call in self._calls]
        return calls, {name: valid_text("".join(pieces)) for name, pieces in self._reasoning.items()} | self._echo

    def _add_usage(self, usage: JsonObject, fingerprint: object) -> None:
        sent, details = count(usage, "prompt_tokens"), usage.get("prompt_tokens_details")
        cached = count(details, "cached_tokens") or count(usage, "prompt_cache_hit_tokens", "cache_read_input_tokens")
        written = count(details, "cache_write_tokens") or count(usage, "cache_creation_input_tokens")
        if cached + written > sent:  # Some gateways leave them out of the count.
            sent += cached + written
        # Gemini bills reasoning as output, and counts it only in the total.
        output = max(count(usage, "completion_tokens"), count(usage, "total_tokens") - sent)
        self.usage = usage_of(sent, output, cached, written)
        self.drops_messages = fingerprint == "fp_ollama"
        self.may_cut_prompts = self.drops_messages or "prompt_tokens_details" not in usage

    def _add_choice(self, choice: JsonObject) -> str:
        self.ending = str(choice.get("finish_reason") or self.ending)
        delta = choice.get("delta") or choice.get("message")
        if not delta:
            return ""
        for part in delta.get("tool_calls") or ():
            self._add_call(part, whole="delta" not in choice)
        self._add_echo(delta)
        self.begun = self.begun or bool(self._calls or self._reasoning)
        content = delta.get("content") or delta.get("refusal") or ""
        if isinstance(content, list):  # Mistral's reasoning models send typed parts.
            return "".join(part["text"] for part in content if part.get("type") == "text")
        return content

    def _add_echo(self, delta: JsonObject) -> None:
        for name in _REASONING_FIELDS:
            if isinstance(delta.get(name), str):
                self._reasoning.setdefault(name, []).append(delta[name])
        for detail in delta.get("reasoning_details") or ():
            _merge_detail(self._echo.setdefault("reasoning_details", []), detail)
        if extra := delta.get("extra_content"):
            self._echo["extra_content"] = extra

    def _add_call(self, part: JsonObject, *, whole: bool) -> None:
        function = part.get("function") or {}
        call_id, index, name = str(part.get("id") or ""), part.get("index"), str(function.get("name") or "")
        call = None if whole else self._continued(call_id, index, name)
        if call is None:
            self._calls.append(call := _PartialCall(call_id, index))
        call.id = call.id or call_id
        if name != call.name:  # Some servers repeat the name in every delta.
            call.name += name
        arguments = function.get("arguments")
        if arguments not in (None, ""):
            call.arguments.append(arguments if isinstance(arguments, str) else compact_json(arguments))
        if extra := part.get("extra_content"):
            call.echo["extra_content"] = extra

    def _continued(self, call_id: str, index: object, name: str) -> _PartialCall | None:
        """The call that a delta adds to. Gemini gives every call index 0 or none, so a new id is a new call."""
        for call in reversed(self._calls):
            if (index is None or index == call.index) and (not call_id or call.id in (call_id, "")):
                is_another = name and not call_id and isinstance(decode("".join(call.arguments)), dict)
                return None if is_another else call
        return None


def _merge_detail(details: list[JsonObject], detail: JsonObject) -> None:
    """OpenRouter streams a reasoning block in pieces, and its signature holds only for the whole."""
    key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail.get("type", ""))
    last = details[-1] if details else {}
    if key and all(last.get(same) == detail.get(same) for same in ("type", "index")):
        joined = (last.get(key) or "") + (detail.get(key) or "")
        last.update({name: value for name, value in detail.items() if value}, **{key: joined})
    else:
        details.append(detail)


COMPLETIONS = Api("chat", "chat/completions", _body, _CompletionsReply)
