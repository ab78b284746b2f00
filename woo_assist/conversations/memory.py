"""What a turn is given of the conversation before it."""

from collections.abc import Iterable
from typing import Annotated, cast

from pydantic import Field, TypeAdapter
from sqlmodel import Session, col, select

from woo_assist.agent.history import window
from woo_assist.agent.messages import Message, ToolMessage
from woo_assist.agent.values import Family, Reference, compact_json
from woo_assist.db.tables.conversations import ConversationRow, TurnRow
from woo_assist.tools.context import KnownRecords

MESSAGES = TypeAdapter(list[Annotated[Message, Field(discriminator="role")]])

# Far past any history window, and it keeps a turn's cost level however long the conversation runs.
_TURNS_REMEMBERED = 250
_RECORD_CHARACTERS = 4000


def recent_messages(session: Session, conversation: ConversationRow, size: int) -> list[Message]:
    # Every turn adds at least one message, so `size` turns always fill the window.
    return window(messages_after(session, conversation.id, conversation.turns - size), size)


def messages_after(session: Session, conversation_id: str, turn_number: int) -> list[Message]:
    stored = session.exec(
        select(TurnRow.messages)
        .where(TurnRow.conversation_id == conversation_id, TurnRow.number > turn_number)
        .order_by(col(TurnRow.number))
    )
    return [message for messages in stored for message in MESSAGES.validate_python(messages)]


def known_records(session: Session, conversation: ConversationRow, question: str) -> KnownRecords:
    earlier = session.exec(
        select(TurnRow.question, TurnRow.records).where(
            TurnRow.conversation_id == conversation.id, TurnRow.number > conversation.turns - _TURNS_REMEMBERED
        )
    ).all()
    returned = (Reference(cast(Family, family), id) for _, records in earlier for family, id in records)
    return KnownRecords("\n".join([*(asked for asked, _ in earlier), question]), returned)


def supplied(messages: Iterable[Message]) -> list[str]:
    """What staff, the store and the console said. A model's own words bear nothing out."""
    return [_text(message) for message in messages if message.role != "assistant"]


def as_record(messages: Iterable[Message]) -> str:
    """Messages as one document for a one-shot call: a JSON line each, so that no text can pose as another speaker."""
    speakers = {"user": "staff", "tool": "store"}
    return "\n".join(
        compact_json({speakers.get(message.role, message.role): _text(message)[:_RECORD_CHARACTERS]})
        for message in messages
        if _text(message)
    )


def _text(message: Message) -> str:
    return message.content if isinstance(message, ToolMessage) else message.text
