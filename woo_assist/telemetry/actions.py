"""Reading telemetry. Every role may, for the stores that the user has been granted."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from woo_assist.access.actor import Who
from woo_assist.clock import Clock
from woo_assist.db.engine import Database
from woo_assist.errors import NotFound
from woo_assist.telemetry import event_figures, export, proposal_figures, turn_figures, turn_list
from woo_assist.telemetry.inventory import Inventory, store_left_out, take_inventory
from woo_assist.telemetry.pins import Content, Problem, check_pins, released_pins, version_of
from woo_assist.telemetry.recorder import Recorder
from woo_assist.telemetry.selection import Query, Selection
from woo_assist.telemetry.smoke_runs import SmokeRun, smoke_runs
from woo_assist.telemetry.ticket_figures import TicketReport, ticket_report


@dataclass(frozen=True)
class Side:
    """One side of a comparison."""

    figures: turn_figures.TurnFigures
    interventions: int
    proposals: proposal_figures.ProposalCounts
    feedback: event_figures.Feedback


class TelemetryActions:
    def __init__(
        self, db: Database, clock: Clock, who: Who, content: Callable[[], Content], recorder: Recorder | None = None
    ) -> None:
        """`content` is what is on disk by now, and `recorder` what stamps this process's turns, if it runs any."""
        self._db = db
        self._clock = clock
        self._who = who
        self._recorder = recorder
        self._content = content

    def inventory(self) -> Inventory:
        with self._db.read() as session:
            actor, installed = self._who(session), version_of(self._content())
            running = self._recorder.version if self._recorder else installed
            return take_inventory(session, actor, running, installed, released_pins(), self._clock())

    def pin_problems(self) -> list[Problem]:
        with self._db.read() as session:
            self._who(session)
        return check_pins(self._content())

    def overview(self, selection: Selection) -> turn_figures.Overview:
        with self._query(selection) as query:
            return turn_figures.overview(query, query.during(selection.period.span_before(self._clock())))

    def iterations(self, selection: Selection) -> dict[int, int]:
        with self._query(selection) as query:
            return turn_figures.iterations(query)

    def stores(self, selection: Selection) -> list[turn_figures.StoreHealth]:
        with self._query(selection) as query:
            return turn_figures.store_health(query)

    def tools(self, selection: Selection) -> list[event_figures.ToolUse]:
        with self._query(selection) as query:
            return event_figures.tool_use(query)

    def interventions(self, selection: Selection) -> list[event_figures.Intervention]:
        with self._query(selection) as query:
            return event_figures.interventions(query)

    def feedback(self, selection: Selection) -> event_figures.Feedback:
        with self._query(selection) as query:
            return event_figures.feedback(query)

    def cards(self, selection: Selection) -> list[event_figures.CardUse]:
        with self._query(selection) as query:
            return event_figures.card_use(query)

    def proposals(self, selection: Selection) -> proposal_figures.Proposals:
        with self._query(selection) as query:
            return proposal_figures.proposals(query)

    def tickets(self, selection: Selection) -> TicketReport:
        with self._query(selection) as query:
            return ticket_report(query)

    def side(self, selection: Selection) -> Side:
        with self._query(selection) as query:
            return Side(
                turn_figures.figures(query),
                sum(each.count for each in event_figures.interventions(query)),
                proposal_figures.proposals(query).total,
                event_figures.feedback(query),
            )

    def turns(self, selection: Selection, focus: turn_list.Focus, page: int = 1) -> turn_list.TurnPage:
        with self._query(selection) as query:
            return turn_list.list_turns(query, focus, page)

    def steps(self, turn_id: str) -> list[turn_list.TraceStep]:
        with self._db.read() as session:
            actor, store = self._who(session), turn_list.store_of_turn(session, turn_id)
            if store is None or not actor.sees(store):
                raise NotFound(f"There is no telemetry for a turn {turn_id}.")
            return turn_list.steps_of(session, turn_id)

    def smoke_runs(self, selection: Selection) -> list[SmokeRun]:
        with self._query(selection) as query:
            return smoke_runs(query)

    def turns_csv(self, selection: Selection, focus: turn_list.Focus = turn_list.EVERY_TURN) -> str:
        with self._query(selection) as query:
            return export.turns_csv(query, focus)

    def events_csv(self, selection: Selection, focus: turn_list.Focus = turn_list.EVERY_TURN) -> str:
        with self._query(selection) as query:
            return export.events_csv(query, focus)

    @contextmanager
    def _query(self, selection: Selection) -> Iterator[Query]:
        with self._db.read() as session:
            actor = self._who(session)
            yield Query(session, selection, actor.stores, selection.period.span, store_left_out(session, actor))
