"""The fixed words that events are stored under, and how a moment is stored."""

from datetime import UTC, datetime, timedelta
from enum import StrEnum

UNKNOWN_TOOL = "unknown"
HOUR_MS = 3_600_000
DAY_MS = 24 * HOUR_MS

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


class Kind(StrEnum):
    CONVERSATION_STARTED = "conversation_started"
    TURN_STARTED = "turn_started"
    MODEL_CALL = "model_call"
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


def to_ms(moment: datetime) -> int:
    return (moment - _EPOCH) // _MILLISECOND


def from_ms(ms: int) -> datetime:
    return _EPOCH + ms * _MILLISECOND
