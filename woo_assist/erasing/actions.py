"""Showing what the console holds of one customer, and erasing it in one transaction."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TypeVar

from sqlalchemy.orm.attributes import instance_state
from sqlmodel import Session, SQLModel, select

from woo_assist.access.actor import Actor, Role, Who
from woo_assist.access.audit import audit
from woo_assist.approvals.ledger import Ledger, open_ledger
from woo_assist.approvals.proposal import WAITING, State
from woo_assist.approvals.queries import record_name, reference_text, state_of
from woo_assist.db.tables.approvals import ProposalRecordRow, ProposalRow
from woo_assist.db.tables.attention import AttentionRow, PutOffRow
from woo_assist.db.tables.conversations import ConversationRow
from woo_assist.db.tables.inbox import TicketRow
from woo_assist.db.tables.refunds import RefundRequestRow
from woo_assist.db.tables.tickets import SavedReplyRow, StorePolicyRow
from woo_assist.erasing.sightings import Key
from woo_assist.erasing.survey import Rewrite, Survey
from woo_assist.erasing.terms import is_street
from woo_assist.errors import Conflict, InvalidInput
from woo_assist.lookup.matching import bare, email_in
from woo_assist.phrases import counted, joined
from woo_assist.services import Services
from woo_assist.shop.plan import Plan

Row = TypeVar("Row", bound=SQLModel)

REJECTED_BECAUSE = "A customer's details in it were erased."
_TRIES = 3
_NOUNS: dict[type[SQLModel], str] = {
    ConversationRow: "conversation",
    TicketRow: "pasted ticket",
    ProposalRow: "proposal",
    RefundRequestRow: "refund request",
    AttentionRow: "Attention list",
    PutOffRow: "note on a put-off item",
    SavedReplyRow: "saved reply",
    StorePolicyRow: "store policy",
}
_PLURALS = {PutOffRow: "notes on put-off items", SavedReplyRow: "saved replies", StorePolicyRow: "store policies"}
_BOOKKEEPING = {"folded", "claimed_at", "is_reading", "news_for", "announced"}
"""Columns that change by themselves, and bear on nothing here."""
_OUT_OF_REACH = (
    "The store. Erase the customer there too: until then, a look-up or the Attention list's next reading brings their "
    "details back.",
    "Earlier audit entries, which cannot be changed. They name orders and coupon codes.",
    "Backups, exports, and whatever went to the model's provider or to an MCP server.",
    "Details that stand only in free text, such as a nickname in a note or a name within a coupon code, and records "
    "that the console has never seen beside this address or this name.",
)
_NOT_COMPACTED = (
    "Erased text may still be in the free space of the database's file, which could not be cleared: {}. "
    "Run `woo-assist forget --yes` with the same address later to clear it."
)
_OLD_ROWS = "PostgreSQL's old row versions, until it vacuums them, and its archived logs."


@dataclass(frozen=True)
class Findings:
    email: str
    details: dict[str, list[str]]
    """Who the person is taken to be, by label."""
    places: list[str]
    """Such as "3 conversations". Empty if nothing was found."""
    rejections: list[str]
    obstacles: list[str]
    """Why they cannot be erased at present."""
    out_of_reach: list[str]
    leftovers: str = ""
    """After erasing: why deleted text may still be in the database's file."""

    @property
    def summary(self) -> str:
        return joined(self.places) if self.places else ""


class _Overtaken(Exception):
    """A row has changed since the survey read it."""


