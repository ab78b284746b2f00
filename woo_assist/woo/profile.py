"""What the console must know of a store to read it rightly: its zone, week, currency and statuses."""

import html
import re
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, BeforeValidator, Field

from woo_assist.values import Frozen
from woo_assist.woo.errors import StoreRefused
from woo_assist.woo.money import Currency
from woo_assist.woo.reader import StoreReader, fields_of, parse
from woo_assist.woo.records import Markup, Record
from woo_assist.woo.setup import Setup

TESTED_UP_TO = (10, 9)


class StoreProfile(Frozen):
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
    statuses: dict[str, str] = Field(default_factory=dict)
    """The order statuses' names by slug, as of the last check. Searches and writes ask the store."""
    setup: Setup | None = None
    """None until it has been looked at."""

    @property
    def zone(self) -> tzinfo:
        return ZoneInfo(self.timezone) if self.timezone else timezone(timedelta(hours=self.utc_offset_hours))

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(self.zone)

    def at_least(self, major: int, minor: int) -> bool:
        return [int(part) for part in re.findall(r"\d+", self.version)[:2]] >= [major, minor]

    @property
    def is_newer_than_tested(self) -> bool:
        return self.at_least(TESTED_UP_TO[0], TESTED_UP_TO[1] + 1)


def _known_zone(name: str) -> str:
    """WordPress sends the zone's present offset too, which serves where the name is unknown here."""
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return ""
    return name


# An option that was never saved comes as "", false or null.
_Text = Annotated[str, BeforeValidator(lambda value: value or "")]


class SiteIndex(Frozen):
    name: _Text
    home: _Text = ""
    timezone_string: Annotated[_Text, AfterValidator(_known_zone)] = ""
    gmt_offset: Annotated[float, Field(gt=-24, lt=24), BeforeValidator(lambda value: value or 0)] = 0
    namespaces: tuple[str, ...]


class _Settings(Frozen):
    currency: str
    currency_position: str
    thousand_separator: _Text
    decimal_separator: str
    number_of_decimals: int
    HPOS_enabled: bool | None = None


class _StatusEnvironment(Frozen):
    version: str


class _SystemStatus(Frozen):
    settings: _Settings
    environment: _StatusEnvironment


class _Status(Record):
    slug: str
    name: Markup


class _Interval(Frozen):
    date_start: datetime


class _Weeks(Frozen):
    intervals: list[_Interval]


async def fetch_index(reader: StoreReader) -> SiteIndex:
    fields = {"_fields": fields_of(SiteIndex)}
    try:
        # With a REST key, even this public route answers 401.
        reply = await reader.get("", fields, anonymous=True)
    except StoreRefused as error:
        if error.status not in (401, 403):
            raise
        # Security plugins close the index to visitors. An application password still opens it.
        reply = await reader.get("", fields)
    return parse(SiteIndex, reply.data)


async def fetch_settings(reader: StoreReader, index: SiteIndex) -> StoreProfile:
    """All of the profile but the statuses, the setup and the first weekday."""
    reply = await reader.get("wc/v3/system_status", {"_fields": "settings,environment.version"})
    status = parse(_SystemStatus, reply.data)
    settings = status.settings
    return StoreProfile(
        name=html.unescape(index.name).strip(),
        url=reader.url,
        version=status.environment.version,
        timezone=index.timezone_string,
        utc_offset_hours=index.gmt_offset,
        currency=Currency(
            code=settings.currency,
            decimals=settings.number_of_decimals,
            decimal_separator=html.unescape(settings.decimal_separator),
            thousand_separator=html.unescape(settings.thousand_separator),
            position=settings.currency_position,
        ),
        hpos=bool(settings.HPOS_enabled),
        namespaces=index.namespaces,
    )


async def fetch_first_weekday(reader: StoreReader) -> int:
    """A shop manager may not read the option, but the second weekly interval of any report starts on that day."""
    fortnight = {"after": "2020-01-01T00:00:00", "before": "2020-01-14T23:59:59"}
    try:
        reply = await reader.get(
            "wc-analytics/reports/revenue/stats",
            {**fortnight, "interval": "week", "order": "asc", "force_cache_refresh": True},
        )
    except StoreRefused as error:
        if error.status >= 500:
            raise
        return 0  # Analytics is off. Monday is WordPress's default.
    starts = sorted(interval.date_start for interval in parse(_Weeks, reply.data).intervals)
    return starts[1].weekday() if len(starts) > 1 else 0


async def fetch_statuses(reader: StoreReader) -> dict[str, str]:
    try:
        statuses = await reader.rows(_Status, "wc/v3/orders/statuses")
    except StoreRefused as error:
        if error.code != "rest_no_route":
            raise
        # Older stores list their statuses only in a report, which also counts the orders in each.
        statuses = await reader.rows(_Status, "wc/v3/reports/orders/totals")
    return {status.slug: status.name for status in statuses}
