"""A connected store as the rest of the console sees it: never with its credentials."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo

from pydantic import ConfigDict, Field

from woo_assist.access.actor import DEMO, Actor
from woo_assist.access.setting_changes import describe
from woo_assist.db.tables.stores import StoreRow
from woo_assist.settings.tuning import TicketLink, WriteRule
from woo_assist.stores.rules import StoreRules
from woo_assist.values import Frozen
from woo_assist.woo.orders import StatusMeaning
from woo_assist.woo.profile import StoreProfile

MINIMUM_VERSION = (9, 8)
MINIMUM_VERSION_TEXT = "{}.{}".format(*MINIMUM_VERSION)
MAX_INSTRUCTIONS = 4000


class StoreOptions(Frozen):
    model_config = ConfigDict(extra="forbid")

    write_rules: dict[str, WriteRule] = Field({}, title="Rules for writes")
    status_meanings: dict[str, StatusMeaning] = Field({}, title="Meanings of custom statuses")
    unshipped_days: int = Field(3, ge=0, le=365, title="Business days to ship")
    unpaid_days: int = Field(3, ge=0, le=365, title="Days to pay")
    two_person: bool = Field(False, title="Two people")
    order_notes: bool = Field(True, title="Notes of who changed an order")
    writes_paused: bool = Field(False, title="Pause of writes")
    preferred_model: str | None = Field(None, title="Model")
    instructions: str = Field("", max_length=MAX_INSTRUCTIONS, title="Instructions")
    sign_off: str = Field("", max_length=500, title="Sign-off")
    ticket_link: TicketLink = Field("", title="A ticket's address")
    rules: StoreRules = Field(StoreRules(), title="Store rules")

    def changes_from(self, before: "StoreOptions") -> str:
        """For the audit log. Empty if nothing differs."""
        was, now = before.model_dump(), self.model_dump()
        return "; ".join(
            f"{field.title} changed" if name == "instructions" else f"{field.title}: {describe(name, old, new)}"
            for name, field in StoreOptions.model_fields.items()
            if (old := was[name]) != (new := now[name])
        )


@dataclass(frozen=True)
class Store:
    slug: str
    url: str
    enabled: bool
    removed: bool
    profile: StoreProfile | None
    can_write: bool
    problem: str | None
    checked_at: datetime | None
    options: StoreOptions
    name: str
    """What staff see: with the slug, where another store has the same name."""

    @classmethod
    def of(cls, row: StoreRow, names: Mapping[str, str] | None = None) -> "Store":
        """Wherever the name is shown, pass `store_names`."""
        profile = StoreProfile.model_validate(row.profile) if row.profile else None
        options = StoreOptions.model_validate(row.options)
        name = names[row.slug] if names else (profile and profile.name) or row.slug
        return cls(
            row.slug,
            row.url,
            row.enabled,
            row.removed,
            profile,
            row.can_write,
            row.problem,
            row.checked_at,
            options,
            name,
        )

    @property
    def own_name(self) -> str:
        """What its customers know it by."""
        return self.profile.name if self.profile and self.profile.name else self.slug

    @property
    def is_demo(self) -> bool:
        return self.slug == DEMO

    @property
    def zone(self) -> tzinfo:
        return self.profile.zone if self.profile else UTC


def why_ineligible(store: Store, actor: Actor) -> str | None:
    """Asked before every turn and every apply."""
    if not actor.sees(store.slug):
        return f"{actor.name} has not been granted the store {store.slug}. An admin can grant it in Settings."
    if store.removed:
        return f"{store.name} has been removed from the console."
    if not store.enabled:
        return f"{store.name} is disabled. An admin can enable it on the Stores page."
    if store.problem or store.profile is None:
        return f"The last connection check of {store.name} failed. {store.problem or ''}".strip()
    if not store.profile.at_least(*MINIMUM_VERSION):
        version = store.profile.version
        return f"{store.name} runs WooCommerce {version}, and the console needs {MINIMUM_VERSION_TEXT} or later."
    return None
