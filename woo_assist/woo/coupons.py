"""Coupons, and finding one by its code."""

import re
from datetime import datetime
from decimal import Decimal

from woo_assist.woo.orders import WithMeta
from woo_assist.woo.reader import StoreReader
from woo_assist.woo.records import Listed, Money, Record, Text
from woo_assist.woo.store_time import GmtTime

COUPONS = "wc/v3/coupons"


class Coupon(WithMeta):
    id: int
    code: Text
    status: str = "publish"
    description: Text = ""
    discount_type: str
    amount: Money
    date_expires_gmt: GmtTime | None = None
    usage_count: int = 0
    usage_limit: int | None = None
    usage_limit_per_user: int | None = None
    limit_usage_to_x_items: int | None = None
    minimum_amount: Money = Decimal(0)
    maximum_amount: Money = Decimal(0)
    email_restrictions: Listed[str] = ()
    individual_use: bool = False
    exclude_sale_items: bool = False
    free_shipping: bool = False
    product_ids: Listed[int] = ()
    excluded_product_ids: Listed[int] = ()
    product_categories: Listed[int] = ()
    excluded_product_categories: Listed[int] = ()

    def is_expired(self, now: datetime) -> bool:
        """An expired coupon keeps the status `publish`."""
        return self.date_expires_gmt is not None and self.date_expires_gmt < now

    def allows(self, email: str) -> bool:
        """A restriction can have * for any text."""
        patterns = (re.escape(each.lower()).replace(r"\*", ".*") for each in self.email_restrictions)
        return not self.email_restrictions or any(re.fullmatch(pattern, email.lower()) for pattern in patterns)

    @property
    def is_used_up(self) -> bool:
        return 0 < (self.usage_limit or 0) <= self.usage_count


class CouponUses(Record):
    """Apart from `Coupon`, since a popular code has thousands."""

    used_by: Listed[str] = ()
    """An entry for each use: an account's id, or a guest's email."""


async def fetch_coupon(reader: StoreReader, code: str) -> Coupon | None:
    """The answer is checked, because the store returns every coupon for a code that PHP counts as empty."""
    rows = await reader.rows(Coupon, COUPONS, {"code": code})
    return next((row for row in rows if row.code.casefold() == code.casefold()), None)
