"""Another size or colour."""

from collections.abc import Sequence

from woo_assist.tickets.playbooks import calls
from woo_assist.tickets.playbooks.case import Case, ProductSearch
from woo_assist.tickets.playbooks.goods import (
    Picked,
    ask_which,
    can_order,
    everything,
    picked,
    variation_meant,
)
from woo_assist.tickets.playbooks.parcels import has_gone
from woo_assist.tickets.playbooks.resolution import Handling, say
from woo_assist.tickets.playbooks.sending_back import nothing_to_send_back, send_back, why_no_return
from woo_assist.tickets.playbooks.standstill import called_off, may_be_leaving
from woo_assist.tickets.requests import Request
from woo_assist.woo.orders import LineItem
from woo_assist.woo.products import Product

_REASON = "Exchange"


def handle(request: Request, case: Case) -> Handling:
    order = case.order
    if refusal := called_off(case) or nothing_to_send_back(case) or may_be_leaving(case):
        return refusal
    if has_gone(order) and (refusal := why_no_return(case)):
        return refusal
    goods = picked(request, case, _likeliest(request, case))
    if len({line.goods_id for line, _ in goods}) != 1:
        return ask_which(everything(case))
    line, count = goods[0][0], sum(count for _, count in goods)
    old, new = case.facts.products.get(line.id), _wanted(request, line, case)
    others = [each for each in case.facts.variations.get(line.product_id, ()) if each.id != line.goods_id]
    if new is None or new.id == line.goods_id:
        return _ask_what_for(line, _choices(others, count))
    if not can_order(new, count):
        sold_out = say("instead_sold_out", wanted=new.full_name, choices=", ".join(_choices(others, count)))
        return Handling(opening=(sold_out,), waits_for="customer")

    is_settled = has_gone(order) or order.payment.is_paid or order.payment.is_in_doubt
    prices = [case.facts.store.currency.text(each.price) for each in (old, new) if each and each.price is not None]
    notices = []
    if is_settled and not (old and old.price == new.price):
        difference = f"{new.full_name} has another price than {line.name} ({' against '.join(reversed(prices))})"
        if new.parent_id != line.product_id:
            return Handling(notices=(f"{difference}. Decide who pays the difference.",), needs_decision=True)
        notices.append(f"{difference}. The exchange neither charges nor refunds the difference.")
    handling = _exchange(case, goods, [(new, count)]).noting(*notices)
    late = () if new.has_in_stock(count) else (say("comes_later", late_items=new.full_name),)
    return handling.model_copy(update={"closing": late})


def _exchange(case: Case, goods: Picked, instead: calls.Wanted) -> Handling:
    order = case.order.order
    if not has_gone(case.order):
        return Handling(calls=(calls.change_items(order, goods, instead),))
    if all(case.order.delivery.to_ship.count((line, line.quantity)) for line, _ in goods):
        notice = "This item is still to ship, but part of the order has left, so its items can only be changed by hand."
        return Handling(notices=(notice,), needs_decision=True)
    handling = send_back(case, goods, _REASON, instead)
    if case.rules.exchange_before_return is None:
        return handling.noting("The store has no rule on sending an exchange at once, so only the return is proposed.")
    if not case.rules.exchange_before_return:
        return handling
    at_once = calls.replace(order, _REASON, goods, case.new_address, instead, for_return=case.remedies.next_return)
    return handling.model_copy(update={"calls": (*handling.calls, at_once)})


def _likeliest(request: Request, case: Case) -> Picked:
    """The only item, or the only one that comes in what is asked for."""
    goods = everything(case)
    with_options = [(line, count) for line, count in goods if line.variation_id]
    fitting = [(line, count) for line, count in with_options if _variation(request, line, case)]
    return next((each for each in (goods, fitting, with_options) if len(each) == 1), [])


def _variation(request: Request, line: LineItem, case: Case) -> Product | None:
    variations = case.facts.variations.get(line.product_id, ())
    return variation_meant(request.instead, variations, case.facts.products.get(line.id))


def _wanted(request: Request, line: LineItem, case: Case) -> Product | None:
    found = case.facts.searches.get(request.instead, ProductSearch())
    other = found.products[0] if len(found.products) == 1 and found.is_exact else None
    return _variation(request, line, case) or (other if other and not other.is_variable else None)


def _choices(variations: Sequence[Product], count: int) -> list[str]:
    return [each.options for each in variations if each.has_in_stock(count) and each.options]


def _ask_what_for(line: LineItem, choices: Sequence[str]) -> Handling:
    notice = "It is not clear what they want instead. If the message says, pick it."
    if not choices:
        return Handling(notices=(f"{notice} {line.name} has no other option in stock.",), needs_decision=True)
    asking = say("which_instead", item=line.name, choices="\n".join(choices))
    return Handling(opening=(asking,), notices=(notice,), waits_for="customer")
