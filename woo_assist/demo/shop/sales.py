"""Orders as Analytics sees them: one row for each order, and a negative one for each refund."""

from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from woo_assist.demo.shop.records import ZERO, StoredOrder, StoredRefund
from woo_assist.demo.shop.state import Shop

_NEVER_COUNTED = ("trash", "auto-draft", "checkout-draft")


@dataclass(frozen=True, kw_only=True)
class Sold:
    product_id: int
    quantity: int
    net: Decimal


@dataclass(frozen=True, kw_only=True)
class Sale:
    order: StoredOrder
    refund: StoredRefund | None = None
    total: Decimal
    net: Decimal
    tax: Decimal
    shipping: Decimal
    goods: list[Sold]

    @property
    def is_order(self) -> bool:
        """An order with a parent adds its goods and its money, and is no more counted than a refund is."""
        return not self.refund and not self.order.parent_id

    @property
    def units(self) -> int:
        return sum(sold.quantity for sold in self.goods)

    def date(self, date_type: str) -> datetime | None:
        """A refund counts on the day that it was made. An order counts on the day asked for, if it has one."""
        return self.refund.created if self.refund else date_of(self.order, date_type)


def date_of(order: StoredOrder, date_type: str) -> datetime | None:
    return {"date_paid": order.paid, "date_completed": order.completed}.get(date_type, order.created)


def import_orders(shop: Shop) -> None:
    """On a schedule, Analytics sees nothing that happens after this until the next import."""
    scheduled = shop.option("analytics_scheduled_import", "wc_admin") == "yes"
    shop.imported_orders = deepcopy(list(shop.orders.values())) if scheduled else None
    shop.imported_at = shop.now if scheduled else None


def imported_orders(shop: Shop) -> list[StoredOrder]:
    return list(shop.orders.values()) if shop.imported_orders is None else shop.imported_orders


def sales_of(shop: Shop, orders: list[StoredOrder]) -> list[Sale]:
    excluded = {*_NEVER_COUNTED, *shop.option("excluded_report_order_statuses", "wc_admin")}
    sales = []
    for order in orders:
        if order.status not in excluded:
            tax, shipping = order.tax, order.shipping_total
            goods = [Sold(product_id=line.product_id, quantity=line.quantity, net=line.total) for line in order.items]
            sale = Sale(
                order=order,
                total=order.total,
                net=order.total - tax - shipping,
                tax=tax,
                shipping=shipping,
                goods=goods,
            )
            sales += [sale, *(_reversal(sale, refund) for refund in order.refunds)]
    return sales


def _reversal(sale: Sale, refund: StoredRefund) -> Sale:
    goods = [Sold(product_id=line.product_id, quantity=line.quantity, net=line.total) for line in refund.items]
    tax, shipping = refund.tax, sum((line.total for line in refund.shipping_lines), ZERO)
    net = -refund.amount - tax - shipping
    if refund.full:
        # The last refund reverses the whole order's figures, even where an earlier one reversed some already.
        net, tax, shipping = -sale.net, -sale.tax, -sale.shipping
        goods = goods or _goods_not_yet_refunded(sale.order)
    return Sale(order=sale.order, refund=refund, total=-refund.amount, net=net, tax=tax, shipping=shipping, goods=goods)


def _goods_not_yet_refunded(order: StoredOrder) -> list[Sold]:
    refunded = [line for refund in order.refunds for line in refund.items]
    goods = []
    for line in order.items:
        same = (r.total for r in refunded if (r.product_id, r.variation_id) == (line.product_id, line.variation_id))
        if left := sum(same, line.total):
            goods.append(Sold(product_id=line.product_id, quantity=-line.quantity, net=-left))
    return goods


def buyer_of(shop: Shop, order: StoredOrder) -> str:
    """The buyer's email. An order placed as a guest counts for the account that has its email."""
    account = shop.customers.get(order.customer_id)
    return (account.email if account else order.billing["email"]).lower()
