"""What is wrong now, going by the database alone, so that every process finds the same. No text names a customer."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlmodel import Session, col, func, select

from woo_assist.access.store_names import store_names
from woo_assist.agent.events import Outcome
from woo_assist.alerts.outages import FAILURES_IN_AN_OUTAGE, IN_USE
from woo_assist.approvals.proposal import State, kind_title, load_progress
from woo_assist.clock import to_ms
from woo_assist.db.tables.alerts import OutageRow
from woo_assist.db.tables.approvals import ProposalRow
from woo_assist.db.tables.inbox import ReplyState, TicketReplyRow, TicketRow
from woo_assist.db.tables.mailboxes import MailboxRow
from woo_assist.db.tables.stores import StoreRow
from woo_assist.db.tables.telemetry import TurnSummaryRow
from woo_assist.settings.tuning import load_tuning
from woo_assist.stores.status import last_report
from woo_assist.telemetry.events import Answerer, Source
from woo_assist.telemetry.spending import CapLevel, spending_of

TIME_TO_SETTLE = timedelta(seconds=30)
RECENT_MINUTES = 30
BASELINE = timedelta(days=7)
FEWEST_FAILED_TURNS = 5
JUMP = 0.2
"""How far the share of failed turns must rise above its baseline."""


@dataclass(frozen=True)
class Trouble:
    key: str
    """The same for as long as it lasts."""
    text: str
    page: str
    query: str


def troubles(session: Session, now: datetime, known: Collection[str], left_since: datetime | None) -> list[Trouble]:
    """`known` holds the keys of those found before. A write unknown since `left_since` gets no time to settle."""
    return [
        *_unknown_writes(session, now, known, left_since),
        *_late_writes(session, now),
        *_stores(session),
        *_mailboxes(session),
        *_unknown_replies(session),
        *_failed_turns(session, now, known),
        *_cost_cap(session, now),
    ]


def _unknown_writes(
    session: Session, now: datetime, known: Collection[str], left_since: datetime | None
) -> Iterator[Trouble]:
    unknown = select(ProposalRow.id, ProposalRow.store, ProposalRow.tool, ProposalRow.unknown_since)
    rows = session.exec(unknown.where(ProposalRow.state == State.UNKNOWN)).all()
    names = store_names(session) if rows else {}
    for id, store, tool, since in rows:
        key = f"unknown {id}"
        if key in known or not since or now - since >= TIME_TO_SETTLE or (left_since and since >= left_since):
            text = (
                f"The outcome of a change on {names[store]} is unknown: {kind_title(tool)}, proposal {id}. "
                "Check the store, and settle it."
            )
            yield Trouble(key, text, "approvals", f"proposal={id}")


def _late_writes(session: Session, now: datetime) -> Iterator[Trouble]:
    lately = select(ProposalRow).where(col(ProposalRow.closed_at) > now - timedelta(minutes=RECENT_MINUTES))
    for row in session.exec(lately.where(col(ProposalRow.unknown_since).is_not(None))).all():
        if any(step.late and step.state.written for step in load_progress(row.progress).values()):
            text = (
                f"A change on {store_names(session)[row.store]} that was settled as failed went through after all: "
                f"{kind_title(row.tool)}, proposal {row.id}."
            )
            yield Trouble(f"late {row.id}", text, "approvals", f"proposal={row.id}")


def _stores(session: Session) -> Iterator[Trouble]:
    out = select(OutageRow.store).join(StoreRow).where(IN_USE, OutageRow.failures >= FAILURES_IN_AN_OUTAGE)
    found = dict.fromkeys(session.exec(out), "has stopped answering.")
    for row in session.exec(select(StoreRow).where(IN_USE, col(StoreRow.problem).is_not(None))):
        if (report := last_report(row)) and report.problem and not report.problem.may_pass:
            found[row.slug] = "has failed its connection check, and cannot be used until an admin puts that right."
    names = store_names(session) if found else {}
    for slug, what in found.items():
        yield Trouble(f"store {slug}", f"The store {names[slug]} {what}", "stores", f"store={slug}")


def _mailboxes(session: Session) -> Iterator[Trouble]:
    out = select(MailboxRow.name, MailboxRow.store).join(StoreRow).where(IN_USE)
    for name, slug in session.exec(out.where(MailboxRow.failures >= FAILURES_IN_AN_OUTAGE)).all():
        text = f"The mailbox {name} of {store_names(session)[slug]} has stopped answering, so its mail is not arriving."
        yield Trouble(f"mailbox {name}", text, "stores", f"store={slug}")


def _unknown_replies(session: Session) -> Iterator[Trouble]:
    unknown = (
        select(TicketRow.id, TicketRow.store).join(TicketReplyRow).where(TicketReplyRow.state == ReplyState.UNKNOWN)
    )
    for id, slug in session.exec(unknown).all():
        text = f"It is not known whether a reply from {store_names(session)[slug]} went: ticket {id}. Settle it."
        yield Trouble(f"reply {id}", text, "inbox", f"ticket={id}")


def _failed_turns(session: Session, now: datetime, known: Collection[str]) -> Iterator[Trouble]:
    key, start = "failed turns", now - timedelta(minutes=RECENT_MINUTES)
    # It ends lower than it begins, so that a share which hovers at the line is one trouble.
    fewest, jump = (1, JUMP / 2) if key in known else (FEWEST_FAILED_TURNS, JUMP)
    failed, turns = _count_turns(session, start, now)
    if failed < fewest:
        return
    failed_before, turns_before = _count_turns(session, start - BASELINE, start)
    usual = failed_before / max(turns_before, 1)
    if failed / turns >= usual + jump:
        against = f", against {usual:.0%} in the week before" if turns_before else ""
        text = f"Turns are failing: {failed} of {turns} in the last {RECENT_MINUTES} minutes{against}."
        yield Trouble(key, text, "telemetry", "report=Overview")


def _count_turns(session: Session, start: datetime, end: datetime) -> tuple[int, int]:
    """Failed, and all. Commands that worked are left out: a day's look-ups would hide that the model is down."""
    has_failed = col(TurnSummaryRow.outcome) == Outcome.FAILED
    counts = select(func.count().filter(has_failed), func.count()).where(
        col(TurnSummaryRow.at_ms).between(to_ms(start) + 1, to_ms(end)),
        TurnSummaryRow.source == Source.STAFF,
        has_failed | (col(TurnSummaryRow.answerer) == Answerer.MODEL),
    )
    failed, turns = session.exec(counts).one()
    return failed, turns


def _cost_cap(session: Session, now: datetime) -> Iterator[Trouble]:
    spending = spending_of(session, load_tuning(session), now)
    if spending.level is not CapLevel.BELOW:
        then = (
            "Only commands work until an admin raises it"
            if spending.level is CapLevel.REACHED
            else "At it, models stop"
        )
        key = f"cap {now.astimezone(UTC):%Y-%m} {spending.cap:.2f} {spending.level.name}"
        yield Trouble(key, f"{spending.warning}. {then}.", "settings", "tab=Models")
