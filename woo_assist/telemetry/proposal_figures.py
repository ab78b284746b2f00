"""Are staff accepting what it proposes: the proposals made in a period, and what has become of them since."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import Row, Select, Subquery, and_, case, func, select

from woo_assist.telemetry.events import Kind
from woo_assist.telemetry.measures import Histogram, Share, Spread, rounded
from woo_assist.telemetry.selection import EVENTS, Query


class Fate(StrEnum):
    """Where a proposal stands. Of two steps recorded for it, the one lower in this list is the later."""

    WAITING = "waiting"
    CONFIRMED = "confirmed"
    """And now in review, or being applied."""
    UNKNOWN = "unknown"
    WITHDRAWN = "withdrawn"
    """Its ticket was planned again, so nobody had to decide."""
    EXPIRED = "expired"
    REJECTED = "rejected"
    STALE = "stale"
    FAILED = "failed"
    PARTLY_APPLIED = "partly_applied"
    APPLIED = "applied"


_FATES = list(Fate)
_RANKS = {fate.value: rank for rank, fate in enumerate(_FATES)} | {"approved": _FATES.index(Fate.CONFIRMED)}
_ACCEPTING = ("confirmed", "approved")


@dataclass(frozen=True)
class ProposalCounts:
    fates: Mapping[Fate, int]
    confirmed: int
    """Whatever became of them afterwards."""
    decision_time: Spread
    """Until a person first confirmed or rejected it."""

    @property
    def made(self) -> int:
        return sum(self.fates.values())

    @property
    def acceptance(self) -> Share:
        undecided = self.fates.get(Fate.WAITING, 0) + self.fates.get(Fate.WITHDRAWN, 0)
        return Share(self.confirmed, max(self.made - undecided, self.confirmed))


@dataclass(frozen=True)
class Proposals:
    total: ProposalCounts
    by_tool: Mapping[str, ProposalCounts]


def proposals(query: Query) -> Proposals:
    each = _each_proposal(query).c
    keys = each.tool, each.rank, each.confirmed, rounded(each.decided_ms).label("ms")
    rows = query.rows(select(*keys, func.count()).group_by(*keys))
    by_tool = defaultdict(list)
    for row in rows:
        by_tool[row.tool].append(row)
    counts = {tool: _counts(by_tool[tool]) for tool in sorted(by_tool)}
    return Proposals(_counts(rows), dict(sorted(counts.items(), key=lambda item: -item[1].made)))


def turns_proposing(query: Query, tool: str | None, fate: Fate) -> Select[Any]:
    each = _each_proposal(query).c
    statement = select(each.turn_id).where(each.rank == _FATES.index(fate))
    return statement.where(each.tool == tool) if tool else statement


def _each_proposal(query: Query) -> Subquery:
    made, steps = EVENTS.c, EVENTS.alias("step")
    step = steps.c
    # Only a decision has a detail. Naming the kind instead leads SQLite to search by kind, once for each proposal.
    decisions = EVENTS.outerjoin(steps, and_(step.proposal_id == made.proposal_id, step.detail.is_not(None)))
    return (
        select(
            made.tool,
            made.turn_id,
            func.max(case(_RANKS, value=step.detail, else_=0)).label("rank"),
            func.max(case((step.detail.in_(_ACCEPTING), 1), else_=0)).label("confirmed"),
            func.min(step.duration_ms).filter(step.detail.in_((*_ACCEPTING, Fate.REJECTED))).label("decided_ms"),
        )
        .select_from(decisions)
        .where(*query.events_about_turns(Kind.PROPOSAL_MADE))
        .group_by(made.at_ms, made.id)
        .subquery()
    )


def _counts(rows: Sequence[Row[*tuple[Any, ...]]]) -> ProposalCounts:
    fates: Counter[Fate] = Counter()
    times: Histogram = Counter()
    confirmed = 0
    for _, rank, was_confirmed, ms, count in rows:
        fates[_FATES[rank]] += count
        times[ms] += count
        confirmed += was_confirmed * count
    return ProposalCounts(fates, confirmed, Spread.of(times))
