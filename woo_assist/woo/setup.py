"""What a store runs beside WooCommerce itself: its plugins, its gateways, and the routes that they add."""

import asyncio
from collections.abc import Awaitable
from enum import StrEnum
from typing import TypeVar

from woo_assist.woo.errors import StoreMisshapen, StoreRefused
from woo_assist.woo.reader import PAGE, StoreReader
from woo_assist.woo.records import Listed, Markup, Record

T = TypeVar("T")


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


class Setup(Record):
    capabilities: tuple[Capability, ...] = ()
    gateways: tuple[Gateway, ...] = ()
    plugins: tuple[ActivePlugin, ...] = ()
    """The store leaves out must-use plugins."""
    download_ids: tuple[int, ...] = ()
    """Products that are downloads. Only a hint: it lacks variations, newer products, and any past the first page."""

    def has(self, capability: Capability) -> bool:
        return capability in self.capabilities

    @property
    def has_sequential_numbers(self) -> bool:
        return any(each.plugin.startswith("woocommerce-sequential-order-numbers/") for each in self.plugins)

    def gateway(self, id: str) -> Gateway | None:
        return next((gateway for gateway in self.gateways if gateway.id == id), None)


class _Id(Record):
    id: int


class _Downloadable(_Id):
    downloadable: bool = False


class _PluginReport(Record):
    active_plugins: Listed[ActivePlugin] = ()


async def fetch_setup(reader: StoreReader) -> Setup:
    capabilities, gateways, report, products = await asyncio.gather(
        _capabilities(reader),
        _if_shown(reader.rows(Gateway, "wc/v3/payment_gateways")),
        _if_shown(reader.one(_PluginReport, "wc/v3/system_status")),
        _if_shown(reader.rows(_Downloadable, "wc/v3/products", {"downloadable": True, "per_page": PAGE})),
    )
    return Setup(
        capabilities=capabilities,
        gateways=gateways or (),
        plugins=report.active_plugins if report else (),
        download_ids=[each.id for each in products or () if each.downloadable],  # Older stores ignore the filter.
    )


async def _capabilities(reader: StoreReader) -> list[Capability]:
    """By their routes, since a plugin can be renamed or be a must-use one."""
    newest = await reader.rows(_Id, "wc/v3/orders", {"per_page": 1})
    order = f"wc/v3/orders/{newest[0].id if newest else 0}"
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
