"""Whether an order looks like another one placed again."""

from datetime import timedelta

from woo_assist.shop.payment import PaymentState
from woo_assist.shop.status import Stage
from woo_assist.woo.orders import Order

WITHIN = timedelta(days=1)


def holds_money(order: Order, stage: Stage, payment: PaymentState) -> bool:
    """Whether it still has all that the buyer paid or reserved, so that a second one costs her twice."""
    return payment in (PaymentState.PAID, PaymentState.AUTHORISED) and not (stage.is_called_off or order.refunds)


def looks_the_same(one: Order, other: Order) -> bool:
    """The same buyer, goods, total and street, within a day. A renewal, or an order that the console made, is meant."""

    def marks(order: Order) -> object:
        goods = sorted((line.goods_id, line.quantity) for line in order.line_items)
        return order.billing.email.lower(), goods, order.total, order.currency, order.shipping.address_1.casefold()

    can_be = all(each.billing.email and each.total and not (each.renews or each.made_for) for each in (one, other))
    is_near = abs(one.date_created_gmt - other.date_created_gmt) <= WITHIN
    return can_be and is_near and one.id != other.id and marks(one) == marks(other)
