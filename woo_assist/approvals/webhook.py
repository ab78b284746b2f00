"""Announces what waits for a person to a webhook of Slack, Teams or Discord, with no customer data."""

import asyncio
import html
import logging
from contextlib import suppress

import httpx
from sqlmodel import col, delete, select

from woo_assist.approvals.proposal import Proposal, kind_title
from woo_assist.db.tables.alerts import UndeliveredRow
from woo_assist.db.tables.refunds import RefundRequestRow
from woo_assist.errors import DatabaseDown
from woo_assist.services import Services
from woo_assist.stores.directory import find_store
from woo_assist.values import JsonObject

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 5
UNDELIVERED_KEPT = 50
_DISCORD = (".discord.com", ".discordapp.com")
_TEAMS = (".logic.azure.com", ".api.powerplatform.com", ".webhook.office.com")


def announcement(proposal: Proposal, public_url: str | None) -> str:
    """Nothing from the plan but its size: a summary, an order number or the requester's words can name a customer."""
    count = len(proposal.plan.records)
    what = f"{kind_title(proposal.tool)}, {count} {'record' if count == 1 else 'records'}"
    text = f"{proposal.requester} asks for a review on {proposal.store_name}: {what}."
    if public_url is None:
        return f"{text} It is proposal {proposal.id} on the Approvals page."
    return f"{text} {public_url.rstrip('/')}/approvals?proposal={proposal.id}"


async def announce(services: Services, proposal: Proposal) -> None:
    await _post_once(services, announcement(proposal, services.environment.public_url))


async def announce_ready_refunds(services: Services) -> None:
    """Each once, by whichever process comes first. The message names no order and no amount."""
    if services.environment.webhook_url is None:
        return
    public_url = services.environment.public_url
    where = f"{public_url.rstrip('/')}/attention" if public_url else "It is on the Attention page."
    for requester, store in await asyncio.to_thread(_claim_ready, services):
        await _post_once(services, f"A refund that {requester} asked for is ready to be made on {store}. {where}")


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


async def _post_once(services: Services, text: str) -> None:
    if services.environment.webhook_url and (problem := await post(services, text)):
        with suppress(DatabaseDown):
            await asyncio.to_thread(keep_undelivered, services, text, problem)


def keep_undelivered(services: Services, text: str, problem: str) -> None:
    with services.db.write() as session:
        session.add(row := UndeliveredRow(at=services.clock(), text=text, problem=problem))
        session.flush()
        session.exec(delete(UndeliveredRow).where(col(UndeliveredRow.id) <= (row.id or 0) - UNDELIVERED_KEPT))


async def post(services: Services, text: str) -> str | None:
    """Gives what went wrong, without the address: whoever has it can post there."""
    url = services.environment.webhook_url or ""
    try:
        async with httpx.AsyncClient(verify=services.tls, timeout=TIMEOUT_SECONDS) as client:
            response = await client.post(url, json=body_for(httpx.URL(url), text))
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL, httpx.UnsupportedProtocol):
        problem = "The webhook could not be reached."
    except httpx.HTTPError:
        problem = "The webhook gave no answer, so the message may have arrived."
    else:
        if response.is_success:
            return None
        problem = f"The webhook answered HTTP {response.status_code}."
    log.warning(problem)
    return problem


def body_for(url: httpx.URL, text: str) -> JsonObject:
    """Given Slack's shape, Discord answers 400, and a Teams workflow answers 202 and posts nothing."""
    host = f".{url.host}"
    if host.endswith(_DISCORD) and not url.path.endswith("/slack"):
        return {"content": text, "allowed_mentions": {"parse": []}}
    if host.endswith(_TEAMS):
        card = {"type": "AdaptiveCard", "version": "1.2", "body": [{"type": "TextBlock", "text": text, "wrap": True}]}
        attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
        return {"type": "message", "attachments": [attachment]}
    return {"text": html.escape(text, quote=False)}  # Slack reads <…> as a link or a mention.
