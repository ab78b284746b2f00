"""Reads from the store what a ticket's requests need, and no more. All of it is asked for at once."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from woo_assist.agent.tools import ToolError
from woo_assist.cards.about import read_about
from woo_assist.cards.customer import read_reset_link
from woo_assist.folding import fold
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.discounts import read_discount
from woo_assist.lookup.downloads import read_downloads
from woo_assist.lookup.facts import products_by_line, read_facts
from woo_assist.lookup.policies import Passage, find_passages
from woo_assist.lookup.rates import read_rates
from woo_assist.lookup.remedies import read_remedies
from woo_assist.lookup.subscriptions import subscriptions_held, subscriptions_of
from woo_assist.search.people import account_with
from woo_assist.search.scanning import by_email
from woo_assist.shop.discounts import Discount
from woo_assist.shop.duplicates import WITHIN, looks_the_same
from woo_assist.shop.order import OrderFacts
from woo_assist.shop.rates import Rates
from woo_assist.shop.remedies import Remedies
from woo_assist.tickets.playbooks.case import ProductSearch, TicketFacts
from woo_assist.tickets.requests import Kind, NewAddress, Reading, Request
from woo_assist.tools.orders.address import place_of
from woo_assist.tools.orders.items import Item
from woo_assist.woo.connection import Params
from woo_assist.woo.coupons import fetch_coupon
from woo_assist.woo.orders import Order
from woo_assist.woo.products import (
    PRODUCTS,
    Product,
    ProductDetails,
    fetch_as,
    fetch_variations,
    variations_route,
)
from woo_assist.woo.reader import PAGE
from woo_assist.woo.subscriptions import Subscription

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")
_ABOUT_GOODS: tuple[Kind, ...] = ("lost", "damaged", "wrong_item", "return", "exchange", "cancel", "discount")
_MOST_LOOK_UPS = 5
"""Of each sort. A message can name any number of products or codes."""
_MOST_WORDS = 6
_PASSAGES = 3


async def gather(reading: Reading, order: Order | None, context: ToolContext, *, sender: str = "") -> TicketFacts:
    """`sender` finds the subscriptions of a ticket that has no order. Raises `StoreError`."""

    def asking(*kinds: Kind) -> list[Request]:
        return [each for each in reading.requests if each.kind in kinds]

    questions, codes = asking("question"), [each.coupon for each in asking("discount") if each.coupon.strip()]
    products = [
        *(each.instead for each in asking("exchange")),
        *(item.sku for each in asking("add_item") for item in each.items),
        *(each.about for each in questions if each.topic in (None, "product")),
    ]
    places = [each.address for each in questions if each.topic == "shipping_cost" and each.address]
    described = {each.about for each in questions}
    reads: dict[str, Awaitable[Any]] = {
        "searches": _each(products, lambda words: _search(words, context, describe=words in described)),
        "coupons": _each(codes, lambda code: fetch_coupon(context.reader, code.strip())),
        "rates": _each(places, lambda place: _rates(place, order, context)),
        "passages": _each((each.about for each in questions), lambda words: _passages(words, context)),
    }
    if asking("subscription"):
        reads["subscriptions"] = _subscriptions(order, sender, context)
    if any(each.topic not in ("download", "erase") for each in asking("account")):
        reads["reset_link"] = read_reset_link(context)
    if order:
        reads |= {"order": read_facts(order, context), "remedies": read_remedies(order, context)}
        reads["discounts"] = _each(codes, lambda code: _discount(code.strip(), order, context))
    if order and asking(*_ABOUT_GOODS):
        reads["products"] = products_by_line(order, context)
    if order and asking("exchange"):
        parents = (line.product_id for line in order.line_items if line.variation_id)
        reads["variations"] = _each(parents, lambda id: _variations(id, order, context))
    if order and asking("payment"):
        reads["twins"] = _twins(order, context)
    if order and any(each.topic == "download" for each in asking("account")):
        reads["downloads"] = read_downloads(order, context)
    found = await asyncio.gather(*reads.values())
    return TicketFacts(context.store, context.clock(), **dict(zip(reads, found, strict=True)))


async def _each(keys: Iterable[K], read: Callable[[K], Awaitable[T | None]]) -> dict[K, T]:
    wanted = list(dict.fromkeys(filter(None, keys)))[:_MOST_LOOK_UPS]
    found = await asyncio.gather(*map(read, wanted))
    return {key: value for key, value in zip(wanted, found, strict=True) if value is not None}


async def _variations(product_id: int, order: Order, context: ToolContext) -> list[Product]:
    """A line has its product's name before its options, which spares reading the product first."""
    name = next(line.name for line in order.line_items if line.product_id == product_id).rsplit(" - ", 1)[0]
    params: Params = {"per_page": PAGE, "status": "publish", "orderby": "id", "order": "asc"}
    return [
        each.under(product_id, name)
        for each in await context.reader.rows(Product, variations_route(product_id), params)
    ]


