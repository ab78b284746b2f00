"""Reading the audit log: who may see which entries, searching them and exporting them."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, func, or_, select

from woo_assist.access.actor import Actor, Role
from woo_assist.csv_text import check_size, to_csv
from woo_assist.db.tables.access import AuditRow
from woo_assist.db.tables.approvals import ProposalRecordRow

PAGE_SIZE = 50
_MOST_WORDS = 12
_FIELDS = ("id", "at", "actor", "action", "store", "subject", "detail")


@dataclass(frozen=True)
class AuditFilter:
    words: str = ""
    """Each must be somewhere in the entry, in any letter case."""
    actor: str | None = None
    action: str | None = None
    store: str | None = None
    since: datetime | None = None
    before: datetime | None = None
    up_to: int | None = None
    """The id of the newest entry wanted."""


@dataclass(frozen=True)
class AuditEntry:
    id: int
    at: datetime
    actor: str
    action: str
    store: str | None
    subject: str
    detail: str


@dataclass(frozen=True)
class AuditPage:
    entries: tuple[AuditEntry, ...]
    """Newest first."""
    total: int


@dataclass(frozen=True)
class AuditChoices:
    """What the filters can be set to."""

    actors: tuple[str, ...]
    actions: tuple[str, ...]
    stores: tuple[str, ...]
    newest: int | None


def read_page(session: Session, reader: Actor, wanted: AuditFilter, page: int) -> AuditPage:
    conditions = _visible(reader) + _matching(wanted)
    total = _count(session, conditions)
    newest = select(AuditRow).where(*conditions).order_by(col(AuditRow.id).desc())
    rows = session.exec(newest.offset(max(page - 1, 0) * PAGE_SIZE).limit(PAGE_SIZE))
    return AuditPage(tuple(map(_entry, rows)), total)


def read_choices(session: Session, reader: Actor) -> AuditChoices:
    seen = session.exec(
        select(AuditRow.actor, AuditRow.action, AuditRow.store).where(*_visible(reader)).distinct()
    ).all()
    actors, actions, stores = (tuple(sorted({row[at] or "" for row in seen} - {""})) for at in range(3))
    return AuditChoices(actors, actions, stores, session.exec(select(func.max(AuditRow.id))).one())


def export_csv(session: Session, reader: Actor, wanted: AuditFilter) -> str:
    conditions = _visible(reader) + _matching(wanted)
    check_size(_count(session, conditions))
    oldest = select(AuditRow).where(*conditions).order_by(col(AuditRow.id))
    rows = session.exec(oldest.execution_options(yield_per=1000))
    return to_csv(
        _FIELDS,
        (
            (row.id, row.at.isoformat(timespec="seconds"), row.actor, row.action, row.store, row.subject, row.detail)
            for row in map(_entry, rows)
        ),
    )


def _entry(row: AuditRow) -> AuditEntry:
    return AuditEntry(**row.model_dump(exclude={"detail", "personal_detail"}), detail=row.personal_detail or row.detail)


def _count(session: Session, conditions: list[ColumnElement[bool]]) -> int:
    return session.exec(select(func.count()).select_from(AuditRow).where(*conditions)).one()


def _visible(reader: Actor) -> list[ColumnElement[bool]]:
    reader.require(Role.APPROVER, "Reading the audit log")
    if reader.at_least(Role.ADMIN):
        return []
    store = col(AuditRow.store)
    return [store.is_not(None) if reader.stores is None else store.in_(reader.stores)]


def _matching(wanted: AuditFilter) -> list[ColumnElement[bool]]:
    exact = (AuditRow.actor, wanted.actor), (AuditRow.action, wanted.action), (AuditRow.store, wanted.store)
    conditions = [col(column) == value for column, value in exact if value]
    if wanted.since:
        conditions.append(col(AuditRow.at) >= wanted.since)
    if wanted.before:
        conditions.append(col(AuditRow.at) < wanted.before)
    if wanted.up_to:
        conditions.append(col(AuditRow.id) <= wanted.up_to)
    words = wanted.words.replace("\0", " ").split()[:_MOST_WORDS]
    return conditions + [_holding(word.lstrip("#")) for word in words]


def _holding(word: str) -> ColumnElement[bool]:
    # SQLite ignores the case of ASCII letters only, so "élodie" would miss "Élodie".
    spellings = {word} if word.isascii() else {word, word.lower(), word.upper(), word.title()}
    texts = AuditRow.actor, AuditRow.store, AuditRow.subject, AuditRow.detail, AuditRow.personal_detail
    return or_(
        # A proposal's entries hold neither its ticket nor its SKUs, and older ones not each of its records.
        col(AuditRow.subject).in_(select(ProposalRecordRow.proposal_id).where(ProposalRecordRow.goes_by(word))),
        col(AuditRow.action).icontains(word.replace("-", "_"), autoescape=True),
        *(col(text).icontains(spelling, autoescape=True) for text in texts for spelling in spellings),
    )
