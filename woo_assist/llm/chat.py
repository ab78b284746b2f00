"""The chat service that asks a model: one way of sending, retrying and reading, for every protocol."""

import asyncio
import re
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from itertools import count

import httpx
from httpx_sse import EventSource, ServerSentEvent

from woo_assist.agent.chat_service import ChatError, ChatEvent, TextDelta, Usage
from woo_assist.agent.messages import Message
from woo_assist.agent.tools import ToolSpec
from woo_assist.clock import Clock, utc_now
from woo_assist.llm.apis.base import ModelRequest, StreamedReply
from woo_assist.llm.endpoint import Answer, Endpoint, RequestOptions
from woo_assist.llm.failures import (
    MalformedCall,
    NoSuchModel,
    Quirk,
    QuirkRevealed,
    Refused,
    Transient,
    decode,
    invalid_stream,
    is_error,
)
from woo_assist.llm.usage import was_message_dropped, was_prompt_cut
from woo_assist.llm.wire import for_the_wire
from woo_assist.values import JsonObject, compact_json

RETRY_DELAYS = (0.5, 2.0)
LONGEST_WAIT = 30.0
_CLOSING_GRACE = 0.25
# It opens the order to whoever has it. A link that holds one can come in a note or in a customer's message.
# It begins with its plain text, or each request would be tried at every character.
_ORDER_KEY = re.compile(r"wc_order_(?:(?<==wc_order_)|(?<=%3Dwc_order_))[A-Za-z0-9]+")


class ModelChat:
    """Serves one turn or one-shot call."""

    def __init__(
        self,
        endpoint: Endpoint,
        model: str,
        options: RequestOptions,
        *,
        stand_ins: Sequence[str] = (),
        sleep: Callable[[float], Awaitable[object]] = asyncio.sleep,
        clock: Clock = utc_now,
    ) -> None:
        """A stand-in answers only if the endpoint says that it has no such model. Its list of models proves nothing."""
        self.model = model
        self.usages: list[Usage | None] = []
        """One for each call so far: None where it is not known."""
        self._endpoint = endpoint
        self._stand_ins = list(stand_ins)
        self._options = options
        self._sleep = sleep
        self._clock = clock
        self._last_tools: Sequence[ToolSpec] = ()
        self._last_count: tuple[int, int] | None = None
        """How many messages the last call sent, and how many tokens the endpoint counted in them."""

    async def stream(
        self, messages: Sequence[Message], tools: Sequence[ToolSpec], schema: JsonObject | None = None
    ) -> AsyncGenerator[ChatEvent, None]:
        """With a `schema`, the model is held to it and to its likeliest answer, as far as the endpoint can do that."""
        api, retries, usage = self._endpoint.api, count(), Usage(0, 0)
        self._last_tools = tools or self._last_tools
        self.usages.append(None)
        suspected: set[Quirk] = set()
        while True:
            quirks = self._endpoint.quirks[self.model] | suspected
            request = compact_json(self._body(messages, quirks, schema, may_call=bool(tools)))
            body = _ORDER_KEY.sub("withheld", request).encode(errors="replace")
            reply, shown = api.reply({tool.name for tool in tools}), False
            try:
                async with (
                    self._endpoint.open(api.route, self._options, body) as answer,
                    aclosing(_read(answer, reply, lines=api.streams_lines)) as deltas,
                ):
                    async for delta in deltas:
                        shown = True
                        yield delta
                usage += reply.usage or Usage(0, 0)  # A reply that is asked for again was paid for too.
                self.usages[-1] = usage if reply.usage else None
                text, finished = reply.finish()
                break
            except ChatError as failure:
                failure.spent = self.usages[-1]
                if shown or (reply.begun and not isinstance(failure, MalformedCall)):
                    raise
                if isinstance(failure, Refused) and schema and Quirk.REFUSES_SCHEMA not in quirks:
                    suspected.add(Quirk.REFUSES_SCHEMA)  # Each provider words this refusal in its own way.
                else:
                    await self._prepare_retry(failure, quirks, retries)

        self._endpoint.quirks[self.model] |= suspected
        if text:
            yield TextDelta(text)
        prompt_cut = self._was_cut(reply, messages, tools, len(body))
        yield replace(finished, usage=self.usages[-1], prompt_cut=prompt_cut)

    def _was_cut(self, reply: StreamedReply, messages: Sequence[Message], tools: Sequence[ToolSpec], size: int) -> bool:
        counted = reply.usage.prompt_tokens if reply.usage else 0
        before, self._last_count = self._last_count, (len(messages), counted) if counted and tools else None
        if reply.drops_messages and before and self._last_count:
            sent_before, counted_before = before
            if was_message_dropped(counted - counted_before, messages[sent_before:]):
                return True
        return was_prompt_cut(counted, messages, tools, size, may_cut=reply.may_cut_prompts)

    def _body(
        self, messages: Sequence[Message], quirks: set[Quirk], schema: JsonObject | None, *, may_call: bool
    ) -> JsonObject:
        request = ModelRequest(
            self.model,
            *for_the_wire(messages),
            self._last_tools,
            may_call,
            self._options.extra_fields,
            quirks,
            schema=None if Quirk.REFUSES_SCHEMA in quirks else schema,
            temperature=0 if schema and Quirk.REFUSES_TEMPERATURE not in quirks else None,
        )
        fields = self._endpoint.api.body(request)
        if not fields["tools"]:  # These two are refused without tools.
            fields |= dict.fromkeys(("tool_choice", "parallel_tool_calls"))
        return {name: value for name, value in fields.items() if value is not None}

    async def _prepare_retry(self, failure: ChatError, allowed_for: set[Quirk], retries: Iterator[int]) -> None:
        """Raises the failure if another try would not help."""
        if isinstance(failure, QuirkRevealed) and failure.quirk not in allowed_for:
            self._endpoint.quirks[self.model].add(failure.quirk)
        elif isinstance(failure, NoSuchModel) and self._stand_ins and len(self.usages) == 1:
            self.model = self._stand_ins.pop(0)
        elif isinstance(failure, Transient):
            await self._sleep(self._delay(failure, next(retries)))
        else:
            raise failure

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


