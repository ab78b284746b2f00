"""Finding conversations by any words that they showed, on cards too."""

import re

from sqlalchemy import ColumnElement
from sqlmodel import col, select

from woo_assist.conversations.transcript import Turn
from woo_assist.db.engine import Database, storable
from woo_assist.db.tables.conversations import ConversationRow, TurnRow
from woo_assist.errors import InvalidInput
from woo_assist.folding import fold
from woo_assist.lookup.matching import MIN_PHONE_DIGITS, Phone, Words, bare

MAX_SEARCH = 200
_BATCH = 100


def ids_holding(db: Database, typed: str, *among: ColumnElement[bool]) -> list[str]:
    """The conversations that hold every word, the latest first."""
    if len(typed) > MAX_SEARCH:
        raise InvalidInput(f"A search can have at most {MAX_SEARCH} characters, and this has {len(typed):,}.")
    with db.if_possible():
        _fold_new_turns(db, *among)
    with db.read() as session:
        latest = select(ConversationRow.id, ConversationRow.title).order_by(col(ConversationRow.updated_at).desc())
        titles = {id: fold(title) for id, title in session.exec(latest.where(*among))}
        for row in session.exec(select(TurnRow).join(ConversationRow).where(*among, col(TurnRow.folded).is_(None))):
            titles[row.conversation_id] = f"{titles.get(row.conversation_id, '')} {_folded(row)}"
        for word in _words(storable(typed)):
            holds = col(TurnRow.folded).contains(word, autoescape=True)
            said = set(session.exec(select(TurnRow.conversation_id).join(ConversationRow).where(*among, holds)))
            titles = {id: title for id, title in titles.items() if id in said or word in title}
    return list(titles)


def _words(typed: str) -> set[str]:
    """As the search for orders reads them: a phone number by its digits, and a name without its title."""
    phone = Phone.read(typed)
    return {phone.digits[-MIN_PHONE_DIGITS:]} if phone else set(fold(Words(bare(typed)).phrase).split())


def _fold_new_turns(db: Database, *among: ColumnElement[bool]) -> None:
    """Left until someone searches, so that a turn pays nothing for it."""
    is_new = col(TurnRow.folded).is_(None), col(TurnRow.outcome).is_not(None)
    with db.read() as session:
        ids = session.exec(select(TurnRow.id).join(ConversationRow).where(*among, *is_new)).all()
    for start in range(0, len(ids), _BATCH):
        with db.write(durable=False) as session:
            batch = select(TurnRow).where(col(TurnRow.id).in_(ids[start : start + _BATCH])).order_by(TurnRow.id)
            for row in session.exec(batch.with_for_update()).all():
                row.folded = _folded(row)


def _folded(row: TurnRow) -> str:
    text = storable("\n".join([row.question, row.reply, *(card.text for card in Turn.of(row, ()).cards)]))
    numbers = (re.sub(r"\D", "", number) for number in re.findall(r"\d[\d ().-]{5,}\d", text))
    return " ".join([fold(text), *numbers])
