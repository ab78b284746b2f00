"""What an order charged and what its refunds gave back, line by line and tax by tax."""

from decimal import Decimal

from woo_assist.woo.orders import RefundedItem
from woo_assist.woo.records import Listed, Markup, Money, Record
from woo_assist.woo.store_time import GmtTime

REFUNDS = "wc/v3/refunds"
EXACT = {"dp": 6}
"""Where prices include tax, two decimals of a line and of its tax need not add up to its price."""


class LineTax(Record):
    id: str = ""
    """The rate's. A tax service puts a name of its own here, or nothing."""
    total: Money = Decimal()


class MoneyLine(RefundedItem):
    """An item, a fee or a shipping line. On a refund its figures should have the opposite sign."""

    id: int
    total: Money = Decimal()
    """After coupons, and without tax."""
    taxes: Listed[LineTax] = ()


class TaxRate(Record):
    rate_id: str = ""
    label: Markup = ""


class MoneyLines(Record):
    """The lines of an order, or of a refund."""

    line_items: Listed[MoneyLine] = ()
    fee_lines: Listed[MoneyLine] = ()
    shipping_lines: Listed[MoneyLine] = ()
    tax_lines: Listed[TaxRate] = ()

    @property
    def lines(self) -> tuple[MoneyLine, ...]:
        return *self.line_items, *self.fee_lines, *self.shipping_lines


class RefundLines(MoneyLines):
    id: int
    amount: Money


class ListedRefund(Record):
    id: int
    parent_id: int
    """Its order."""
    date_created_gmt: GmtTime
    amount: Money
    reason: Markup = ""
    refunded_payment: bool = False
    line_items: Listed[MoneyLine] = ()
    shipping_lines: Listed[MoneyLine] = ()