async def _read(answer: Answer, reply: StreamedReply, *, lines: bool) -> AsyncGenerator[TextDelta, None]:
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
            if not reply.ending:  # After that, only the token counts are lost.
                raise
        else:
            yield b"\n\n"  # The last event may lack its blank line.

    source = httpx.Response(200, headers={"content-type": "text/event-stream"}, content=pieces())
    async with aclosing(_lines(pieces()) if lines else EventSource(source).aiter_sse()) as events:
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
            if done := reply.closed:
                await _drain(events)
                break

    if not chunks:
        whole = decode(unframed)
        if is_error(whole):
            raise answer.error(whole)
        if not isinstance(whole, dict):
            raise invalid_stream("was empty" if done or not unframed.strip() else "was not a chat stream")
        if text := reply.add(whole, whole=True):
            yield TextDelta(text)
    elif not (reply.ending or (done and reply.begun)):
        raise invalid_stream("stopped before it was finished")


async def _lines(pieces: AsyncIterator[bytes]) -> AsyncGenerator[ServerSentEvent, None]:
    """Not httpx's `aiter_lines`, which also ends a line at characters that JSON may hold, such as U+0085."""
    line: list[bytes] = []
    async for piece in pieces:
        *ends, rest = piece.split(b"\n")
        for end in ends:
            yield ServerSentEvent(data=b"".join([*line, end]).decode(errors="replace"))
            line.clear()
        line.append(rest)


async def _drain(events: AsyncIterator[object]) -> None:
    """Only a response read to its end leaves a connection that can be used again."""
    with suppress(TimeoutError, httpx.HTTPError):
        async with asyncio.timeout(_CLOSING_GRACE):
            async for _ in events:
                pass
