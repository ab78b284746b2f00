"""What one user's queue can be filtered by."""

from dataclasses import dataclass

from sqlmodel import Session, col, select

from woo_assist.access.actor import Actor, Role
from woo_assist.approvals.proposal import kind_title
from woo_assist.approvals.queries import visible_to
from woo_assist.db.tables.access import AccountRow
from woo_assist.db.tables.approvals import ProposalRow
from woo_assist.db.tables.stores import StoreRow
from woo_assist.stores.store import Store
from woo_assist.tools.catalog import WRITES

RECENT = 500


@dataclass(frozen=True)
class QueueOverview:
    stores: dict[str, str]
    """Names by slug."""
    requesters: tuple[str, ...]
    kinds: dict[str, str]
    """Titles by tool."""


def load_overview(session: Session, actor: Actor) -> QueueOverview:
    rows = session.exec(select(StoreRow).order_by(col(StoreRow.slug)))
    stores = [Store.of(row) for row in rows if actor.sees(row.slug)]
    names = session.exec(select(AccountRow.name).order_by(col(AccountRow.name))).all()
    return QueueOverview(
        stores={store.slug: store.name for store in stores},
        requesters=tuple(names) if actor.at_least(Role.APPROVER) else (),
        kinds={tool: kind_title(tool) for tool in [*(write.tool for write in WRITES), *_tools_in_use(session, actor)]},
    )


def _tools_in_use(session: Session, actor: Actor) -> list[str]:
    """Plugins' tools are in no catalog, so they are taken from the open proposals and the latest decided ones."""
    query, closed_at = select(ProposalRow.tool).where(*visible_to(actor)), col(ProposalRow.closed_at)
    latest = query.where(closed_at.is_not(None)).order_by(closed_at.desc()).limit(RECENT)
    return sorted({*session.exec(query.where(closed_at.is_(None))), *session.exec(latest)})
