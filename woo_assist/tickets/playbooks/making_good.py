"""Sending goods again or refunding them: what lost, damaged and wrong items have in common."""

from woo_assist.shop.payment import ON_DELIVERY
from woo_assist.tickets.playbooks import calls
from woo_assist.tickets.playbooks.case import Case
from woo_assist.tickets.playbooks.goods import Picked, can_order, everything, listed
from woo_assist.tickets.playbooks.parcels import day_it_left, has_gone
from woo_assist.tickets.playbooks.resolution import Handling, Paragraph, say
from woo_assist.tickets.playbooks.sending_back import last_day_to_return
from woo_assist.tickets.requests import Request
from woo_assist.woo.store_time import day_text

_ALL_OF_IT = "This is for every item of the order. Check that the message means them all."


def make_good(request: Request, case: Case, goods: Picked, apology: Paragraph, reason: str) -> Handling:
    """A free replacement, or a refund request for what the customer would rather not have or is sold out."""
    facts, products = case.order, case.facts.products
    order = facts.order
    is_unpaid = order.total and not facts.payment.is_paid and not facts.payment.is_in_doubt
    if not has_gone(facts) and (not facts.stage.is_open or (is_unpaid and order.payment_method != ON_DELIVERY)):
        notice = f"The order is {facts.status}, and has no shipment on record. Check that it is the right order."
        return Handling(opening=(apology,), notices=(notice,), needs_decision=True)

    sold_out = [(line, n) for line, n in goods if line.id not in products or not can_order(products[line.id], n)]
    refunded = goods if request.prefers_refund else sold_out
    sent = [each for each in goods if each not in refunded]
    late = [(line, count) for line, count in sent if not products[line.id].has_in_stock(count)]
    # A small model that is unsure names every item.
    is_all = request.kind != "lost" and len(goods) > 1 and goods == everything(case)
    # Nothing of a lost order arrived, so its shipping is refunded too.
    shipping = (
        {"shipping": True} if request.kind == "lost" and refunded == everything(case) and order.shipping_total else {}
    )
    return Handling(
        opening=(apology,),
        lead_in=(say("sold_out", sold_out_items=", ".join(line.name for line, _ in sold_out)),)
        * bool(sold_out and not request.prefers_refund),
        calls=(
            *([calls.refund(order, reason, refunded, **shipping)] if refunded else []),
            *([calls.replace(order, reason, sent, case.new_address)] if sent else []),
        ),
        closing=(say("comes_later", late_items=listed(late)),) if late else (),
        notices=(*_doubts(case), *[_ALL_OF_IT] * is_all),
    )


def ask_for_photo(case: Case, apology: Paragraph) -> Handling | None:
    if not case.rules.photo_wanted or case.standing.has_photo or case.remedies.given:
        return None
    notice = "The store wants a photo first, and none came with the message."
    return Handling(opening=(apology, say("photo_please")), notices=(notice,), waits_for="customer")


def _doubts(case: Case) -> list[str]:
    if not has_gone(case.order):
        return ["The order has no shipment on record. Check that it is the right order."]
    last_day, left = last_day_to_return(case), day_it_left(case)
    is_old = last_day and left and last_day < case.today
    return [f"The order left on {day_text(left)}, so even the time for returns has passed."] if is_old and left else []
