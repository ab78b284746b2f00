"""Every stored row that holds a person's details, and what it would become. It only reads.

The email leads to records, and those to names, phones and orders, which lead to more. So the large tables are searched
as text until nothing new turns up, and only the rows that this finds are read as JSON.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Text, cast
from sqlalchemy import select as select_columns
from sqlmodel import Session, SQLModel, col, select

from woo_assist.conversations.library import title_from
from woo_assist.db.tables.approvals import ProposalAskRow, ProposalRecordRow, ProposalRow
from woo_assist.db.tables.attention import AttentionRow, PutOffRow
from woo_assist.db.tables.conversations import ConversationRow, TurnRow
from woo_assist.db.tables.inbox import TicketMessageRow, TicketRow
from woo_assist.db.tables.refunds import RefundRequestRow
from woo_assist.db.tables.tickets import SavedReplyRow, StorePolicyRow
from woo_assist.erasing.identity import Identity, Terms
from woo_assist.erasing.scrubbing import Scrubber
from woo_assist.erasing.sightings import (
    Details,
    Key,
    Sighting,
    emails,
    referred_to,
    sightings_after,
    sightings_in,
    subjects_of,
)
from woo_assist.erasing.terms import Term, plain, plain_row
from woo_assist.phrases import joined
from woo_assist.tickets.clues import clues_in, emails_in
from woo_assist.tickets.message import Mail
from woo_assist.tickets.ticket import Ticket
from woo_assist.values import ERASED, JsonObject, compact_json

_TURN_TEXTS = ("question", "reply", "notice", "parts", "messages", "records")
_PROPOSAL_TEXTS = ("detail", "words", "review_reason", "ticket", "plan", "progress")
_NO_FOLLOW_UPS = "A customer's details were erased, so the change to {} cannot be undone or proposed afresh from here."
_TOKEN = re.compile(r"[\w/-]*\d[\w/-]*")
_NAMED_ADDRESS = re.compile(r"((?:[A-ZÀ-Þ][\w'’-]{1,30} ){1,3})<([^<>\s]+)>")
_DISPLAY_NAME = re.compile(r"\"?([^\W\d_][^\"<>@]*?)\"?\s*[<\[]")


@dataclass(frozen=True)
class Rewrite:
    row: SQLModel
    """As it was read."""
    changes: JsonObject


@dataclass(frozen=True)
class _Thread:
    """A conversation with all that is in it, and who is seen where."""

    row: ConversationRow
    ticket: Ticket | None
    turns: list[TurnRow]
    sightings: dict[str, list[Sighting]]
    """By turn. The ticket's are under the empty id."""

    @property
    def everyone(self) -> list[Sighting]:
        return [seen for each in self.sightings.values() for seen in each]


