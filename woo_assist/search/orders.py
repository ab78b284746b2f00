"""Finding orders by whatever staff type: an email, a number, a phone, a tracking number or words."""

import asyncio
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.folding import fold
from woo_assist.lookup.concerns import concerns_of
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import age, day, items_in_brief, money
from woo_assist.lookup.facts import facts_for_rows, read_own_facts
from woo_assist.lookup.matching import Phone, Words, bare, email_in, squeezed, tracking_number_in
from woo_assist.lookup.orders import ORDERS, Wanted, is_admin_link, is_own_link, look_up
from woo_assist.lookup.statuses import store_statuses
from woo_assist.phrases import counted, joined
from woo_assist.search.scanning import (
    GLANCE,
    MAX_SCANNED,
    WORD_START,
    FoundOrders,
    by_email,
    glance,
    in_full,
    scan,
    scan_for,
    union,
)
from woo_assist.shop.delivery import keeps_numbers_elsewhere, numbers_in_meta
from woo_assist.shop.status import Statuses
from woo_assist.values import Frozen
from woo_assist.woo.connection import MAX_CONCURRENT_REQUESTS, Params
from woo_assist.woo.orders import Order, OrderBrief
from woo_assist.woo.reader import PAGE

MAX_SEARCH_LENGTH = 200
_TRACKED_PAGES = MAX_SCANNED // PAGE
_MAX_OPENED = 30
"""Notes and fulfillments cost a request an order."""

_NUMBER = re.compile(r"(?:order\s*)?#\s*[\w./-]*\d[\w./-]*|(?:order\s+)?(?:\d+|[a-z]{1,6}[-/]?\d{3}[\w/-]*)|id:\s*\d+")
_BETWEEN_NUMBERS = re.compile(r"(?i)(?:[\s,;&]|\band\b)+")
_THOUSANDS = re.compile(r"\d{1,2}(,\d{3})+")

Found = FoundOrders[OrderBrief]
Texts = Callable[[OrderBrief], Sequence[str]]


@dataclass(frozen=True)
class OrderQuery:
    """One way to look for orders."""

    searched: str
    """In words that follow "orders": "with the phone number 555-0142"."""
    filters: Params
    """The store's own filters, used if nothing was `found` here."""
    found: Found | None = None
    why: Callable[[Order], str] = lambda _: ""
    people_first: bool = False


async def text_query(text: str, filters: Params, context: ToolContext, want: int = GLANCE) -> OrderQuery:
    """Finds at least the first `want` orders."""
    text = bare(text)
    if email := email_in(text):
        found = await by_email(OrderBrief, email, filters, context, want)
        return OrderQuery(f"with the billing email {email}", filters, found, lambda _: "Billing email")

    phone, tracking = Phone.read(text), tracking_number_in(text)
    is_phone = phone and phone.is_valid
    if not is_phone and (query := await _numbers_query(text, filters, context)):
        return query
    if not is_phone and (query := await _number_query(text, filters, context)):
        return query
    if phone:
        found = await by_phone(phone, filters, context, want)
        if not found.orders and is_phone and (query := await _number_query(text, filters, context)):
            return query
        if not found.orders and is_phone and tracking and text.isdecimal():
            # Some carriers' numbers are ten digits, as a valid phone number is.
            shipped = await _by_tracking(tracking, filters, context)
            shipped = shipped if shipped.orders else FoundOrders([], 0, f"{found.caveat} {shipped.caveat}".strip())
            return OrderQuery(
                f"with the phone or tracking number {text}", filters, shipped, lambda _: "Tracking number"
            )
        if found.orders or is_phone:
            return OrderQuery(f"with the phone number {text}", filters, found, lambda _: "Phone number")
    # A postcode such as 97205-1234 also reads as a phone number, and a payment's reference as a tracking number.
    query = await _words_query(Words(text), filters, context, want, whole=bool(phone or tracking))
    if tracking and (not phone or text.isdecimal()) and query.found and not query.found.orders:
        found = await _by_tracking(tracking, filters, context)
        what = "phone or tracking number" if phone else "tracking number"
        return OrderQuery(f"with the {what} {text}", filters, found, lambda _: "Tracking number")
    return query


