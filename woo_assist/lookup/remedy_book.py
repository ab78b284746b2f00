"""One store's refund requests and returns in the database, and the steps that change them.

The store cannot be searched for a note, so each step is kept here once its note is on the order.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal, TypeVar

from sqlmodel import Session, bindparam, col, delete, select, update

from woo_assist.db.engine import Database
from woo_assist.db.tables.refunds import RefundRequestRow, ReturnRow
from woo_assist.shop.remedies import Counting, RequestTerms, ReturnTerms
from woo_assist.values import Frozen

REQUEST_OPERATION, RETURN_OPERATION = "refund_request", "return"
RequestMark = Literal["received", "withdrawn", "closed", "counted", "not_counted"]
ReturnMark = Literal["received", "closed"]

Row = TypeVar("Row", RefundRequestRow, ReturnRow)
_OF_ORDERS: dict[type, Any] = {
    table: select(table)
    .where(table.store == bindparam("store"), col(table.order_id).in_(bindparam("orders")))
    .order_by(col(table.number))
    for table in (RefundRequestRow, ReturnRow)
}


class RequestStep(Frozen):
    """A record's payload. The note goes to the store, and the console keeps the rest."""

    order_id: int
    number: int
    note: str
    terms: RequestTerms | None = None
    mark: RequestMark | None = None
    counting: Counting | None = None

    def taken(self, rows: Sequence[RefundRequestRow], store: str, user: str, now: datetime) -> RefundRequestRow | None:
        """The row that it adds to its order's `rows`, or the one of them that it has changed."""
        if self.terms:
            return RefundRequestRow(
                store=store,
                order_id=self.order_id,
                number=_free_number(self.number, rows),
                terms=self.terms.model_dump(mode="json"),
                requester=user,
                filed_at=now,
                ready_at=None if self.terms.after_return else now,
            )
        if not (row := _numbered(self.number, rows)):
            return None
        if self.counting:
            row.counting = self.counting.model_dump(mode="json")
        if self.mark == "received":
            row.ready_at = now
        elif self.mark == "withdrawn":
            row.withdrawn_by, row.is_open = user, False
        elif self.mark == "closed":
            row.closed_by, row.is_open = user, False
        return row


class ReturnStep(Frozen):
    """The same for a return."""

    order_id: int
    number: int
    note: str
    terms: ReturnTerms
    last_day: date
    mark: ReturnMark | None = None
    is_new: bool = False

    def taken(self, rows: Sequence[ReturnRow], store: str, user: str, now: datetime) -> ReturnRow | None:
        terms = self.terms.model_dump(mode="json")
        if self.is_new:
            return ReturnRow(
                store=store,
                order_id=self.order_id,
                number=_free_number(self.number, rows),
                terms=terms,
                last_day=self.last_day,
                requester=user,
                filed_at=now,
            )
        if not (row := _numbered(self.number, rows)):
            return None
        row.terms, row.last_day = terms, self.last_day
        if self.mark == "received":
            row.received_at = now
        elif self.mark == "closed":
            row.closed_by, row.is_open = user, False
        return row


def _numbered(number: int, rows: Sequence[Row]) -> Row | None:
    """After a restore, a step can be settled as applied though its request or return is gone."""
    return next((row for row in rows if row.number == number), None)


def _free_number(planned: int, rows: Sequence[Row]) -> int:
    """After a restore, two proposals that were planned with the same number can both be settled as applied."""
    return max(row.number for row in rows) + 1 if _numbered(planned, rows) else planned


def rows_of(session: Session, table: type[Row], store: str, order_ids: Collection[int]) -> list[Row]:
    return list(session.exec(_OF_ORDERS[table], params={"store": store, "orders": list(order_ids)}))


@dataclass(frozen=True)
class RemedyBook:
    """Applying a proposal is what adds to it."""

    db: Database
    store: str

    def rows(self, order_ids: Collection[int]) -> tuple[list[RefundRequestRow], list[ReturnRow]]:
        with self.db.read() as session:
            return (
                rows_of(session, RefundRequestRow, self.store, order_ids),
                rows_of(session, ReturnRow, self.store, order_ids),
            )

    def orders_to_check(self, changed: Collection[int], exchanged_since: datetime) -> list[int]:
        """Those with an open request or return, the `changed` ones that ever had one, and recent exchanges."""
        ids: set[int] = set()
        with self.db.read() as session:
            for table in RefundRequestRow, ReturnRow:
                is_wanted = col(table.is_open) | col(table.order_id).in_(changed)
                ids.update(session.exec(select(table.order_id).where(table.store == self.store, is_wanted)))
            back = select(ReturnRow).where(ReturnRow.store == self.store, col(ReturnRow.received_at) > exchanged_since)
            return sorted(ids | {row.order_id for row in session.exec(back) if row.terms["instead"]})

    def clear(self) -> None:
        """For the demo store, whose orders lose their notes when it is reset."""
        with self.db.write() as session:
            for table in RefundRequestRow, ReturnRow:
                session.exec(delete(table).filter_by(store=self.store))

    def set_open(self, row: Row, *, is_open: bool) -> None:
        if row.is_open == is_open:
            return
        with self.db.if_possible(), self.db.write() as session:
            key = {"store": self.store, "order_id": row.order_id, "number": row.number}
            session.exec(update(type(row)).filter_by(**key).values(is_open=is_open))
