"""Reads an endpoint's token counts, and tells from them whether it dropped part of the prompt."""

import re
from collections.abc import Iterator

from woo_assist.agent.chat_service import Usage
from woo_assist.agent.values import JsonObject, compact_json

PROMPT_CUT_ADVICE = (
    "The model's server dropped part of the prompt, so answers will be unreliable. Give the model a context of at "
    "least 16,384 tokens: for Ollama, restart it with OLLAMA_CONTEXT_LENGTH=16384."
)
_WORD = re.compile(r"[^\W_]+")
_USUAL_BYTES_PER_TOKEN = 4
_MANY_BYTES_PER_TOKEN = 6
_FULL_CONTEXTS = {size + slack for size in (2048, 4096, 8192, 16384, 32768) for slack in (-1, 0, 1, 2)}


def read_usage(usage: JsonObject) -> Usage | None:
    counted = Usage(_count(usage, "prompt_tokens"), _count(usage, "completion_tokens"))
    return counted if counted != Usage(0, 0) else None


def was_prompt_cut(usage: JsonObject, fingerprint: str, request: JsonObject, request_bytes: int) -> bool:
    counted = _count(usage, "prompt_tokens")
    if not counted or counted * _USUAL_BYTES_PER_TOKEN >= request_bytes:
        return False
    # A prompt a little too long is cut to the context's size, which no ratio shows. Servers that itemise their count
    # refuse such a prompt instead, and may land on that number honestly.
    if counted in _FULL_CONTEXTS and (fingerprint == "fp_ollama" or "prompt_tokens_details" not in usage):
        return True
    # Some gateways leave cached tokens out of the count. Adding them twice can only miss an alarm.
    cached = _count(usage.get("prompt_tokens_details"), "cached_tokens") + sum(
        _count(usage, name) for name in ("cache_read_input_tokens", "cache_creation_input_tokens")
    )
    # Counting words costs a millisecond, so it is done only for a count that looks low.
    looks_low = (counted + cached) * _MANY_BYTES_PER_TOKEN < request_bytes
    return looks_low and counted + cached < _fewest_tokens(request)


def _fewest_tokens(request: JsonObject) -> float:
    """Hardly any token spans two words. OpenAI rewrites schemas tersely, so their words count half."""
    said = sum(len(_WORD.findall(text)) for text in _texts(request))
    return 0.9 * said + 0.5 * len(_WORD.findall(compact_json(request.get("tools", []))))


def _texts(request: JsonObject) -> Iterator[str]:
    return (message["content"] or "" for message in request["messages"])


def _count(counts: object, name: str) -> int:
    value = counts.get(name) if isinstance(counts, dict) else None
    return value if isinstance(value, int) and value > 0 else 0
