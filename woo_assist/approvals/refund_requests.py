"""Keeping the refund requests that proposals have noted on orders, and announcing those that are ready."""

import asyncio
import html
from datetime import datetime, timedelta

from sqlmodel import Session, col, func, select, update

from woo_assist.agent.plan import RecordPlan
from woo_assist.agent.values import JsonObject
from woo_assist.approvals.webhook import post
from woo_assist.db.tables.approvals import ProposalRow
from woo_assist.db.tables.attention import AttentionRow
from woo_assist.db.tables.refunds import RefundRequestRow
from woo_assist.services import Services
from woo_assist.stores.directory import find_store
from woo_assist.tools.refunds.requesting import OPERATION, RequestStep


def keep_request(session: Session, row: ProposalRow, record: RecordPlan, now: datetime) -> None:
    """For a record that was written, in the transaction that closes its proposal."""
    if record.operation != OPERATION:
        return
    step = RequestStep.model_validate(record.payload)
    key: JsonObject = {"store": row.store, "order_id": step.order_id}
    if step.terms:
        # After a restore, two proposals that were planned with the same number can both be settled as applied.
        count = session.exec(select(func.count()).select_from(RefundRequestRow).filter_by(**key)).one()
        request: JsonObject = {
            "number": count + 1,
            "terms": step.terms.model_dump(mode="json"),
            "requester": row.requester,
        }
        session.add(RefundRequestRow(**key, **request, filed_at=now, ready_at=None if step.terms.after_return else now))
    else:
        marked = {"ready_at": now} if step.mark == "received" else {"withdrawn_by": row.requester, "is_open": False}
        session.exec(update(RefundRequestRow).filter_by(**key, number=step.number).values(marked))
    # The preview and the webhook say that it is under Attention, so that page's reading is now out of date.
    last_reading = update(AttentionRow).filter_by(store=row.store, is_reading=False)
    session.exec(last_reading.values(claimed_at=now - timedelta(days=1)))


async def announce_ready(services: Services) -> None:
    """Each once, by whichever process comes first. The message names no order and no amount."""
    if services.environment.webhook_url is None:
        return
    public_url = services.environment.public_url
    where = f"{public_url.rstrip('/')}/attention" if public_url else "It is on the Attention page."
    for requester, store in await asyncio.to_thread(_claim_ready, services):
        text = html.escape(f"A refund that {requester} asked for is ready to be made on {store}.", quote=False)
        await post(f"{text} {where}", "a refund request", services.environment, services.tls)


def _claim_ready(services: Services) -> list[tuple[str, str]]:
    due = select(RefundRequestRow).where(
        col(RefundRequestRow.is_open), col(RefundRequestRow.ready_at).is_not(None), ~col(RefundRequestRow.announced)
    )
    with services.db.read() as session:
        if not session.exec(due).first():
            return []
    with services.db.write() as session:
        rows = session.exec(due.with_for_update()).all()
        for row in rows:
            row.announced = True
        return [(row.requester, find_store(session, row.store).name) for row in rows]
