"""The tool calls that playbooks propose."""

from collections.abc import Sequence
from datetime import date

from woo_assist.folding import fold
from woo_assist.shop.plan import Call
from woo_assist.shop.remedies import Return
from woo_assist.shop.status import CANCELLED
from woo_assist.tickets.playbooks.goods import Picked
from woo_assist.tickets.playbooks.resolution import Matter, PlannedCall, Subject
from woo_assist.tickets.requests import NewAddress
from woo_assist.tools.orders.create import OrdersCreate
from woo_assist.tools.orders.items_update import OrderItemsUpdate
from woo_assist.tools.orders.resend import OrdersResendEmail
from woo_assist.tools.orders.update import OrdersUpdate
from woo_assist.tools.refunds.requesting import RefundsRequest
from woo_assist.tools.returns.calls import outcome_call
from woo_assist.tools.returns.update import ReturnsUpdate, receiving_call
from woo_assist.tools.subscriptions.update import SubscriptionsUpdate
from woo_assist.values import JsonObject
from woo_assist.woo.orders import Address, Order
from woo_assist.woo.products import Product
from woo_assist.woo.subscriptions import Subscription

Wanted = Sequence[tuple[Product, int]]


def about(matter: Matter, order: Order) -> Subject:
    return Subject(matter=matter, record=f"order:{order.id}")


def cancel(order: Order) -> PlannedCall:
    return _planned("cancellation", order, OrdersUpdate.call(order=f"id:{order.id}", status=CANCELLED))


def move(order: Order, address: NewAddress) -> PlannedCall:
    shipping = shipping_fields(address, order.shipping)
    return _planned("address", order, OrdersUpdate.call(order=f"id:{order.id}", shipping=shipping))


def correct_billing(order: Order, **fields: object) -> PlannedCall:
    return _planned("billing", order, OrdersUpdate.call(order=f"id:{order.id}", **fields))


def resend(order: Order) -> PlannedCall:
    return _planned("email", order, OrdersResendEmail.call(order=f"id:{order.id}"))


def refund(order: Order, reason: str, goods: Picked | None = None, **terms: object) -> PlannedCall:
    """With no goods and no terms, of all that is left."""
    items = {"items": _lines(goods)} if goods else {}
    call = RefundsRequest.call(order=f"id:{order.id}", reason=reason[:300], **items, **terms)
    return _planned("refund", order, call, goods, gives=True)


def replace(
    order: Order, reason: str, goods: Picked, address: NewAddress | None, instead: Wanted = (), **terms: object
) -> PlannedCall:
    items = _products(instead) or _lines(goods)
    call = OrdersCreate.call(for_order=f"id:{order.id}", items=items, reason=reason, **_to(address, order), **terms)
    return _planned("replacement", order, call, [] if instead else goods, gives=True)


def order_to_pay(order: Order, wanted: Wanted, address: NewAddress | None) -> PlannedCall:
    terms = {"items": _products(wanted), "reason": "Added at the customer's request", "free": False}
    return _planned("new_order", order, OrdersCreate.call(for_order=f"id:{order.id}", **terms, **_to(address, order)))


def change_items(order: Order, remove: Picked, add: Wanted) -> PlannedCall:
    call = OrderItemsUpdate.call(order=f"id:{order.id}", remove=_lines(remove), add=_products(add))
    return _planned("items", order, call, remove)


def open_return(order: Order, reason: str, goods: Picked, last_day: date, instead: Wanted = ()) -> PlannedCall:
    terms = {"items": _lines(goods), "last_day": str(last_day)} | ({"instead": _products(instead)} if instead else {})
    call = ReturnsUpdate.call(order=f"id:{order.id}", reason=reason, **terms)
    return _planned("exchange" if instead else "return", order, call, goods, gives=True)


def mark_received(order: Order, returned: Return) -> PlannedCall:
    call = receiving_call(order.id, returned)
    return _planned("exchange" if returned.is_exchange else "return", order, call)


def outcome_of(order: Order, returned: Return) -> PlannedCall | None:
    call = outcome_call(order.id, returned)
    return _planned("replacement" if returned.is_exchange else "refund", order, call, gives=True) if call else None


def change_subscription(subscription: Subscription, **changes: object) -> PlannedCall:
    subject = Subject(matter="subscription", record=f"subscription:{subscription.id}")
    return PlannedCall(subject=subject, call=SubscriptionsUpdate.call(id=str(subscription.id), **changes))


def shipping_fields(address: NewAddress, present: Address) -> JsonObject:
    """A new street takes the old flat number and company with it, unless the customer gave those too."""
    given = {name: value.strip() for name, value in address if value.strip()}
    is_new_street = given.get("address_1", present.address_1).casefold() != present.address_1.casefold()
    return {name: "" for name in ("company", "address_2") if is_new_street and getattr(present, name)} | given


def lacking_parts(address: NewAddress, present: Address) -> list[str]:
    """What an address in another town must have, since the old one's would be wrong there."""

    def differs(name: str) -> bool:
        return fold(getattr(address, name).strip()) not in ("", fold(getattr(present, name)))

    needed = {"address_1": "street", "postcode": "postcode"} if differs("city") else {}
    return [label for name, label in needed.items() if getattr(present, name) and not getattr(address, name).strip()]


def _to(address: NewAddress | None, order: Order) -> JsonObject:
    return {"shipping": shipping_fields(address, order.shipping)} if address else {}


def _lines(goods: Picked) -> list[JsonObject]:
    return [{"sku": line.handle or line.sku, "quantity": count} for line, count in goods]


def _products(wanted: Wanted) -> list[JsonObject]:
    return [{"sku": f"id:{product.id}", "quantity": count} for product, count in wanted]


def _planned(
    matter: Matter, order: Order, call: Call, goods: Picked | None = None, *, gives: bool = False
) -> PlannedCall:
    units = {line.id: count for line, count in goods or ()}
    return PlannedCall(subject=about(matter, order), call=call, units=units, gives=gives)
