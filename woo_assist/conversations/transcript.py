"""A conversation as staff see it. Parts are stored as JSON, so a new field needs a default."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from woo_assist.agent.chat_service import ErrorKind
from woo_assist.agent.events import Outcome, StepFinished, StepStarted, TextReleased, TurnEnded, TurnEvent
from woo_assist.agent.tools import ToolResult
from woo_assist.approvals.proposal import WAITING, Proposal, State
from woo_assist.cards.base import Card
from woo_assist.cards.index import read_cards
from woo_assist.db.tables.conversations import ConversationRow, TurnRow
from woo_assist.lookup.policies import Passage, with_checked_citations
from woo_assist.phrases import counted
from woo_assist.telemetry.events import Rating
from woo_assist.tools.policies.search import PoliciesSearch
from woo_assist.tools.show_cards import ShowCards
from woo_assist.values import Frozen, JsonObject, Link, Reference

_UNFINISHED = "The turn ended before this step did."
_REFUSALS_TOLD = 3
_NOT_PROPOSED = re.compile(r"Nothing was proposed[.:] ?")
# What is said of one change, and of several.
_STATE_WORDS = {
    State.PENDING: ("waits for {requester} to confirm it", "wait for {requester} to confirm them"),
    State.AWAITING_REVIEW: ("waits for an approver", "wait for an approver"),
    State.APPLYING: ("is being applied", "are being applied"),
    State.UNKNOWN: ("may or may not have gone through",) * 2,
    State.APPLIED: ("was applied", "were applied"),
    State.PARTLY_APPLIED: ("was only partly applied", "were only partly applied"),
    State.FAILED: ("failed",) * 2,
    State.STALE: ("went stale and was not sent", "went stale and were not sent"),
    State.REJECTED: ("was rejected", "were rejected"),
    State.WITHDRAWN: ("was withdrawn", "were withdrawn"),
    State.EXPIRED: ("expired",) * 2,
}
_NOTHING_SENT = WAITING | {State.STALE, State.REJECTED, State.WITHDRAWN, State.EXPIRED}


class Text(Frozen):
    kind: Literal["text"] = "text"
    text: str


class Step(Frozen):
    kind: Literal["step"] = "step"
    tool: str
    arguments: JsonObject
    doing: str
    status: Literal["running", "success", "failure"] = "running"
    summary: str = ""
    references: tuple[Reference, ...] = ()
    link: Link | None = None
    proposal_id: str | None = None
    detail: JsonObject = Field(default_factory=dict)
    """The screen's channel of a result that has no card, such as a plugin's."""
    may_write: bool = False

    @property
    def is_told(self) -> bool:
        return _is_told(self.tool, self.status)


def _is_told(tool: str, status: str) -> bool:
    """Cards that come without trouble speak for themselves."""
    return tool != ShowCards.tool or status == "failure"


class Cards(Frozen):
    kind: Literal["cards"] = "cards"
    cards: tuple[JsonObject, ...]

    def read(self) -> list[Card]:
        return read_cards({"cards": self.cards})


class Draft(Frozen):
    """A message for the customer, for staff to copy."""

    kind: Literal["draft"] = "draft"
    text: str


Part = Text | Step | Cards | Draft
PARTS = TypeAdapter(list[Annotated[Part, Field(discriminator="kind")]])


def parts_of(events: Iterable[TurnEvent]) -> list[Part]:
    """What staff see of a turn that has reported these events so far."""
    parts: list[Part] = []
    positions: dict[int, int] = {}
    for event in events:
        match event:
            case TextReleased(text):
                if parts and isinstance(last := parts[-1], Text):
                    parts[-1] = Text(text=last.text + text)
                else:
                    parts.append(Text(text=text))
            case StepStarted():
                positions[event.number] = len(parts)
                parts.append(
                    Step(tool=event.tool, arguments=event.arguments, doing=event.doing, may_write=event.may_write)
                )
            case StepFinished(number, result=result):
                parts[positions[number]] = parts[positions[number]].model_copy(update=_ending_of_step(result))
                if result.shown and not event.repeated:
                    parts.append(Cards(cards=result.ui_structured["cards"]))
            case TurnEnded():
                parts = closed(parts)
    return parts


def _ending_of_step(result: ToolResult) -> JsonObject:
    return {
        "status": "failure" if result.failure else "success",
        "summary": result.summary,
        "references": result.references,
        "link": result.link,
        "proposal_id": result.proposal_id,
        "detail": {key: value for key, value in result.ui_structured.items() if key != "cards"},
    }


def closed(parts: Sequence[Part]) -> list[Part]:
    """The parts of a turn that has ended, with no step left running."""
    unfinished = {"status": "failure", "summary": _UNFINISHED}
    return [
        part.model_copy(update=unfinished) if isinstance(part, Step) and part.status == "running" else part
        for part in parts
    ]


def _with_sources(parts: list[Part], *, by_model: bool) -> tuple[list[Part], dict[int, Passage]]:
    """The parts with each of a model's citations checked against what this turn retrieved."""
    searches = [part for part in parts if isinstance(part, Step) and part.tool == PoliciesSearch.tool]
    found = list(dict.fromkeys(Passage(**each) for step in searches for each in step.detail.get("passages", ())))
    cited: set[int] = set()
    for at, part in enumerate(parts):
        if by_model and isinstance(part, Text):
            text, numbers = with_checked_citations(part.text, found)
            parts[at], cited = Text(text=text), cited | numbers
    return parts, {number: passage for number, passage in enumerate(found, 1) if number in cited or not cited}


