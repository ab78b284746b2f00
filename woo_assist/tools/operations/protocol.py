"""What applying a proposal asks of each kind of write."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from woo_assist.agent.plan import RecordPlan, Value
from woo_assist.tools.context import ToolContext
from woo_assist.woo.reader import Writer

Values = dict[str, Value]
"""A record's present values by field: all that its plan changes or expects, and whatever `judge` needs."""


@dataclass(frozen=True)
class Receipt:
    """The store's answer for one record."""

    values: Values
    error: str | None = None
    """Why the store refused this item of a batch."""


@dataclass(frozen=True)
class Verdict:
    state: Literal["applied", "partly_applied", "failed"]
    detail: str = ""
    """What happened, in sentences, where it is not simply what the preview said."""


class Operation(Protocol):
    """The records of one call share their `operation` and `route`, and are at most ten."""

    async def observe(self, records: Sequence[RecordPlan], context: ToolContext) -> list[Values | None]:
        """Read each record afresh; None for one that is gone. Serves the stale check, the read-back and settling.

        Raises `StoreError`.
        """

    async def send(self, records: Sequence[RecordPlan], context: ToolContext, writer: Writer) -> list[Receipt]:
        """Send the stored payloads in exactly one request. Raises `StoreError`."""

    def judge(self, record: RecordPlan, before: Values, receipt: Receipt | None, after: Values | None) -> Verdict:
        """Say what became of a write, from the values before it, the store's answer and the read-back.

        With no receipt the answer was lost, and only a verdict of `applied` is believed. `after` is None if the
        record has gone since. A receipt with an error is not judged.
        """
