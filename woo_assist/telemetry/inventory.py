"""Which stores, models and versions telemetry has seen, and whether any version should not be running."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from sqlalchemy import func
from sqlalchemy import select as core_select
from sqlmodel import Session, col, select

from woo_assist.access.actor import DEMO, Actor
from woo_assist.access.store_names import store_names
from woo_assist.clock import from_ms
from woo_assist.db.tables.stores import StoreRow
from woo_assist.telemetry.events import Source
from woo_assist.telemetry.pins import Pins, Version
from woo_assist.telemetry.selection import TURNS

_STILL_RUNNING = timedelta(days=1)


class VersionState(StrEnum):
    CURRENT = "current"
    OUTDATED = "outdated"
    UNKNOWN = "unknown"
    """Not among this program's pins: a newer release, or content that was never pinned."""


@dataclass(frozen=True)
class VersionSeen:
    version: Version
    state: VersionState
    turns: int
    first_at: datetime
    last_at: datetime


@dataclass(frozen=True)
class Inventory:
    now: datetime
    running: Version
    """What this process stamps its turns with."""
    installed: Version
    """What it would run after a restart."""
    stores: Mapping[str, str]
    """The name of each store that the user may see, by its slug."""
    models: Sequence[str]
    versions: Sequence[VersionSeen]
    """The one that appeared last comes first."""
    sample_turns: int
    left_out: str | None
    """The store that counts only when it is chosen."""

    @property
    def strays(self) -> list[VersionSeen]:
        """Other versions that seem to be running too. An older one that stopped when this one began is no stray."""
        since = next((seen.first_at for seen in self.versions if seen.version == self.running), self.now)
        return [
            seen
            for seen in self.versions
            if seen.version != self.running
            and seen.last_at > self.now - _STILL_RUNNING
            and (seen.state is VersionState.UNKNOWN or seen.last_at > since)
        ]


def take_inventory(
    session: Session, actor: Actor, running: Version, installed: Version, pins: Pins | None, now: datetime
) -> Inventory:
    turn = TURNS.c
    keys = turn.source, turn.store, turn.model, turn.prompt_version, turn.catalog_version, turn.stack
    statement = core_select(*keys, func.count(), func.min(turn.at_ms), func.max(turn.at_ms)).group_by(*keys)
    by_version = defaultdict(list)
    models, slugs, samples = set(), set(), 0
    for source, store, model, prompt, catalog, stack, turns, first, last in session.connection().execute(statement):
        if source != Source.SMOKE and actor.sees(store):
            by_version[Version(prompt, catalog, stack)].append((turns, first, last))
            models.add(model)
            slugs.add(store)
            samples += turns if source == Source.SAMPLE else 0
    versions = []
    for version, groups in by_version.items():
        counts, firsts, lasts = zip(*groups, strict=True)
        state = _state(version, running, pins)
        versions.append(VersionSeen(version, state, sum(counts), from_ms(min(firsts)), from_ms(max(lasts))))
    versions.sort(key=lambda seen: seen.first_at, reverse=True)
    stores, left_out = _store_names(session, actor, slugs), store_left_out(session, actor)
    return Inventory(now, running, installed, stores, sorted(models - {None}), versions, samples, left_out)


def store_left_out(session: Session, actor: Actor) -> str | None:
    """The demo store, once the user has a real one."""
    real = session.exec(select(StoreRow.slug).where(~col(StoreRow.removed), StoreRow.slug != DEMO))
    return DEMO if any(map(actor.sees, real)) else None


def _state(version: Version, running: Version, pins: Pins | None) -> VersionState:
    if pins is None or not pins.lists(version):
        return VersionState.UNKNOWN
    is_latest = version.prompt == str(pins.prompt[-1].version) and version.catalog == str(pins.catalog[-1].version)
    return VersionState.CURRENT if is_latest and version.stack == running.stack else VersionState.OUTDATED


def _store_names(session: Session, actor: Actor, seen: set[str]) -> dict[str, str]:
    names = store_names(session)
    slugs = seen | set(filter(actor.sees, session.exec(select(StoreRow.slug).where(~col(StoreRow.removed)))))
    return dict(sorted(((slug, names.get(slug, slug)) for slug in slugs), key=lambda item: item[1].casefold()))