def reply_text(parts: Sequence[Part]) -> str:
    return "\n\n".join(part.text.strip() for part in parts if isinstance(part, Text) and part.text.strip())


@dataclass(frozen=True)
class Turn:
    id: str
    conversation_id: str
    number: int
    asked_by: str
    question: str
    model: str | None
    """None where a command answered."""
    started_at: datetime
    outcome: Outcome | None
    """None while it runs."""
    error_kind: ErrorKind | None
    notice: str
    """For a turn that did not complete: why, and what to do."""
    prompt_cut: bool
    """The endpoint dropped part of the prompt, so the model's text is unreliable."""
    parts: Sequence[Part]
    proposals: Sequence[Proposal]
    feedback: Rating | None
    sources: Mapping[int, Passage]
    """The passages of policy that its text cites, by their number there. If it cites none, all that it found."""

    @classmethod
    def of(cls, row: TurnRow, proposals: Sequence[Proposal]) -> "Turn":
        """`proposals` are those that it asked for. One that no step made is shown only where it was last asked for."""
        parts, sources = _with_sources(PARTS.validate_python(row.parts), by_model=bool(row.model))
        asked_again = {part.proposal_id for part in parts if isinstance(part, Step)}
        return cls(
            id=row.id,
            conversation_id=row.conversation_id,
            number=row.number,
            asked_by=row.asked_by,
            question=row.question,
            model=row.model,
            started_at=row.started_at,
            outcome=Outcome(row.outcome) if row.outcome else None,
            error_kind=ErrorKind(row.error_kind) if row.error_kind else None,
            notice=row.notice,
            prompt_cut=row.prompt_cut,
            parts=parts,
            proposals=[one for one in proposals if one.turn_id == row.id or one.id in asked_again],
            feedback=Rating(row.feedback) if row.feedback else None,
            sources=sources,
        )

    @property
    def text(self) -> str:
        """The reply, its sources, and the reason if the turn did not complete."""
        return "\n\n".join(filter(None, [reply_text(self.parts), *self.source_texts, self.notice]))

    @property
    def source_texts(self) -> list[str]:
        return [f"[{number}] {passage.source}\n{passage.text}" for number, passage in self.sources.items()]

    def shown_text(self, part: Text) -> str:
        """A command repeats its steps' summaries, and a proposal's stops being true once it is decided."""
        text = part.text
        for step in self.steps if self.model is None else ():
            text = text.replace(step.summary, "") if step.proposal_id else text
        return text

    @property
    def steps(self) -> list[Step]:
        return [part for part in self.parts if isinstance(part, Step)]

    @cached_property
    def cards(self) -> list[Card]:
        return [card for part in self.parts if isinstance(part, Cards) for card in part.read()]

    @property
    def refusals(self) -> list[str]:
        """Why each write that was tried was not proposed, unless the very same call then was."""
        proposed = [(step.tool, step.arguments) for step in self.steps if step.proposal_id]
        failed = [step for step in self.steps if step.may_write and step.status == "failure"]
        reasons = [step.summary for step in failed if (step.tool, step.arguments) not in proposed]
        return [reason for reason in dict.fromkeys(reasons) if reason != _UNFINISHED]

    @property
    def store_state(self) -> str | None:
        """What a model's answer has done to the store so far, whatever the model said. None for a command."""
        if self.model is None:
            return None
        states = Counter(proposal.state for proposal in self.proposals if not proposal.is_cut_down)
        sentences = []
        if not states:
            sentences.append("This answer changed nothing in the store, and nothing was proposed.")
        elif states.keys() <= _NOTHING_SENT:
            sentences.append(f"This answer has changed nothing in the store{' yet' * bool(states.keys() & WAITING)}.")
        for state, count in states.items():
            words = _STATE_WORDS[state][count > 1].format(requester=self.asked_by)
            sentences.append(f"{counted(count, 'change').capitalize()} {words}.")
        refusals = self.refusals
        # A reason's "Nothing was proposed" speaks of its own call, and other calls may have been.
        sentences += [f"Refused: {_NOT_PROPOSED.sub('', reason).strip()}" for reason in refusals[:_REFUSALS_TOLD]]
        if more := len(refusals[_REFUSALS_TOLD:]):
            sentences.append(f"{more} more {'were' if more > 1 else 'was'} refused.")
        return " ".join(sentences)

    def as_json(self) -> JsonObject:
        return {
            "conversation_id": self.conversation_id,
            "outcome": self.outcome,
            "error_kind": self.error_kind,
            "model": self.model,
            "text": self.text,
            "store_state": self.store_state,
            "tool_calls": [{"name": s.tool, "arguments": s.arguments, "status": s.status} for s in self.steps],
            "cards": [{"family": card.family, "id": card.id, "text": card.text} for card in self.cards],
            "proposals": [proposal.as_json() for proposal in self.proposals],
        }


