"""What an admin can see and try of the webhook."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import Session, col, delete, select

from woo_assist.access.actor import Actor, Role, Who
from woo_assist.approvals.webhook import post
from woo_assist.db.tables.alerts import UndeliveredRow
from woo_assist.errors import Conflict, Unavailable
from woo_assist.services import Services


@dataclass(frozen=True)
class WebhookStatus:
    is_set: bool
    undelivered: Sequence[UndeliveredRow]
    """Newest first."""


class WebhookActions:
    def __init__(self, services: Services, who: Who) -> None:
        self._services = services
        self._who = who

    def status(self) -> WebhookStatus:
        with self._services.db.read() as session:
            self._admin(session)
            rows = session.exec(select(UndeliveredRow).order_by(col(UndeliveredRow.id).desc())).all()
        return WebhookStatus(bool(self._services.environment.webhook_url), rows)

    def send_test(self) -> None:
        """Raises `Unavailable` with what went wrong."""
        with self._services.db.read() as session:
            name = self._admin(session).name
        if not self._services.environment.webhook_url:
            raise Conflict("There is no webhook. Set WOO_ASSIST_WEBHOOK_URL, and start the server again.")
        if problem := self._services.background.run(post(self._services, f"{name} is testing Woo Assist's webhook.")):
            raise Unavailable(problem)

    def dismiss(self, up_to: int) -> None:
        """Forget the undelivered messages that were on screen."""
        with self._services.db.write() as session:
            self._admin(session)
            session.exec(delete(UndeliveredRow).where(col(UndeliveredRow.id) <= up_to))

    def _admin(self, session: Session) -> Actor:
        actor = self._who(session)
        actor.require(Role.ADMIN, "Managing the webhook")
        return actor