class ErasureActions:
    def __init__(self, services: Services, who: Who, recover_turns: Callable[[], None]) -> None:
        self._services = services
        self._who = who
        self._recover_turns = recover_turns

    def find(self, email: str) -> Findings:
        """What `erase` would do now."""
        return self._survey(email)[1]

    def erase(self, email: str) -> Findings:
        """Gives what it erased. The search holds no lock, so it is made again if staff's work overtakes it."""
        for _ in range(_TRIES):
            survey, findings = self._survey(email)
            if findings.obstacles:
                raise Conflict(" ".join(["Nothing was erased.", *findings.obstacles]))
            with suppress(_Overtaken):
                self._write(survey.rewrites, findings)
                trouble = self._services.db.compact()
                return replace(findings, leftovers=trouble and _NOT_COMPACTED.format(trouble))
        raise Conflict("Nothing was erased: someone keeps working on this customer's records. Try again in a moment.")

    def _admin(self, session: Session) -> Actor:
        actor = self._who(session)
        actor.require(Role.ADMIN, "Erasing a customer")
        return actor

    def _survey(self, typed: str) -> tuple[Survey, Findings]:
        db = self._services.db
        with db.read() as session:
            self._admin(session)
        email = email_in(bare(typed))
        if email is None:
            raise InvalidInput(
                f"“{typed.strip()[:80]}” is not one email address." if typed.strip() else "Type an email address."
            )
        self._recover_turns()
        with db.read() as session:
            survey = Survey(session, email)
        rewrites, now = survey.rewrites, self._services.clock()
        counts = {table: len(_of(table, rewrites)) for table in _NOUNS}
        return survey, Findings(
            email,
            _details(survey) if rewrites else {},
            [
                f"{count:,} {_PLURALS[table]}" if count > 1 and table in _PLURALS else counted(count, _NOUNS[table])
                for table, count in counts.items()
                if count
            ],
            list(_rejections(rewrites, now)),
            list(_obstacles(rewrites)),
            [*_OUT_OF_REACH, *([] if db.is_sqlite else [_OLD_ROWS])],
        )

    def _write(self, rewrites: Sequence[Rewrite], findings: Findings) -> None:
        with open_ledger(self._services) as ledger:
            session, actor = ledger.session, self._admin(ledger.session)
            for rewrite in rewrites:
                row = session.get(type(rewrite.row), instance_state(rewrite.row).identity, with_for_update=True)
                if row is None or row.model_dump(exclude=_BOOKKEEPING) != rewrite.row.model_dump(exclude=_BOOKKEEPING):
                    raise _Overtaken
                row.sqlmodel_update(rewrite.changes)
                if isinstance(row, ProposalRow):
                    _finish_proposal(ledger, row, rewrite, actor)
            if rewrites:
                audit(session, ledger.now, actor.name, "customer.erased", "a customer", f"From {findings.summary}.")


def _finish_proposal(ledger: Ledger, row: ProposalRow, rewrite: Rewrite, actor: Actor) -> None:
    if "ticket" in rewrite.changes:
        ledger.set_ticket(row, row.ticket)
    records = zip(rewrite.row.model_dump()["plan"]["records"], Plan.model_validate(row.plan).records, strict=True)
    names = {was["key"]: record for was, record in records if record.erased}
    for found_by in ledger.session.exec(select(ProposalRecordRow).filter_by(proposal_id=row.id)).all():
        if record := names.get(found_by.key):
            found_by.key, found_by.name = record.key, record_name(record)
            found_by.reference = reference_text(record.reference) if record.reference else None
    if row.state in WAITING and names:
        if state_of(row, ledger.now) is State.EXPIRED:
            ledger.expire(row)
        else:
            ledger.reject(row, actor.name, REJECTED_BECAUSE)


def _of(table: type[Row], rewrites: Sequence[Rewrite]) -> list[tuple[Row, Rewrite]]:
    return [(each.row, each) for each in rewrites if isinstance(each.row, table)]


def _details(survey: Survey) -> dict[str, list[str]]:
    person = survey.person
    details = {
        "Name": sorted(person.details.names),
        "Email": sorted(person.emails),
        "Phone": sorted(person.details.phones),
        "Street": sorted(filter(is_street, person.details.places)),
        "Orders": _orders(person.keys - person.by_name_alone),
        "Orders tied by the name alone": _orders(person.by_name_alone),
        "Orders that had this email under another name, which is left": _orders(person.misaddressed),
        "Also used under another name, and left on those records": sorted(person.shared_emails),
    }
    return {label: values for label, values in details.items() if values}


def _orders(keys: set[Key]) -> list[str]:
    return [f"#{key.value} on {key.store}" for key in sorted(keys) if key.kind == "number"]


def _rejections(rewrites: Sequence[Rewrite], now: datetime) -> Iterator[str]:
    for row, rewrite in _of(ProposalRow, rewrites):
        erased = [record.get("erased") for record in rewrite.changes.get("plan", row.plan)["records"]]
        if state_of(row, now) in WAITING and any(erased):
            rest = "" if all(erased) else " The rest of it can then be proposed afresh."
            yield f"{row.plan['summary'].rstrip('.')} (proposal {row.id}, by {row.requester}).{rest}"


def _obstacles(rewrites: Sequence[Rewrite]) -> Iterator[str]:
    for proposal, _ in _of(ProposalRow, rewrites):
        if proposal.state == State.APPLYING:
            yield f"Proposal {proposal.id} is being applied. Wait for its result."
        elif proposal.state == State.UNKNOWN:
            yield f"The outcome of proposal {proposal.id} is unknown. Settle it first, on the Approvals page."
    for conversation, _ in _of(ConversationRow, rewrites):
        if conversation.running_turn:
            yield f"A conversation of {conversation.owner}'s about this customer is still answering. Wait for it."
