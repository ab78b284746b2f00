"""Is it working, how fast is it, and what does it cost: figures over the one row that each turn has."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Row, func, select

from woo_assist.agent.chat_service import Usage
from woo_assist.agent.events import Outcome
from woo_assist.settings.tuning import Price, load_tuning
from woo_assist.telemetry.events import Answerer, Kind
from woo_assist.telemetry.measures import Amount, Histogram, Share, Spread, rounded
from woo_assist.telemetry.selection import EVENTS, TURNS, Query
from woo_assist.telemetry.spending import TOKEN_COLUMNS

turn = TURNS.c
Group = Row[*tuple[Any, ...]]


@dataclass(frozen=True)
class ModelUse:
    model: str
    turns: int
    one_shots: int
    """Calls outside turns: drafts, summaries, checks and scripts."""
    usage: Usage
    tokens: Amount
    cost: Amount
    """US dollars, at today's prices."""
    priced: bool


@dataclass(frozen=True)
class TurnFigures:
    turns: int
    outcomes: Mapping[Outcome, int]
    model_turns: int
    latency: Spread
    model_latency: Spread
    """Without the turns that commands answered."""
    first_text: Spread
    tool_failures: Share
    models: Sequence[ModelUse]

    @property
    def completion(self) -> Share:
        return Share(self.outcomes.get(Outcome.COMPLETED, 0), self.turns)

    @property
    def tokens(self) -> Amount:
        return sum((use.tokens for use in self.models), Amount())

    @property
    def cost(self) -> Amount:
        return sum((use.cost for use in self.models), Amount())


@dataclass(frozen=True)
class TimeSplit:
    """The mean milliseconds of a timed turn."""

    model: float
    store: float
    console: float


@dataclass(frozen=True)
class Slot:
    """One day or hour."""

    outcomes: Mapping[Outcome, int]
    errors: Mapping[str, int]
    latency: Spread
    time: TimeSplit | None


@dataclass(frozen=True)
class Overview:
    figures: TurnFigures
    before: TurnFigures
    slots: Sequence[Slot]


@dataclass(frozen=True)
class StoreHealth:
    store: str
    completion: Share
    failed: Share
    """Turns that failed, ran out of steps or were interrupted. Stopping one is staff's choice."""
    tool_failures: Share
    mean_ms: float | None
    mean_store_ms: float | None


def figures(query: Query) -> TurnFigures:
    """Of turns alone, to be compared turn for turn."""
    return _figures(query, _groups(query), _latencies(query), ())


def overview(query: Query, before: Query) -> Overview:
    period = query.selection.period
    slot = period.slot_of(turn.at_ms).label("slot")
    groups, latencies = _groups(query, slot), _latencies(query, slot)
    slot_groups: defaultdict[int, list[Group]] = defaultdict(list)
    slot_times: defaultdict[int, Histogram] = defaultdict(Counter)
    for group in groups:
        slot_groups[group.slot].append(group)
    for number, _, ms, count in latencies:
        slot_times[number][ms] += count
    slots = [_slot(slot_groups[number], slot_times[number]) for number in range(len(period.slots))]
    earlier = _figures(before, _groups(before), _latencies(before), _one_shots(before))
    return Overview(_figures(query, groups, latencies, _one_shots(query)), earlier, slots)


def iterations(query: Query) -> dict[int, int]:
    """How many turns made each number of model calls."""
    by_model = turn.answerer == Answerer.MODEL, turn.model_calls > 0
    statement = select(turn.model_calls, func.count()).where(*query.turns(), *by_model).group_by(turn.model_calls)
    return dict(sorted((calls, turns) for calls, turns in query.rows(statement)))


def store_health(query: Query) -> list[StoreHealth]:
    """Worst first: by the share of turns that failed, then of tool calls that did."""
    completed = func.count().filter(turn.outcome == Outcome.COMPLETED)
    stopped = func.count().filter(turn.outcome == Outcome.STOPPED)
    sums = (func.sum(column) for column in (turn.tool_failures, turn.tool_calls, turn.total_ms, turn.store_ms))
    statement = select(turn.store, func.count(), completed, stopped, func.count(turn.total_ms), *sums)
    stores = [
        StoreHealth(
            store,
            completion=Share(done, turns),
            failed=Share(turns - done - halted, turns),
            tool_failures=Share(failures, calls),
            mean_ms=int(total_ms) / timed if timed else None,
            mean_store_ms=int(store_ms) / timed if timed else None,
        )
        for store, turns, done, halted, timed, failures, calls, total_ms, store_ms in query.rows(
            statement.where(*query.turns()).group_by(turn.store)
        )
    ]
    return sorted(stores, key=lambda each: (-(each.failed.rate or 0), -(each.tool_failures.rate or 0), each.store))


