"""What the team has said of one store's Attention list, and its last reading."""

from dataclasses import dataclass
from datetime import date

from sqlmodel import select

from woo_assist.db.engine import Database
from woo_assist.db.tables.attention import AttentionRow, PutOffRow
from woo_assist.lookup.attention_items import StoreAttention


@dataclass(frozen=True)
class AttentionRules:
    """What the team has said of one store's list."""

    db: Database
    store: str
    unshipped_days: int
    """Business days."""
    unpaid_days: int

    def last_reading(self) -> StoreAttention:
        with self.db.read() as session:
            row = session.get(AttentionRow, self.store)
            return StoreAttention.model_validate(row.found if row else {})

    def put_off(self, today: date) -> set[tuple[int, str]]:
        with self.db.read() as session:
            rows = session.exec(select(PutOffRow).where(PutOffRow.store == self.store, PutOffRow.until > today))
            return {(row.order_id, row.reason) for row in rows}
