"""Reading an order, from the number that people see to its notes and refunds.

With a numbering plugin one order's number is another's id, and the store's search may not know the numbers at all.
"""

import asyncio
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import parse_qs

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.lookup.as_if import as_if
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import reference_to, title
from woo_assist.lookup.matching import squeezed
from woo_assist.woo.connection import Params
from woo_assist.woo.orders import Note, Order, OrderBrief, OrderNumber, Refund
from woo_assist.woo.products import only
from woo_assist.woo.reader import PAGE, StoreReader
from woo_assist.woo.setup import SAMPLE, Capability
from woo_assist.woo.subscriptions import fetch_subscription

ORDERS = "wc/v3/orders"
PAGES_READ_WHOLE = 5
"""Up to here, reading every number costs about what bisecting does, and assumes nothing of their order."""
_NEWEST_FIRST: Params = {"orderby": "date", "order": "desc"}


@dataclass(frozen=True)
class Wanted:
    """An order as somebody named it: by number, or by id with no number."""

    number: str | None
    id: int | None
    """For a number, the id that it would be in a store that does not renumber."""

    @classmethod
    def read(cls, typed: str, context: ToolContext) -> "Wanted":
        text = typed.strip()
        if is_admin_link(text):
            text = f"id:{_id_in_link(text, context)}"
        if by_id := re.fullmatch(r"id\s*:\s*([0-9]{1,18})", text, re.IGNORECASE):
            return cls(None, int(by_id[1]))
        number = re.sub(r"(?i)^(order\s+|order(?=#))?(no\.\s*|number\s+)?#?\s*|\.0$|[.,;?]$", "", text)
        if not re.fullmatch(r"[\w./-]{1,40}", number) or not re.search("[0-9]", number):
            raise ToolError(f"“{typed[:80]}” is not an order number. Give one like 1042.", Failure.BAD_ARGUMENTS)
        return cls(number, int(number) if re.fullmatch("[0-9]{1,18}", number) else None)


def is_admin_link(text: str) -> bool:
    return bool(re.fullmatch(r"\S+/wp-admin/\S*", text))


def is_own_link(link: str, context: ToolContext) -> bool:
    return link.partition("/wp-admin/")[0].split("://")[-1].lower() == context.store.url.split("://")[-1].lower()


def _id_in_link(link: str, context: ToolContext) -> str:
    if not is_own_link(link, context):
        raise ToolError(f"That link is to another site, not to {context.store.name}.", Failure.BAD_ARGUMENTS)
    query = parse_qs(link.partition("?")[2].partition("#")[0])
    return (query.get("id") or query.get("post") or [""])[0]


async def find_order(
    typed: str, context: ToolContext, *, in_one_request: bool = False, only_to_show: bool = False
) -> Order:
    [found] = await find_orders([typed], context, in_one_request=in_one_request, only_to_show=only_to_show)
    if isinstance(found, ToolError):
        raise found
    return found


async def find_orders(
    typed: Sequence[str],
    context: ToolContext,
    *,
    reuse: bool = False,
    in_one_request: bool = False,
    only_to_show: bool = False,
) -> list[Order | ToolError]:
    """An answer for each name. `reuse` accepts an order that this turn has already read.

    `in_one_request` spares the second request that tells an order from a subscription, unless the order is not listed.
    `only_to_show` trusts a connection check that found no numbering plugin, as long as the orders bear it out.
    """
    answers: dict[str, Order | ToolError] = {}
    wanted: dict[str, Wanted] = {}
    for text in typed:
        try:
            one = Wanted.read(text, context)
        except ToolError as error:
            answers[text] = error
            continue
        if reuse and (order := _already_read(one, context)):
            answers[text] = order
        else:
            wanted[text] = one

    found = await look_up(list(wanted.values()), context, in_one_request=in_one_request, only_to_show=only_to_show)
    for text, (matches, note) in zip(wanted, found, strict=True):
        id = wanted[text].id
        if not matches and id and await _is_subscription(id, context):
            answers[text] = ToolError(f"That is a subscription: #{id} is not an order.", Failure.NOT_FOUND)
        else:
            answers[text] = matches[0] if len(matches) == 1 else _not_one(wanted[text], matches, note, context)
    return [as_if(each, context) if isinstance(each, Order) else each for each in (answers[text] for text in typed)]


