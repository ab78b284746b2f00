"""Reads an endpoint's token counts, and tells from them whether it dropped part of the prompt."""

import re
from collections.abc import Sequence

from woo_assist.agent.chat_service import Usage
from woo_assist.agent.messages import Message, ToolMessage
from woo_assist.agent.tools import ToolSpec
from woo_assist.values import compact_json

_WORD = re.compile(r"[^\W_]+")
_USUAL_BYTES_PER_TOKEN = 4
_MANY_BYTES_PER_TOKEN = 6
# Newer versions of Ollama keep half of the context and three tokens: 2,051 of 4,096.
_FULL_CONTEXTS = {size + slack for size in (2048, 4096, 8192, 16384, 32768) for slack in range(-1, 4)}


def count(counts: object, *names: str) -> int:
    """The first of these that the endpoint gave as a count above zero."""
    values = map(counts.get, names) if isinstance(counts, dict) else ()
    return next((value for value in values if isinstance(value, int) and value > 0), 0)


def usage_of(sent: int, output: int, cached: int, cache_written: int) -> Usage | None:
    """An endpoint that does not count gives zeros."""
    return Usage(sent, output, cached, cache_written) if sent or output else None


def was_prompt_cut(
    counted: int, messages: Sequence[Message], tools: Sequence[ToolSpec], request_bytes: int, *, may_cut: bool
) -> bool:
    if not counted or counted * _USUAL_BYTES_PER_TOKEN >= request_bytes:
        return False
    # A prompt a little too long is cut to the context's size, which no ratio shows. Other servers may land on that
    # number honestly.
    if may_cut and counted in _FULL_CONTEXTS:
        return True
    # Counting words costs a millisecond, so it is done only for a count that looks low.
    return counted * _MANY_BYTES_PER_TOKEN < request_bytes and counted < _fewest_tokens(messages, tools)


def was_message_dropped(growth: int, added: Sequence[Message]) -> bool:
    """Whether the count grew, since the call before, by less than the messages that were added must take."""
    return growth < _fewest_tokens(added, ())


def _fewest_tokens(messages: Sequence[Message], tools: Sequence[ToolSpec]) -> float:
    """Hardly any token spans two words. OpenAI rewrites schemas tersely, so their words count half."""
    said = sum(len(_WORD.findall(each.content if isinstance(each, ToolMessage) else each.text)) for each in messages)
    return 0.9 * said + 0.5 * len(_WORD.findall(compact_json([tool.as_function() for tool in tools])))
