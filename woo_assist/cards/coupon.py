"""The coupon card."""

import asyncio
from collections.abc import Sequence

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.cards.base import Card, Headline
from woo_assist.cards.markup import Markup, dotted, fact, facts, quiet, tag, warning
from woo_assist.lookup import coupon_terms as terms
from woo_assist.lookup.context import ToolContext
from woo_assist.phrases import counted
from woo_assist.search.people import account_with
from woo_assist.values import Reference
from woo_assist.woo.coupons import COUPONS, Coupon, CouponUses, fetch_coupon
from woo_assist.woo.store_time import moment_text


class CouponCard(Card):
    """Its title is the code."""

    icon = "confirmation_number"

    discount: str
    """Such as "10% off"."""
    description: str
    validity: str
    """Such as "Valid through 31 Mar 2026"."""
    usage: str
    """Such as "Used 0 of 1 time"."""
    refusals: tuple[str, ...]
    """Why it would be refused today. With none, the coupon can be used."""
    buyer: str = ""
    """The email that `refusals` was worked out for. Without one, they hold for every customer."""
    conditions: tuple[str, ...]
    """What a cart or a customer must meet."""

    def headline(self) -> Headline:
        verdict = ("Refused today", "red") if self.refusals else ("Works today", "green")
        return Headline(self.title, *verdict, dotted(self.discount, self.buyer and f"for {self.buyer}"))

    def body(self) -> Markup:
        cart = ", on the conditions below" if self.conditions else ""
        return tag(
            "div.card",
            *map(warning, self.refusals),
            tag("div.good", f"{self.buyer} can use it today{cart}." if self.buyer and not self.refusals else ""),
            facts(
                fact("Discount", tag("b", self.discount), quiet(self.description)),
                fact("Validity", self.validity),
                fact("Use", self.usage),
                fact("Conditions", *self.conditions),
            ),
        )


def reference_to(code: str) -> Reference:
    return Reference("coupon", code.lower())


async def card_of(coupon: Coupon, context: ToolContext, buyer: str = "") -> CouponCard:
    tense = "Was valid" if coupon.is_expired(context.now()) else "Valid"
    return CouponCard(
        family="coupon",
        id=reference_to(coupon.code).id,
        title=coupon.code,
        link=context.link("Open the coupon in wp-admin", "coupon", coupon.id),
        as_of=moment_text(context.now()),
        discount=terms.offer_text(coupon, context),
        description=coupon.description,
        validity=f"{tense} {terms.validity_text(coupon.date_expires_gmt, context)}",
        usage=terms.usage_text(coupon),
        buyer=buyer,
        refusals=(*terms.refusals(coupon, context), *(await _refusals_for(buyer, coupon, context) if buyer else ())),
        conditions=tuple(await terms.conditions(coupon, context)),
    )


async def _refusals_for(email: str, coupon: Coupon, context: ToolContext) -> list[str]:
    """The checkout counts uses under the email, and under the account that has it."""
    reasons = [] if coupon.allows(email) else [f"It is not for {email}: it is restricted to other addresses."]
    if coupon.usage_limit_per_user and coupon.usage_count:
        uses, account = await asyncio.gather(
            context.reader.one(CouponUses, f"{COUPONS}/{coupon.id}"), account_with(email, context)
        )
        names = {email, *((str(account.id), account.billing.email.lower()) if account else ())}
        used = sum(each.lower() in names for each in (uses.used_by if uses else ()) if each)
        if used >= coupon.usage_limit_per_user:
            reasons.append(f"{email} has used it {counted(used, 'time')}, which is the limit for each customer.")
    return reasons


async def resolve_coupons(codes: Sequence[str], context: ToolContext) -> list[Card | ToolError]:
    return await asyncio.gather(*(_resolve(code, context) for code in codes))


async def _resolve(code: str, context: ToolContext) -> Card | ToolError:
    coupon = context.fetched.get(reference_to(code)) or await fetch_coupon(context.reader, code)
    if isinstance(coupon, CouponCard):
        return coupon
    if coupon is None:
        return ToolError(f"There is no coupon with the code {code}.", Failure.NOT_FOUND)
    return await card_of(coupon, context)