async def look_up(
    wanted: Sequence[Wanted], context: ToolContext, *, in_one_request: bool = False, only_to_show: bool = False
) -> list[tuple[list[Order], str]]:
    """For each, the orders that it names, and what to add if there is none."""
    from_list = in_one_request and (await context.setup()).has(Capability.SUBSCRIPTIONS)
    numbered = [one for one in wanted if one.number]
    is_trusted = only_to_show and all(one.id for one in numbered) and (await context.setup()).numbers_are_ids
    by_id, sample = await asyncio.gather(
        _read([one.id for one in wanted if one.id], context, from_list=from_list),
        _numbers(1, SAMPLE if numbered and not is_trusted else 0, context),
    )
    if is_trusted and {one.number for one in numbered} - {
        each.number for each in by_id.values() if not each.renumbered
    }:
        sample = await _numbers(1, SAMPLE, context)
    found = await asyncio.gather(*(_ids(one, by_id.get(one.id or 0), sample, context) for one in wanted))
    by_id |= await _read([id for ids, _ in found for id in ids if id not in by_id], context)
    context.fetched.update({reference_to(by_id[id]): by_id[id] for ids, _ in found for id in ids if id in by_id})
    return [(_live_first([by_id[id] for id in ids if id in by_id]), note) for ids, note in found]


def _already_read(wanted: Wanted, context: ToolContext) -> Order | None:
    matches = [
        order
        for order in context.fetched.values()
        if isinstance(order, Order) and (order.number == wanted.number if wanted.number else order.id == wanted.id)
    ]
    return matches[0] if len(matches) == 1 else None


def _live_first(orders: list[Order]) -> list[Order]:
    # A numbering plugin leaves a draft its id for a number, which a real order may also have.
    return [order for order in orders if order.is_live] or orders


def _not_one(wanted: Wanted, matches: list[Order], note: str, context: ToolContext) -> ToolError:
    if not matches:
        name = f"#{wanted.number}" if wanted.number else f"with id {wanted.id}"
        return ToolError(f"There is no order {name} in {context.store.name}. {note}".strip(), Failure.NOT_FOUND)
    choices = "; ".join(f"id:{order.id} ({title(order, context)})" for order in matches)
    return ToolError(f"{len(matches)} orders have the number {wanted.number}. Say which is meant: {choices}.")


async def _read(ids: Sequence[int], context: ToolContext, *, from_list: bool = False) -> dict[int, Order]:
    ids = list(dict.fromkeys(ids))
    found: dict[int, Order] = {}
    if len(ids) > 1 or (ids and from_list):
        orders = await context.reader.rows(Order, ORDERS, {"include": ",".join(map(str, ids)), "per_page": PAGE})
        found = {order.id: order for order in orders}
    # A list leaves out subscriptions, but also drafts and the trash.
    rest = await asyncio.gather(*(_read_one(id, context) for id in ids if id not in found))
    return found | {order.id: order for order in rest if order}


async def orders_in_brief(ids: Sequence[int], context: ToolContext, **filters: str) -> list[OrderBrief]:
    """A request for each hundred. It leaves out those that are gone, and the trash unless that is asked for."""
    ids = sorted(set(ids))
    batches = ({**only(ids[start : start + PAGE]), **filters} for start in range(0, len(ids), PAGE))
    pages = await asyncio.gather(*(context.reader.rows(OrderBrief, ORDERS, batch) for batch in batches))
    return [order for page in pages for order in page]


async def _read_one(id: int, context: ToolContext) -> Order | None:
    order, is_subscription = await asyncio.gather(
        context.reader.one(Order, f"{ORDERS}/{id}"), _is_subscription(id, context)
    )
    return None if is_subscription else order


async def _is_subscription(id: int, context: ToolContext) -> bool:
    """The order route answers for a subscription too, with nothing to tell it by."""
    if not (await context.setup()).has(Capability.SUBSCRIPTIONS):
        return False
    return bool(await context.once(("subscription", id), lambda: fetch_subscription(context.reader, id)))


