"""I forgot a code, the price has dropped, or my code is refused."""

from datetime import timedelta
from decimal import Decimal

from woo_assist.shop.discounts import CouponRefusal
from woo_assist.tickets.playbooks import calls
from woo_assist.tickets.playbooks.case import Case
from woo_assist.tickets.playbooks.goods import everything, picked
from woo_assist.tickets.playbooks.money import refunds_made, refunds_promised
from woo_assist.tickets.playbooks.parcels import has_gone
from woo_assist.tickets.playbooks.resolution import Handling, Paragraph, say
from woo_assist.tickets.playbooks.sending_back import last_day_to_return
from woo_assist.tickets.playbooks.standstill import called_off
from woo_assist.tickets.requests import Request
from woo_assist.woo.coupons import Coupon
from woo_assist.woo.orders import LineItem
from woo_assist.woo.store_time import day_text

_WHY_REFUSED: dict[CouponRefusal, str] = {
    "unpublished": "code_not_found",
    "expired": "code_expired",
    "used_up": "code_used_up",
    "used_by_buyer": "code_used_up",
    "for_someone_else": "code_for_another",
    "not_combinable": "code_alone",
    "minimum_spend": "code_minimum",
    "maximum_spend": "code_maximum",
    "other_products": "code_some_items",
    "sale_items": "code_not_on_sale_items",
}


def handle(request: Request, case: Case) -> Handling:
    if request.topic == "price_drop":
        return called_off(case) or _price_drop(request, case)
    if not request.coupon.strip():
        notice = "No code was read. If the message has one, type it in."
        return Handling(opening=(say("which_code"),), notices=(notice,), waits_for="customer", is_general=True)
    if not (coupon := case.facts.coupons.get(request.coupon)):
        not_found = say("code_not_found", code=request.coupon.strip().upper())
        return Handling(opening=(not_found,), waits_for="customer", is_general=True)
    if request.topic == "code_refused":
        return _why_refused(coupon, case)
    return called_off(case) or _forgotten(request, coupon, case)


def _forgotten(request: Request, coupon: Coupon, case: Case) -> Handling:
    order, discount, code = case.order.order, case.facts.discounts.get(request.coupon), coupon.code.upper()
    if discount and discount.refusal == "on_the_order":
        amount = case.money(order.as_priced(order.discount_total, order.discount_tax))
        return Handling(opening=(say("code_was_used", code=code, amount=amount),))
    if discount and discount.refusal in _WHY_REFUSED:
        reason = _refusal(discount.refusal, coupon, case)
        return Handling(opening=(reason, say("code_not_for_order")), unless=(calls.about("refund", order),))
    if not (discount and any(discount.by_line.values())):
        notice = f"The console cannot work out what the code {code} is worth on this order."
        return Handling(notices=(notice,), needs_decision=True)
    if any(
        each.terms.coupon.casefold() == coupon.code.casefold() and not each.withdrawn_by
        for each in case.remedies.requests
    ):
        return Handling(
            opening=(*refunds_made(case), *refunds_promised(case)), notices=(f"The code {code} was already honoured.",)
        )
    asking = calls.refund(order, f"Forgot the code {code}", coupon=coupon.code)
    placed = day_text(case.day_of(order.date_created_gmt))
    old = f"The order is of {placed}, so even the time for returns has passed. Check that they mean this order."
    return _why_no_refund(case) or Handling(
        lead_in=(say("code_honoured", code=code),), calls=(asking,), notices=(old,) * _is_old(case)
    )


def _is_old(case: Case) -> bool:
    return has_gone(case.order) and (last_day_to_return(case) or case.today) < case.today


def _why_refused(coupon: Coupon, case: Case) -> Handling:
    """At the checkout today. What is in the basket is not known, so the conditions on it are listed."""
    sender = case.standing.address
    certain: dict[CouponRefusal, object] = {
        "unpublished": coupon.status != "publish",
        "expired": coupon.is_expired(case.facts.now),
        "used_up": coupon.is_used_up,
        "for_someone_else": coupon.email_restrictions and not (sender and coupon.allows(sender)),
    }
    if refusal := next((refusal for refusal, is_so in certain.items() if is_so), None):
        return Handling(opening=(_refusal(refusal, coupon, case),), is_general=True)
    lists = (
        coupon.product_ids,
        coupon.product_categories,
        coupon.excluded_product_ids,
        coupon.excluded_product_categories,
    )
    possible: dict[CouponRefusal, object] = {
        "minimum_spend": coupon.minimum_amount,
        "maximum_spend": coupon.maximum_amount,
        "other_products": any(lists),
        "sale_items": coupon.exclude_sale_items,
        "not_combinable": coupon.individual_use,
    }
    conditions = [_refusal(refusal, coupon, case) for refusal, is_so in possible.items() if is_so]
    works = say("code_works", code=coupon.code.upper())
    return Handling(opening=(works, *conditions, say("code_still_refused")), is_general=True)


def _refusal(refusal: CouponRefusal, coupon: Coupon, case: Case) -> Paragraph:
    limit = coupon.maximum_amount if refusal == "maximum_spend" else coupon.minimum_amount
    # An expiry date means the start of that day.
    last_day = coupon.date_expires_gmt and case.day_of(coupon.date_expires_gmt - timedelta(seconds=1))
    return say(
        _WHY_REFUSED[refusal], code=coupon.code.upper(), amount=case.facts.store.currency.text(limit), day=last_day
    )


def _price_drop(request: Request, case: Case) -> Handling:
    order, currency = case.order.order, case.facts.store.currency
    goods = picked(request, case, everything(case))
    if order.currency != currency.code or not goods or any(line.id not in case.facts.products for line, _ in goods):
        return Handling(notices=("The console cannot compare this order with today's prices.",), needs_decision=True)
    drops = [(each, drop) for each in goods if (drop := currency.round(_drop(*each, case)))]
    if not drops:
        return Handling(opening=(say("price_not_lower"),), unless=(calls.about("refund", order),))
    amount = sum((drop for _, drop in drops), Decimal())
    if any(case.remedies.for_line(line.id) for (line, _), _ in drops) or any(
        not each.lines for each in case.remedies.given if each.kind == "refund"
    ):
        notice = f"Today's prices are {case.money(amount)} lower, but something has already been given for these items."
        return Handling(notices=(notice,), needs_decision=True)
    if _is_old(case):
        notice = f"Today's prices are {case.money(amount)} lower, but the time for returns has passed."
        return Handling(notices=(notice,), needs_decision=True)
    asking = calls.refund(
        order,
        f"The price has dropped: {', '.join(line.name for (line, _), _ in drops)}",
        amount=currency.typeable(amount),
    )
    return _why_no_refund(case) or Handling(lead_in=(say("price_dropped"),), calls=(asking,))


def _drop(line: LineItem, count: int, case: Case) -> Decimal:
    """What they paid after coupons, less today's price, with the tax on that."""
    price, paid = case.facts.products[line.id].price, case.order.order.as_priced(line.total, line.total_tax)
    if price is None or paid <= 0 or paid / line.quantity - price < Decimal("0.02"):
        return Decimal()
    return (paid / line.quantity - price) * count * (line.total + line.total_tax) / paid


def _why_no_refund(case: Case) -> Handling | None:
    if case.order.payment.is_paid:
        return None
    notice = "The order has no payment recorded, so no refund is proposed. Its price can be lowered in wp-admin."
    return Handling(notices=(notice,), needs_decision=True)
