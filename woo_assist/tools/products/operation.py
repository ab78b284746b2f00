"""Applying a change to a product or a variation."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

from woo_assist.agent.plan import RecordPlan, Value
from woo_assist.tools.context import ToolContext
from woo_assist.tools.operations.fields import FieldUpdate, judge_changes
from woo_assist.tools.operations.protocol import Receipt, Values, Verdict
from woo_assist.tools.products.wording import sale_dates_text, status_text, stock_status_text
from woo_assist.woo.money import shortest
from woo_assist.woo.products import Product
from woo_assist.woo.reader import fields_of, parse

OPERATION = "product_update"

LABELS = {
    "name": "Name",
    "sku": "SKU",
    "status": "Status",
    "regular_price": "Regular price",
    "sale_price": "Sale price",
    "sale_dates": "Sale dates",
    "stock_keeper": "Stock counting",
    "stock_quantity": "Stock",
    "stock_status": "Stock status",
}
NONE = Value(raw=None, text="none")
_KEEPERS = {"own": "counted", "parent": "counted on the parent product", "none": "not counted"}


def text_value(text: str) -> Value:
    return Value(raw=text, text=text) if text else NONE


def price_value(price: Decimal | None, context: ToolContext) -> Value:
    return NONE if price is None else Value(raw=shortest(price), text=context.store.currency.unrounded_text(price))


def quantity_value(quantity: float | None) -> Value:
    return NONE if quantity is None else Value(raw=quantity, text=str(quantity))


def values_of(item: Product, context: ToolContext) -> Values:
    return {
        "name": text_value(item.name),
        "sku": text_value(item.sku),
        "status": Value(raw=item.status, text=status_text(item.status, item)),
        "regular_price": price_value(item.regular_price, context),
        "sale_price": price_value(item.sale, context),
        "sale_dates": text_value(sale_dates_text(item, context)),
        "stock_keeper": Value(raw=item.stock_keeper, text=_KEEPERS[item.stock_keeper]),
        "stock_quantity": quantity_value(item.stock_quantity),
        "stock_status": Value(raw=item.stock_status, text=stock_status_text(item.stock_status)),
    }


class ProductUpdate(FieldUpdate):
    fields = fields_of(Product)

    def values(self, data: Any, context: ToolContext) -> Values:
        return values_of(parse(Product, data), context)

    def judge(self, record: RecordPlan, before: Values, receipt: Receipt | None, after: Values | None) -> Verdict:
        others = [change for change in record.changes if change.field != "stock_quantity"]
        if after is None or len(others) == len(record.changes):
            return judge_changes(record.changes, after)
        judge_stock = _judge_relative if "inventory_delta" in record.payload else _judge_absolute
        stock = judge_stock(record, before, receipt, after)
        if not others:
            return stock
        rest = judge_changes(others, after)
        state = stock.state if stock.state == rest.state else "partly_applied"
        return Verdict(state, f"{rest.detail} {stock.detail}".strip())


def _judge_absolute(record: RecordPlan, before: Values, receipt: Receipt | None, after: Values) -> Verdict:
    change = next(change for change in record.changes if change.field == "stock_quantity")
    now = after["stock_quantity"]
    verdict = judge_changes([change], after)
    # A sale can come between the write and the read-back.
    if receipt and receipt.values["stock_quantity"] == change.after and verdict.state == "partly_applied":
        return Verdict("applied", f"Stock was set to {change.after.text} and has since moved to {now.text}.")
    return verdict if verdict.state == "applied" else replace(verdict, state="failed")


def _judge_relative(record: RecordPlan, before: Values, receipt: Receipt | None, after: Values) -> Verdict:
    """Sales move the stock too, so only the store's reply can show that this write did."""
    was, now = before["stock_quantity"], after["stock_quantity"]
    if receipt is None:
        return Verdict(
            "failed", f"Stock was {was.text} and is now {now.text}, but that cannot show whether this change arrived."
        )
    replied = receipt.values["stock_quantity"]
    if replied.raw is None or replied == was:
        return Verdict("failed", f"The store answered that the stock is {replied.text}, so it did not change.")
    delta = record.payload["inventory_delta"]
    start = was.raw if isinstance(was.raw, int | float) else 0
    if replied.raw == start + delta:
        detail = f"Stock went from {was.text} to {replied.text}."
    else:
        detail = f"Stock was {was.text} just before and {replied.text} after {delta:+}, so something else moved it too."
    return Verdict("applied", detail if now == replied else f"{detail} It has since moved to {now.text}.")
