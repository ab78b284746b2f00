"""How tickets go: why customers write, how fast and how easily they are answered, and what it costs."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from sqlalchemy import func, select

from woo_assist.db.schema import METADATA
from woo_assist.telemetry.measures import Histogram, Share, Spread, rounded
from woo_assist.telemetry.selection import Conditions, Query

ANSWERS, DAMAGE, GIVEAWAYS = (METADATA.tables[f"telemetry_{name}"] for name in ("answer", "damage", "giveaway"))
MOST_PRODUCTS = 20


@dataclass
class AnswerCounts:
    tickets: int = 0
    replies: int = 0
    edited_replies: int = 0
    readings: int = 0
    """By a model."""
    corrected_readings: int = 0

    @property
    def unedited(self) -> Share:
        return Share(self.replies - self.edited_replies, self.replies)

    @property
    def corrected(self) -> Share:
        return Share(self.corrected_readings, self.readings)


@dataclass(frozen=True)
class GivenSum:
    store: str
    kind: str
    currency: str
    count: int
    amount: Decimal


@dataclass(frozen=True)
class DamagedProduct:
    store: str
    product: str
    name: str
    tickets: int
    units: int


@dataclass(frozen=True)
class TicketReport:
    total: AnswerCounts
    reply_time: Spread
    reasons: Mapping[str, int]
    """How many tickets had each kind of request, the commonest first."""
    by_store: Mapping[str, tuple[AnswerCounts, Spread]]
    by_reader: Mapping[tuple[str | None, str | None], AnswerCounts]
    """By the model that read the message and its prompt's version. Both are None where staff did."""
    given: Sequence[GivenSum]
    damaged: Sequence[DamagedProduct]
    """The most reported first, up to `MOST_PRODUCTS`."""


def ticket_report(query: Query) -> TicketReport:
    """Of the selection, only the period and the store count."""
    answer, within = ANSWERS.c, query.in_period_and_store
    total, reasons = AnswerCounts(), Counter[str]()
    stores, readers = (
        defaultdict[str, AnswerCounts](AnswerCounts),
        defaultdict[tuple[str, str], AnswerCounts](AnswerCounts),
    )
    keys = answer.store, answer.model, answer.prompt_version, answer.kinds
    counts = (
        func.count(),
        func.count().filter(answer.is_first),
        func.count(answer.waited_ms),
        func.count().filter(answer.edited),
        func.count().filter(answer.corrected),
    )
    groups = query.rows(select(*keys, *counts).where(*within(ANSWERS)).group_by(*keys))
    for store, model, version, kinds, count, tickets, replies, edited, corrected in groups:
        reasons.update(dict.fromkeys(kinds.split(), count))
        for each in total, stores[store], readers[model, version]:
            each.tickets += tickets
            each.replies += replies
            each.edited_replies += edited
            each.readings += count if model else 0
            each.corrected_readings += corrected

    times = defaultdict[str, Histogram](Counter)
    waits = answer.store, rounded(answer.waited_ms).label("ms")
    for store, ms, count in query.rows(select(*waits, func.count()).where(*within(ANSWERS)).group_by(*waits)):
        times[store][ms] = count

    return TicketReport(
        total,
        Spread.of(sum(times.values(), Counter())),
        dict(reasons.most_common()),
        {store: (each, Spread.of(times[store])) for store, each in sorted(stores.items())},
        dict(sorted(readers.items(), key=lambda item: -item[1].replies)),
        _given(query, within(GIVEAWAYS)),
        _damaged(query, within(DAMAGE)),
    )


def _given(query: Query, conditions: Conditions) -> list[GivenSum]:
    given = GIVEAWAYS.c
    keys = given.store, given.kind, given.currency
    sums = select(*keys, func.count(), func.sum(given.thousandths)).where(*conditions).group_by(*keys).order_by(*keys)
    return [
        GivenSum(store, kind, code, count, Decimal(total) / 1000)
        for store, kind, code, count, total in query.rows(sums)
    ]


def _damaged(query: Query, conditions: Conditions) -> list[DamagedProduct]:
    damage = DAMAGE.c
    keys = damage.store, damage.product
    sums = select(*keys, func.max(damage.name), func.count(), func.sum(damage.units)).where(*conditions).group_by(*keys)
    return [DamagedProduct(*row) for row in query.rows(sums.order_by(func.count().desc(), *keys).limit(MOST_PRODUCTS))]
