"""Showing what the console holds of one customer, and erasing it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlmodel import Session, select

from woo_assist.access.actor import Actor, Role, Who
from woo_assist.access.audit import audit
from woo_assist.access.store_names import store_names
from woo_assist.approvals.ledger import open_ledger
from woo_assist.approvals.proposal import WAITING
from woo_assist.approvals.queries import state_of
from woo_assist.db.tables.approvals import ProposalRow
from woo_assist.db.tables.conversations import TurnRow
from woo_assist.db.tables.inbox import TicketState
from woo_assist.db.tables.stores import StoreRow
from woo_assist.erasing import files
from woo_assist.erasing.clearing import clear, why_busy
from woo_assist.erasing.customer import Details, KnownCustomer, ask_stores, plain
from woo_assist.erasing.rows import changes_to, everyones, id_of, key_of, searched_columns, texts_of
from woo_assist.erasing.survey import Survey
from woo_assist.errors import Conflict, InvalidInput
from woo_assist.lookup.matching import bare, email_in
from woo_assist.phrases import counted, joined
from woo_assist.services import Services
from woo_assist.values import JsonObject
from woo_assist.woo.reader import StoreReader

_ROUNDS = 3
_EXCERPT = 120
_OUT_OF_REACH = (
    "The store. Erase the customer there too: until then, a look-up or the Attention list's next reading brings their "
    "details back.",
    "Your mailboxes. Their mails, and the copies of your replies, stay there. An erased mail is not fetched again.",
    "Backups, exports, and whatever went to the model's provider or to an MCP server.",
    "Text about none of their records that has neither their email, their phone number nor their full name.",
)
_OLD_ROWS = "PostgreSQL's old row versions, until it vacuums them, and its archived logs."
_AGAIN = "Erase the same address again later."


@dataclass(frozen=True)
class Doubtful:
    """A row that names the customer, and may be someone else's."""

    id: str
    text: str


@dataclass(frozen=True)
class Findings:
    email: str
    details: dict[str, list[str]]
    """Who the person is taken to be, by label."""
    places: list[str]
    """Such as "3 conversations". Empty if nothing was found."""
    doubtful: list[Doubtful]
    """These stay unless the admin chooses them."""
    rejections: list[str]
    closings: list[str]
    """The unfinished tickets, which may be from someone else who wrote about them."""
    obstacles: list[str]
    """Why they cannot be erased at present."""
    unanswered: list[str]
    """For each store that was asked in vain which records are theirs, a sentence."""
    out_of_reach: list[str]
    leftovers: str = ""
    """After erasing: what may be left, and why."""

    @property
    def summary(self) -> str:
        return joined(self.places) if self.places else ""

    @property
    def nothing_found(self) -> str:
        """What to say where there are no `places`."""
        if self.doubtful or self.unanswered:
            return f"Nothing was found under {self.email} itself."
        return f"The console holds nothing under {self.email}."


@dataclass(frozen=True)
class _Inquiry:
    """What stays the same from one survey of the database to the next."""

    email: str
    customer: KnownCustomer
    chosen: Collection[str]
    unanswered: list[str]
    unasked: list[str]


