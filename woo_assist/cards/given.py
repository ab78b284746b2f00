"""What a customer has been given already, so that goodwill is not given twice unawares."""

import asyncio
from contextlib import suppress

from woo_assist.cards.markup import Markup, fact, facts, quiet
from woo_assist.lookup import coupon_terms as terms
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import clip, money
from woo_assist.lookup.linked import items_text, replacements_for
from woo_assist.search.people import Person
from woo_assist.values import Frozen
from woo_assist.woo.coupons import COUPONS, Coupon
from woo_assist.woo.errors import StoreRefused
from woo_assist.woo.orders import Order
from woo_assist.woo.reader import PAGE

_LISTED = 5
_COUPON_PAGES = 3
"""The store cannot be asked whom a coupon is for, so the newest are read."""


class Given(Frozen):
    refunds: tuple[str, ...]
    replacements: tuple[str, ...]
    coupons: tuple[str, ...]
    caveat: str

    def markup(self) -> Markup:
        return facts(
            fact("Refunds", *_first(self.refunds)),
            fact("Replacements", *_first(self.replacements)),
            fact("Coupons for their email", *_first(self.coupons), quiet(self.caveat)),
        )


def _first(entries: tuple[str, ...]) -> list[Markup | str]:
    more = len(entries) - _LISTED
    return [*entries[:_LISTED], quiet(f"and {more} more" if more > 0 else "" if entries else "None")]


async def read_given(person: Person, context: ToolContext) -> Given:
    (coupons, caveat), replacements = await asyncio.gather(
        context.once("newest coupons", lambda: _newest_coupons(context)), _replacements(person, context)
    )
    return Given(
        refunds=tuple(
            f"{money(order, abs(refund.total), context)} on #{order.number}"
            + (f": {clip(refund.reason, 80)}" if refund.reason else "")
            for order in person.found.orders
            for refund in order.refunds
        ),
        replacements=tuple(f"#{order.number}: {clip(items_text(order), 120)}" for order in replacements),
        coupons=tuple(
            f"{coupon.code}: {terms.offer_text(coupon, context)}, {_use(coupon, context)}"
            for coupon in coupons
            if person.email.lower() in map(str.lower, coupon.email_restrictions)
        ),
        caveat=caveat,
    )


async def _replacements(person: Person, context: ToolContext) -> list[Order]:
    """A replacement is free, and has the buyer's email. Asking costs the store a search of all its orders."""
    if person.found.complete and all(order.total for order in person.found.orders):
        return []
    return await replacements_for(person.email, context)


def _use(coupon: Coupon, context: ToolContext) -> str:
    return "used" if coupon.usage_count else "expired unused" if coupon.is_expired(context.now()) else "not used"


async def _newest_coupons(context: ToolContext) -> tuple[list[Coupon], str]:
    """With what to say if they are not all."""
    with suppress(StoreRefused):
        coupons: list[Coupon] = []
        for page in range(1, _COUPON_PAGES + 1):
            rows, total = await context.reader.page(Coupon, COUPONS, {"page": page, "per_page": PAGE})
            coupons += rows
            if page * PAGE >= total:
                return coupons, ""
        return coupons, f"Among the store's newest {_COUPON_PAGES * PAGE} coupons."
    return [], "The store did not list its coupons."
