"""Counting the money and goods that proposals give away, for telemetry."""

import hashlib
from datetime import datetime

from sqlmodel import Session, col, delete

from woo_assist.approvals.proposal import load_progress
from woo_assist.clock import to_ms
from woo_assist.db.tables.approvals import ProposalRow
from woo_assist.db.tables.telemetry import GiveawayRow
from woo_assist.shop.plan import Plan


def count_giveaways(session: Session, row: ProposalRow, now: datetime) -> None:
    """After each result of a proposal. A record counts once, however often its result is reported."""
    progress = load_progress(row.progress)
    for record in Plan.model_validate(row.plan).records:
        gives, step = record.giveaway, progress.get(record.key)
        if not (gives and step and step.state.written):
            continue
        # A hash, since telemetry names no order or coupon.
        id = hashlib.sha256(f"{row.store} {record.key} {gives.name or row.id}".encode()).hexdigest()[:24]
        if gives.is_taken_back:
            session.exec(delete(GiveawayRow).where(col(GiveawayRow.id) == id))
        elif not session.get(GiveawayRow, id):
            session.add(
                GiveawayRow(
                    id=id,
                    at_ms=to_ms(now),
                    store=row.store,
                    kind=gives.kind,
                    currency=gives.currency,
                    thousandths=round(gives.amount * 1000),
                )
            )