@dataclass(frozen=True)
class TurnProgress:
    """As stored. It is only for telling whether a turn has moved on."""

    outcome: str | None
    parts: Sequence[JsonObject]
    peek: Callable[[], "TurnProgress | None"] = field(default=lambda: None, compare=False)
    """What is stored by now, with no read, while the turn runs in this process."""

    @property
    def words(self) -> tuple[str | None, Sequence[JsonObject]]:
        """Its outcome and its parts. Cards that come without trouble are left out, unless a proposal came too."""

        def is_of_cards(part: JsonObject) -> bool:
            return part["kind"] == "cards" or (part["kind"] == "step" and not _is_told(part["tool"], part["status"]))

        has_proposal = any(part.get("proposal_id") for part in self.parts)
        return self.outcome, [part for part in self.parts if has_proposal or not is_of_cards(part)]

    @property
    def records(self) -> list[JsonObject]:
        """The parts that are more than words."""
        return [part for part in self.parts if part["kind"] == "cards" or part.get("link") or part.get("detail")]


@dataclass(frozen=True)
class Conversation:
    id: str
    store: str
    owner: str
    title: str
    updated_at: datetime
    turns: int
    running_turn: str | None
    summaries_allowed: bool
    has_summary: bool

    @classmethod
    def of(cls, row: ConversationRow) -> "Conversation":
        return cls(
            id=row.id,
            store=row.store,
            owner=row.owner,
            title=row.title,
            updated_at=row.updated_at,
            turns=row.turns,
            running_turn=row.running_turn,
            summaries_allowed=row.summaries_allowed,
            has_summary=bool(row.summary),
        )
