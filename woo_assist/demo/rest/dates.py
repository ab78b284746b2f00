"""Dates on the wire: store time without an offset, each with a twin in UTC."""

from datetime import UTC, datetime, tzinfo
from functools import lru_cache

from woo_assist.demo.shop.records import Json
from woo_assist.demo.shop.state import Shop


@lru_cache(maxsize=4096)
def wall_time(moment: datetime | None, zone: tzinfo, separator: str = "T") -> str | None:
    return moment.astimezone(zone).isoformat(separator)[:19] if moment else None


def date_fields(shop: Shop, **moments: datetime | None) -> Json:
    fields = {}
    for name, moment in moments.items():
        fields[f"date_{name}"] = wall_time(moment, shop.zone)
        fields[f"date_{name}_gmt"] = wall_time(moment, UTC)
    return fields


def parse_time(text: str, zone: tzinfo) -> datetime:
    """A time without an offset is in `zone`, and so is one with fractional seconds, whose offset is ignored."""
    moment = datetime.fromisoformat(text)
    if moment.tzinfo is None or "." in text:
        moment = moment.replace(tzinfo=zone, microsecond=0)
    return moment.astimezone(UTC)


def written_date(shop: Shop, args: Json, name: str, present: datetime | None) -> datetime | None:
    """A date field after a write. A day alone means its start, empty clears it, and garbled text becomes 1970."""
    for key, zone in ((f"{name}_gmt", UTC), (name, shop.zone)):
        if key in args:
            try:
                return parse_time(str(args[key]), zone) if args[key] else None
            except ValueError:
                return parse_time("1970-01-01", zone)
    return present
