"""The chat service that streams from a chat-completions endpoint."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from itertools import count

import httpx
from httpx_sse import EventSource

from woo_assist.agent.chat_service import ChatError, ChatEvent, TextDelta
from woo_assist.agent.messages import Message
from woo_assist.agent.tools import ToolSpec
from woo_assist.agent.values import JsonObject, compact_json
from woo_assist.clock import Clock, utc_now
from woo_assist.llm.endpoint import Answer, Endpoint, RequestOptions
from woo_assist.llm.failures import Transient, UsageOptionRefused, decode, invalid_stream, is_error
from woo_assist.llm.reply import StreamedReply
from woo_assist.llm.usage import read_usage, was_prompt_cut
from woo_assist.llm.wire import wire_messages

RETRY_DELAYS = (0.5, 2.0)
LONGEST_WAIT = 30.0
_CLOSING_GRACE = 0.25


class CompletionsChat:
    def __init__(
        self,
        endpoint: Endpoint,
        model: str,
        options: RequestOptions,
        *,
        sleep: Callable[[float], Awaitable[object]] = asyncio.sleep,
        clock: Clock = utc_now,
    ) -> None:
        self._endpoint = endpoint
        self._model = model
        self._options = options
        self._sleep = sleep
        self._clock = clock

    async def stream(self, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> AsyncGenerator[ChatEvent, None]:
        retries = count()
        while True:
            request = self._request(messages, tools)
            body = compact_json(request).encode(errors="replace")
            reply = StreamedReply({tool.name for tool in tools})
            try:
                async with (
                    self._endpoint.open("chat/completions", self._options, body) as answer,
                    aclosing(_read(answer, reply)) as deltas,
                ):
                    async for delta in deltas:
                        yield delta
                break
            except UsageOptionRefused:
                if reply.begun or "stream_options" not in request or "stream_options" in self._options.extra_fields:
                    raise
                self._endpoint.takes_usage_option = False
            except Transient as failure:
                if reply.begun:
                    raise
                await self._sleep(self._delay(failure, next(retries)))

        text, finished = reply.finish()
        if text:
            yield TextDelta(text)
        prompt_cut = was_prompt_cut(reply.usage, reply.fingerprint, request, len(body))
        yield replace(finished, usage=read_usage(reply.usage), prompt_cut=prompt_cut)

    def _request(self, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> JsonObject:
        # No max_tokens and no temperature: newer OpenAI models refuse them.
        fields: JsonObject = {"stream": True}
        extra = self._options.extra_fields
        if self._endpoint.takes_usage_option and extra.get("stream", True):
            fields["stream_options"] = {"include_usage": True}
        fields |= extra | {"model": self._model, "messages": wire_messages(messages)}
        fields["tools"] = [tool.as_function() for tool in tools]
        if not tools:  # OpenAI refuses an empty list, and these two without one.
            fields |= dict.fromkeys(("tools", "tool_choice", "parallel_tool_calls"))
        return {name: value for name, value in fields.items() if value is not None}

    def _delay(self, failure: Transient, retries: int) -> float:
        """How long to wait before trying again. Raises the failure if that is not worth it."""
        asked = self._seconds(failure.retry_after)
        if asked is not None and asked > LONGEST_WAIT:
            raise ChatError(failure.kind, f"{failure} It asks for a wait of {asked:.0f} seconds.")
        if retries >= len(RETRY_DELAYS):
            raise failure
        return RETRY_DELAYS[retries] if asked is None else asked

    def _seconds(self, retry_after: str) -> float | None:
        with suppress(ValueError):
            return max(0.0, float(retry_after))
        with suppress(ValueError, TypeError):
            return max(0.0, (parsedate_to_datetime(retry_after) - self._clock()).total_seconds())
        return None


async def _read(answer: Answer, reply: StreamedReply) -> AsyncGenerator[TextDelta, None]:
    """Feed the body to the reply. It is read as events whatever its content type, which proxies get wrong."""
    unframed = bytearray()
    chunks, done = 0, False

    async def pieces() -> AsyncIterator[bytes]:
        try:
            async for piece in answer.body:
                if not chunks:
                    unframed.extend(piece)
                yield piece
        except httpx.TransportError:
            if not reply.finish_reason:  # After that, only the token counts are lost.
                raise
        else:
            yield b"\n\n"  # The last event may lack its blank line.

    source = httpx.Response(200, headers={"content-type": "text/event-stream"}, content=pieces())
    async with aclosing(EventSource(source).aiter_sse()) as events:
        async for event in events:
            data = event.data.strip()
            if done := data == "[DONE]":
                await _drain(events)
                break
            if not data or event.event == "ping":
                continue
            chunk = decode(data)
            if event.event == "error" or is_error(chunk):
                raise answer.error(chunk or {"message": data})
            if chunk is None:
                # Skipping it could drop a digit from an order number or a price.
                raise invalid_stream("had a part that could not be read")
            chunks += 1
            if text := reply.add(chunk):
                yield TextDelta(text)

    if not chunks:
        whole = decode(unframed)
        if is_error(whole):
            raise answer.error(whole)
        if not (isinstance(whole, dict) and whole.get("choices")):
            raise invalid_stream("was empty" if done or not unframed.strip() else "was not a chat stream")
        if text := reply.add(whole):
            yield TextDelta(text)
    elif not (reply.finish_reason or (done and reply.begun)):
        raise invalid_stream("stopped before it was finished")


async def _drain(events: AsyncIterator[object]) -> None:
    """Only a response read to its end leaves a connection that can be used again."""
    with suppress(TimeoutError, httpx.HTTPError):
        async with asyncio.timeout(_CLOSING_GRACE):
            async for _ in events:
                pass
