"""Small values that tools, plans and messages share."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

JsonObject = dict[str, Any]
Family = Literal["order", "product", "variation", "customer", "coupon", "subscription", "analytics"]
ERASED = "[erased]"
"""Stands in stored text where an erased customer's details were."""


@dataclass(frozen=True)
class Reference:
    """A record in a store.

    `id` is the store's own id for an order (never its number), a product or a subscription,
    `parent/id` for a variation, the user id
    or a guest's email for a customer, the code for a coupon, and the `card_id` for analytics.
    """

    family: Family
    id: str

    def as_argument(self) -> JsonObject:
        """The reference as `show_cards` takes it, where a bare order number is the number that people see."""
        return {"family": self.family, "id": f"id:{self.id}" if self.family == "order" else self.id}


@dataclass(frozen=True)
class Link:
    """A wp-admin screen. The address always comes from `woo.links`."""

    label: str
    url: str


def compact_json(value: object, *, sort_keys: bool = False) -> str:
    # No ASCII escapes: small models copy "\u00eb" into their replies.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=sort_keys)


def values_in(value: object, *, keys: bool = False) -> Iterator[str]:
    """Every text and number in a JSON value, and with `keys` the names of its fields too."""
    if isinstance(value, dict):
        value = [*value, *value.values()] if keys else list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from values_in(item, keys=keys)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


class Frozen(BaseModel):
    # There are hundreds of these, and a command uses few. Each is built when it is first used.
    model_config = ConfigDict(frozen=True, defer_build=True)
