"""One turn: ask the chat service, run the tools that it calls, and go round until it answers."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import aclosing
from time import perf_counter

from woo_assist.agent.bounds import Bounds
from woo_assist.agent.chat_service import ChatError, ChatService, ErrorKind, ReplyFinished, TextDelta
from woo_assist.agent.dispatch import Dispatcher
from woo_assist.agent.events import (
    MessageAdded,
    ModelCalled,
    Nudge,
    Nudged,
    Outcome,
    OutputRefused,
    Refusal,
    TextReleased,
    TurnEnded,
    TurnEvent,
)
from woo_assist.agent.gate import Release, ReplyGate
from woo_assist.agent.messages import AssistantMessage, ConsoleMessage, Message, ToolMessage
from woo_assist.agent.nudges import HINTS, Nudges
from woo_assist.agent.result_limit import model_text
from woo_assist.agent.tools import SafetyPolicy, ToolRegistry, ToolSpec

log = logging.getLogger(__name__)

LAST_CALL = "No more tools can be used in this turn. Say what you found, and what is left to do."
OUT_OF_STEPS = "The assistant ran out of steps, so this may be unfinished. Send another message to go on."
CUT_OFF = "The model reached its output limit, so this reply is cut short."
_MADE_UP = Refusal.FALSE_CLAIM, Refusal.UNKNOWN_ORDER, Refusal.FORGED_VOICE


class AgentLoop:
    """Serves one turn. `emit` gets each event as it happens, and must not block."""

    def __init__(
        self,
        chat: ChatService,
        registry: ToolRegistry,
        policy: SafetyPolicy,
        gate: ReplyGate,
        emit: Callable[[TurnEvent], None],
        bounds: Bounds,
        nudges: Nudges | None,
    ) -> None:
        tools = registry.tools()
        self._chat, self._gate, self._emit, self._bounds, self._nudges = chat, gate, emit, bounds, nudges
        self._specs = [tool.spec for tool in tools]
        self._dispatcher = Dispatcher(tools, policy, bounds, emit, self.elapsed)
        self._messages: list[Message] = []
        self._made_up = False
        self._began = perf_counter()

    def elapsed(self) -> float:
        return perf_counter() - self._began

    async def run(self, messages: Sequence[Message]) -> TurnEnded:
        """Gives one outcome on every path. Cancelling the task stops the turn."""
        self._messages = list(messages)
        try:
            async with asyncio.timeout(self._bounds.seconds):
                return await self._converse()
        except asyncio.CancelledError:
            return TurnEnded(Outcome.STOPPED, message="Stopped.")
        except ChatError as error:
            return TurnEnded(Outcome.FAILED, error.kind, str(error))
        except TimeoutError:
            advice = "Ask for less at once, or have an admin raise the limit in Settings."
            message = f"The turn passed its limit of {self._bounds.seconds:g} seconds. {advice}"
            return TurnEnded(Outcome.FAILED, ErrorKind.TIMEOUT, message)
        except Exception:
            log.exception("A turn failed")
            message = "The console hit a fault of its own. Try again; the server's log has the details."
            return TurnEnded(Outcome.FAILED, ErrorKind.UNKNOWN, message)

    async def _converse(self) -> TurnEnded:
        for _ in range(self._bounds.model_calls - 1):
            text, reply = await self._ask(self._specs)
            if not reply.calls:
                if not text and not self._dispatcher.signatures:
                    raise ChatError(ErrorKind.INVALID_STREAM, "The model answered with nothing. Try again.")
                if self._sent_back(text):
                    continue
                self._close(text, CUT_OFF if reply.cut_off else "")
                return TurnEnded(Outcome.COMPLETED)
            await self._use_tools(AssistantMessage(text, reply.calls, reply.echo))

        self._messages.append(ConsoleMessage(LAST_CALL))
        text, _ = await self._ask(())
        self._close(text, OUT_OF_STEPS)
        return TurnEnded(Outcome.MAX_ITERATIONS)

    async def _ask(self, tools: Sequence[ToolSpec]) -> tuple[str, ReplyFinished]:
        """One model call. Gives the text that was let through, which is all that the history may keep."""
        started, text = self.elapsed(), ""
        reply = error_kind = None
        try:
            async with aclosing(self._chat.stream(self._messages, tools)) as stream:
                async for event in stream:
                    if isinstance(event, TextDelta):
                        text += self._release(self._gate.feed(event.text))
                    else:
                        reply = event
        except ChatError as error:
            error_kind = error.kind
            raise
        finally:
            self._emit(ModelCalled(started, self.elapsed() - started, reply, error_kind))
        if reply is None:
            raise ChatError(ErrorKind.INVALID_STREAM, "The model's reply ended before it was finished. Try again.")
        return (text + self._release(self._gate.flush())).strip(), reply

    async def _use_tools(self, request: AssistantMessage) -> None:
        results = await self._dispatcher.dispatch(request.calls)
        self._add(request)
        for call, result in zip(request.calls, results, strict=True):
            content = model_text(result.structured)
            answer = ToolMessage(call.id, call.name, content, not result.failure, result.summary, result.references)
            self._gate.learn(answer)
            self._add(answer)
        if self._nudges:
            self._nudge(self._nudges.after(self._dispatcher.signatures, empty=any(r.empty for r in results)))

    def _sent_back(self, text: str) -> bool:
        """Ask again, once, for a call that the model only described or whose result it made up."""
        if not (self._nudges and self._specs) or self._dispatcher.signatures:
            return False
        nudges = self._nudges.after_no_call(text, [spec.name for spec in self._specs], withheld=self._made_up)
        if nudges:
            self._add(AssistantMessage(text))
            self._emit(TextReleased("\n\n"))
            self._nudge(nudges)
        return bool(nudges)

    def _nudge(self, nudges: Sequence[Nudge]) -> None:
        for nudge in nudges:
            self._messages.append(ConsoleMessage(HINTS[nudge]))
            self._emit(Nudged(nudge))

    def _close(self, text: str, remark: str) -> None:
        if remark:
            text += self._release([TextReleased(f"\n\n{remark}" if text else remark)])
        if text:
            self._add(AssistantMessage(text))

    def _release(self, releases: Sequence[Release]) -> str:
        for release in releases:
            self._made_up |= isinstance(release, OutputRefused) and release.reason in _MADE_UP
            self._emit(release)
        return "".join(release.text for release in releases if isinstance(release, TextReleased))

    def _add(self, message: AssistantMessage | ToolMessage) -> None:
        self._messages.append(message)
        self._emit(MessageAdded(message))
