"""Saved replies: those that ship with the console, a team's own, and filling in their placeholders."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from difflib import get_close_matches
from functools import cache, partial
from typing import Literal, cast, get_args

from babel import Locale, UnknownLocaleError
from babel.dates import format_date
from sqlmodel import Session, bindparam, col, select

from woo_assist.access.actor import Actor, Role, Who
from woo_assist.access.audit import audit
from woo_assist.approvals.proposal import State
from woo_assist.approvals.queries import reference_text
from woo_assist.db.engine import storable
from woo_assist.db.tables.approvals import ProposalRecordRow, ProposalRow
from woo_assist.db.tables.tickets import SavedReplyRow
from woo_assist.errors import Conflict, InvalidInput, NotAllowed, NotFound
from woo_assist.lookup.reply_values import ReadyReply, ReplyFacts, Situation
from woo_assist.resources import data_path
from woo_assist.services import Services
from woo_assist.shop.plan import Plan
from woo_assist.stores.directory import find_row, find_store
from woo_assist.stores.store import Store
from woo_assist.values import Reference

MAX_REPLY = 4000
MAX_NAME = 60
PLACEHOLDERS = {
    **{name: field.description for name, field in ReplyFacts.model_fields.items() if field.description},
    "store": "The store's name",
    "sign_off": "The store's sign-off",
}
EXAMPLE = ReplyFacts.model_validate(
    {name: field.examples[0] for name, field in ReplyFacts.model_fields.items() if field.examples}
)
HOLE = re.compile(r"\[missing: ([^\]]*)\]")
"""What stands in the place of a fact that the order lacks."""
_BEFORE_SHIPPING = ("not_yet_shipped", "backordered", "awaiting_transfer", "awaiting_payment", "anything_else")
_UNEVENTFUL = ("partly_shipped", "shipped", "backordered", "not_yet_shipped", "completed", "anything_else")
_PLACEHOLDER = re.compile(r"\{+([^{}\n]*?)(\??) *\}+")
_SAVED = (
    select(SavedReplyRow)
    .where((col(SavedReplyRow.store) == "") | (col(SavedReplyRow.store) == bindparam("store")))
    .order_by(SavedReplyRow.store, SavedReplyRow.key)
)
_LAST_APPLIED = (
    select(ProposalRow.plan)
    .join(ProposalRecordRow)
    .where(ProposalRecordRow.reference == bindparam("reference"), ProposalRow.store == bindparam("store"))
    .where(ProposalRow.state == State.APPLIED, col(ProposalRow.closed_at) > bindparam("since"))
    .order_by(col(ProposalRow.closed_at).desc())
    .limit(1)
)


@dataclass(frozen=True)
class SavedReply:
    name: str
    text: str
    situation: Situation | None = None
    """The state of an order that it is offered first for."""
    language: str = "en"
    """Its dates are written in this."""
    level: Literal["shipped", "team", "store"] = "team"

    def filled(self, facts: ReplyFacts, store: Store | None) -> str:
        """Values are put in once, so a placeholder in a buyer's name stays as it is."""
        shop, sign_off = (store.own_name, store.options.sign_off) if store else ("Your store", "")
        sign_off = sign_off or (f"Kind regards,\n{shop}" if self.language[:2] == "en" else shop)
        values = {
            name: format_date(value, "long", self.language) if isinstance(value, date) else value
            for name, value in (*facts, ("store", shop), ("sign_off", sign_off))
            if name in PLACEHOLDERS
        }
        lines = (_filled_line(line, values) for line in self.text.splitlines())
        return re.sub(r"\n{3,}", "\n\n", "\n".join(line for line in lines if line is not None)).strip()


class ReplyActions:
    def __init__(self, services: Services, who: Who) -> None:
        self._services = services
        self._who = who

    def for_order(self, store: str, order_id: str, facts: ReplyFacts) -> list[ReadyReply]:
        """Every reply of the store, filled in. The one that fits the order comes first."""
        with self._services.db.read() as session:
            actor, shop = self._who(session), find_store(session, store)
            if not actor.sees(shop.slug):
                raise NotAllowed(f"{actor.name} has not been granted the store {shop.slug}.")
            return [*ready_replies(session, shop, order_id, facts, self._services.clock())]

    def list(self, store: str = "") -> list[SavedReply]:
        """Those in force on a store or, with none named, on all."""
        with self._services.db.read() as session:
            self._admin(session)
            return _in_force(session, store)

    def save(self, reply: SavedReply, store: str = "", *, replacing: SavedReply | None = None) -> None:
        """For one store, or for all. `replacing` is the reply as the admin last saw it."""
        reply = checked(reply)
        with self._services.db.write() as session:
            actor, store = self._admin(session), store and find_row(session, store).slug
            present = {_key(each.name): each for each in _in_force(session, store)}
            if replacing and present.get(_key(replacing.name)) != replacing:
                raise Conflict("Someone has changed this reply since you opened it. Nothing was saved.")
            if present.get(_key(reply.name), replacing) != replacing:
                raise Conflict(f"There is already a reply named “{reply.name}”. Choose another name, or edit that one.")
            if replacing and (old := session.get(SavedReplyRow, (store, _key(replacing.name)))):
                session.delete(old)
                session.flush()
            fields = {name: getattr(reply, name) for name in ("name", "text", "situation", "language")}
            session.add(SavedReplyRow(store=store, key=_key(reply.name), **fields))
            audit(session, self._services.clock(), actor.name, "reply.saved", reply.name, store=store or None)

    def remove(self, name: str, store: str = "") -> None:
        """A reply that stood in for the team's or a shipped one gives way to that again."""
        with self._services.db.write() as session:
            actor, row = self._admin(session), session.get(SavedReplyRow, (store, _key(name)))
            if row is None:
                raise NotFound(f"There is no reply of your own named “{name}” here.")
            session.delete(row)
            audit(session, self._services.clock(), actor.name, "reply.removed", row.name, store=store or None)

    def _admin(self, session: Session) -> Actor:
        actor = self._who(session)
        actor.require(Role.ADMIN, "Managing saved replies")
        return actor


