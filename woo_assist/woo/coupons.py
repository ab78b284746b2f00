"""Coupons, and finding one by its code."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict

from woo_assist.woo.products import Name
from woo_assist.woo.reader import StoreReader
from woo_assist.woo.store_time import GmtTime

COUPONS = "wc/v3/coupons"

_Money = Annotated[Decimal, BeforeValidator(lambda amount: amount or 0)]


class Coupon(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: int
    code: Name
    status: str = "publish"
    description: Name = ""
    discount_type: str
    amount: _Money
    date_expires_gmt: GmtTime | None = None
    usage_count: int = 0
    usage_limit: int | None = None
    usage_limit_per_user: int | None = None
    minimum_amount: _Money = Decimal(0)
    maximum_amount: _Money = Decimal(0)
    email_restrictions: tuple[str, ...] = ()
    individual_use: bool = False
    exclude_sale_items: bool = False
    free_shipping: bool = False
    product_ids: tuple[int, ...] = ()
    excluded_product_ids: tuple[int, ...] = ()
    product_categories: tuple[int, ...] = ()
    excluded_product_categories: tuple[int, ...] = ()

    def is_expired(self, now: datetime) -> bool:
        """An expired coupon keeps the status `publish`."""
        return self.date_expires_gmt is not None and self.date_expires_gmt < now

    @property
    def is_used_up(self) -> bool:
        return 0 < (self.usage_limit or 0) <= self.usage_count


async def fetch_coupon(reader: StoreReader, code: str) -> Coupon | None:
    """The answer is checked, because the store returns every coupon for a code that PHP counts as empty."""
    rows = await reader.rows(Coupon, COUPONS, {"code": code})
    return next((row for row in rows if row.code.casefold() == code.casefold()), None)
