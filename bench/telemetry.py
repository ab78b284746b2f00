"""Times the Telemetry page's queries over 1,000,000 generated events."""

import random
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from sqlalchemy import insert

from bench.figures import Figure, Rounds, timed
from bench.rig import Rig
from woo_assist.access.actor import Actor, Role
from woo_assist.agent import events as agent
from woo_assist.agent.chat_service import ErrorKind, ReplyFinished, Usage
from woo_assist.agent.tools import Failure, ToolResult
from woo_assist.clock import to_ms
from woo_assist.conversations.pinned import pinned_content
from woo_assist.db.engine import Database
from woo_assist.db.migrate import migrate
from woo_assist.telemetry import events as told
from woo_assist.telemetry.actions import TelemetryActions
from woo_assist.telemetry.period import Period
from woo_assist.telemetry.pins import STACK, Version
from woo_assist.telemetry.recorder import entries_of_turn, entry_of, summarise
from woo_assist.telemetry.selection import EVENTS, TURNS, Selection
from woo_assist.telemetry.turn_list import Focus
from woo_assist.values import Reference

NOW = datetime(2026, 11, 20, 23, tzinfo=UTC)
ZONE = ZoneInfo("America/New_York")
DAYS = 90
ROUNDS = 3
STORES = [f"store-{number:02}" for number in range(50)]
VERSIONS = Version("1", "1"), Version("2", "2")
TOOLS = [f"{entity}_{verb}" for entity in ("orders", "products") for verb in ("list", "get")]
TOOLS += ["customers_list", "coupons_list", "analytics_orders", "analytics_products", "show_cards"]
WRITES = ["orders_update", "order_notes_add", "products_update", "coupons_create", "orders_bulk_update"]


def measure(_: Rig, events: int = 1_000_000) -> Rounds:
    """The events span 90 days. The page runs the queries of its filters, and of the open tab only."""
    with tempfile.TemporaryDirectory() as folder:
        db = Database(f"sqlite:///{Path(folder) / 'bench.sqlite'}")
        migrate(db)
        fill(db, events)
        time_queries(db, DAYS)
        yield []
        for _ in range(ROUNDS):
            figures = []
            for days in (7, 30, DAYS):
                tabs = time_queries(db, days)
                work = f"The Telemetry page's queries over {events:,} events, for {days} days, with its slowest tab"
                figures.append(Figure(work, tabs.pop("filters") + max(tabs.values()), limit=1))
            yield figures
        db.close()


def time_queries(db: Database, days: int) -> dict[str, float]:
    """The seconds for each tab's queries. Nothing is cached but the database's pages."""
    actions = TelemetryActions(db, lambda: NOW, lambda _: Actor("lead", Role.ADMIN), pinned_content)
    selection = Selection(Period.ending_today(days, ZONE, NOW))
    sides = [replace(selection, version=version, answerer=told.Answerer.MODEL) for version in VERSIONS]
    queries: dict[str, Callable[[], object]] = {
        "filters": lambda: (actions.inventory(), actions.pin_problems()),
        "overview": lambda: actions.overview(selection),
        "tools": lambda: (actions.tools(selection), actions.interventions(selection), actions.iterations(selection)),
        "proposals": lambda: actions.proposals(selection),
        "stores": lambda: actions.stores(selection),
        "feedback": lambda: (actions.feedback(selection), actions.cards(selection)),
        "turns": lambda: actions.steps(actions.turns(selection, Focus()).turns[0].id),
        "compare": lambda: [actions.side(side) for side in sides],
        "smoke runs": lambda: actions.smoke_runs(selection),
    }
    return {name: timed(query) for name, query in queries.items()}


def fill(db: Database, events: int, now: datetime = NOW) -> None:
    """Rows are derived as the recorder derives them, and inserted in bulk."""
    chance, written = random.Random(1), 0
    while written < events:
        turns, rows = [], []
        while len(rows) < 20_000 and written + len(rows) < events:
            started = now - timedelta(DAYS - 1) * (1 - (written + len(rows)) / events)
            version = VERSIONS[started > now - timedelta(4)]
            scope = told.Scope(chance.choice(STORES), conversation_id=chance.randbytes(6).hex())
            model = chance.choices(["large-model", "small-model", None], [6, 3, 1])[0]
            answerer = told.Answerer.MODEL if model else told.Answerer.COMMAND
            facts = told.TurnFacts(scope, started, answerer, model, frozenset(TOOLS))
            timeline = list(_timeline(chance, by_model=bool(model)))
            entries = list(entries_of_turn(facts, timeline))
            shared = vars(scope) | {"turn_id": chance.randbytes(6).hex(), "at_ms": to_ms(started), "stack": STACK}
            shared |= {"prompt_version": version.prompt, "catalog_version": version.catalog}
            shared |= {"answerer": answerer, "model": model}
            turns.append(shared | vars(summarise(facts, timeline, entries)) | {"id": shared["turn_id"]})
            rows += [shared | vars(entry) for entry in (*entries, *map(entry_of, _aftermath(chance)))]
        with db.write() as session:
            session.connection().execute(insert(TURNS), turns)
            session.connection().execute(insert(EVENTS), rows)
        written += len(rows)


def _timeline(chance: random.Random, by_model: bool) -> Iterator[tuple[float, agent.TurnEvent]]:
    at = 0.01
    for number in range(chance.choices([1, 2, 3, 4, 6], [2, 10, 6, 2, 1])[0]):
        if number:
            failure = chance.choice(list(Failure)) if chance.random() < 0.06 else None
            shown = (Reference("order", "1"),) if chance.random() < 0.4 else ()
            seconds = chance.lognormvariate(-1.3, 0.7)
            result = ToolResult({}, "", failure=failure, shown=shown)
            yield at + seconds, agent.StepFinished(number, chance.choice(TOOLS), result, at, seconds)
            at += seconds + 0.01
        if by_model:
            seconds = chance.lognormvariate(0.2, 0.6)
            usage = Usage(chance.randrange(3_000, 7_000), chance.randrange(20, 300))
            yield at + seconds, agent.ModelCalled(at, seconds, ReplyFinished(usage=usage))
            at += seconds
    if chance.random() < 0.05:
        yield at, agent.Nudged(chance.choice(list(agent.Nudge)))
    if chance.random() < 0.01:
        yield at, agent.OutputRefused(chance.choice(list(agent.Refusal)))
    outcome = chance.choices(list(agent.Outcome), [93, 2, 1, 3.8, 0.2])[0]
    if outcome is agent.Outcome.FAILED:
        yield at, agent.TurnEnded(outcome, chance.choice(list(ErrorKind)))
    else:
        yield at * 0.9, agent.TextReleased("Done.")
        yield at, agent.TurnEnded(outcome)


def _aftermath(chance: random.Random) -> Iterator[told.Event]:
    if chance.random() < 0.3:
        yield told.ConversationStarted()
    if chance.random() < 0.1:
        yield told.CardOpened("order")
    if chance.random() < 0.05:
        yield told.FeedbackGiven(chance.choices(list(told.Rating), [20, 3, 1, 2, 1, 2, 1])[0])
    if chance.random() < 0.15:
        proposal, tool = chance.randbytes(6).hex(), chance.choice(WRITES)
        yield told.ProposalMade(proposal, tool)
        fate = chance.choices(["applied", "stale", "failed", "rejected", "expired"], [80, 3, 2, 10, 5])[0]
        seconds = chance.lognormvariate(3, 1)
        for step in [fate] if fate in ("rejected", "expired") else ["confirmed", fate]:
            yield told.ProposalDecided(proposal, tool, step, seconds)
