"""What a store runs beside WooCommerce itself: its plugins, its gateways, and the routes that they add."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from enum import StrEnum
from typing import TypeVar

from woo_assist.woo.errors import StoreError, StoreMisshapen, StoreRefused
from woo_assist.woo.options import fetch_option
from woo_assist.woo.orders import OrderNumber
from woo_assist.woo.reader import PAGE, StoreReader
from woo_assist.woo.records import Listed, Markup, Record

T = TypeVar("T")

SAMPLE = 20
"""This many of the newest orders show whether a store renumbers."""


class Capability(StrEnum):
    FULFILLMENTS = "Fulfillments"
    TRACKING = "Shipment Tracking"
    """Advanced Shipment Tracking, or a plugin with its routes."""
    SUBSCRIPTIONS = "Subscriptions"


class Gateway(Record):
    id: str
    title: Markup = ""
    enabled: bool = False
    method_supports: Listed[str] = ()

    @property
    def can_refund(self) -> bool:
        return "refunds" in self.method_supports


class ActivePlugin(Record):
    plugin: str
    """Its main file, such as `woocommerce/woocommerce.php`."""
    name: Markup = ""
    version: Markup = ""


class AccountPage(Record):
    address: str = ""
    lost_password: str = ""
    """What follows the address, for a new password."""


class Setup(Record):
    capabilities: tuple[Capability, ...] = ()
    gateways: tuple[Gateway, ...] = ()
    plugins: tuple[ActivePlugin, ...] = ()
    """The store leaves out must-use plugins."""
    download_ids: tuple[int, ...] = ()
    """Products that are downloads. Only a hint: it lacks variations, newer products, and any past the first page."""
    numbers_are_ids: bool = False
    """Of its newest orders. It spares a request when an order is only shown, and no write relies on it."""
    account_page: AccountPage | None = None
    """For a card. A reply to a customer asks the store."""

    def has(self, capability: Capability) -> bool:
        return capability in self.capabilities

    @property
    def has_sequential_numbers(self) -> bool:
        return any(each.plugin.startswith("woocommerce-sequential-order-numbers/") for each in self.plugins)

    def gateway(self, id: str) -> Gateway | None:
        return next((gateway for gateway in self.gateways if gateway.id == id), None)


class _Downloadable(Record):
    id: int
    downloadable: bool = False


class _PluginReport(Record):
    active_plugins: Listed[ActivePlugin] = ()


async def fetch_setup(reader: StoreReader) -> Setup:
    newest = await reader.rows(OrderNumber, "wc/v3/orders", {"per_page": SAMPLE})
    capabilities, account_page, gateways, report, products = await asyncio.gather(
        _capabilities(reader, newest[0].id if newest else 0),
        _if_shown(fetch_account_page(reader)),
        _if_shown(reader.rows(Gateway, "wc/v3/payment_gateways")),
        _if_shown(reader.one(_PluginReport, "wc/v3/system_status")),
        _if_shown(reader.rows(_Downloadable, "wc/v3/products", {"downloadable": True, "per_page": PAGE})),
    )
    return Setup(
        capabilities=capabilities,
        gateways=gateways or (),
        plugins=report.active_plugins if report else (),
        download_ids=[each.id for each in products or () if each.downloadable],  # Older stores ignore the filter.
        numbers_are_ids=not any(order.renumbered for order in newest),
        account_page=account_page,
    )


async def fetch_account_page(reader: StoreReader) -> AccountPage:
    names = "woocommerce_myaccount_page_id", "woocommerce_myaccount_lost_password_endpoint"
    page, endpoint = await asyncio.gather(*(fetch_option(reader, "advanced", name) for name in names))
    address = ""
    if page.isdecimal():
        with suppress(StoreError):
            found = (await reader.get(f"wp/v2/pages/{page}", {"_fields": "link"}, anonymous=True)).data
            address = str(found.get("link", "")) if isinstance(found, dict) else ""
    return AccountPage(address=address, lost_password=endpoint)


async def _capabilities(reader: StoreReader, order_id: int) -> list[Capability]:
    """By their routes, since a plugin can be renamed or be a must-use one."""
    order = f"wc/v3/orders/{order_id}"
    routes = {
        Capability.FULFILLMENTS: f"{order}/fulfillments",
        Capability.TRACKING: f"{order}/shipment-trackings",
        Capability.SUBSCRIPTIONS: "wc/v3/subscriptions/statuses",
    }
    found = await asyncio.gather(*(is_served(reader, route) for route in routes.values()))
    return [capability for capability, served in zip(routes, found, strict=True) if served]


async def is_served(reader: StoreReader, route: str) -> bool:
    try:
        await reader.get(route)
    except StoreRefused as error:
        return error.code != "rest_no_route" and error.status not in (401, 403)
    return True


async def _if_shown(reading: Awaitable[T]) -> T | None:
    """One faulty gateway or plugin breaks these reports, and must not cost the store."""
    try:
        return await reading
    except (StoreRefused, StoreMisshapen):
        return None
