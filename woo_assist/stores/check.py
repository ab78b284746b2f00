"""The connection check. It changes nothing on the store, and raises nothing for a store's faults."""

import asyncio
import ssl
from contextlib import aclosing, suppress

from woo_assist.clock import Clock
from woo_assist.stores.diagnosis import too_old, why_no_access, why_no_index, why_no_woocommerce
from woo_assist.stores.report import Fault, Finding, Report
from woo_assist.stores.store import MINIMUM_VERSION
from woo_assist.woo.analytics import fetch_freshness
from woo_assist.woo.connection import Credentials, StoreConnection
from woo_assist.woo.errors import StoreError, StoreRefused
from woo_assist.woo.profile import StoreProfile, fetch_first_weekday, fetch_index, fetch_settings, fetch_statuses
from woo_assist.woo.reader import StoreReader
from woo_assist.woo.setup import fetch_setup

_NOISE = Finding(
    fault=Fault.NOISE, text="The store puts a byte-order mark, a PHP notice or a comment round its answers."
)
_NO_COUNTS = Finding(
    fault=Fault.NO_COUNTS,
    text="The store's lists come without their totals, so the console counts them itself, which is slower.",
)
_READ_ONLY = Finding(fault=Fault.READ_ONLY, text="The credentials are read-only, so no changes can be proposed.")


async def check_unsaved(url: str, credentials: Credentials, tls: ssl.SSLContext, clock: Clock) -> Report:
    async with aclosing(StoreConnection(url, credentials, tls)) as connection:
        return await check_store(connection, clock)


async def check_store(connection: StoreConnection, clock: Clock, known: StoreProfile | None = None) -> Report:
    """`known` is the profile from before, whose first weekday, statuses and setup stand if they cannot be read."""
    reader, now = StoreReader(connection), clock()
    # First without credentials, so that none are sent to a site that is not a store.
    try:
        index = await fetch_index(reader)
    except StoreError as error:
        return Report(checked_at=now, problem=await why_no_index(connection, error))
    if problem := why_no_woocommerce(index):
        return Report(checked_at=now, problem=problem)
    try:
        orders = await reader.get("wc/v3/orders", {"per_page": 1, "_fields": "id"})
        profile = await fetch_settings(reader, index)
    except StoreError as error:
        return Report(checked_at=now, problem=await why_no_access(connection, error))
    if known:
        profile = profile.model_copy(
            update={name: getattr(known, name) for name in ("first_weekday", "statuses", "setup")}
        )
    if not profile.at_least(*MINIMUM_VERSION):
        return Report(checked_at=now, problem=too_old(profile.version), profile=profile)

    with suppress(StoreError):
        profile = profile.model_copy(update={"statuses": await fetch_statuses(reader)})
    with suppress(StoreError):
        profile = profile.model_copy(update={"setup": await fetch_setup(reader)})
    (can_write, on_writes), (profile, analytics, on_analytics) = await asyncio.gather(
        _write_access(connection), _analytics(reader, profile)
    )
    warnings = (
        on_writes,
        on_analytics,
        _NOISE if reader.met_noise else None,
        _NO_COUNTS if orders.total is None else None,
    )
    return Report(
        checked_at=now,
        warnings=tuple(filter(None, warnings)),
        profile=profile,
        can_write=can_write,
        analytics=analytics,
    )


async def _write_access(connection: StoreConnection) -> tuple[bool | None, Finding | None]:
    try:
        await connection.probe_write()
    except StoreError as error:
        if isinstance(error, StoreRefused) and error.status in (401, 403):
            return False, _READ_ONLY
        return None, Finding(fault=Fault.WRITES_BLOCKED, text=f"Write access could not be confirmed. {error}")
    return True, None


async def _analytics(reader: StoreReader, profile: StoreProfile) -> tuple[StoreProfile, str | None, Finding | None]:
    try:
        profile = profile.model_copy(update={"first_weekday": await fetch_first_weekday(reader)})
        return profile, (await fetch_freshness(reader, profile)).text, None
    except StoreError as error:
        return profile, None, Finding(fault=Fault.ANALYTICS_FAILED, text=f"Analytics could not be read. {error}")
