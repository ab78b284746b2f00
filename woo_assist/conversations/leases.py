"""A running turn's lease: renewed while its process lives, and recovered only once it has run out."""

import logging
from collections.abc import Collection
from datetime import timedelta
from typing import Any

from sqlmodel import Session, col, select, update

from woo_assist.agent.events import Outcome, TurnEnded
from woo_assist.conversations.progress import closed
from woo_assist.conversations.transcript import PARTS
from woo_assist.db.tables.conversations import ConversationRow, TurnRow
from woo_assist.db.text import storable
from woo_assist.services import Services
from woo_assist.telemetry.events import Answerer, Scope, Source, TurnFacts

log = logging.getLogger(__name__)

LEASE = timedelta(seconds=20)
INTERRUPTED = TurnEnded(
    Outcome.INTERRUPTED, message="The console stopped before this turn finished. Send the message again."
)


def update_running(session: Session, turn_id: str, columns: dict[str, Any], *conditions: Any) -> bool:
    """False if the turn has ended, as when another process has recovered it."""
    change = update(TurnRow).where(col(TurnRow.id) == turn_id, col(TurnRow.outcome).is_(None), *conditions)
    return session.connection().execute(change, columns).rowcount == 1


def end_turn(session: Session, turn: TurnRow, ending: TurnEnded, columns: dict[str, Any], *conditions: Any) -> bool:
    """Give the turn its one outcome and free its conversation. False if it already has one."""
    outcome = {"outcome": ending.outcome, "error_kind": ending.error_kind, "notice": storable(ending.message)}
    if not update_running(session, turn.id, {**columns, **outcome, "lease_until": None}, *conditions):
        return False
    release = update(ConversationRow).where(col(ConversationRow.id) == turn.conversation_id)
    session.connection().execute(release, {"running_turn": None})
    return True


def recover_turns(services: Services, alive: Collection[str]) -> None:
    """End the turns of processes that have died. `alive` are this process's own."""
    run_out = col(TurnRow.lease_until) < services.clock()
    with services.db.read() as session:
        orphans = session.exec(select(TurnRow, ConversationRow).join(ConversationRow).where(run_out)).all()
    for turn, conversation in orphans:
        if turn.id in alive:
            continue
        parts = PARTS.dump_python(closed(PARTS.validate_python(turn.parts)), mode="json")
        with services.db.write() as session:
            ended = end_turn(session, turn, INTERRUPTED, {"parts": parts}, run_out)
        if ended:
            log.warning("Recovered a turn whose lease ran out", extra={"turn_id": turn.id, "store": conversation.store})
            scope = Scope(conversation.store, Source(conversation.source), conversation.id, turn.id)
            answerer = Answerer.MODEL if turn.model else Answerer.COMMAND
            facts = TurnFacts(scope, turn.started_at, answerer, turn.model, frozenset())
            services.recorder.record_turn(facts, [(0, INTERRUPTED)])