async def _search(words: str, context: ToolContext, *, describe: bool) -> ProductSearch:
    """Among what the shop shows to anybody."""
    found = await _published(words.strip()[:200], context)
    if len(found.products) != 1:
        return found
    [product] = found.products
    params: Params = {"per_page": PAGE, "status": "publish"}
    variations = (await fetch_variations(context.reader, product, params))[0] if product.is_variable else []
    return replace(found, variations=variations, about=await read_about(product, context) if describe else None)


async def _published(words: str, context: ToolContext) -> ProductSearch:
    reader = context.reader
    if words and (id := Item(sku=words).id):
        by_id = await fetch_as(ProductDetails, reader, [id])
        return ProductSearch([each for each in by_id.values() if each.status == "publish"], is_exact=True)
    # The store wants every word in a name, and a customer adds a size or a plural. So each word is asked for.
    stems = [word.removesuffix("s") for word in dict.fromkeys(fold(words).split()) if len(word) > 2][:_MOST_WORDS]
    filters = [{"sku": words}, *({"search": stem, "search_name_or_sku": stem} for stem in stems)] if words else []
    pages = await asyncio.gather(
        *(reader.rows(ProductDetails, PRODUCTS, each | {"status": "publish", "per_page": 20}) for each in filters)
    )
    products = list({each.id: each for page in pages for each in page if each.status == "publish"}.values())
    if exact := [each for each in products if fold(words) in (fold(each.sku), fold(each.name))]:
        return ProductSearch(exact, is_exact=True)
    products = [each for each in products if not each.is_variation]
    scores = [
        sum(any(word.startswith(stem) for word in fold(each.name).split()) for stem in stems) for each in products
    ]
    return ProductSearch([each for each, score in zip(products, scores, strict=True) if score and score == max(scores)])


async def _passages(words: str, context: ToolContext) -> list[Passage]:
    texts = context.texts
    return await asyncio.to_thread(lambda: find_passages(texts.policies(), words[:200], _PASSAGES)) if texts else []


async def _rates(place: NewAddress, order: Order | None, context: ToolContext) -> Rates | None:
    country = place.country or (order.shipping.country if order else "")
    with suppress(ToolError):
        return await read_rates(await place_of(country, place.state, place.postcode, context), context)
    return None


async def _discount(code: str, order: Order, context: ToolContext) -> Discount | None:
    with suppress(ToolError):
        return await read_discount(code, order, context)
    return None


async def _subscriptions(order: Order | None, sender: str, context: ToolContext) -> list[Subscription]:
    """The order's own, or else the customer's."""
    if order:
        own, held = await asyncio.gather(
            subscriptions_of(order, context), subscriptions_held(order.customer_id, context)
        )
        return own or held
    account = await account_with(sender, context) if sender else None
    return await subscriptions_held(account.id, context) if account else []


async def _twins(order: Order, context: ToolContext) -> Sequence[tuple[OrderFacts, Remedies]]:
    if not order.billing.email:
        return []
    edges = {"after": order.date_created_gmt - WITHIN, "before": order.date_created_gmt + WITHIN}
    period = {name: f"{moment:%Y-%m-%dT%H:%M:%S}" for name, moment in edges.items()} | {"dates_are_gmt": "true"}
    near = await by_email(Order, order.billing.email.lower(), period, context)
    twins = [each for each in near.orders if looks_the_same(order, each)][:_MOST_LOOK_UPS]
    return await asyncio.gather(*(asyncio.gather(read_facts(x, context), read_remedies(x, context)) for x in twins))
