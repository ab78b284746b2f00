"""Announces what waits for a person to a Slack-compatible webhook, with no customer data."""

import asyncio
import html
import logging
import ssl

import httpx
from sqlmodel import col, select

from woo_assist.approvals.proposal import Proposal, kind_title
from woo_assist.db.tables.refunds import RefundRequestRow
from woo_assist.services import Services
from woo_assist.settings.environment import Environment
from woo_assist.stores.directory import find_store

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 5


def announcement(proposal: Proposal, public_url: str | None) -> str:
    """Nothing from the plan but its size: a summary, an order number or the requester's words can name a customer."""
    count = len(proposal.plan.records)
    what = f"{kind_title(proposal.tool)}, {count} {'record' if count == 1 else 'records'}"
    # Slack reads <…> as a link or a mention.
    text = html.escape(f"{proposal.requester} asks for a review on {proposal.store_name}: {what}.", quote=False)
    if public_url is None:
        return f"{text} It is proposal {proposal.id} on the Approvals page."
    return f"{text} {public_url.rstrip('/')}/approvals?proposal={proposal.id}"


async def announce(proposal: Proposal, environment: Environment, tls: ssl.SSLContext) -> None:
    await post(announcement(proposal, environment.public_url), f"proposal {proposal.id}", environment, tls)


async def announce_ready_refunds(services: Services) -> None:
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


async def post(text: str, about: str, environment: Environment, tls: ssl.SSLContext) -> bool:
    """Whether the webhook took it. A failure is logged, without the address: whoever has it can post there."""
    if environment.webhook_url is None:
        return False
    try:
        async with httpx.AsyncClient(verify=tls, timeout=TIMEOUT_SECONDS) as client:
            response = await client.post(environment.webhook_url, json={"text": text})
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        log.warning("The webhook could not be reached for %s (%s)", about, type(error).__name__)
        return False
    if not response.is_success:
        log.warning("The webhook answered HTTP %s for %s", response.status_code, about)
    return response.is_success