class ErasureActions:
    def __init__(self, services: Services, who: Who, recover_turns: Callable[[], None]) -> None:
        self._services = services
        self._who = who
        self._recover_turns = recover_turns

    def find(self, email: str, also: Collection[str] = ()) -> Findings:
        """What `erase` would do now."""
        return self._first_survey(self._ask_stores(email, also))[1]

    def erase(self, email: str, also: Collection[str] = ()) -> Findings:
        """Gives what it erased. `also` has the ids of the doubtful rows to erase too."""
        search = self._ask_stores(email, also)
        survey, findings = self._first_survey(search)
        self._write(survey, findings)
        leftovers = [self._erase_what_came_since(search) if findings.places else "", self._clear_files(survey.details)]
        with self._services.db.write() as session:
            for address in () if leftovers[0] else search.customer.emails:
                self._services.directory.buyers.forget(session, address)
        if trouble := self._services.db.compact():
            leftovers.append(f"Erased text may still be in the free space of the database's file: {trouble}.")
        left = " ".join(filter(None, [*leftovers, *search.unanswered]))
        return replace(findings, leftovers=left and f"{left} {_AGAIN}")

    def _admin(self, session: Session) -> Actor:
        actor = self._who(session)
        actor.require(Role.ADMIN, "Erasing a customer")
        return actor

    def _ask_stores(self, typed: str, chosen: Collection[str]) -> _Inquiry:
        services = self._services
        with services.db.read() as session:
            self._admin(session)
            stores, names = session.exec(select(StoreRow).order_by(StoreRow.slug)).all(), store_names(session)
        email = email_in(bare(typed))
        if email is None:
            raise InvalidInput(
                f"“{typed.strip()[:80]}” is not one email address." if typed.strip() else "Type an email address."
            )
        with services.db.read() as session:
            indexed = services.directory.buyers.records_of(session, email)
        in_use = [row for row in stores if row.enabled and not row.removed]
        readers = {row.slug: StoreReader(services.directory.connection(row)) for row in in_use}
        customer, failures = services.background.run(ask_stores(readers, email, indexed))
        missed = "so records of theirs there may have been missed."
        return _Inquiry(
            email,
            customer,
            chosen,
            [f"{names[slug]} could not be asked, {missed} {why}" for slug, why in sorted(failures.items())],
            [
                f"{names[row.slug]} is {'removed' if row.removed else 'disabled'} and was not asked, {missed}"
                for row in stores
                if row.slug not in readers
            ],
        )

    def _first_survey(self, search: _Inquiry) -> tuple[Survey, Findings]:
        survey, findings = self._survey(search)
        if unknown := sorted(set(search.chosen) - set(map(id_of, survey.rows))):
            raise InvalidInput(f"Nothing was erased: {unknown[0][:80]} is not among the rows in doubt.")
        return survey, findings

    def _survey(self, search: _Inquiry) -> tuple[Survey, Findings]:
        services, customer = self._services, search.customer
        self._recover_turns()
        with services.db.read() as session:
            for email in customer.emails:
                customer.records |= services.directory.buyers.records_of(session, email) - customer.misaddressed
            survey = Survey(session, customer, search.chosen)
        changing = [row for row in survey.rows if _changes(row, survey)]
        talked_in = {row.conversation_id for row in changing if isinstance(row, TurnRow)}
        changing += [row for row in survey.rows.of("conversation") if row.id in talked_in and row not in changing]
        counts = Counter(row.personal.noun for row in changing if row.personal.noun)
        counts["other mention"] = len(survey.quoting) + len(survey.mentioning) + (0 if counts else len(changing))
        home, now = services.environment.home, services.clock()
        is_theirs = _holds(survey.details)
        counts["smoke record"] = sum(files.cleared_smoke(f, is_theirs) is not None for f in files.smoke_files(home))
        counts["left-over database copy"] = len(files.left_copies(home))
        places = [counted(count, noun) for noun, count in counts.items() if count]
        moved = [
            f"{file}, the database from before the move to PostgreSQL. Delete it." for file in home.glob("*.moved")
        ]
        return survey, Findings(
            search.email,
            _details(customer) if places or survey.doubtful else {},
            places,
            [Doubtful(id_of(row), _describe(row, survey.details)) for row in survey.doubtful],
            [
                f"{row.plan['summary'].rstrip('.')} (proposal {row.id}, by {row.requester})."
                for row in changing
                if isinstance(row, ProposalRow) and state_of(row, now) in WAITING
            ],
            [
                f"{row.subject or 'No subject'} (ticket {row.id}{row.order and f', order {row.order}'})."
                for row in survey.rows.of("ticket")
                if row.state in (TicketState.OPEN, TicketState.WAITING)
            ],
            _obstacles(survey.rows, now),
            search.unanswered,
            [*_OUT_OF_REACH, *search.unasked, *moved, *([] if services.db.is_sqlite else [_OLD_ROWS])],
        )

    def _write(self, survey: Survey, findings: Findings) -> None:
        """In one transaction."""
        with open_ledger(self._services) as ledger:
            session, actor = ledger.session, self._admin(ledger.session)
            rows = list(_locked(session, survey.rows))
            if obstacles := _obstacles(rows, ledger.now):
                raise Conflict(" ".join(["Nothing was erased.", *obstacles]))
            for row in rows:
                if changes := _changes(row, survey):
                    clear(ledger, row, changes, actor.name)
            for row in _locked(session, survey.quoting):
                row.words = ""
            for row in _locked(session, survey.mentioning):
                columns = searched_columns(row.__tablename__)
                row.sqlmodel_update({name: survey.details.without_email(getattr(row, name)) for name in columns})
            if findings.places:
                audit(session, ledger.now, actor.name, "customer.erased", "a customer", f"From {findings.summary}.")

    def _erase_what_came_since(self, search: _Inquiry) -> str:
        """A survey holds no lock, so staff's work can overtake it. Gives what is left, if anything."""
        for _ in range(_ROUNDS):
            survey, findings = self._survey(search)
            if findings.obstacles:
                break
            if not (survey.mentioning or any(_changes(row, survey) for row in survey.rows)):
                return ""
            try:
                self._write(survey, findings)
            except Conflict:
                break
        return "Someone is still working on this customer's records, and that work was not erased."

    def _clear_files(self, details: Details) -> str:
        home = self._services.environment.home
        try:
            files.remove_left_copies(home)
            for file in files.smoke_files(home):
                files.clear_smoke(file, _holds(details))
        except OSError as error:
            return f"{error.filename} could not be cleared: {error.strerror}."
        return ""


