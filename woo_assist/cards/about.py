"""What a product's card says to "what is it made of" and "how big is it"."""

import asyncio
import re
from textwrap import shorten

from woo_assist.cards.base import Fold
from woo_assist.cards.markup import Markup, fact, facts, tag
from woo_assist.lookup.context import ToolContext
from woo_assist.values import Frozen, Link
from woo_assist.woo.links import shop_url
from woo_assist.woo.options import fetch_option
from woo_assist.woo.products import Product, ProductDetails
from woo_assist.woo.records import plain

_IN_VIEW = 240
_MAX_DESCRIPTION = 8000
_LINE_END = re.compile(r"<br\b|</(?:p|li|div|tr|h\d)>", re.IGNORECASE)


class About(Frozen):
    description: str = ""
    attributes: tuple[tuple[str, str], ...] = ()
    size: str = ""
    weight: str = ""
    shop_link: Link | None = None

    @property
    def lead(self) -> str:
        """On one line, where the points of a list must not run together."""
        return shorten(self._one_line, _IN_VIEW, placeholder=" …")

    @property
    def _one_line(self) -> str:
        return " ".join(re.sub(r"(?<![.!?:;,])\n", " · ", self.description).split())

    def markup(self) -> Markup:
        measures = [fact("Length × width × height", self.size), fact("Weight", self.weight)]
        return tag("div.card", tag("div", self.lead), facts(*(fact(*each) for each in self.attributes), *measures))

    def folds(self) -> list[Fold]:
        is_cut = self.lead != self._one_line
        return [Fold("description", "Description", tag("div.card", self.description))] if is_cut else []


async def read_about(item: Product, context: ToolContext) -> About:
    if not isinstance(item, ProductDetails):
        return About()
    sides = list(item.dimensions.model_dump().values()) if item.dimensions else []
    size = " × ".join(side or "?" for side in sides) if any(sides) else ""
    size, weight = await asyncio.gather(_measure(size, "dimension", context), _measure(item.weight, "weight", context))
    short, full = _lines(item.short_description), _lines(item.description)
    url = shop_url(context.store, item.permalink) if item.status == "publish" else ""
    return About(
        description="\n".join([*short, *(line for line in full if line not in short)])[:_MAX_DESCRIPTION],
        attributes=tuple((each.name, each.option or ", ".join(each.options)) for each in item.attributes),
        size=size,
        weight=weight,
        shop_link=Link("View in the shop", url) if url else None,
    )


def _lines(html: str) -> list[str]:
    return list(filter(None, map(str.strip, plain(_LINE_END.sub(r"\n\g<0>", html)).splitlines())))


async def _measure(figure: str, kind: str, context: ToolContext) -> str:
    option = f"woocommerce_{kind}_unit"
    unit = await context.once(option, lambda: fetch_option(context.reader, "products", option)) if figure else ""
    return f"{figure} {unit}".strip()
