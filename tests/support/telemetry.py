"""Three days of turns around the night that Berlin's clocks go back, few enough to work every figure out on paper.

turn  Berlin time   store  model    outcome      total  model  store  first text  tokens in/out
t1    24th 00:00    north  big      completed      2.0    1.3    0.6     1.5       300/30
t2    25th 00:00    north  big      completed      4.0    3.7    0.2     3.0       700/70
t3    25th 23:59    south  small    failed        10.0   10.0    0        -        unknown
t4    26th 00:00    south  command  completed      0.3    0      0.2     0.3       none
t5    26th 09:00    south  big      interrupted     -      -     -        -        unknown
t6    26th 10:00    north  small    out of steps   6.0    6.0    0       5.0       3000/300    (a newer version)
t7    26th 11:00    north  big      stopped        1.0    1.0    0        -        unknown
"""

from datetime import date, datetime
from zoneinfo import ZoneInfo

from woo_assist.agent.chat_service import ErrorKind, ReplyFinished, Usage
from woo_assist.agent.events import (
    ModelCalled,
    Nudge,
    Nudged,
    Outcome,
    OutputRefused,
    Refusal,
    StepFinished,
    TextReleased,
    TurnEnded,
)
from woo_assist.agent.tools import Failure, ToolResult
from woo_assist.telemetry.events import (
    Answerer,
    CardOpened,
    FeedbackGiven,
    ProposalDecided,
    ProposalMade,
    Rating,
    ScenarioScore,
    Scope,
    Source,
    TurnFacts,
)
from woo_assist.telemetry.period import Period
from woo_assist.telemetry.pins import Content, version_of
from woo_assist.telemetry.recorder import Recorder
from woo_assist.telemetry.selection import Selection
from woo_assist.values import Reference

NOW = datetime.fromisoformat("2026-10-26T11:00Z")
THREE_DAYS = Selection(Period(date(2026, 10, 24), date(2026, 10, 26), ZoneInfo("Europe/Berlin")))
OLDER, NEWER = Content("Be brief.", []), Content("Be very brief.", [])


def versions():
    return version_of(OLDER), version_of(NEWER)


def model_call(start, end, *usage, **flags):
    return end, ModelCalled(start, end - start, ReplyFinished(usage=Usage(*usage) if usage else None, **flags))


def step(tool, start, end, *, repeated=False, **result):
    return end, StepFinished(0, tool, ToolResult({}, "", **result), start, end - start, repeated)


def text(at):
    return at, TextReleased("Hello.")


def ended(at, outcome=Outcome.COMPLETED, error_kind=None):
    return at, TurnEnded(outcome, error_kind)


def record_turn(db, turn, at, store, model, *events, content=OLDER, source=Source.STAFF):
    started = datetime.fromisoformat(at)
    answerer = Answerer.MODEL if model else Answerer.COMMAND
    tools = frozenset({"orders_get", "products_get"})
    facts = TurnFacts(Scope(store, source, f"about-{turn}", turn), started, answerer, model, tools)
    Recorder(db, lambda: started, lambda: content).record_turn(facts, events)


def record(db, turn, at, store, *events, content=OLDER):
    Recorder(db, lambda: datetime.fromisoformat(at), lambda: content).record(Scope(store, turn_id=turn), *events)


def record_three_days(db):
    _record_turns(db)
    _record_the_days_before(db)
    _record_proposals(db)
    record(db, "t1", "2026-10-24T08:00Z", "north", CardOpened("order"), FeedbackGiven(Rating.TOO_SLOW))
    record(db, "t1", "2026-10-24T08:01Z", "north", FeedbackGiven(Rating.HELPFUL))
    record(db, "t3", "2026-10-28T08:00Z", "south", FeedbackGiven(Rating.TOO_SLOW))
    record(db, "b1", "2026-10-24T08:00Z", "north", FeedbackGiven(Rating.WRONG_ANSWER))
    smoke = model_call(0, 50, 9, 9), step("orders_get", 50, 51), ended(60)
    record_turn(db, "s1", "2026-10-25T12:00Z", "north", "trial", *smoke, source=Source.SMOKE)
    scores = [ScenarioScore("find an order", 3, 3, 900, 12.5), ScenarioScore("refuse a refund", 1, 3, None, 7.5)]
    Recorder(db, lambda: NOW, lambda: OLDER).record_smoke_run("run-1", "north", "trial", 3, scores)


