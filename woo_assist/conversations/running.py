"""One turn while it runs: the loop on one side, and the database on the other."""

import asyncio
import logging
from dataclasses import replace
from time import perf_counter

from sqlmodel import col, select

from woo_assist.agent.bounds import Bounds
from woo_assist.agent.chat_service import ChatService
from woo_assist.agent.events import TurnEnded, TurnEvent
from woo_assist.agent.loop import AgentLoop
from woo_assist.agent.nudges import Nudges
from woo_assist.agent.tools import SafetyPolicy
from woo_assist.commands.interpreter import CommandChat
from woo_assist.conversations.leases import end_turn
from woo_assist.conversations.opening import OpenedTurn
from woo_assist.conversations.progress import Progress
from woo_assist.conversations.saving import Columns, Saver
from woo_assist.db.tables.conversations import TurnRow
from woo_assist.llm.models import Models
from woo_assist.services import Services
from woo_assist.telemetry.events import Answerer, Source, TurnFacts

log = logging.getLogger(__name__)

SMOKE_MODEL_CALLS = 12


class RunningTurn:
    def __init__(
        self, services: Services, models: Models, saver: Saver, opened: OpenedTurn, policy: SafetyPolicy
    ) -> None:
        self.opened = opened
        self._services = services
        self._models = models
        self._saver = saver
        self._policy = policy
        self._progress = Progress(opened.opening)
        self._events: list[tuple[float, TurnEvent]] = []
        self._began = perf_counter()
        self._facts = TurnFacts(
            scope=opened.scope,
            started_at=opened.row.started_at,
            answerer=opened.answerer,
            model=opened.row.model,
            tools=frozenset(tool.name for tool in opened.toolset.all_tools),
            extra_tools_version=opened.toolset.extra_tools_version,
        )
        self._cut_short: TurnEnded | None = None
        self._answering = asyncio.create_task(self._answer())

    def cut_short(self, ending: TurnEnded) -> None:
        if self._cut_short is None and self._answering.cancel():
            self._cut_short = ending

    async def finish(self) -> None:
        """Wait for the turn to end, and store it."""
        await asyncio.wait([self._answering])
        ending = self._cut_short or self._answering.result()
        self._take(ending)
        self._saver.forget(self.opened.row.id)
        await asyncio.to_thread(self._end, ending)
        facts = {"store": self.opened.scope.store, "seconds": round(perf_counter() - self._began, 2)}
        log.info("Turn ended: %s", " ".join(filter(None, [ending.outcome, ending.error_kind])), extra=facts)

    async def _answer(self) -> TurnEnded:
        opened, toolset = self.opened, self.opened.toolset
        bounds = Bounds(seconds=toolset.tuning.turn_deadline_seconds)
        if opened.scope.source is Source.SMOKE:
            bounds = replace(bounds, model_calls=SMOKE_MODEL_CALLS)
        nudges = Nudges() if opened.answerer is Answerer.MODEL else None
        loop = AgentLoop(await self._chat(), toolset, self._policy, opened.gate, self._take, bounds, nudges)
        return await loop.run(opened.before + opened.opening)

    async def _chat(self) -> ChatService:
        toolset = self.opened.toolset
        if self.opened.answerer is not Answerer.MODEL:
            return CommandChat(toolset.why_not, self._models.why_off(toolset.tuning) or "", clock=toolset.context.now)
        choice = await self._models.choose("chat", toolset.tuning, toolset.store.options.preferred_model)
        self._facts = replace(self._facts, model=choice.model, model_fell_back=choice.fell_back)
        return choice.chat

    def _take(self, event: TurnEvent) -> None:
        self._events.append((perf_counter() - self._began, event))
        self._progress.take(event)
        self._saver.save_soon(self.opened.row.id, self._columns)

    def _columns(self) -> Columns:
        return {**self._progress.columns(), "model": self._facts.model}

    def _end(self, ending: TurnEnded) -> None:
        turn, columns = self.opened.row, self._columns()
        with self._services.db.write(durable=False) as session:
            if self._progress.prompt_cut:
                told = select(TurnRow.id).where(
                    TurnRow.conversation_id == turn.conversation_id, col(TurnRow.prompt_cut)
                )
                columns["prompt_cut"] = session.exec(told).first() is None
            ended = end_turn(session, turn, ending, columns)
        if ended:
            self._services.recorder.record_turn(self._facts, self._events)
