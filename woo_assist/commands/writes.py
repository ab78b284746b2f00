"""The commands that propose a change."""

import re

from woo_assist.agent.plan import Call
from woo_assist.agent.values import Reference
from woo_assist.clock import Clock
from woo_assist.commands.script import Script, WrongUse, call, present, propose
from woo_assist.commands.words import leading_order, orders_and_words, required, status_slug

_STOCK = re.compile(r"(.+?)(?: to| =)? (\+ ?|[-−]|)(\d{1,9})")
_PRICE = re.compile(r"(.+?)(?: to| =)? ((?:[^\w\s.,-] ?)?[.,]?\d[\d.,]*(?: ?[^\w\s.,%-]| ?[A-Z]{3})?)")


def status(typed: str, _: Clock) -> Script:
    orders, words = orders_and_words(typed)
    if words[:1] in (["to"], ["as"]):
        words = words[1:]
    if not words and len(orders) > 1 and orders[0][0].isdigit() and re.fullmatch(r"[^\W\d][\w-]*", orders[-1]):
        words = [orders.pop().lower()]  # A store's own status may have a digit, as in "stage-2".
    if not (orders and words):
        raise WrongUse
    return _set_status(orders, status_slug(words))


def cancel(typed: str, _: Clock) -> Script:
    orders, words = orders_and_words(typed)
    if not orders or words:
        raise WrongUse("Give only order numbers. To record why, use /note." if orders else "")
    return _set_status(orders, "cancelled")


def _set_status(orders: list[str], status: str) -> Script:
    if len(orders) == 1:
        return propose(call("orders_update", order=orders[0], status=status))
    return propose(call("orders_bulk_update", orders=orders, status=status))


def refund(typed: str, _: Clock) -> Script:
    return _manual(typed, "refunded")


def delete(typed: str, _: Clock) -> Script:
    return _manual(typed, "trash")


def _manual(typed: str, status: str) -> Script:
    """The tool refuses these statuses, and its refusal carries the link to the order."""
    order, rest = leading_order(typed)
    if re.fullmatch(r"(?:and )?#?\d{3,}(?:[, #]+\d{3,})*", rest):
        raise WrongUse("One order at a time, with no amount: this only gives the link to it.")
    return propose(call("orders_update", order=order, status=status))


def note(typed: str, _: Clock) -> Script:
    order, text = leading_order(typed)
    if not text:
        raise WrongUse
    return propose(call("order_notes_add", order=order, note=text))


def resend(typed: str, _: Clock) -> Script:
    order, rest = leading_order(typed)
    if re.search(r"\d|@", rest):
        raise WrongUse("One order at a time, and only to the billing address on it.")
    template = {"template": "_".join(rest.lower().split())} if rest else {}
    return propose(call("orders_resend_email", order=order, **template))


def stock(typed: str, _: Clock) -> Script:
    found = _STOCK.fullmatch(" ".join(typed.split()))
    if not found:
        raise WrongUse
    sku, sign, count = found[1], found[2].strip(), int(found[3])
    if sku.endswith((" -", " −")):
        raise WrongUse(f"Type -{count} to take {count} away, or {count} to set the stock to {count}.")
    if not sign:
        return _change_by_sku(sku, stock_quantity=count)
    return _change_by_sku(sku, stock_change=count if sign == "+" else -count)


def price(typed: str, _: Clock) -> Script:
    found = _PRICE.fullmatch(" ".join(typed.split()))
    if not found:
        raise WrongUse
    return _change_by_sku(found[1], regular_price=found[2])


def _change_by_sku(typed: str, **fields: object) -> Script:
    sku = required(typed)
    (found,) = yield [call("products_list", sku=sku)]
    if not found.ok:
        return found.summary
    if not found.references:
        return f"No product has the SKU {sku}, so nothing was proposed. Look for it with /product {sku}"
    if len(found.references) > 1:
        yield from present([found])
        return (
            f"{len(found.references)} products match the SKU {sku}, so nothing was proposed. Use the right one's card."
        )
    return (yield from propose(_update(found.references[0], fields)))


def _update(target: Reference, fields: dict[str, object]) -> Call:
    if target.family == "variation":
        parent, _, variation = target.id.partition("/")
        return call("product_variations_update", product_id=int(parent), id=int(variation), **fields)
    return call("products_update", id=int(target.id), **fields)
