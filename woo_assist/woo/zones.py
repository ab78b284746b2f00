"""Shipping zones, their places and their methods."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from woo_assist.woo.records import Listed, Markup, Record, Text

ZONES = "wc/v3/shipping/zones"
EVERYWHERE_ELSE = 0
"""The zone of the places that no other covers."""


class Zone(Record):
    id: int
    name: Markup = ""
    order: int = 0


class ZonePlace(Record):
    code: Text
    """`US`, `US:CA`, a continent's `NA`, or a postcode, which may have a * or be a range with three dots."""
    type: str


class _MethodSetting(Record):
    value: Any = None


class ZoneMethod(Record):
    method_id: str
    title: Markup = ""
    enabled: bool = False
    settings: Annotated[dict[str, _MethodSetting], BeforeValidator(lambda each: each or {})] = Field(
        default_factory=dict
    )

    def setting(self, name: str) -> str:
        value = self.settings[name].value if name in self.settings else None
        return "" if value is None or value is False else str(value).strip()


class _Member(Record):
    code: str


class Continent(Record):
    countries: Listed[_Member] = ()
