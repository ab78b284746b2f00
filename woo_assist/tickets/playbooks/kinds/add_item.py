"""Add something."""

from woo_assist.shop.payment import BANK_TRANSFER, PaymentState
from woo_assist.tickets.playbooks import calls
from woo_assist.tickets.playbooks.case import Case, ProductSearch
from woo_assist.tickets.playbooks.goods import can_order, variation_meant
from woo_assist.tickets.playbooks.parcels import has_gone
from woo_assist.tickets.playbooks.resolution import Handling, say
from woo_assist.tickets.playbooks.standstill import called_off
from woo_assist.tickets.requests import Request
from woo_assist.woo.products import Product

_MOST_CHOICES = 8


def handle(request: Request, case: Case) -> Handling:
    facts, order = case.order, case.order.order
    if refusal := called_off(case):
        return refusal
    wanted: list[tuple[Product, int]] = []
    for item in request.items:
        found = case.facts.searches.get(item.sku, ProductSearch())
        if not (product := _meant(item.sku, found)):
            return _ask_what(found)
        wanted.append((product, item.quantity or 1))
    if not wanted:
        return _ask_what(ProductSearch())

    sold_out = tuple(say("cannot_add", wanted=product.full_name) for product, n in wanted if not can_order(product, n))
    wanted = [(product, count) for product, count in wanted if can_order(product, count)]
    late = tuple(
        say("comes_later", late_items=product.full_name) for product, n in wanted if not product.has_in_stock(n)
    )
    if not wanted:
        return Handling(opening=sold_out)
    if facts.payment.state is PaymentState.UNPAID and facts.stage.is_open and not facts.delivery.may_have_left:
        # A transfer has no pay link.
        how_to_pay = (say("awaiting_transfer"),) if facts.payment.method == BANK_TRANSFER else ()
        return Handling(opening=sold_out, calls=(calls.change_items(order, [], wanted),), closing=(*late, *how_to_pay))
    if unpaid := [each.order.number for each in facts.made if each.order.needs_payment]:
        notice = f"Order #{unpaid[-1]} was already made for this one, and is waiting for payment."
        return Handling(notices=(notice,), needs_decision=True)
    notices = ("The order has left, so this goes in a parcel of its own, with no charge for shipping.",) * has_gone(
        facts
    )
    new_order = calls.order_to_pay(order, wanted, case.new_address)
    return Handling(opening=sold_out, calls=(new_order,), closing=late, notices=notices)


def _meant(words: str, found: ProductSearch) -> Product | None:
    if len(found.products) != 1:
        return None
    return variation_meant(words, found.variations) if found.products[0].is_variable else found.products[0]


def _ask_what(found: ProductSearch) -> Handling:
    choices = [each.full_name for each in found.variations or found.products if can_order(each)]
    return Handling(
        opening=(say("which_to_add", choices="; ".join(choices[:_MOST_CHOICES])),),
        notices=("It is not clear which product they want. If the message says, give its SKU.",),
        waits_for="customer",
    )
