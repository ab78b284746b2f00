"""What stands at the top of every page. Each open tab asks every few seconds, so it is read in one go."""

from dataclasses import dataclass

from sqlmodel import Session, col, select

from woo_assist.access.actor import Actor, Role, Who
from woo_assist.access.store_names import store_names
from woo_assist.approvals.queries import count_waiting
from woo_assist.db.tables.alerts import UndeliveredRow
from woo_assist.db.tables.inbox import TicketState
from woo_assist.db.tables.stores import StoreRow
from woo_assist.services import Services
from woo_assist.settings.tuning import Tuning, load_tuning
from woo_assist.telemetry.spending import CapLevel
from woo_assist.tickets import queue
from woo_assist.tickets.search import slugs_of

_ANY_UNDELIVERED = select(UndeliveredRow.id).limit(1)
_PAUSED = (
    select(StoreRow.slug)
    .where(col(StoreRow.options)["writes_paused"].as_boolean(), ~col(StoreRow.removed))
    .order_by(StoreRow.slug)
)


@dataclass(frozen=True)
class Switches:
    killed: bool
    """An admin has switched models off everywhere."""
    locally_off: bool
    """`WOO_ASSIST_ENABLED` has switched them off in this process."""
    writes_paused: bool
    paused_stores: tuple[str, ...]
    """The names of the user's stores that are paused one by one."""
    cannot_save: str | None = None
    """Why the database takes no writes."""


@dataclass(frozen=True)
class Banner:
    user: Actor
    waiting: int
    """Proposals that are this user's to confirm, to review or to settle."""
    open_tickets: int
    switches: Switches
    cap: CapLevel
    """Everyone is told that the monthly cap is reached, and admins also that it is near."""
    webhook_missed: bool
    """False for all but admins."""


class BannerActions:
    def __init__(self, services: Services, who: Who) -> None:
        self._services = services
        self._who = who

    def read(self) -> Banner:
        services = self._services
        with services.db.read() as session:
            actor, tuning = self._who(session), load_tuning(session)
            is_admin = actor.at_least(Role.ADMIN)
            cap = CapLevel.BELOW if tuning.monthly_cap is None else services.models.spending(session, tuning).level
            return Banner(
                user=actor,
                waiting=count_waiting(session, actor, services.clock()),
                open_tickets=queue.count(session, slugs_of(session, actor), TicketState.OPEN),
                switches=self._switches(session, actor, tuning),
                cap=cap if is_admin or cap is CapLevel.REACHED else CapLevel.BELOW,
                webhook_missed=is_admin and session.exec(_ANY_UNDELIVERED).first() is not None,
            )

    def switches(self) -> Switches:
        """Without the counts."""
        with self._services.db.read() as session:
            return self._switches(session, self._who(session), load_tuning(session))

    def _switches(self, session: Session, actor: Actor, tuning: Tuning) -> Switches:
        paused, trouble = session.exec(_PAUSED).all(), self._services.db.trouble
        named = store_names(session) if paused else {}
        return Switches(
            killed=not tuning.models_enabled,
            locally_off=not self._services.environment.enabled,
            writes_paused=tuning.writes_paused,
            paused_stores=tuple(named[slug] for slug in paused if actor.sees(slug)),
            cannot_save=trouble.cause if trouble else None,
        )
