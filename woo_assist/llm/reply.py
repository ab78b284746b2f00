"""Puts a reply together from its chunks."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from woo_assist.agent.chat_service import ChatError, ErrorKind, ReplyFinished
from woo_assist.agent.messages import ToolCall, new_call_id
from woo_assist.agent.values import JsonObject, compact_json
from woo_assist.llm.failures import decode, invalid_stream
from woo_assist.llm.reply_text import CallHold, ThinkingFilter

_REASONING_FIELDS = ("reasoning_content", "reasoning")


@dataclass
class _PartialCall:
    id: str
    index: object
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    echo: JsonObject = field(default_factory=dict)


class StreamedReply:
    def __init__(self, tool_names: Collection[str]) -> None:
        self.begun = False
        """The model has produced something, so the request must not be sent again."""
        self.finish_reason = ""
        self.usage: JsonObject = {}
        self.fingerprint = ""
        self._thinking = ThinkingFilter()
        self._hold = CallHold(tool_names)
        self._calls: list[_PartialCall] = []
        self._reasoning: dict[str, list[str]] = {}
        self._echo: JsonObject = {}

    def add(self, chunk: Any) -> str:
        """Take a chunk, or a whole unstreamed completion, and give the text that it adds to the reply."""
        try:
            if usage := chunk.get("usage"):
                self.usage, self.fingerprint = dict(usage), str(chunk.get("system_fingerprint"))
            choices = chunk.get("choices")
            return self._add_choice(choices[0]) if choices else ""
        except (AttributeError, TypeError, KeyError, ValueError):
            raise invalid_stream("had a part that is not in the chat-completions format") from None

    def finish(self) -> tuple[str, ReplyFinished]:
        """The text that was held back, and the reply but for its usage."""
        if self.finish_reason == "content_filter":
            message = "The provider's content filter stopped the reply. Word the request differently."
            raise ChatError(ErrorKind.VALIDATION_ERROR, message)
        if self.finish_reason == "error":
            raise ChatError(ErrorKind.SERVER_ERROR, "The model failed in the middle of its reply. Try again.")
        cut_off = self.finish_reason == "length"
        text = self._hold.feed(self._thinking.flush())
        written = None if cut_off else self._hold.take_call()
        # A call cut off before its arguments would pass for a call without any.
        calls = tuple(_complete(call) for call in self._calls if not cut_off or "".join(call.arguments).strip())
        echo = {name: _valid("".join(pieces)) for name, pieces in self._reasoning.items()} | self._echo
        if written and not calls:
            return text, ReplyFinished((written,), echo, call_was_text=True)
        return text + self._hold.flush(), ReplyFinished(calls, echo, cut_off=cut_off)

    def _add_choice(self, choice: JsonObject) -> str:
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        delta = choice.get("delta") or choice.get("message")
        if not delta:
            return ""
        for part in delta.get("tool_calls") or ():
            self._add_call(part, whole="delta" not in choice)
        self._add_echo(delta)
        content = delta.get("content") or delta.get("refusal") or ""
        if isinstance(content, list):  # Mistral's reasoning models send typed parts.
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        self.begun = self.begun or bool(content or self._calls or self._reasoning)
        return self._hold.feed(self._thinking.feed(_valid(content))) if content else ""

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


def _complete(call: _PartialCall) -> ToolCall:
    arguments = _valid("".join(call.arguments))
    return ToolCall(call.id or new_call_id(), _valid(call.name), arguments if arguments.strip() else "{}", call.echo)


def _merge_detail(details: list[JsonObject], detail: JsonObject) -> None:
    """OpenRouter streams a reasoning block in pieces, and its signature holds only for the whole."""
    key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail.get("type", ""))
    last = details[-1] if details else {}
    if key and all(last.get(same) == detail.get(same) for same in ("type", "index")):
        joined = (last.get(key) or "") + (detail.get(key) or "")
        last.update({name: value for name, value in detail.items() if value}, **{key: joined})
    else:
        details.append(detail)


def _valid(text: str) -> str:
    """JSON can carry half a surrogate pair, which no database stores."""
    return text if text.isascii() else text.encode(errors="replace").decode()