async def _numbers_query(text: str, filters: Params, context: ToolContext) -> OrderQuery | None:
    """Several order numbers. With only spaces between them they could be an address, so then all must be orders."""
    parts = list(dict.fromkeys(_BETWEEN_NUMBERS.split(re.sub(r"(?i)^orders?\s+|(?<=#)\s+", "", text).strip(" ,;"))))
    if len(parts) < 2 or _THOUSANDS.fullmatch(text) or not all(_NUMBER.fullmatch(part.lower()) for part in parts):
        return None
    found = await look_up([Wanted.read(part, context) for part in parts], context)
    missing = [part.removeprefix("#") for part, (orders, _) in zip(parts, found, strict=True) if not orders]
    if missing and not re.search(r"(?i)[,;#&]|\band\b", text):
        return None
    matches = union([FoundOrders[OrderBrief](list(orders)) for orders, _ in found], filters)
    if filters and matches.orders:
        ids = ",".join(str(order.id) for order in matches.orders)
        matches = await glance(OrderBrief, {**filters, "include": ids}, context, PAGE)
    caveat = f"There is no order {joined([f'#{number}' for number in missing], 'or')}." if missing else ""
    searched = f"with the number {joined([part.removeprefix('#') for part in parts], 'or')}"
    return OrderQuery(searched, filters, replace(matches, caveat=caveat), lambda _: "Order number")


async def _number_query(text: str, filters: Params, context: ToolContext) -> OrderQuery | None:
    if is_admin_link(text) and not is_own_link(text, context):
        # The search box asks every store.
        return OrderQuery("for that link, which is to another site", filters, FoundOrders([]))
    if not is_admin_link(text) and not (_NUMBER.fullmatch(text.lower()) and len(text) <= 40):
        return None
    wanted = Wanted.read(text, context)
    [(orders, _)] = await look_up([wanted], context)
    # The store takes a search for "0" as no search, and returns every order.
    if not orders and "#" not in text and wanted.number and text != "0":
        return None
    searched = f"with the number {wanted.number}" if wanted.number else f"with the id {wanted.id}"
    if orders and filters:
        return OrderQuery(searched, {**filters, "include": ",".join(str(order.id) for order in orders)})
    return OrderQuery(searched, filters, FoundOrders(list(orders)), lambda _: "Order number")


async def by_phone(phone: Phone, filters: Params, context: ToolContext, want: int) -> Found:
    def has_it(order: OrderBrief) -> bool:
        return phone.matches(order.billing.phone) or phone.matches(order.shipping.phone)

    async def ending_in(tail: str) -> Found:
        first = await glance(OrderBrief, {**filters, "search": tail}, context)
        if first.total > PAGE and len(first.where(has_it).orders) < GLANCE / 2:
            return await scan_for(OrderBrief, phone.longer(tail), filters, context, want, has_it)
        if want <= len(first.where(has_it).orders) or first.complete:
            return first.where(has_it)
        return await scan_for(OrderBrief, [tail], filters, context, want, has_it)

    likely = [tail for tail in phone.tails if tail.isdecimal() or tail in phone.typed]
    found = union(await asyncio.gather(*map(ending_in, likely)), filters)
    if found.orders:
        return found
    return union([found, *await asyncio.gather(*map(ending_in, set(phone.tails) - set(likely)))], filters)


async def _by_tracking(number: str, filters: Params, context: ToolContext) -> Found:
    """The store cannot search for one, so the orders that changed last are read."""
    read: list[OrderBrief] = []
    zone = context.store.zone
    for page in range(1, _TRACKED_PAGES + 1):
        last = await glance(OrderBrief, {**filters, "orderby": "modified", "order": "desc"}, context, PAGE, page)
        read += last.orders
        if found := [order for order in last.orders if number in map(squeezed, numbers_in_meta(order, zone))]:
            return FoundOrders(found)
        if not last.unread:
            break
    untracked = [o for o in read if context.statuses.stage(o.status).gives_goods and not numbers_in_meta(o, zone)]
    untracked.sort(key=lambda order: not context.statuses.stage(order.status).is_done)
    likely = list({order.id: order for order in (*filter(keeps_numbers_elsewhere, read), *untracked)}.values())
    orders = await in_full(likely[:_MAX_OPENED], Order, context)
    for start in range(0, len(orders), MAX_CONCURRENT_REQUESTS):
        batch = orders[start : start + MAX_CONCURRENT_REQUESTS]
        if noted := [
            facts.order
            for facts in await asyncio.gather(*(read_own_facts(order, context) for order in batch))
            if any(squeezed(each.number) == number for each in (*facts.delivery.shipments, *facts.delivery.mentions))
        ]:
            return FoundOrders(list(noted))
    which = f"the {counted(len(read), 'order')} that changed last" if last.unread else "all orders"
    notes = f", and the notes of the {_MAX_OPENED} likeliest" if likely[_MAX_OPENED:] else ""
    caveat = f"A store cannot search for a tracking number. The shipments of {which} were read{notes}."
    return FoundOrders([], 0, caveat)


