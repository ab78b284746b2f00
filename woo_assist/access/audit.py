"""The append-only audit log."""

from datetime import datetime

from sqlmodel import Session

from woo_assist.db.engine import storable
from woo_assist.db.tables.access import AuditRow


def audit(
    session: Session, at: datetime, actor: str, action: str, subject: str, detail: str = "", *, store: str | None = None
) -> None:
    """Written in the transaction of the thing that it records. `action` is like "proposal.confirmed"."""
    session.add(AuditRow(at=at, actor=actor, action=action, store=store, subject=subject, detail=storable(detail)))
