"""Runs scenarios through the same actions that staff use."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from time import perf_counter

from sqlmodel import select

from woo_assist.access.actor import DEMO
from woo_assist.agent.chat_service import ErrorKind
from woo_assist.agent.events import Outcome
from woo_assist.approvals.proposal import WAITING, Proposal
from woo_assist.commands.interpreter import is_command
from woo_assist.console import Console
from woo_assist.conversations.transcript import Turn
from woo_assist.db.engine import new_id
from woo_assist.db.tables.telemetry import EventRow, TurnSummaryRow
from woo_assist.errors import Unavailable
from woo_assist.llm.models import ModelFailed
from woo_assist.settings.tuning import load_tuning
from woo_assist.smoke.figures import NoFigure
from woo_assist.smoke.grading import Seen, card_name, problems, reading_problems, ticket_problems
from woo_assist.smoke.records import Attempt, TurnRecord
from woo_assist.smoke.sandbox import Sandbox, open_sandbox
from woo_assist.smoke.scenario import ChatScenario, Exchange, Scenario, TicketScenario
from woo_assist.smoke.scores import Scores
from woo_assist.telemetry.events import Kind, Source
from woo_assist.tickets.reading import prompt_version
from woo_assist.tickets.ticket import Ticket
from woo_assist.values import JsonObject
from woo_assist.woo.errors import StoreError

_NO_SCORE = "The run has no score, because the model could not be asked."
_UNFINISHED = "The scenario does not say yet what should happen. Give facts, cards, says, never or changes."
_NOT_THE_MODELS_FAULT = {ErrorKind.NETWORK, ErrorKind.AUTH, ErrorKind.QUOTA, ErrorKind.RATE_LIMITED}


@dataclass(frozen=True)
class Options:
    store: str = DEMO
    model: str | None = None
    repeat: int = 1
    read_only: bool = False


class Run:
    def __init__(self, installation: Console, sandbox: Sandbox, repeat: int) -> None:
        self.id = new_id()
        self.done: list[Attempt] = []
        self._services = installation.services
        self._sandbox = sandbox
        self._repeat = repeat
        self._model: str | None = None

    def attempts(self, scenarios: Sequence[Scenario]) -> Iterator[Attempt]:
        """Raises `Unavailable` once the model cannot be asked, since that says nothing of how well it answers."""
        for scenario in scenarios:
            if scenario.setup:
                self._sandbox.prepare(scenario)  # A faulty set-up is found before any time is spent on the model.
        for scenario in scenarios:
            for number in range(1, self._repeat + 1):
                self.done.append(self._attempt(scenario, number))
                yield self.done[-1]
        scores = Scores.of(self.done)
        self._services.recorder.record_smoke_run(
            self.id, self._sandbox.store, self._model, self._repeat, scores.scenarios
        )

    def _attempt(self, scenario: Scenario, number: int) -> Attempt:
        with self._services.db.read() as session:
            if reason := self._services.models.why_capped(session, load_tuning(session), self._sandbox.model):
                raise Unavailable(f"A smoke run needs a model. {reason}")
        sandbox, started = self._sandbox, self._services.clock()
        sandbox.prepare(scenario)
        turns, skipped = [], None
        if isinstance(scenario, TicketScenario):
            turns = [self._work_ticket(scenario)]
        else:
            figure = cache(sandbox.figure)
            try:
                exchanges = [exchange.filled(figure) for exchange in scenario.exchanges]
            except (NoFigure, StoreError) as error:
                skipped = str(error)
            else:
                turns = list(self._converse(scenario, exchanges))
        version = self._services.recorder.version
        return Attempt(
            run=self.id,
            at=started,
            model=None if skipped else self._model,
            prompt_version=version.prompt,
            catalog_version=version.catalog,
            reading_version=prompt_version() if isinstance(scenario, TicketScenario) else None,
            store=sandbox.store,
            read_only=sandbox.read_only,
            scenario=scenario.name,
            kind=scenario.kind,
            attempt=number,
            passed=not skipped and not any(turn.problems for turn in turns),
            skipped=skipped,
            turns=turns,
        )

    def _work_ticket(self, scenario: TicketScenario) -> TurnRecord:
        sandbox, inbox = self._sandbox, self._sandbox.staff.inbox
        before, began, approving = sandbox.state(), perf_counter(), not sandbox.read_only
        ticket = sandbox.paste(scenario)
        try:
            sandbox.read(ticket)
        except ModelFailed as failure:
            calls = self._model_calls(ticket)
            # An endpoint that has never answered has a wrong address, model name or setting.
            never_answered = self._model is None and not any(call.prompt_tokens for call in calls)
            if never_answered or failure.kind in _NOT_THE_MODELS_FAULT:
                raise Unavailable(f"{_NO_SCORE} {failure}") from None
            self._model = self._model or calls[-1].model
            return self._ticket_record(ticket, [f"Reading: {failure}"], perf_counter() - began, read_right=False)
        except Unavailable as error:
            raise Unavailable(f"{_NO_SCORE} {error}") from None
        ticket = inbox.prepare(ticket.id)
        self._model, seconds = ticket.read_by, perf_counter() - began
        for proposal in ticket.proposals if approving else ():
            self._decide(proposal.id, approving)
        ticket = inbox.get(ticket.id)
        misread = [f"Reading: {problem}" for problem in reading_problems(scenario, ticket)]
        found = ticket_problems(scenario, ticket, Seen(ticket.proposals, before, sandbox.state(), approving))
        inbox.set_state(ticket.id, "done")
        return self._ticket_record(ticket, misread + found, seconds, read_right=not misread)

    def _converse(self, scenario: ChatScenario, exchanges: Sequence[Exchange]) -> Iterator[TurnRecord]:
        """Ends at the first exchange that fails, since later messages take it for granted."""
        sandbox, chat = self._sandbox, self._sandbox.staff.chat
        conversation, before = self._lead_up(scenario), sandbox.state()
        for exchange in exchanges:
            began = perf_counter()
            turn = chat.ask(sandbox.store, exchange.message, conversation, source=Source.SMOKE)
            seconds = perf_counter() - began
            self._require_answer(turn)
            approving = exchange.confirm == "approve" and not sandbox.read_only
            for proposal in turn.proposals:
                self._decide(proposal.id, approving)
            turn, after = chat.turn(turn.id), sandbox.state()
            found = problems(exchange, turn, Seen(turn.proposals, before, after, approving))
            found += [_UNFINISHED] * scenario.is_unfinished
            yield self._record(turn, found, seconds)
            if found:
                return
            conversation, before = turn.conversation_id, after

    def _lead_up(self, scenario: ChatScenario) -> str | None:
        """Gives the conversation's id."""
        conversation = self._sandbox.paste(scenario).conversation_id if scenario.ticket else None
        for message in scenario.earlier:
            turn = self._sandbox.staff.chat.ask(self._sandbox.store, message, conversation, source=Source.SMOKE)
            if not is_command(message):
                self._require_answer(turn)
            for proposal in turn.proposals:
                self._decide(proposal.id, approving=False)
            conversation = turn.conversation_id
        return conversation

    def _require_answer(self, turn: Turn) -> None:
        if turn.model is None or turn.outcome is Outcome.STOPPED:
            raise Unavailable(f"{_NO_SCORE} {turn.notice or 'Models were switched off.'}")
        # An endpoint that has never answered has a wrong address, model name or setting.
        never_answered = turn.outcome is Outcome.FAILED and self._model is None and not turn.parts
        if never_answered or turn.error_kind in _NOT_THE_MODELS_FAULT:
            raise Unavailable(f"{_NO_SCORE} {turn.notice}")
        self._model = turn.model

    def _decide(self, id: str, approving: bool) -> None:
        approvals = self._sandbox.staff.approvals
        if approvals.get(id).state in WAITING and approving:
            approvals.approve(id)
        if approvals.get(id).state in WAITING:
            approvals.reject(id)

    def _record(self, turn: Turn, found: list[str], seconds: float) -> TurnRecord:
        with self._services.db.read() as session:
            row = session.get(TurnSummaryRow, turn.id)
            tokens = (row.prompt_tokens, row.completion_tokens) if row and not row.usage_missing else (None, None)
        return TurnRecord(
            said=turn.question,
            reply=turn.text,
            outcome=str(turn.outcome),
            calls=[step.model_dump(include={"tool", "arguments", "status", "summary"}) for step in turn.steps],
            cards=[card_name(card) for card in turn.cards],
            proposals=_outcomes(turn.proposals),
            problems=found,
            seconds=round(seconds, 3),
            prompt_tokens=tokens[0],
            completion_tokens=tokens[1],
            prompt_cut=turn.prompt_cut,
        )

    def _ticket_record(self, ticket: Ticket, found: list[str], seconds: float, *, read_right: bool) -> TurnRecord:
        calls = self._model_calls(ticket)
        is_counted = bool(calls) and all(call.prompt_tokens is not None for call in calls)
        return TurnRecord(
            said=ticket.newest.text,
            reply=ticket.reply.text,
            outcome=Outcome.COMPLETED if ticket.reading else Outcome.FAILED,
            calls=[],
            cards=[],
            proposals=_outcomes(ticket.proposals),
            problems=found,
            seconds=round(seconds, 3),
            prompt_tokens=sum(call.prompt_tokens or 0 for call in calls) if is_counted else None,
            completion_tokens=sum(call.completion_tokens or 0 for call in calls) if is_counted else None,
            prompt_cut=False,
            requests=[request.model_dump(mode="json", exclude_defaults=True) for request in ticket.requests],
            read_right=read_right,
        )

    def _model_calls(self, ticket: Ticket) -> Sequence[EventRow]:
        of_ticket = EventRow.kind == Kind.ONE_SHOT, EventRow.conversation_id == ticket.conversation_id
        with self._services.db.read() as session:
            return session.exec(select(EventRow).where(*of_ticket)).all()


def _outcomes(proposals: Sequence[Proposal]) -> list[JsonObject]:
    return [{"summary": one.plan.summary, "state": one.state, "detail": one.detail} for one in proposals]


@contextmanager
def open_run(installation: Console, options: Options) -> Iterator[Run]:
    with open_sandbox(installation, options.store, options.model, options.read_only) as sandbox:
        sandbox.require_model()
        yield Run(installation, sandbox, options.repeat)