def _groups(query: Query, *by: ColumnElement[int]) -> Sequence[Group]:
    keys = (*by, turn.model, turn.outcome, turn.error_kind)
    summed = "total_ms", "model_ms", "store_ms", "tool_calls", "tool_failures", *TOKEN_COLUMNS
    statement = select(
        *keys,
        func.count().label("turns"),
        func.count().filter(turn.usage_missing).label("unmetered"),
        *(func.sum(turn[name]).label(name) for name in summed),
    )
    return query.rows(statement.where(*query.turns()).group_by(*keys))


def _one_shots(query: Query) -> Sequence[Group]:
    event = EVENTS.c
    statement = select(
        event.model,
        func.count().label("calls"),
        func.count().filter(event.prompt_tokens.is_(None)).label("unmetered"),
        *(func.coalesce(func.sum(event[name]), 0).label(name) for name in TOKEN_COLUMNS),
    )
    return query.rows(statement.where(*query.events_in_turns(Kind.ONE_SHOT)).group_by(event.model))


def _latencies(query: Query, *by: ColumnElement[int]) -> Sequence[Group]:
    keys = (*by, turn.model.is_not(None).label("by_model"), rounded(turn.total_ms).label("ms"))
    return query.rows(select(*keys, func.count()).where(*query.turns()).group_by(*keys))


def _figures(
    query: Query, groups: Sequence[Group], latencies: Sequence[Group], one_shots: Sequence[Group]
) -> TurnFigures:
    all_times: Histogram = Counter()
    model_times: Histogram = Counter()
    for *_, by_model, ms, count in latencies:
        all_times[ms] += count
        if by_model:
            model_times[ms] += count
    first_text = rounded(turn.first_text_ms).label("ms")
    first_texts = query.rows(select(first_text, func.count()).where(*query.turns()).group_by(first_text))
    prices = load_tuning(query.session).prices
    models = [
        _model_use(model, groups, one_shots, prices.get(model))
        for model in sorted({group.model for group in (*groups, *one_shots)} - {None})
    ]
    return TurnFigures(
        turns=_total(groups, "turns"),
        outcomes=_outcomes(groups),
        model_turns=sum(use.turns for use in models),
        latency=Spread.of(all_times),
        model_latency=Spread.of(model_times),
        first_text=Spread.of({row[0]: row[1] for row in first_texts}),
        tool_failures=Share(_total(groups, "tool_failures"), _total(groups, "tool_calls")),
        models=models,
    )


def _model_use(model: str, groups: Sequence[Group], one_shots: Sequence[Group], price: Price | None) -> ModelUse:
    groups, one_shots = ([row for row in rows if row.model == model] for rows in (groups, one_shots))
    turns, calls = _total(groups, "turns"), _total(one_shots, "calls")
    unmetered = _total([*groups, *one_shots], "unmetered")
    usage = Usage(*(_total([*groups, *one_shots], name) for name in TOKEN_COLUMNS))
    if price is None:
        cost = Amount(unknown_turns=turns + calls)
    else:
        cost = Amount(float(price.of(usage)), unmetered if price.prompt or price.completion else 0)
    tokens = Amount(usage.prompt_tokens + usage.completion_tokens, unmetered)
    return ModelUse(model, turns, calls, usage, tokens, cost, price is not None)


def _slot(groups: Sequence[Group], times: Histogram) -> Slot:
    errors: Counter[str] = Counter()
    for group in groups:
        if group.error_kind:
            errors[group.error_kind] += group.turns
    timed = [group for group in groups if group.total_ms is not None]
    split = None
    if turns := _total(timed, "turns"):
        total, model, store = (_total(timed, name) / turns for name in ("total_ms", "model_ms", "store_ms"))
        split = TimeSplit(model, store, max(0, total - model - store))
    return Slot(_outcomes(groups), errors, Spread.of(times), split)


def _outcomes(groups: Sequence[Group]) -> Counter[Outcome]:
    outcomes: Counter[Outcome] = Counter()
    for group in groups:
        outcomes[Outcome(group.outcome)] += group.turns
    return outcomes


def _total(groups: Sequence[Group], name: str) -> int:
    # PostgreSQL sums big integers as decimals.
    return int(sum(getattr(group, name) for group in groups))
