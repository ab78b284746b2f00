"""One store's refund requests in the database."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlmodel import bindparam, col, delete, select, update

from woo_assist.db.engine import Database
from woo_assist.db.tables.refunds import RefundRequestRow

_OF_ORDERS = (
    select(RefundRequestRow)
    .where(RefundRequestRow.store == bindparam("store"), col(RefundRequestRow.order_id).in_(bindparam("ids")))
    .order_by(col(RefundRequestRow.number))
)


@dataclass(frozen=True)
class RequestBook:
    """One store's requests in the database. Applying a proposal is what adds to them."""

    db: Database
    store: str

    def rows(self, order_ids: Collection[int]) -> Sequence[RefundRequestRow]:
        with self.db.read() as session:
            return session.exec(_OF_ORDERS, params={"store": self.store, "ids": list(order_ids)}).all()

    def open_order_ids(self) -> list[int]:
        with self.db.read() as session:
            ours = RefundRequestRow.store == self.store, col(RefundRequestRow.is_open)
            return list(session.exec(select(RefundRequestRow.order_id).where(*ours).distinct()))

    def clear(self) -> None:
        """For the demo store, whose orders lose their notes when it is reset."""
        with self.db.write() as session:
            session.exec(delete(RefundRequestRow).filter_by(store=self.store))

    def set_open(self, row: RefundRequestRow, *, is_open: bool) -> None:
        with self.db.write() as session:
            key = {"store": self.store, "order_id": row.order_id, "number": row.number}
            session.exec(update(RefundRequestRow).filter_by(**key).values(is_open=is_open))
