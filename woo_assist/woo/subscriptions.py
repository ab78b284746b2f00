"""Subscriptions, and their ties to orders."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated

from pydantic import BeforeValidator

from woo_assist.woo.errors import StoreRefused
from woo_assist.woo.orders import Address, Addressed, LineItem
from woo_assist.woo.reader import StoreReader
from woo_assist.woo.records import Listed, Markup, Money, Text
from woo_assist.woo.store_time import GmtTime

SUBSCRIPTIONS = "wc/v3/subscriptions"

_TimeOrNone = Annotated[GmtTime | None, BeforeValidator(lambda time: time or None)]


class Subscription(Addressed):
    id: int
    status: str
    parent_id: int = 0
    """Its first order. Any other order that is tied to it is a renewal."""
    next_payment_date_gmt: _TimeOrNone = None
    end_date_gmt: _TimeOrNone = None
    start_date_gmt: _TimeOrNone = None
    trial_end_date_gmt: _TimeOrNone = None
    date_modified_gmt: _TimeOrNone = None
    currency: str = ""
    total: Money = Decimal()
    billing_period: str = "month"
    billing_interval: int = 1
    customer_id: int = 0
    billing: Address = Address()
    shipping: Address = Address()
    payment_method: Text = ""
    payment_method_title: Markup = ""
    requires_manual_renewal: bool = False
    line_items: Listed[LineItem] = ()

    @property
    def end_before_cancelling(self) -> datetime | None:
        """What its end goes back to, if a pending cancellation is lifted."""
        kept = str(self.meta.get("end_date_pre_cancellation") or 0)
        return None if kept == "0" else datetime.fromisoformat(kept).replace(tzinfo=UTC)


async def fetch_subscription(reader: StoreReader, id: int) -> Subscription | None:
    """None for an order's id, though the order routes answer for a subscription's."""
    try:
        return await reader.one(Subscription, f"{SUBSCRIPTIONS}/{id}")
    except StoreRefused as error:
        if error.status >= 500:
            raise
        return None


async def fetch_subscriptions_of(reader: StoreReader, order_id: int) -> list[Subscription]:
    """Those that the order began or renews."""
    try:
        return await reader.rows(Subscription, f"wc/v3/orders/{order_id}/subscriptions")
    except StoreRefused as error:
        if error.code != "rest_no_route":
            raise
        return []
