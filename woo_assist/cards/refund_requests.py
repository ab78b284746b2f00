"""Refund requests on an order's card."""

from collections.abc import Sequence

from woo_assist.cards.markup import Markup, dotted, lines, quiet, tag
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import money
from woo_assist.lookup.refund_requests import RefundRequest
from woo_assist.values import Frozen
from woo_assist.woo.orders import OrderBrief


class RequestRow(Frozen):
    """On the order's card."""

    number: int
    state: str
    label: str
    sentence: str
    reason: str
    figures: tuple[str, ...]
    differs: bool

    def markup(self) -> Markup:
        if self.state == "withdrawn" or (self.state == "refunded" and not self.differs):
            return quiet(self.sentence)
        lead = f"{'Now' if self.state == 'ready' else 'Then'} press Refund in wp-admin, and type:"
        steps = lines([lead, *self.figures] if self.figures else [])
        box = "div.warning" if self.differs else "div.note"
        return tag(box, tag("b", self.sentence), quiet(f"Reason: {self.reason}"), steps)


def request_rows(requests: Sequence[RefundRequest], order: OrderBrief, context: ToolContext) -> tuple[RequestRow, ...]:
    return tuple(
        RequestRow(
            number=each.number,
            state=each.state,
            label=dotted(money(order, each.amount, context), each.reason),
            sentence=each.sentence(order, context),
            reason=each.reason,
            figures=each.figures,
            differs=each.differs,
        )
        for each in requests
    )
