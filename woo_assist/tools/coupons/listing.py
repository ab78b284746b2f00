"""`coupons_list`."""

import asyncio
import re

from pydantic import Field

from woo_assist.agent.tools import ToolResult
from woo_assist.cards.coupon import CouponCard, card_of
from woo_assist.clock import Clock
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.coupon_terms import refuse_if_coupons_are_off
from woo_assist.lookup.matching import Email
from woo_assist.phrases import page_sentence
from woo_assist.tools.arguments import PageNumber
from woo_assist.tools.commands import (
    EMAIL,
    look_up,
    required,
)
from woo_assist.tools.definition import Command, ReadDefinition, Script
from woo_assist.values import JsonObject
from woo_assist.woo.coupons import COUPONS, Coupon, fetch_coupon

_PER_PAGE = 20


class CouponsList(ReadDefinition):
    """Find coupons, with their terms and why one would be refused today."""

    tool = "coupons_list"
    title = "Coupon search"

    code: str | None = Field(None, description="Exact code")
    search: str | None = None
    email: Email | None = Field(None, description="Whether this buyer can use it")
    page: PageNumber = 1

    @classmethod
    def commands(cls) -> list[Command]:
        return [
            Command(
                "/coupon",
                "/coupon CODE [EMAIL]",
                "Show a coupon, and whether it works today, or for that buyer",
                _coupon_command,
                ("discount",),
            )
        ]

    def doing(self) -> str:
        wanted = self.code or self.search
        return f"Looking for the coupon “{wanted}”" if wanted else "Listing coupons"

    async def run(self, context: ToolContext) -> ToolResult:
        await refuse_if_coupons_are_off(context)
        coupons, total = await self._find(context)
        cards = await asyncio.gather(*(card_of(coupon, context, self.email or "") for coupon in coupons))
        context.fetched.update({card.reference: card for card in cards})
        filters = {"code": self.code} if self.code else self.model_dump(include={"search"}, exclude_none=True)
        return ToolResult(
            {"total": total, "page": self.page, "filters": filters, "coupons": [_row(card) for card in cards]},
            self._summary(cards, total),
            empty=not cards,
            references=tuple(card.reference for card in cards),
        )

    async def _find(self, context: ToolContext) -> tuple[list[Coupon], int]:
        if self.code:
            coupon = await fetch_coupon(context.reader, self.code)
            return ([coupon], 1) if coupon else ([], 0)
        # WordPress reads "-2026" as "without 2026", and returns every other coupon.
        words = re.sub(r"""(?<![^\s",+])["'-]+""", "", self.search or "").strip()
        if self.search and not words:
            return [], 0
        search = {"search": words} if words else {}
        return await context.reader.page(Coupon, COUPONS, {**search, "page": self.page, "per_page": _PER_PAGE})

    def _summary(self, cards: list[CouponCard], total: int) -> str:
        if total == len(cards) == 1:
            return _sentences(cards[0])
        if self.code:
            return f"Found no published coupon with the code {self.code}."
        where = f"matching “{self.search}”" if self.search else "in the store"
        return page_sentence("published coupon", where, total, self.page, _PER_PAGE)


def _sentences(card: CouponCard) -> str:
    if card.refusals:
        whom = f" for {card.buyer}" if card.buyer else ""
        return " ".join([f"Coupon {card.title} ({card.discount}) would be refused today{whom}.", *card.refusals])
    by = f" by {card.buyer}" if card.buyer else ""
    lead = f"Coupon {card.title} ({card.discount}) can be used today{by}. {card.validity}. {card.usage}."
    return " ".join([lead, *card.conditions])


def _row(card: CouponCard) -> JsonObject:
    row = {
        "code": card.title,
        "discount": card.discount,
        "for_buyer": card.buyer,
        "usable_today": not card.refusals,
        "refused_because": list(card.refusals),
        "conditions": list(card.conditions),
        "validity": card.validity,
        "usage": card.usage,
        "description": card.description[:200],
    }
    return {name: value for name, value in row.items() if value not in ("", [])}


def _coupon_command(typed: str, _: Clock) -> Script:
    # A code can hold spaces, and can itself be an email.
    emails = list(re.finditer(rf"(?:\bfor\s+)?<?({EMAIL.pattern})>?", typed, re.IGNORECASE))
    if emails and (code := (typed[: emails[-1].start()] + typed[emails[-1].end() :]).strip(" ,.?")):
        return look_up(CouponsList.call(code=required(code), email=emails[-1][1]))
    return look_up(CouponsList.call(code=required(typed)))