def _people(order: OrderBrief) -> dict[str, str]:
    billing, shipping = order.billing, order.shipping
    return {
        "Buyer's name": billing.name,
        "Recipient's name": shipping.name,
        "Company": billing.company,
        "Recipient's company": shipping.company,
        "Email": billing.email,
    }


def _fields(order: OrderBrief) -> Iterator[tuple[str, str]]:
    """All the words must be in one of them, so that Ann Smith of Lee Street is not Ann Lee."""
    yield from _people(order).items()
    for address in (order.shipping, order.billing):
        yield "Address", " ".join(address.model_copy(update={"first_name": "", "last_name": "", "company": ""}).lines)
        yield "Phone number", address.phone
    if isinstance(order, Order):
        yield from (("Item", item.name) for item in order.line_items)
        yield from (("Coupon", coupon.code) for coupon in order.coupon_lines)
        yield "Payment reference", order.transaction_id


def _why(words: Words, order: Order) -> str:
    def said(label: str, text: str) -> str:
        return label if label in ("Buyer's name", "Email") else f"{label}: {text}"

    for prefix, fits in (
        ("", words.matches),
        ("Only part of a word. ", lambda text: fold(words.phrase) in fold(text)),
        ("Near match. ", words.is_near),
    ):
        if reason := next((said(label, text) for label, text in _fields(order) if fits(text)), None):
            return prefix + reason
    return "The store's own search"


async def _words_query(words: Words, filters: Params, context: ToolContext, want: int, *, whole: bool) -> OrderQuery:
    """With `whole`, no part of the words is tried alone."""

    def is_person(order: OrderBrief) -> bool:
        return any(map(words.matches, _people(order).values()))

    def texts(order: OrderBrief) -> list[str]:
        return [text for _, text in _fields(order)]

    def fits(order: OrderBrief) -> bool:
        # A brief row has no items. If its addresses lack what the store found, that is where it was.
        is_item = not any(fold(needle) in fold(text) for needle in words.needles for text in texts(order))
        return words.is_one_word or any(map(words.matches, texts(order))) or (is_item and entity is OrderBrief)

    entity = OrderBrief if words.needles[0] == words.phrase else Order
    found = await by_phrase(words, entity, fits, filters, context, want)
    searched = f"with “{words.phrase}” in a name, address, email, phone, item or coupon"
    if words.is_one_word and found.unread and found.total <= PAGE:
        found = await by_phrase(words, entity, fits, filters, context, PAGE)
    elif words.is_one_word and found.unread:
        named = await named_by(words, is_person, filters, context, want)
        found = _before(named.orders, found)
    elif not found.orders and not whole:
        found, is_near = await by_parts(words, Order, texts, filters, context, want, found.caveat)
        searched = f"that nearly match “{words.phrase}” (none matches exactly)" if is_near else searched
    if not found.unread:
        found = _before(list(filter(is_person, found.orders)), found)
    mixed = len(set(map(is_person, found.orders))) > 1
    return OrderQuery(searched, filters, found, lambda order: _why(words, order), people_first=mixed)


def _before(first: list[OrderBrief], found: Found) -> Found:
    """`first` are among those that `found` counts."""
    orders = list({order.id: order for order in (*first, *found.orders)}.values())
    return replace(found, orders=orders, unread=max(found.total - len(orders), 0))


async def named_by(
    words: Words, is_person: Callable[[OrderBrief], bool], filters: Params, context: ToolContext, want: int
) -> Found:
    """The people among the many orders that hold one word: Lee, and not Fleece. No space precedes a first name."""
    needles = WORD_START + words.phrase, words.phrase + WORD_START
    found = await scan_for(OrderBrief, needles, filters, context, want, is_person, patience=PAGE)
    return replace(found, orders=found.orders[:want])


async def by_phrase(
    words: Words,
    entity: type[OrderBrief],
    fits: Callable[[OrderBrief], bool],
    filters: Params,
    context: ToolContext,
    want: int,
) -> Found:
    needles = words.needles
    if needles[0] != words.phrase:
        first = await glance(entity, {**filters, "search": needles[0]}, context)
        if first.total > PAGE and not all(map(fits, first.orders)):
            needles = words.spellings

    def is_person(order: OrderBrief) -> bool:
        return fits(order) and any(map(words.matches, _people(order).values()))

    as_typed, respelled = await asyncio.gather(
        scan_for(entity, needles, filters, context, want, fits),
        scan_for(entity, words.other_spellings, filters, context, want, is_person, patience=PAGE),
    )
    return union([as_typed, respelled], filters)


