"""A store's rules, which the playbooks follow. A rule that is not set is None, and is never guessed."""

import re
from collections.abc import Mapping
from difflib import get_close_matches

from pydantic import ConfigDict, Field, ValidationError

from woo_assist.db.engine import storable
from woo_assist.errors import InvalidInput
from woo_assist.values import Frozen

MAX_DAYS = 3650
MAX_TEXT = 1000


class StoreRules(Frozen):
    model_config = ConfigDict(extra="forbid")

    dispatch_days: int | None = Field(
        None, ge=0, le=MAX_DAYS, title="Days to dispatch", description="Business days from payment until it leaves."
    )
    transit_days: int | None = Field(
        None, ge=0, le=MAX_DAYS, title="Days in transit", description="Business days that delivery takes, at most."
    )
    lost_after_days: int | None = Field(
        None,
        ge=0,
        le=MAX_DAYS,
        title="Days until a parcel counts as lost",
        description="From the day that it left. After them it is replaced or refunded.",
    )
    return_days: int | None = Field(
        None,
        ge=0,
        le=MAX_DAYS,
        title="Days to return",
        description="From delivery. Where that day is not recorded, from shipping plus the days in transit.",
    )
    return_address: str | None = Field(None, max_length=MAX_TEXT, title="Return address")
    return_instructions: str | None = Field(
        None, max_length=MAX_TEXT, title="Return instructions", description="Customers read them word for word."
    )
    photo_wanted: bool | None = Field(
        None, title="Ask for a photo", description="Before a damaged or wrong item is replaced or refunded."
    )
    exchange_before_return: bool | None = Field(
        None, title="Send an exchange at once", description="Without waiting for the old item to come back."
    )
    bank_details: str | None = Field(
        None, max_length=MAX_TEXT, title="Bank details", description="For an order that is paid by bank transfer."
    )

    def changed(self, typed: Mapping[str, object]) -> "StoreRules":
        """With values as people type them. An empty one unsets its rule. Raises `InvalidInput`."""
        changes = {(name := rule_named(key)): _cleaned(name, value) for key, value in typed.items()}
        try:
            return StoreRules.model_validate(self.model_dump() | changes)
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
            needs = {
                int: f"a whole number of days, from 0 to {MAX_DAYS:,}",
                bool: "yes or no",
                str: f"a text of at most {MAX_TEXT:,} characters",
            }[type_of(name)]
            raise InvalidInput(f"“{title_of(name)}” ({name}) takes {needs}. Nothing was saved.") from None


def rule_named(typed: str) -> str:
    name = re.sub(r"[\s-]+", "_", typed.strip().lower())
    if name not in StoreRules.model_fields:
        near = get_close_matches(name, StoreRules.model_fields, 1)
        advice = f"Did you mean {near[0]}?" if near else f"The rules are {', '.join(StoreRules.model_fields)}."
        raise InvalidInput(f"There is no rule “{typed[:60]}”. {advice}")
    return name


def title_of(name: str) -> str:
    return StoreRules.model_fields[name].title or name


def type_of(name: str) -> type:
    return next(kind for kind in (int, bool, str) if StoreRules.model_fields[name].annotation == kind | None)


def _cleaned(name: str, value: object) -> object:
    if not isinstance(value, str):
        return value
    text = "\n".join(line.strip() for line in storable(value).strip().splitlines())
    if type_of(name) is int:
        text = re.sub(r"(?i)(?<=\d) ?days?$", "", text)
    return text or None
