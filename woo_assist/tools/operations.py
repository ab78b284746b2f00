"""How a planned write is observed, sent and judged."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar, Literal, Protocol

from sqlmodel import Session

from woo_assist.lookup.context import ToolContext
from woo_assist.shop.plan import Change, RecordPlan, Values
from woo_assist.woo.errors import StoreSilent
from woo_assist.woo.orders import OrderNumber
from woo_assist.woo.reader import Writer
from woo_assist.woo.replies import refusal


@dataclass(frozen=True)
class Receipt:
    """The store's answer for one record."""

    values: Values
    error: str | None = None
    """Why the store refused this item of a batch."""


class MadeOrder(OrderNumber):
    pay_link: str = ""
    """Empty unless the buyer is to pay for it."""


@dataclass(frozen=True)
class Verdict:
    state: Literal["applied", "partly_applied", "failed", "unknown"]
    detail: str = ""
    """What happened, in sentences, where it is not simply what the preview said."""
    written: tuple[str, ...] | None = None
    """The fields that the store took. By default all of them, unless it failed or is unknown."""
    moved: dict[str, str] = field(default_factory=dict)
    """By label, a sentence for each written field that does not hold the value sent."""
    made: MadeOrder | None = None
    """The order that the write made. It gets the console's note too."""

    def fields_written(self, record: RecordPlan) -> tuple[str, ...]:
        if self.written is not None:
            return self.written
        return () if self.state in ("failed", "unknown") else tuple(change.field for change in record.changes)


class Operation(Protocol):
    """The records of one call share their `operation` and `route`, and are at most ten."""

    async def observe(self, records: Sequence[RecordPlan], context: ToolContext) -> list[Values | None]:
        """Read each record now; None for one that is gone. Serves the stale check, the read-back and settling.

        Raises `StoreError`.
        """

    async def send(self, records: Sequence[RecordPlan], context: ToolContext, writer: Writer) -> list[Receipt]:
        """Send the stored payloads once, in one request wherever the store has one for it. Raises `StoreError`."""

    def judge(self, record: RecordPlan, before: Values, receipt: Receipt | None, after: Values | None) -> Verdict:
        """Say what became of a write, from the values before it, the store's answer and the read-back.

        With no receipt the answer was an error or was lost, and `failed` means only that nothing shows yet. `after`
        is None if the record has gone since. Whatever else changed is found without the operation's help.
        """


class KeptOperation(ABC):
    """One whose writes the console records too. Each preview on a record goes on from those before it."""

    @abstractmethod
    def keep(self, session: Session, record: RecordPlan, store: str, requester: str, now: datetime) -> None:
        """For a record that was written, in the transaction that closes its proposal."""


class TwoRequests(ABC):
    """One that sends its second request only once the first is answered."""

    @abstractmethod
    def sent_second(self, record: RecordPlan) -> list[Change]: ...


class FieldUpdate(ABC):
    """A record's `route` is its collection, and its payload holds its `id`."""

    fields: ClassVar[str]
    """The `_fields` that `values` needs."""

    @abstractmethod
    def values(self, data: Any, context: ToolContext) -> Values:
        """The values of one record as the store sent it."""

    def is_safe_to_repeat(self, record: RecordPlan) -> bool:
        """Setting a field twice sets it once. Any other kind of write does its work each time."""
        return True

    async def observe(self, records: Sequence[RecordPlan], context: ToolContext) -> list[Values | None]:
        ids = [record.payload["id"] for record in records]
        params = {"include": ",".join(map(str, ids)), "per_page": str(len(ids)), "_fields": self.fields}
        rows = _by_id((await context.reader.get(records[0].route, params)).data)
        return [self.values(rows[id], context) if id in rows else None for id in ids]

    async def send(self, records: Sequence[RecordPlan], context: ToolContext, writer: Writer) -> list[Receipt]:
        route, payloads = records[0].route, [record.payload for record in records]
        if len(payloads) == 1:
            body = dict(payloads[0])
            reply = await writer.send("PUT", f"{route}/{body.pop('id')}", body)
            return [Receipt(self.values(reply.data, context))]
        reply = await writer.send("POST", f"{route}/batch", {"update": payloads})
        items = _by_id(reply.data.get("update") if isinstance(reply.data, dict) else None)
        if any(payload["id"] not in items for payload in payloads):
            raise StoreSilent("The store's answer left out some of the records.")
        return [self._receipt(items[payload["id"]], context) for payload in payloads]

    def judge(self, record: RecordPlan, before: Values, receipt: Receipt | None, after: Values | None) -> Verdict:
        return judge_changes(record.changes, after, receipt)

    def _receipt(self, item: dict[str, Any], context: ToolContext) -> Receipt:
        if "error" in item:
            return Receipt({}, str(refusal(item["error"], 400)))
        return Receipt(self.values(item, context))


def judge_changes(changes: Sequence[Change], after: Values | None, receipt: Receipt | None = None) -> Verdict:
    """Compare every field: WooCommerce answers 200 to many writes that it ignores, and a plugin may put one back."""
    replied = receipt.values if receipt else {}
    taken = [change for change in changes if replied.get(change.field, change.before).raw != change.before.raw]
    if after is None:
        if taken:
            return Verdict("partly_applied", "The store took the change.", tuple(change.field for change in taken))
        return Verdict("failed", "The record is no longer in the store.")
    missed = [change for change in changes if after[change.field].raw != change.after.raw]
    if not missed:
        return Verdict("applied")

    def instead(change: Change) -> str:
        now = after[change.field].text
        if change in taken and replied[change.field].raw == change.after.raw:
            return f"The store took the change to {change.after.text}, but {change.label} has since moved to {now}."
        return f"{change.label} is {now}, not {change.after.text}."

    written = tuple(change.field for change in changes if change in taken or change not in missed)
    return Verdict(
        "partly_applied" if written else "failed",
        " ".join(instead(change) for change in missed if change not in taken),
        written,
        {change.label: instead(change) for change in missed if change in taken},
    )


def _by_id(rows: Any) -> dict[int, dict[str, Any]]:
    if not isinstance(rows, list) or not all(isinstance(row, dict) and "id" in row for row in rows):
        raise StoreSilent("The store answered with something other than a list of records.")
    return {row["id"]: row for row in rows}
