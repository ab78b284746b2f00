"""The append-only audit log."""

from datetime import datetime

from sqlmodel import Session

from woo_assist.db.engine import storable
from woo_assist.db.tables.access import AuditRow


def audit(
    session: Session,
    at: datetime,
    actor: str,
    action: str,
    subject: str,
    detail: str = "",
    *,
    store: str | None = None,
    personal: str = "",
) -> None:
    """Written in the transaction of the thing that it records. `action` is like "proposal.confirmed".

    `subject` and `detail` stay for ever, so they hold nothing about a customer but a record's number. `personal` is
    the detail in full. It is shown until the proposal that `subject` names is cleared.
    """
    session.add(
        AuditRow(
            at=at,
            actor=actor,
            action=action,
            store=store,
            subject=subject,
            detail=storable(detail),
            personal_detail=storable(personal) if personal not in ("", detail) else None,
        )
    )