def _locked(session: Session, rows: Iterable[Any]) -> Iterator[Any]:
    """As they are now."""
    return filter(None, (session.get(type(row), key_of(row), with_for_update=True) for row in rows))


def _obstacles(rows: Iterable[Any], now: datetime) -> list[str]:
    return list(dict.fromkeys(filter(None, (why_busy(row, now) for row in rows))))


def _holds(details: Details) -> Callable[[str], bool]:
    return lambda text: details.has_any(plain(text))


def _changes(row: Any, survey: Survey) -> JsonObject:
    """Other people's entries in a row stay, unless the customer's email is in those too, or the admin chose the row."""
    details = survey.details
    changes = changes_to(row, details.customer.records.__contains__)
    is_in_the_rest = details.has_email(plain("\n".join(texts_of(row, changes))))
    return changes_to(row, everyones) if is_in_the_rest or id_of(row) in survey.chosen else changes


def _details(customer: KnownCustomer) -> dict[str, list[str]]:
    orders = [
        f"#{customer.order_numbers[each]} on {each[0]}"
        if each in customer.order_numbers
        else f"id {each[1].removeprefix('order:')} on {each[0]}"
        for each in sorted(customer.records)
        if each[1].startswith("order:")
    ]
    details = {"Name": customer.names, "Email": customer.emails, "Phone": customer.phones, "Orders": orders}
    return {label: sorted(values) for label, values in details.items() if values}


def _describe(row: Any, details: Details) -> str:
    """Enough to tell the customer from a namesake: what the row is, and the words that matched."""
    noun = row.personal.noun or row.__tablename__.replace("_", " ")
    if isinstance(row, TurnRow):
        noun, lead = f"chat turn by {row.asked_by}", row.question
    else:
        lead = row.plan["summary"] if isinstance(row, ProposalRow) else ""
    lines = (line for text in texts_of(row) for line in text.splitlines())
    matched = next((line for line in lines if details.has_any(plain(line))), "")
    while len(matched) > _EXCERPT and details.has_any(plain(matched[_EXCERPT // 4 :])):
        matched = matched[_EXCERPT // 4 :]
    quotes = (" ".join(text.split())[:_EXCERPT] for text in (lead, matched) if text)
    return f"{noun[0].upper()}{noun[1:]}: {' … '.join(dict.fromkeys(quotes))}"
