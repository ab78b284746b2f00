"""Keeps what is not reply text out of the reply: reasoning in tags, and a tool call written as text."""

import re
from collections.abc import Collection

from woo_assist.agent.messages import ToolCall, new_call_id
from woo_assist.llm.failures import decode
from woo_assist.values import compact_json

_THINKING_TAGS = ("<think>", "<thinking>", "<thought>")
_THINKING = re.compile("|".join(_THINKING_TAGS))
_WRAPPER = r"\s|```[A-Za-z_]*|</?\|?(?:tool|function|python_tag)[\w=|-]{0,80}>|\[TOOL_CALLS\]"
_OPENING = re.compile(rf"(?:{_WRAPPER})*+")
_CLOSING = re.compile(rf"(?:{_WRAPPER})*+\Z")
_UNFINISHED_OPENING = re.compile(r"`{0,2}|<[\w=|-]{0,90}|\[[A-Z_]{0,10}|\[\s*")
_JSON_START = re.compile(r"(?:\[\s*)?\{")
_NAMING_TAG = re.compile(r"<function=([\w-]+)>")
_LONGEST_OPENING = 200


class ThinkingFilter:
    """Drops `<think>…</think>`, wherever the stream splits the tags."""

    def __init__(self) -> None:
        self._held = ""
        self._closer = ""

    def feed(self, text: str) -> str:
        if not (self._held or self._closer or "<" in text):
            return text
        rest, shown, self._held = self._held + text, "", ""
        while True:
            if self._closer:
                _, closed, after = rest.partition(self._closer)
                if not closed:
                    self._held = rest[-len(self._closer) :]
                    return shown
                rest, self._closer = after, ""
            elif opened := _THINKING.search(rest):
                shown += rest[: opened.start()]
                rest, self._closer = rest[opened.end() :], f"</{opened[0][1:]}"
            else:
                _, bracket, tail = rest.rpartition("<")
                if bracket and any(tag.startswith(f"<{tail}") for tag in _THINKING_TAGS):
                    self._held = f"<{tail}"
                return shown + rest.removesuffix(self._held)

    def flush(self) -> str:
        return "" if self._closer else self._held


class CallHold:
    """Holds back a reply for as long as it may be nothing but a call."""

    def __init__(self, tool_names: Collection[str]) -> None:
        self._tool_names = tool_names
        self._held: list[str] = []
        self._is_prose = False
        self._is_json = False

    def feed(self, text: str) -> str:
        if self._is_prose:
            return text
        self._held.append(text)
        if self._is_json:
            return ""
        start = "".join(self._held).lstrip()
        self._held = [start]
        rest = _OPENING.sub("", start, count=1)
        if self._tool_names and _JSON_START.match(rest):
            self._is_json = True
        elif start and not (self._tool_names and len(start) < _LONGEST_OPENING and _UNFINISHED_OPENING.fullmatch(rest)):
            self._is_prose = True
            return self.flush()
        return ""

    def flush(self) -> str:
        text, self._held = "".join(self._held), []
        return text

    def take_call(self) -> ToolCall | None:
        """The call, if that is all there was. It is then no longer text."""
        text = "".join(self._held)
        rest = _OPENING.sub("", text, count=1)
        end = rest.rfind("]" if rest.startswith("[") else "}") + 1
        written = decode(rest[:end]) if self._is_json and _CLOSING.match(rest, end) else None
        if tag := _NAMING_TAG.search(text.removesuffix(rest)):
            written = {"name": tag[1], "arguments": written}
        call = self._as_call(written)
        if call:
            self._held = []
        return call

    def _as_call(self, written: object) -> ToolCall | None:
        match written:
            case [only] | {"function": dict() as only}:
                return self._as_call(only)
            case {"name": str(name), "arguments": given} | {"name": str(name), "parameters": given}:
                arguments = decode(given) if isinstance(given, str) else given
                if name in self._tool_names and isinstance(arguments, dict):
                    return ToolCall(new_call_id(), name, compact_json(arguments))
        return None