async def by_parts(
    words: Words, entity: type[OrderBrief], texts: Texts, filters: Params, context: ToolContext, want: int, caveat: str
) -> tuple[Found, bool]:
    """For words that are saved in another order or spelling. Also gives whether the orders only nearly match."""

    def fits(order: OrderBrief) -> bool:
        return any(map(words.matches, texts(order)))

    def is_near(order: OrderBrief) -> bool:
        return fits(order) or any(map(words.is_near, texts(order)))

    for part in words.parts:
        search = {**filters, "search": part}
        first = await glance(entity, search, context)
        if first.total <= PAGE:
            found = await scan(entity, search, context, want, is_near)
        else:
            found = await scan_for(entity, words.around(part), filters, context, want, is_near, patience=PAGE)
            if not found.orders:
                found = first.where(is_near).given_up()
                caveat = found.caveat
        if any(map(fits, found.orders)):
            return found.where(fits), False
        if found.orders:
            return found, True
    return FoundOrders([], 0, caveat), False


async def page_of(query: OrderQuery, page: int, per_page: int, context: ToolContext) -> tuple[FoundOrders[Order], int]:
    """One page of the query's orders, and how many there are in all."""
    if query.found:
        orders = await in_full(query.found.orders[(page - 1) * per_page : page * per_page], Order, context)
        return FoundOrders(orders, 0, query.found.caveat), query.found.total
    orders, total = await context.reader.page(Order, ORDERS, {**query.filters, "page": page, "per_page": per_page})
    return FoundOrders(orders), total


class OrderRow(Frozen):
    """Ready to show."""

    id: int
    number: str
    buyer: str
    email: str
    status: str
    total: str
    date: str
    age: str = ""
    items: str = ""
    why: str = ""
    """What a search matched."""
    concerns: tuple[str, ...] = ()
    """Such as "Payment disputed". Only a search looks for them."""


class OrderSearch(Frozen):
    rows: tuple[OrderRow, ...]
    """One page of the matches."""
    total: int
    searched: str
    """In words that follow "orders": "with the phone number 555-0142"."""
    caveat: str = ""
    """Set where `total` is not sure."""


async def search_orders(
    text: str, context: ToolContext, limit: int = 10, *, page: int = 1, oldest_first: bool = False
) -> OrderSearch:
    """Raises `StoreError`, or `ToolError` for an unusable text."""
    text = " ".join(text.split())
    if not 0 < len(text) <= MAX_SEARCH_LENGTH:
        raise ToolError(
            f"Type an order number, email, name or phone number, of at most {MAX_SEARCH_LENGTH} characters.",
            Failure.BAD_ARGUMENTS,
        )
    filters: Params = {"order": "asc"} if oldest_first else {}
    query = await text_query(text, filters, context, page * limit)
    if query.found and not query.found.total:
        return OrderSearch(
            rows=(), total=0, searched=query.searched, caveat=_with_unreadable(query.found.caveat, context)
        )
    (found, total), statuses = await asyncio.gather(page_of(query, page, limit, context), store_statuses(context))
    rows = [
        row.model_copy(
            update={"why": query.why(facts.order), "concerns": tuple(x.label for x in concerns_of(facts, context))}
        )
        for row, facts in zip(
            order_rows(found.orders, statuses, context), await facts_for_rows(found.orders, context), strict=True
        )
    ]
    return OrderSearch(
        rows=tuple(rows),
        total=total,
        searched=query.searched,
        caveat=_with_unreadable(found.caveat, context),
    )


def _with_unreadable(caveat: str, context: ToolContext) -> str:
    return f"{caveat} Some of the store's records could not be read.".strip() if context.reader.left_out else caveat


def order_rows(orders: Sequence[OrderBrief], statuses: Statuses, context: ToolContext) -> tuple[OrderRow, ...]:
    return tuple(
        OrderRow(
            id=order.id,
            number=order.number,
            buyer=order.buyer,
            email=order.billing.email,
            status=statuses.name(order.status),
            total=money(order, order.total, context),
            date=day(order.date_created_gmt, context),
            age=age(order.date_created_gmt, context),
            items=items_in_brief(order) if isinstance(order, Order) else "",
        )
        for order in orders
    )