async def _ids(
    wanted: Wanted, by_id: Order | None, sample: list[OrderNumber], context: ToolContext
) -> tuple[list[int], str]:
    if wanted.number is None:
        return [by_id.id] if by_id else [], ""
    number = wanted.number
    renumbered = [order for order in sample if order.renumbered]
    if by_id and by_id.number == number and not any(order.number.isdecimal() for order in renumbered):
        return [by_id.id], ""

    seen = await context.reader.rows(OrderNumber, ORDERS, {"search": number, "per_page": PAGE})
    note = f"The order with id {by_id.id} has the number {by_id.number}. " if by_id else ""
    renumbers = renumbered or wanted.id is None or (by_id and by_id.renumbered)
    if renumbers and not any(order.renumbered and order.number == number for order in seen):
        near, whole = await _near(number, context)
        seen += near
        if not whole:
            note += "An order numbered out of date order can be missed: try the buyer's email or name."
    return _numbered(number, [*([by_id] if by_id else []), *seen]), note


def _numbered(number: str, orders: Sequence[OrderNumber]) -> list[int]:
    """Exact matches, or else those that 1042 or JT1042 stands for, such as JT-1042."""
    matches = [order for order in orders if order.number.casefold() == number.casefold()]
    matches = matches or [o for o in orders if not number.isdecimal() and squeezed(o.number) == squeezed(number)]
    if not matches and number.isdecimal():
        matches = [order for order in orders if order.renumbered and _rank(order.number) == _rank(number)]
    return list(dict.fromkeys(order.id for order in matches))


def _rank(number: str) -> list[int]:
    return [int(part) for part in re.findall("[0-9]+", number)]


async def _near(number: str, context: ToolContext) -> tuple[list[OrderNumber], bool]:
    """The orders among which the number must be, and whether they are all the store's."""
    one = {**_NEWEST_FIRST, "page": 1, "per_page": 1}
    _, total = await context.once("order count", lambda: context.reader.page(OrderNumber, ORDERS, one))
    last = math.ceil(total / PAGE)
    whole = last <= PAGES_READ_WHOLE
    if whole:
        pages = set(range(1, last + 1))
    else:
        # An order is numbered when it is paid, so its neighbours by date can be a little out of order.
        middle = await _bisect(_rank(number), last, context)
        pages = {1, max(middle - 1, 1), middle, min(middle + 1, last)}
    read = await asyncio.gather(*(_numbers(page, PAGE, context) for page in sorted(pages)))
    return [order for orders in read for order in orders], whole


async def _bisect(rank: list[int], last: int, context: ToolContext) -> int:
    """The page, of orders newest first, at which the numbers fall to `rank`."""
    low, high = 1, last
    while low < high:
        middle = (low + high) // 2
        orders = await _numbers(middle, PAGE, context)
        ranks = sorted(_rank(order.number) for order in orders if order.renumbered)
        # A page with no renumbered order is from before the plugin.
        if ranks and ranks[len(ranks) // 2] > rank:
            low = middle + 1
        else:
            high = middle
    return low


async def _numbers(page: int, size: int, context: ToolContext) -> list[OrderNumber]:
    if not size:
        return []
    params = {**_NEWEST_FIRST, "page": page, "per_page": size}
    return await context.once(("order numbers", page, size), lambda: context.reader.rows(OrderNumber, ORDERS, params))


async def fetch_notes(reader: StoreReader, order_id: int) -> list[Note]:
    notes = await reader.rows(Note, f"{ORDERS}/{order_id}/notes")
    # Within one second the store's order varies.
    return sorted(notes, key=lambda note: note.id, reverse=True)


async def fetch_refunds(reader: StoreReader, order_id: int) -> dict[int, Refund]:
    found = await reader.rows(Refund, f"{ORDERS}/{order_id}/refunds", {"per_page": PAGE})
    return {refund.id: refund for refund in found}


async def read_notes(order_id: int, context: ToolContext) -> list[Note]:
    """Never from a cache."""
    return await fetch_notes(context.reader, order_id)


async def read_refunds(order: Order, context: ToolContext) -> dict[int, Refund]:
    if not order.refunds:
        return {}
    return await context.once(("refunds", order.refunds), lambda: context.read(fetch_refunds, order.id))
