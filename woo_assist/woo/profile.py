"""What the console must know of a store to read it rightly: its zone, week and currency."""

import asyncio
import html
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict

from woo_assist.woo.errors import StoreRefused
from woo_assist.woo.money import Currency
from woo_assist.woo.reader import StoreReader, fields_of, parse


class StoreProfile(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    url: str
    version: str
    timezone: str = ""
    """Empty where the site is set to a fixed offset."""
    utc_offset_hours: float = 0
    first_weekday: int = 0
    """Monday is 0."""
    currency: Currency = Currency()
    hpos: bool = True
    namespaces: tuple[str, ...] = ()

    @property
    def zone(self) -> tzinfo:
        return ZoneInfo(self.timezone) if self.timezone else timezone(timedelta(hours=self.utc_offset_hours))

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(self.zone)

    def at_least(self, major: int, minor: int) -> bool:
        return [int(part) for part in self.version.split(".")[:2] if part.isdecimal()] >= [major, minor]


class SiteIndex(BaseModel):
    name: str
    timezone_string: str = ""
    gmt_offset: float = 0
    namespaces: tuple[str, ...]


class _Settings(BaseModel):
    currency: str
    currency_position: str
    thousand_separator: str
    decimal_separator: str
    number_of_decimals: int
    HPOS_enabled: bool = False


class _Environment(BaseModel):
    version: str


class _SystemStatus(BaseModel):
    settings: _Settings
    environment: _Environment


class _Interval(BaseModel):
    date_start: datetime


class _Weeks(BaseModel):
    intervals: list[_Interval]


async def fetch_index(reader: StoreReader) -> SiteIndex:
    # With a REST key, even this public route answers 401.
    reply = await reader.get("", {"_fields": fields_of(SiteIndex)}, anonymous=True)
    return parse(SiteIndex, reply.data)


async def fetch_profile(reader: StoreReader) -> StoreProfile:
    index = await fetch_index(reader)
    reply, first_weekday = await asyncio.gather(
        reader.get("wc/v3/system_status", {"_fields": "settings,environment.version"}), _first_weekday(reader)
    )
    status = parse(_SystemStatus, reply.data)
    settings = status.settings
    return StoreProfile(
        name=html.unescape(index.name),
        url=reader.url,
        version=status.environment.version,
        timezone=index.timezone_string,
        utc_offset_hours=index.gmt_offset,
        first_weekday=first_weekday,
        currency=Currency(
            code=settings.currency,
            decimals=settings.number_of_decimals,
            decimal_separator=settings.decimal_separator,
            thousand_separator=html.unescape(settings.thousand_separator),
            position=settings.currency_position,
        ),
        hpos=settings.HPOS_enabled,
        namespaces=index.namespaces,
    )


async def _first_weekday(reader: StoreReader) -> int:
    """A shop manager may not read the option, but the second weekly interval of any report starts on that day."""
    fortnight = {"after": "2020-01-01T00:00:00", "before": "2020-01-14T23:59:59"}
    try:
        reply = await reader.get(
            "wc-analytics/reports/revenue/stats",
            {**fortnight, "interval": "week", "order": "asc", "force_cache_refresh": True},
        )
    except StoreRefused:
        return 0  # Analytics is off. Monday is WordPress's default.
    starts = sorted(interval.date_start for interval in parse(_Weeks, reply.data).intervals)
    return starts[1].weekday() if len(starts) > 1 else 0
