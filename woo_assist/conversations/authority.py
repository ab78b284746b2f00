"""Who may read a conversation, and who may go on with it."""

from sqlmodel import Session

from woo_assist.access.actor import Actor, Role
from woo_assist.db.tables.conversations import ConversationRow, TurnRow
from woo_assist.errors import NotAllowed, NotFound

_NO_CONVERSATION = "There is no such conversation, or it is not yours to read."


def may_read(actor: Actor, conversation: ConversationRow | None) -> bool:
    """Its owner, and those who review proposals on its store, for as long as they are granted that store."""
    return (
        conversation is not None
        and actor.sees(conversation.store)
        and (conversation.owner == actor.name or actor.at_least(Role.APPROVER))
    )


def readable(session: Session, actor: Actor, conversation_id: str) -> ConversationRow:
    conversation = session.get(ConversationRow, conversation_id.strip().lower())
    if conversation is None or not may_read(actor, conversation):
        raise NotFound(_NO_CONVERSATION)
    return conversation


def owned(session: Session, actor: Actor, conversation_id: str) -> ConversationRow:
    conversation = readable(session, actor, conversation_id)
    if conversation.owner != actor.name:
        raise NotAllowed(f"This is {conversation.owner}'s conversation. You can read it, but not change it.")
    return conversation


def find_turn(session: Session, turn_id: str, *, lock: bool = False) -> TurnRow:
    """The caller checks its conversation."""
    turn = session.get(TurnRow, turn_id, with_for_update=lock or None)
    if turn is None:
        raise NotFound(_NO_CONVERSATION)
    return turn