class Survey:
    def __init__(self, session: Session, email: str) -> None:
        self._session = session
        self._threads: dict[str, _Thread] = {}
        self._proposals: dict[str, ProposalRow] = {}
        self._readings = session.exec(select(AttentionRow)).all()
        self._sightings = [seen for row in self._readings for seen in sightings_in(row.found, row.store)]
        self._terms_in: dict[tuple[str, str | None], Terms] = {}
        """By conversation and turn."""

        searched: set[Term | Key] = set()
        self.person = Identity(email, self._sightings)
        while not searched >= (leads := self.person.sure_terms | self.person.keys):
            self._search(self.person.sure_terms - searched, self.person.keys - searched)
            searched |= leads
            self.person = Identity(email, self._sightings)

        self.rewrites = [rewrite for thread in self._threads.values() for rewrite in self._conversation(thread)]
        """A conversation that speaks of the person is among them even if its own row stays as it is."""
        self.rewrites += filter(
            lambda each: each.changes, [*map(self._proposal, self._proposals.values()), *self._rest()]
        )

    # Finding the rows

    def _search(self, terms: Collection[Term], keys: Collection[Key]) -> None:
        session = self._session
        ids = {key.value for key in keys if key.kind != "email"}
        conversations = {
            *self._holding(terms, ConversationRow, "id", "title", "summary"),
            *self._holding(terms, TicketRow, "conversation_id", "buyer", "reference"),
            *self._holding(terms, TurnRow, "conversation_id", *_TURN_TEXTS),
        }
        written = list(self._holding(terms, TicketMessageRow, "ticket_id", "text", "sender"))
        conversations |= {
            id for id in session.exec(select(TicketRow.conversation_id).where(col(TicketRow.id).in_(written))) if id
        }
        proposals = set(self._holding(terms, ProposalRow, "id", *_PROPOSAL_TEXTS))
        if ids:
            asked = self._texts(TurnRow, "conversation_id", "question", "records")
            conversations |= {id for id, texts in asked if not ids.isdisjoint(_TOKEN.findall(" ".join(texts)))}
            conversations |= {
                id for id in session.exec(select(TicketRow.conversation_id).where(col(TicketRow.order).in_(ids))) if id
            }
            by_id = col(ProposalRecordRow.key).in_([f"{key.kind}:{key.value}" for key in keys])
            by_number = col(ProposalRecordRow.name).in_([key.value.lower() for key in keys if key.kind == "number"])
            proposals |= set(session.exec(select(ProposalRecordRow.proposal_id).where(by_id | by_number)))
        for id in conversations - self._threads.keys():
            self._read_conversation(id)
            proposals |= set(session.exec(select(ProposalAskRow.proposal_id).filter_by(conversation_id=id)))
        for id in proposals - self._proposals.keys():
            row = self._proposals[id] = session.get_one(ProposalRow, id)
            self._sightings += sightings_in(row.plan, row.store)
            for record in row.plan["records"]:
                if step := row.progress.get(record["key"]):
                    self._sightings += sightings_after(record, step, row.store)

    def _holding(self, terms: Collection[Term], table: type[SQLModel], id: str, *columns: str) -> Iterator[str]:
        for found, texts in self._texts(table, id, *columns) if terms else ():
            text = plain_row(texts)
            if any(term.is_in(text) for term in terms):
                yield found

    def _texts(self, table: type[SQLModel], *columns: str) -> Iterator[tuple[str, list[str]]]:
        """Each row's first column, and the rest as text."""
        query = select_columns(*(cast(getattr(table, name), Text) for name in columns))
        for id, *texts in self._session.connection().execute(query.execution_options(yield_per=500)):
            yield id, list(filter(None, texts))

    def _read_conversation(self, id: str) -> None:
        if row := self._session.get(ConversationRow, id):
            ticket = Ticket.of_conversation(self._session, id)
            turns = list(
                self._session.exec(select(TurnRow).filter_by(conversation_id=id).order_by(col(TurnRow.number)))
            )
            sightings = {turn.id: _seen_in(turn, row.store) for turn in turns}
            sightings[""] = _seen_on(ticket, row.store) if ticket else []
            self._threads[id] = _Thread(row, ticket, turns, sightings)
            self._sightings += self._threads[id].everyone

    # What they become

    def _conversation(self, thread: _Thread) -> Iterator[Rewrite]:
        person, row, ticket = self.person, thread.row, thread.ticket
        scrubber, own_text = Scrubber(person, row.store), _plain(row, "title", "summary")
        texts = {turn.id: _plain(turn, *_TURN_TEXTS) for turn in thread.turns}
        texts[""] = _plain(ticket, "text", "sender", "buyer", "reference") if ticket else ""
        whole = person.terms_among(thread.everyone, person.sure_terms, "\n".join([own_text, *texts.values()]))
        at_first = terms = person.terms_among(thread.sightings[""], whole, texts[""])
        rewrites = self._ticket(row.id, ticket, scrubber, terms) if ticket else []
        for turn in thread.turns:
            # A turn that looks nothing up goes on about whomever the last one was about.
            terms = person.terms_among(
                thread.sightings[turn.id], whole if thread.sightings[turn.id] else terms, texts[turn.id]
            )
            self._terms_in[row.id, turn.id] = terms
            at_first = terms if turn.number == 1 and not ticket else at_first
            rewrites.append(self._turn(turn, scrubber, terms, whole))
        self._terms_in[row.id, None] = whole

        title = scrubber.text(row.title, at_first)
        if ticket and (changes := rewrites[0].changes | rewrites[1].changes) and row.title == _title(ticket):
            title = _title(ticket, **changes)
        # A model's summary is made again from what is left.
        summary = (
            row.summary
            if scrubber.json(row.summary, person.terms if person.is_meant(whole) else whole) == row.summary
            else None
        )
        own = _rewrite(row, title=title, summary=summary)
        rewrites = [each for each in rewrites if each.changes]
        if rewrites or own.changes or (row.running_turn and self._may_be_about_them(thread, whole)):
            yield from (own, *rewrites)

    def _may_be_about_them(self, thread: _Thread, terms: Terms) -> bool:
        asked = {Key("number", token, thread.row.store) for token in _TOKEN.findall(thread.turns[-1].question)}
        return self.person.is_meant(terms) or bool(asked & self.person.keys)

    def _ticket(self, conversation_id: str, row: Ticket, scrubber: Scrubber, terms: Terms) -> list[Rewrite]:
        """Their own message goes whole: it can hold details that no order has. A placeholder is no address."""
        named = {name: getattr(row, name) for name in ("sender", "buyer", "reference")}
        blank = {name: "" for name, was in named.items() if scrubber.text(was, terms) != was}
        if self._wrote(row, scrubber.store):
            text, blank = row.text and ERASED, blank | {"sender": ""}
        else:
            text = scrubber.text(row.text, terms)
        stored = self._session.exec(select(TicketRow).filter_by(conversation_id=conversation_id)).one()
        message = self._session.exec(select(TicketMessageRow).filter_by(ticket_id=stored.id)).one()
        sender = blank.pop("sender", row.sender)
        subject = stored.subject if text == row.text else ""
        return [_rewrite(stored, subject=subject, **blank), _rewrite(message, text=text, sender=sender)]

    def _wrote(self, ticket: Ticket, store: str) -> bool:
        """A message also comes by a contact form, a colleague or a second mailbox, or is pasted with no headers."""
        person, mail = self.person, Mail.of(ticket.text)
        author, order = _seen_on(ticket, store)
        if order.keys and not person.owns(order):
            return person.owns(author)
        writers = {ticket.sender, mail.author, (mail.forwarded() or mail).author} - {""}
        writers.update(emails_in(mail.headers.get("reply-to", "")))
        if not writers and not order.keys:
            given = set(emails_in(ticket.text))
            return bool(given) and given <= person.emails
        is_their_name = not set(map(plain, author.nearby.names)).isdisjoint(map(plain, person.details.names))
        return bool(writers & person.emails) or (bool(order.keys) and (is_their_name or not writers))

    def _turn(self, row: TurnRow, scrubber: Scrubber, terms: Terms, whole: Terms) -> Rewrite:
        messages = _without_reasoning(row.messages) if self.person.is_meant(whole) else row.messages
        rewrite = _rewrite(
            row,
            **{name: scrubber.text(getattr(row, name), terms) for name in ("question", "reply", "notice")},
            parts=scrubber.json(row.parts, terms),
            messages=scrubber.json(messages, terms),
            records=scrubber.json(row.records, self.person.sure_terms),
        )
        return Rewrite(row, rewrite.changes | {"folded": None}) if rewrite.changes else rewrite

    def _proposal(self, row: ProposalRow) -> Rewrite:
        person, scrubber = self.person, Scrubber(self.person, row.store)
        subjects = {record["key"]: subjects_of(record, row.store) for record in row.plan["records"]}
        asked_in = row.conversation_id or ""
        around = self._terms_in.get((asked_in, row.turn_id)) or self._terms_in.get((asked_in, None), person.sure_terms)
        everyone = [seen for each in subjects.values() for seen in each or ()]
        terms = person.terms_among(everyone, around, _plain(row, *_PROPOSAL_TEXTS))

        def terms_on(key: str) -> Terms:
            return terms if (records := subjects[key]) is None else person.terms_on(records, terms)

        of_the_plan = frozenset().union(*map(terms_on, subjects)) & terms
        # A plugin's tool or a coupon can have a person's details in its very name, so the keys go together.
        progress = {
            scrubber.text(key, terms & person.sure_terms): scrubber.json(step, terms_on(key))
            for key, step in row.progress.items()
        }
        plan = scrubber.json(row.plan, of_the_plan)
        pairs = zip(row.plan["records"], plan["records"], strict=True)
        if erased := [new["entity"] for old, new in pairs if new.get("erased") and not old.get("erased")]:
            plan["remarks"] = [_NO_FOLLOW_UPS.format(joined(erased)), *plan["remarks"]]
        return _rewrite(
            row,
            plan=plan,
            progress=progress,
            **{name: scrubber.json(getattr(row, name), terms) for name in ("detail", "words", "review_reason")},
            ticket=row.ticket if scrubber.text(row.ticket, terms) == row.ticket else "",
        )

    def _rest(self) -> Iterator[Rewrite]:
        """The small tables."""
        session, person = self._session, self.person
        for reading in self._readings:
            scrubber = Scrubber(person, reading.store)
            yield _rewrite(reading, found=scrubber.json(reading.found, person.sure_terms))
        for put_off in session.exec(select(PutOffRow)).all():
            yield _rewrite(put_off, note=self._on_order(put_off.note, put_off.store, put_off.order_id))
        for request in session.exec(select(RefundRequestRow)).all():
            yield _rewrite(request, terms=self._on_order(request.terms, request.store, request.order_id))
        texts: list[SavedReplyRow | StorePolicyRow] = [
            *session.exec(select(SavedReplyRow)),
            *session.exec(select(StorePolicyRow)),
        ]
        for saved in texts:
            yield _rewrite(saved, text=Scrubber(person, saved.store).text(saved.text, person.sure_terms))

    def _on_order(self, value: Any, store: str, order_id: int) -> Any:
        order = Sighting(store, {Key("order", str(order_id), store)})
        return Scrubber(self.person, store).json(value, self.person.terms_on([order], self.person.sure_terms))


