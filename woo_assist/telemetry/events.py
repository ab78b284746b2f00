"""What telemetry is told, and the words that it stores. None of it can hold text, arguments or customer data."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Literal

from woo_assist.settings.tuning import Feature
from woo_assist.values import Family

Purpose = Feature | Literal["check"]
"""Why a model was called outside a turn."""

UNKNOWN_TOOL = "unknown"


class Source(StrEnum):
    """Only staff's turns enter the production charts unmarked."""

    STAFF = "staff"
    SAMPLE = "sample"
    SMOKE = "smoke"


class Answerer(StrEnum):
    MODEL = "model"
    COMMAND = "command"
    KEYWORDS = "keywords"
    """Plain wording, matched to a command because no model was available."""


class Rating(StrEnum):
    HELPFUL = "helpful"
    WRONG_ANSWER = "wrong_answer"
    WRONG_RECORD = "wrong_record"
    MISUNDERSTOOD = "misunderstood"
    UNHELPFUL_REFUSAL = "unhelpful_refusal"
    TOO_SLOW = "too_slow"
    OTHER = "other"


@dataclass(frozen=True)
class Scope:
    store: str
    source: Source = Source.STAFF
    conversation_id: str | None = None
    turn_id: str | None = None


NO_STORE = Scope("")
"""For a check of a model, or a script's call. Only users who see all stores see these."""


@dataclass(frozen=True)
class TurnFacts:
    scope: Scope
    started_at: datetime
    answerer: Answerer
    model: str | None
    tools: frozenset[str]
    """The names that may be stored. Any other is stored as `unknown`."""
    model_fell_back: bool = False
    """The endpoint had no model of the chosen name, so another answered."""
    extra_tools_version: str | None = None


@dataclass(frozen=True)
class ConversationStarted:
    pass


@dataclass(frozen=True)
class CardShown:
    family: Family


@dataclass(frozen=True)
class CardOpened:
    family: Family


@dataclass(frozen=True)
class ProposalMade:
    proposal_id: str
    tool: str


@dataclass(frozen=True)
class ProposalDecided:
    """Once for each step: `confirmed`, `approved`, and the state that it ends in, or `unknown` on the way there."""

    proposal_id: str
    tool: str
    decision: str
    seconds_since_made: float


@dataclass(frozen=True)
class FeedbackGiven:
    """A later rating of the same turn replaces the earlier."""

    rating: Rating


Event = ConversationStarted | CardShown | CardOpened | ProposalMade | ProposalDecided | FeedbackGiven


@dataclass(frozen=True)
class ScenarioScore:
    name: str
    passes: int
    attempts: int
    tokens: int | None
    """Over all attempts. None if the endpoint reported no usage."""
    seconds: float
    """Over all attempts."""


class Kind(StrEnum):
    CONVERSATION_STARTED = "conversation_started"
    TURN_STARTED = "turn_started"
    MODEL_CALL = "model_call"
    ONE_SHOT = "one_shot"
    TOOL_RESULT = "tool_result"
    CARD_SHOWN = "card_shown"
    CARD_OPENED = "card_opened"
    NUDGE = "nudge"
    GUARD = "guard"
    OUTPUT_REFUSED = "output_refused"
    PROPOSAL_MADE = "proposal_made"
    PROPOSAL_DECIDED = "proposal_decided"
    FEEDBACK = "feedback"
    TURN_ENDED = "turn_ended"


class Guard(StrEnum):
    """The console stepped in. The first five are the tool failures of the same names."""

    BAD_ARGUMENTS = "bad_arguments"
    UNKNOWN_TOOL = "unknown_tool"
    UNNAMED_TARGET = "unnamed_target"
    OVER_CAP = "over_cap"
    REFUSED = "refused"
    REPEAT = "repeat"
    CALL_WAS_TEXT = "call_was_text"
    PROMPT_CUT = "prompt_cut"
    CUT_OFF = "cut_off"
    MODEL_FELL_BACK = "model_fell_back"
