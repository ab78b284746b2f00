"""The commands that look things up."""

import re

from woo_assist.agent.values import JsonObject
from woo_assist.clock import Clock
from woo_assist.commands.periods import PERIOD_HELP, read_period
from woo_assist.commands.script import MAX_CARDS, Script, WrongUse, call, look_up, present
from woo_assist.commands.words import CORE_STATUSES, EMAIL, orders_and_words, required, status_slug

# A turn may call one tool four times.
_MAX_CALLS = 4
_BY_PERSON = "For a person's orders, use /find with their name, email or phone."
_DEFAULT_PERIOD = {"period": "last_30_days"}


def order(typed: str, _: Clock) -> Script:
    numbers, words = orders_and_words(typed)
    if not numbers or words:
        raise WrongUse(_BY_PERSON if words else "")
    if len(numbers) > _MAX_CALLS:
        raise WrongUse(f"At most {_MAX_CALLS} orders can be looked up at once.")
    results = yield [call("orders_get", order=number) for number in numbers]
    return (yield from present(results))


def orders(typed: str, clock: Clock) -> Script:
    filters = order_filters(typed, clock)
    (found,) = yield [call("orders_list", **filters, per_page=MAX_CARDS)]
    if not found.ok and filters.get("status") not in (None, *CORE_STATUSES):
        return f"{found.summary}\n{_BY_PERSON}"
    return (yield from present([found]))


def order_filters(typed: str, clock: Clock) -> JsonObject:
    """A status, a period, or both in either order."""
    words = [word for word in typed.lower().replace(",", " ").split() if word not in ("all", "recent", "latest")]
    splits = [(words[:cut], words[cut:]) for cut in range(len(words))]
    splits += [(words[cut:], words[:cut]) for cut in range(len(words) - 1, 0, -1)]
    for status, rest in splits:
        if period := read_period(re.sub(r"^from (?=[tly])", "", " ".join(rest)), clock):
            return _status_filter(status) | period
    return _status_filter(words)


def _status_filter(words: list[str]) -> JsonObject:
    if any(word[0].isdigit() or word[0] == "#" or "@" in word or word in ("last", "this") for word in words):
        raise WrongUse(f"{PERIOD_HELP} For one order use /order, and for a person use /find.")
    return {"status": status_slug(words)} if words else {}


def find(typed: str, _: Clock) -> Script:
    text = required(typed)
    if email := EMAIL.search(text):
        results = yield [call("customers_list", email=email[0]), call("orders_list", email=email[0])]
        return (yield from present(results))
    (people,) = yield [call("customers_list", search=text)]
    ids = [reference.id for reference in people.references if reference.family == "customer"]
    if not people.ok:
        return people.summary
    if len(ids) > _MAX_CALLS:
        return f"{(yield from present([people]))}\nFor one person's orders, use /find with their email."
    whose: list[JsonObject] = [{"customer_id": int(each)} if each.isdecimal() else {"email": each} for each in ids]
    # With no such buyer, the name may still be on a parcel that someone else paid for.
    theirs = yield [call("orders_list", **person) for person in whose or [{"search": text}]]
    is_order_number = not ids and theirs[0].references and re.fullmatch(r"#?\d+", text)
    return (yield from present(theirs if is_order_number else [people, *theirs]))


def product(typed: str, _: Clock) -> Script:
    return look_up(call("products_list", search=required(typed)))


def low_stock(typed: str, _: Clock) -> Script:
    if typed:
        raise WrongUse
    return look_up(call("products_list", low_stock=True))


def coupon(typed: str, _: Clock) -> Script:
    return look_up(call("coupons_list", code=required(typed)))


def sales(typed: str, clock: Clock) -> Script:
    return look_up(call("analytics_orders", **_period(typed, clock), compare=True))


def top(typed: str, clock: Clock) -> Script:
    return look_up(call("analytics_products", **_period(typed, clock)))


def _period(typed: str, clock: Clock) -> JsonObject:
    period = read_period(typed, clock) if typed else _DEFAULT_PERIOD
    if period is None:
        raise WrongUse(PERIOD_HELP)
    return period