def _rewrite(row: SQLModel, **values: Any) -> Rewrite:
    return Rewrite(row, {name: value for name, value in values.items() if value != getattr(row, name)})


def _plain(row: SQLModel | Ticket, *columns: str) -> str:
    return plain_row(compact_json(getattr(row, name)) for name in columns)


def _title(row: Ticket, **changes: str) -> str:
    return title_from(row.model_copy(update=changes).title())


def _seen_in(turn: TurnRow, store: str) -> list[Sighting]:
    typed = [
        Sighting(store, holder=emails(address), nearby=Details(names={" ".join(name.split()[-2:])}))
        for name, address in _NAMED_ADDRESS.findall(turn.question)
    ]
    return [*typed, *sightings_in([turn.parts, turn.messages], store), *(referred_to(turn.records, store) or ())]


def _seen_on(ticket: Ticket, store: str) -> list[Sighting]:
    """Its author, and its order."""
    mail = Mail.of(ticket.text)
    author, order = Sighting(store, holder=emails(ticket.sender or mail.author)), Sighting(store)
    if emails(mail.author) == author.holder:
        # A mail program's name for someone can be anything, and a message can give the shop's own number.
        author.nearby.names = set(_DISPLAY_NAME.findall(mail.headers.get("from", ""))[:1])
        author.nearby.phones = set(clues_in(mail.own_words()).phones)
    order.is_order(ticket.order)
    order.held_by(ticket.buyer)
    return [author, order]


def _without_reasoning(messages: list[JsonObject]) -> list[JsonObject]:
    """It can be encrypted, so it cannot be searched. A later turn never sends it."""
    return [
        message | {"echo": {}, "calls": [call | {"echo": {}} for call in message["calls"]]}
        if message["role"] == "assistant"
        else message
        for message in messages
    ]
