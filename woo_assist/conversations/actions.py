"""Chatting on behalf of a store."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sqlmodel import Session, col, delete

from woo_assist.access.actor import DEMO, Role, Who
from woo_assist.cards.base import Card
from woo_assist.conversations.library import Library, find_turn, owned, readable
from woo_assist.conversations.starters import SAMPLES, Starter, starters
from woo_assist.conversations.transcript import PARTS, Cards, Part, Turn, TurnProgress
from woo_assist.conversations.turn import TurnRunner, scope_of, update_running
from woo_assist.db.tables.conversations import ConversationRow, TurnRow
from woo_assist.errors import Conflict, NotAllowed
from woo_assist.telemetry.events import (
    CardOpened,
    CardShown,
    FeedbackGiven,
    Rating,
    Scope,
    Source,
)
from woo_assist.telemetry.retention import delete_samples
from woo_assist.tickets.search import fresh_cards
from woo_assist.tools.show_cards import MAX_CARDS
from woo_assist.values import Family, JsonObject, Reference


class ChatActions(Library):
    def __init__(self, runner: TurnRunner, who: Who) -> None:
        super().__init__(runner.services, who)
        self._runner = runner

    def ask(self, store: str, text: str, conversation: str | None = None, *, source: Source = Source.STAFF) -> Turn:
        """Run a turn to its end, in a new conversation unless one is named."""
        row, ended = self._runner.start(self._who, store, text, conversation, source)
        ended.result()
        return self.turn(row.id)

    def send(self, store: str, text: str, conversation: str | None = None) -> Turn:
        """Start a turn, which goes on in the background. `turn` follows it."""
        return Turn.of(self._runner.start(self._who, store, text, conversation, Source.STAFF)[0], ())

    def turn(self, turn_id: str) -> Turn:
        """Raises `DatabaseDown` for one whose end cannot be saved, which would otherwise seem to run for ever."""
        turn = super().turn(turn_id)
        if turn.outcome is None:
            self._runner.require_saved(turn.id)
        return turn

    def progress(self, turn_id: str) -> TurnProgress:
        def peek() -> TurnProgress | None:
            parts = self._runner.saved_parts(turn_id)
            return None if parts is None else TurnProgress(None, parts, peek)

        return replace(super().progress(turn_id), peek=peek)

    def stop(self, turn_id: str) -> None:
        with self._services.db.read() as session:
            self._own_turn(session, turn_id)
        if not self._services.background.run(self._runner.stop(turn_id)):
            with self._services.db.write() as session:
                update_running(session, turn_id, {"stop_requested": True})

    def starters(self, store: str) -> list[Starter]:
        """First messages to suggest."""
        with self._services.db.read() as session:
            toolset = self._services.toolsets.of(session, self._who(session), store)
            has_model = not self._services.models.why_off(session, toolset.tuning)
        return self._services.background.run(starters(toolset, plain=has_model))

    def show(self, turn_id: str, references: Sequence[Reference]) -> list[Card]:
        """Add these records' cards to a finished turn, or bring the ones that it has up to date."""
        with self._services.db.read() as session:
            _, scope = self._own_turn(session, turn_id)
            toolset = self._services.toolsets.of(session, self._who(session), scope.store)
        cards = self._services.background.run(fresh_cards(toolset, references[:MAX_CARDS]))
        self._edit(turn_id, lambda parts: _with_cards(parts, [card.model_dump(mode="json") for card in cards]))
        self._services.recorder.record(scope, *(CardShown(card.family) for card in cards))
        return cards

    def rate(self, turn_id: str, rating: Rating) -> None:
        with self._services.db.write() as session:
            turn, scope = self._own_turn(session, turn_id)
            turn.feedback = Rating(rating)
        self._services.recorder.record(scope, FeedbackGiven(Rating(rating)))

    def note_card_opened(self, turn_id: str, family: Family) -> None:
        with self._services.db.read() as session:
            actor, turn = self._who(session), find_turn(session, turn_id)
            scope = scope_of(readable(session, actor, turn.conversation_id), turn)
        with self._services.db.if_possible():
            self._services.recorder.record(scope, CardOpened(family))

    def run_samples(self) -> None:
        """Run real commands on the demo store, marked as samples. None of them writes."""
        for command in SAMPLES:
            self.ask(DEMO, command, source=Source.SAMPLE)

    def remove_samples(self) -> None:
        with self._services.db.write() as session:
            actor = self._who(session)
            actor.require(Role.AGENT, "Removing the samples")
            if not actor.sees(DEMO):
                raise NotAllowed(f"The samples are the demo store's, which {actor.name} has not been granted.")
            session.exec(delete(ConversationRow).where(col(ConversationRow.source) == Source.SAMPLE))
            delete_samples(session)

    def _own_turn(self, session: Session, turn_id: str, *, lock: bool = False) -> tuple[TurnRow, Scope]:
        actor, turn = self._who(session), find_turn(session, turn_id, lock=lock)
        return turn, scope_of(owned(session, actor, turn.conversation_id), turn)

    def _edit(self, turn_id: str, change: Callable[[list[Part]], list[Part]]) -> None:
        with self._services.db.write() as session:
            turn, _ = self._own_turn(session, turn_id, lock=True)
            if turn.outcome is None:
                raise Conflict("Wait for the answer to finish.")
            turn.folded = None
            turn.parts = PARTS.dump_python(change(PARTS.validate_python(turn.parts)), mode="json")


def _with_cards(parts: list[Part], cards: Sequence[JsonObject]) -> list[Part]:
    """One card for each record in a message: a fresh one takes the place of the old."""
    fresh = {(card["family"], card["id"]): card for card in cards}
    renewed = [
        Cards(cards=tuple(fresh.pop((card["family"], card["id"]), card) for card in part.cards))
        if isinstance(part, Cards)
        else part
        for part in parts
    ]
    return [*renewed, Cards(cards=tuple(fresh.values()))] if fresh else renewed
