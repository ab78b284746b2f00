"""Where does it fail, and what do staff make of it: figures over single events."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import func, select

from woo_assist.telemetry.events import Kind, Rating
from woo_assist.telemetry.measures import Histogram, Share, Spread, rounded
from woo_assist.telemetry.selection import EVENTS, TURNS, Query

event = EVENTS.c


@dataclass(frozen=True)
class ToolUse:
    tool: str
    calls: int
    failures: Mapping[str, int]
    latency: Spread


@dataclass(frozen=True)
class Intervention:
    """A guard, a nudge or an output check, and how often it fired."""

    kind: Kind
    detail: str
    count: int


@dataclass(frozen=True)
class CardUse:
    family: str
    shown: int
    opened: int


@dataclass(frozen=True)
class Feedback:
    ratings: Mapping[Rating, int]

    @property
    def helpful(self) -> Share:
        return Share(self.ratings.get(Rating.HELPFUL, 0), sum(self.ratings.values()))


def tool_use(query: Query) -> list[ToolUse]:
    """The most used first."""
    keys = event.tool, event.detail, rounded(event.duration_ms).label("ms")
    statement = select(*keys, func.count()).where(*query.events_in_turns(Kind.TOOL_RESULT)).group_by(*keys)
    times: defaultdict[str, Histogram] = defaultdict(Counter)
    failures: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for tool, failure, ms, count in query.rows(statement):
        times[tool][ms] += count
        if failure:
            failures[tool][failure] += count
    tools = [ToolUse(tool, counts.total(), failures[tool], Spread.of(counts)) for tool, counts in times.items()]
    return sorted(tools, key=lambda use: (-use.calls, use.tool))


def interventions(query: Query) -> list[Intervention]:
    fired = query.events_in_turns(Kind.GUARD, Kind.NUDGE, Kind.OUTPUT_REFUSED)
    rows = query.rows(select(event.kind, event.detail, func.count()).where(*fired).group_by(event.kind, event.detail))
    found = [Intervention(Kind(kind), detail, count) for kind, detail, count in rows]
    return sorted(found, key=lambda each: (-each.count, each.kind, each.detail))


def feedback(query: Query) -> Feedback:
    """A rating counts toward the day, model and version of the turn that it rates, whenever it was given."""
    rated = event.kind == Kind.FEEDBACK, event.at_ms >= query.span.start_ms
    selected = select(TURNS.c.id).where(TURNS.c.id == event.turn_id, *query.turns()).exists()
    rows = query.rows(select(event.detail, func.count()).where(*rated, selected).group_by(event.detail))
    return Feedback({Rating(rating): count for rating, count in rows})


def card_use(query: Query) -> list[CardUse]:
    shown, opened = (func.count().filter(event.kind == kind) for kind in (Kind.CARD_SHOWN, Kind.CARD_OPENED))
    cards = query.events_about_turns(Kind.CARD_SHOWN, Kind.CARD_OPENED)
    rows = query.rows(select(event.detail, shown, opened).where(*cards).group_by(event.detail))
    return sorted((CardUse(*row) for row in rows), key=lambda use: (-use.shown, use.family))
