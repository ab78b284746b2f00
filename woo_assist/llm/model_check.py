"""Tries a model on one look-up, sent as a turn sends it, and says whether staff can rely on it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from woo_assist.agent.chat_service import PROMPT_CUT_ADVICE, ChatError, ErrorKind, ReplyFinished, TextDelta
from woo_assist.agent.messages import AssistantMessage, ConsoleMessage, Message, SystemMessage, ToolMessage, UserMessage
from woo_assist.agent.prompt import fixed_prompt
from woo_assist.agent.protocols import ChatService
from woo_assist.agent.tools import ToolSpec
from woo_assist.llm.failures import decode
from woo_assist.shop.status import PROCESSING
from woo_assist.tools.orders.get import OrdersGet
from woo_assist.values import compact_json
from woo_assist.woo.orders import CORE_STATUSES

_ORDER = "1042"
_QUESTION = f"Look up order {_ORDER}, then tell me its status and total in a full sentence."
# The store and the result are invented, so the check touches none. They are as long as those of a turn about a busy
# order, since a short prompt fits a context that a real turn does not.
_BRIEFING = (
    'Store: "Example Shop". Currency: USD. Today there is Monday, 2026-03-02.\n'
    "Staff member: sam. They have the agent role: they may look things up and propose changes.\n"
    f"The store's order statuses: {compact_json({status: status.capitalize() for status in CORE_STATUSES})}\n"
    "You know the store only through tools. To look up a record or to propose a change, call a tool."
)
_NOTE = "The customer called to ask when the parcel will leave, and we told her that we will write as soon as we know."
_RESULT = compact_json(
    {
        "number": _ORDER,
        "customer": "Ann Lee",
        "items": [{"name": f"Mug {n}", "sku": f"MUG-{n}", "quantity": 1, "total": "7.15"} for n in range(1, 7)],
        "notes": [{"date": f"2026-02-{day}", "text": _NOTE} for day in range(10, 29)],
        "status": PROCESSING,
        "total": "42.90",
    }
)
_SLOW_SECONDS = 10.0

Grade = Literal["good", "warning", "bad"]


@dataclass(frozen=True)
class ModelFinding:
    name: str
    grade: Grade
    detail: str
    advice: str = ""


@dataclass(frozen=True)
class ModelReport:
    findings: tuple[ModelFinding, ...]
    """In the order to show them."""

    @property
    def usable(self) -> bool:
        return all(finding.grade != "bad" for finding in self.findings)


@dataclass(frozen=True)
class _TimedReply:
    pieces: list[str]
    finished: ReplyFinished
    first_event_seconds: float


async def check_model(
    service: ChatService, tools: Sequence[ToolSpec], *, timer: Callable[[], float] = time.monotonic
) -> ModelReport:
    """Makes at most two requests. A failure is reported, not raised."""
    messages: list[Message] = [SystemMessage(fixed_prompt()), ConsoleMessage(_BRIEFING), UserMessage(_QUESTION)]
    try:
        first = last = await _exchange(service, messages, tools, timer)
    except ChatError as error:
        if error.kind is ErrorKind.CONTEXT_OVERFLOW:
            return ModelReport((_too_long(),))
        return ModelReport((ModelFinding("Connection", "bad", "The model did not answer.", str(error)),))

    calling = _calling(first.finished)
    messages.append(AssistantMessage("".join(first.pieces), first.finished.calls, first.finished.echo))
    if calls := first.finished.calls:
        messages += [ToolMessage(call.id, call.name, _RESULT) for call in calls]
        try:
            last = await _exchange(service, messages, tools, timer)
        except ChatError as error:
            if error.kind is ErrorKind.CONTEXT_OVERFLOW:
                return ModelReport((calling, _too_long()))
            calling = ModelFinding(
                calling.name, "bad", "It called a tool, but failed when sent the result.", str(error)
            )

    streams = len(last.pieces) > 1 or len(first.pieces) > 1 if last.pieces or first.pieces else None
    cut = first.finished.prompt_cut or last.finished.prompt_cut if first.finished.usage else None
    # With no second request, only the shorter start of a turn was sent.
    whole = [_prompt(cut)] if cut or last is not first else []
    return ModelReport((calling, _streaming(streams), _speed(first, last), *whole))


async def _exchange(
    service: ChatService, messages: Sequence[Message], tools: Sequence[ToolSpec], timer: Callable[[], float]
) -> _TimedReply:
    started = timer()
    timed = [(event, timer()) async for event in service.stream(messages, tools)]
    finished = timed[-1][0]
    assert isinstance(finished, ReplyFinished), "a stream ends with ReplyFinished"
    return _TimedReply(
        [event.text for event, _ in timed if isinstance(event, TextDelta)], finished, timed[0][1] - started
    )


def _calling(reply: ReplyFinished) -> ModelFinding:
    name = "Tool calling"
    serving = "Choose a model that can call tools. llama.cpp needs --jinja, and vLLM --enable-auto-tool-choice."
    if not reply.calls:
        return ModelFinding(
            name, "bad", "Asked for an order, it did not look it up.", f"Small models vary, so check again. {serving}"
        )
    readable = [call for call in reply.calls if isinstance(decode(call.arguments), dict)]
    if not any(call.name == OrdersGet.tool and _ORDER in call.arguments for call in readable):
        grade: Grade = "warning" if readable else "bad"
        return ModelFinding(name, grade, "It called a tool, but not as the question needed.", "Try a larger model.")
    if reply.call_was_text:
        return ModelFinding(name, "warning", "It wrote its call as text, which works for one call at a time.", serving)
    return ModelFinding(name, "good", "It looked up the order that it was asked for.")


def _streaming(streams: bool | None) -> ModelFinding:
    name = "Streaming"
    if streams is None:
        return ModelFinding(name, "warning", "It wrote no text, so this could not be told.", "Run the check again.")
    if not streams:
        advice = "Staff will wait for whole replies. Turn off buffering in any proxy in front of the model."
        return ModelFinding(name, "warning", "The reply came in one piece.", advice)
    return ModelFinding(name, "good", "The reply came piece by piece.")


def _speed(first: _TimedReply, last: _TimedReply) -> ModelFinding:
    name = "Time to first token"
    detail = f"{first.first_event_seconds:.1f} s to its first word or finished call"
    detail += "." if last is first else f", then {last.first_event_seconds:.1f} s with the prompt already seen."
    if last.first_event_seconds <= _SLOW_SECONDS:
        return ModelFinding(name, "good", detail)
    advice = "Staff will wait this long at each step. Try a smaller model, less reasoning or faster hardware."
    return ModelFinding(name, "warning", detail, advice)


def _too_long() -> ModelFinding:
    advice = "Give the model a context of at least 16,384 tokens, or choose one that can take as many."
    return ModelFinding("Whole prompt", "bad", "An ordinary turn is too long for the model.", advice)


def _prompt(cut: bool | None) -> ModelFinding:
    name = "Whole prompt"
    if cut is None:
        advice = "Make sure that the model's context is at least 16,384 tokens."
        return ModelFinding(
            name, "warning", "The endpoint gives no token counts, so a cut prompt would go unseen.", advice
        )
    if cut:
        return ModelFinding(name, "bad", "The endpoint counted fewer tokens than were sent.", PROMPT_CUT_ADVICE)
    return ModelFinding(name, "good", "The endpoint's token count fits what was sent.")