def ready_replies(
    session: Session, store: Store, order_id: str, facts: ReplyFacts, now: datetime
) -> Iterator[ReadyReply]:
    """The best fit first. Each is filled in only when it is taken."""
    situation, changed = facts.situation, partial(_just_changed, session, store.slug, now)
    # A failed renewal puts a subscription on hold too, so only the console's own change counts as a pause.
    paused = Reference("subscription", facts.paused_subscription)
    if situation in _UNEVENTFUL and paused.id and changed(paused, "status", to="on-hold"):
        situation = "subscription_paused"
    elif situation in _BEFORE_SHIPPING and changed(Reference("order", order_id), "shipping"):
        situation = "address_changed"
    levels, fits = ("store", "team", "shipped"), (situation, "anything_else")
    replies = sorted(
        _in_force(session, store.slug),
        key=lambda one: (
            (fits.index(one.situation), levels.index(one.level)) if one.situation in fits else (len(fits), 0)
        ),
    )
    return (ReadyReply(name=reply.name, text=reply.filled(facts, store)) for reply in replies)


def checked(reply: SavedReply) -> SavedReply:
    """The reply as it would be stored. Raises `InvalidInput`."""
    name, text = " ".join(storable(reply.name).split()), "\n".join(storable(reply.text).strip().splitlines())
    if not name or not text:
        raise InvalidInput("A reply needs a name and a text.")
    if len(name) > MAX_NAME or len(text) > MAX_REPLY:
        raise InvalidInput(f"A reply's name can have {MAX_NAME} characters, and its text {MAX_REPLY:,}.")
    if reply.situation not in (None, *get_args(Situation)):
        raise InvalidInput(f"There is no situation {reply.situation}.")
    for found in _PLACEHOLDER.finditer(text):
        if _name(found) not in PLACEHOLDERS:
            advice = "".join(f" Did you mean {{{near}}}?" for near in get_close_matches(_name(found), PLACEHOLDERS, 1))
            raise InvalidInput(f"There is no placeholder {found[0]}.{advice}")
    if stray := re.search(r"\S*[{}]\S*", _PLACEHOLDER.sub("", text)):
        raise InvalidInput(f"“{stray[0]}” has a brace without its pair. A placeholder is written like {{first_name}}.")
    try:
        language = str(Locale.parse(reply.language.strip().replace("-", "_")))
    except (UnknownLocaleError, ValueError):
        raise InvalidInput(f"“{reply.language}” is not a language's code, such as de or pt-BR.") from None
    return replace(reply, name=name, text=text, language=language)


def _just_changed(session: Session, store: str, now: datetime, record: Reference, field: str, *, to: str = "") -> bool:
    """Whether that is the last thing that the console did to the record, within a day."""
    asked = {"reference": reference_text(record), "store": store, "since": now - timedelta(days=1)}
    plan = session.connection().execute(_LAST_APPLIED, asked).scalar()
    changes = [change for each in Plan.model_validate(plan).records for change in each.changes] if plan else []
    return any(change.field.startswith(field) and to in ("", change.after.raw) for change in changes)


def _filled_line(line: str, values: Mapping[str, str | None]) -> str | None:
    """None where it holds a `{placeholder?}` that has no value."""
    if any(found[2] and not values.get(_name(found)) for found in _PLACEHOLDER.finditer(line)):
        return None
    return _PLACEHOLDER.sub(
        lambda found: values.get(_name(found)) or f"[missing: {_name(found).replace('_', ' ')}]", line
    )


def _name(placeholder: re.Match[str]) -> str:
    """`{{ First name }}`, as other programs write it, is `{first_name}`."""
    return "_".join(placeholder[1].lower().replace("-", " ").split())


def _key(name: str) -> str:
    return name.casefold()


def _in_force(session: Session, store: str) -> list[SavedReply]:
    """By name, a store's reply stands in for the team's, and the team's for a shipped one."""
    rows = session.exec(_SAVED, params={"store": store})
    own = [
        SavedReply(
            row.name, row.text, cast(Situation | None, row.situation), row.language, "store" if row.store else "team"
        )
        for row in rows
    ]
    return list({_key(reply.name): reply for reply in (*_shipped(), *own)}.values())


@cache
def _shipped() -> list[SavedReply]:
    replies = tomllib.loads(data_path("replies.toml").read_text(encoding="utf-8"))
    return [SavedReply(**reply, situation=cast(Situation, key), level="shipped") for key, reply in replies.items()]
