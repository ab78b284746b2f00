"""Folds a turn's events into what is stored of it."""

from collections.abc import Sequence
from typing import Any, assert_never

from woo_assist.agent.events import (
    MessageAdded,
    ModelCalled,
    Nudged,
    OutputRefused,
    StepFinished,
    StepStarted,
    TextReleased,
    TurnEnded,
    TurnEvent,
)
from woo_assist.agent.messages import Message
from woo_assist.agent.values import Reference
from woo_assist.conversations.memory import MESSAGES
from woo_assist.conversations.transcript import PARTS, Cards, Part, Step, Text, reply_text
from woo_assist.db.text import storable


class Progress:
    def __init__(self, opening: Sequence[Message]) -> None:
        self.prompt_cut = False
        self._messages = list(opening)
        self._parts: list[Part] = []
        self._steps: dict[int, tuple[int, Step]] = {}
        self._records: dict[Reference, None] = {}

    def take(self, event: TurnEvent) -> None:
        match event:
            case TextReleased(text):
                if self._parts and isinstance(last := self._parts[-1], Text):
                    self._parts[-1] = Text(text=last.text + text)
                else:
                    self._parts.append(Text(text=text))
            case StepStarted():
                step = Step(tool=event.tool, arguments=event.arguments, doing=event.doing)
                self._steps[event.number] = len(self._parts), step
                self._parts.append(step)
            case StepFinished():
                self._finish(event)
            case MessageAdded(message):
                self._messages.append(message)
            case ModelCalled():
                self.prompt_cut |= bool(event.reply and event.reply.prompt_cut)
            case TurnEnded():
                self._parts = closed(self._parts)
            case Nudged() | OutputRefused():
                pass
            case _:
                assert_never(event)

    def columns(self) -> dict[str, Any]:
        return {
            "reply": storable(reply_text(self._parts)),
            "parts": PARTS.dump_python(self._parts, mode="json"),
            "messages": MESSAGES.dump_python(self._messages, mode="json"),
            "records": [[record.family, record.id] for record in self._records],
        }

    def _finish(self, event: StepFinished) -> None:
        (position, step), result = self._steps[event.number], event.result
        self._parts[position] = step.model_copy(
            update={
                "status": "failure" if result.failure else "success",
                "summary": result.summary,
                "references": result.references,
                "link": result.link,
                "proposal_id": result.proposal_id,
                "detail": {key: value for key, value in result.ui_structured.items() if key != "cards"},
            }
        )
        if result.shown and not event.repeated:
            self._parts.append(Cards(cards=result.ui_structured["cards"]))
        self._records |= dict.fromkeys(result.references + result.related)


def closed(parts: Sequence[Part]) -> list[Part]:
    """The parts of a turn that has ended, with no step left running."""
    unfinished = {"status": "failure", "summary": "The turn ended before this step did."}
    return [
        part.model_copy(update=unfinished) if isinstance(part, Step) and part.status == "running" else part
        for part in parts
    ]