def _record_turns(db):
    reads = step("orders_get", 0.5, 0.9, shown=(Reference("order", "7"),)), step("products_get", 0.6, 1.1)
    t1 = model_call(0, 0.5, 100, 10), *reads, text(1.5), text(1.8), model_call(1.1, 1.9, 200, 20), ended(2)
    t2 = (
        model_call(0, 1, 300, 30),
        step("orders_get", 1, 1.2, failure=Failure.NOT_FOUND),
        step("orders_get", 1.2, 1.2, failure=Failure.NOT_FOUND, repeated=True),
        (1.2, Nudged(Nudge.REPEATED_CALL)),
        (2.9, OutputRefused(Refusal.UNKNOWN_ORDER)),
        text(3),
        model_call(1.2, 3.9, 400, 40),
        ended(4),
    )
    t3 = (10, ModelCalled(0, 10, None, ErrorKind.TIMEOUT)), ended(10, Outcome.FAILED, ErrorKind.TIMEOUT)
    t4 = model_call(0, 0.01), step("orders_get", 0.05, 0.25), text(0.3), ended(0.3)
    t6 = (
        model_call(0, 2, 1000, 100, call_was_text=True),
        step("made_up", 2, 2, failure=Failure.UNKNOWN_TOOL),
        model_call(2, 4, 1000, 100, call_was_text=True),
        step("orders_get", 4, 4, failure=Failure.BAD_ARGUMENTS),
        text(5),
        model_call(4, 6, 1000, 100, prompt_cut=True),
        ended(6, Outcome.MAX_ITERATIONS),
    )
    record_turn(db, "t1", "2026-10-23T22:00Z", "north", "big", *t1)
    record_turn(db, "t2", "2026-10-24T22:00Z", "north", "big", *t2)
    record_turn(db, "t3", "2026-10-25T22:59:59Z", "south", "small", *t3)
    record_turn(db, "t4", "2026-10-25T23:00Z", "south", None, *t4)
    record_turn(db, "t5", "2026-10-26T08:00Z", "south", "big", ended(0, Outcome.INTERRUPTED))
    record_turn(db, "t6", "2026-10-26T09:00Z", "north", "small", *t6, content=NEWER)
    record_turn(db, "t7", "2026-10-26T10:00Z", "north", "big", (1, ModelCalled(0, 1, None)), ended(1, Outcome.STOPPED))


def _record_the_days_before(db):
    """It is noon on the 26th, so the period before runs from the 21st to noon on the 23rd: b1 and b2."""
    starts = {"b0": "20T21:59", "b1": "20T22:00", "b2": "23T09:59", "b3": "23T10:00"}
    for seconds, (turn, at) in enumerate(starts.items(), 7):
        record_turn(db, turn, f"2026-10-{at}Z", "north", "big", model_call(0, 1, 50, 5), text(1), ended(seconds))


def _record_proposals(db):
    histories = {
        "p1": ("t1", "24T08:00", "orders_update", {"confirmed": 10, "applied": 11}),
        "p2": ("t2", "25T08:00", "orders_update", {"confirmed": 30, "unknown": 60, "applied": 90}),
        "p3": ("t2", "25T08:00", "orders_update", {"rejected": 20}),
        "p4": ("t6", "26T09:00", "orders_update", {"expired": 1800}),
        "p5": (None, "26T09:00", "products_update", {"confirmed": 40, "approved": 500, "stale": 501}),
        "p6": (None, "26T09:00", "products_update", {"confirmed": 50, "failed": 51}),
        "p7": ("t7", "26T10:00", "products_update", {}),
        "p8": (None, "26T10:00", "products_update", {"confirmed": 5}),
        "made earlier": ("b3", "23T10:00", "orders_update", {"rejected": 1}),
    }
    for proposal, (turn, made, tool, decisions) in histories.items():
        content = NEWER if turn == "t6" else OLDER
        record(db, turn, f"2026-10-{made}Z", "north", ProposalMade(proposal, tool), content=content)
        decided = [ProposalDecided(proposal, tool, *decision) for decision in decisions.items()]
        record(db, turn, "2026-10-26T10:30Z", "north", *decided)
