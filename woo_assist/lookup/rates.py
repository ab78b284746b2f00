"""Reading the shipping rates for a place."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from woo_assist.lookup.context import ToolContext
from woo_assist.shop.rates import Rates, covers, rates_of
from woo_assist.woo.orders import Address
from woo_assist.woo.records import Record, php_list
from woo_assist.woo.zones import EVERYWHERE_ELSE, ZONES, Continent, Zone, ZoneMethod, ZonePlace


class _GeneralSetting(Record):
    id: str
    value: Any = None


async def read_rates(address: Address, context: ToolContext) -> Rates:
    """`address` has its country and state as codes. Only the country is needed. Raises `StoreError`."""
    reader = context.reader
    zones, settings = await asyncio.gather(
        reader.rows(Zone, ZONES), reader.rows(_GeneralSetting, "wc/v3/settings/general")
    )
    if not _is_served(address.country, settings):
        return Rates("", (), is_served=False)
    # The checkout takes the first zone that covers the address.
    zones = sorted((zone for zone in zones if zone.id != EVERYWHERE_ELSE), key=lambda zone: (zone.order, zone.id))
    places = await asyncio.gather(*(reader.rows(ZonePlace, f"{ZONES}/{zone.id}/locations") for zone in zones))
    continents = await _continents_with(address.country, [each for own in places for each in own], context)
    partly, whole = [], Zone(id=EVERYWHERE_ELSE, name="Everywhere else")
    for zone, own in zip(zones, places, strict=True):
        if (verdict := covers(own, address, continents)) == "yes":
            whole = zone
            break
        partly += [zone] * (verdict == "maybe")

    async def read(zone: Zone) -> Rates:
        methods = await reader.rows(ZoneMethod, f"{ZONES}/{zone.id}/methods")
        return Rates(zone.name, rates_of(methods, context.store.currency))

    usual, *exceptions = await asyncio.gather(*map(read, (whole, *partly)))
    return replace(usual, exceptions=tuple(exceptions))


async def _continents_with(country: str, places: Sequence[ZonePlace], context: ToolContext) -> set[str]:
    codes = sorted({each.code for each in places if each.type == "continent"})
    found = await asyncio.gather(*(context.reader.one(Continent, f"wc/v3/data/continents/{code}") for code in codes))
    return {
        code for code, each in zip(codes, found, strict=True) if each and country in (x.code for x in each.countries)
    }


def _is_served(country: str, settings: Sequence[_GeneralSetting]) -> bool:
    values = {each.id.removeprefix("woocommerce_"): each.value for each in settings}

    def lists(name: str) -> bool:
        return country in php_list(values.get(name))

    sells = {"specific": lists("specific_allowed_countries"), "all_except": not lists("all_except_countries")}
    ships = {"specific": lists("specific_ship_to_countries"), "all": True, "disabled": False}
    return ships.get(str(values.get("ship_to_countries")), sells.get(str(values.get("allowed_countries")), True))
