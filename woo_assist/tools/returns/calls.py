"""The call that gives a return its outcome."""

from collections.abc import Sequence

from woo_assist.shop.plan import Call
from woo_assist.shop.remedies import Return, Units
from woo_assist.tools.orders.create import OrdersCreate
from woo_assist.tools.refunds.requesting import RefundsRequest


def outcome_call(order_id: int, returned: Return) -> Call | None:
    """None where nothing is owed for it."""
    if returned.has_outcome or not returned.is_open:
        return None
    return call_for_outcome(order_id, returned.number, returned.terms.reason, returned.terms.instead)


def call_for_outcome(order_id: int, number: int, reason: str, instead: Sequence[Units]) -> Call:
    shared = {"reason": f"Return {number}: {reason}"[:300], "for_return": number}
    if not instead:
        return RefundsRequest.call(order=f"id:{order_id}", **shared)
    items = [{"sku": each.item, "quantity": int(each.quantity)} for each in instead]
    return OrdersCreate.call(for_order=f"id:{order_id}", items=items, **shared)
