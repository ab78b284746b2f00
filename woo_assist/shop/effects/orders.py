"""What a change to an order's status or address brings with it."""

from typing import ClassVar

from woo_assist.phrases import joined
from woo_assist.shop.delivery import DeliveryState
from woo_assist.shop.effects.base import Effect, Severity, Sign, Wording

TOTAL_STAYS = (Sign(field="total", denies=True),)
HOW_FAR = {
    DeliveryState.LABELLED: "has a shipping label",
    DeliveryState.PARTLY_SHIPPED: "has partly shipped",
    DeliveryState.SHIPPED: "has shipped",
    DeliveryState.DELIVERED: "has been delivered",
    DeliveryState.COLLECTED: "has been collected",
    DeliveryState.UNKNOWN: "may have been shipped already",
}
_PLUGINS_NAMED = 3


class TotalStays(Effect):
    total: str
    says = "The total stays {total}."
    shows_as = TOTAL_STAYS


# What else may act


class PluginsMayAct(Effect):
    names: tuple[str, ...]

    def sentence(self) -> str:
        named, more = self.names[:_PLUGINS_NAMED], len(self.names[_PLUGINS_NAMED:])
        which = joined([*named, f"{more} more"] if more else named)
        return f"The plugin{'s' * (len(named) > 1)} {which} may also react to this change."


class StatusPluginMayAct(Effect):
    says = "The plugin that adds this status may also react to this change."


class UntestedVersion(Effect):
    version: str
    tested: Wording
    says = "The store runs WooCommerce {version}, and previews are tested up to {tested}."


class LatestNote(Effect):
    """Whether a note came after the preview is found by its id: see `RecordPlan.notes_seen`."""

    day: Wording
    note: Wording
    says = "When this was proposed, the latest note was from {day}: “{note}”"
    compared = False


class ReadLatestNote(LatestNote):
    """Before goods go out. The note can be in any language, so none is taken to be harmless."""

    says = "Read the latest note first, from {day}: “{note}”"
    severity = Severity.WARNING


# Parcels and addresses


class ParcelNotStopped(Effect):
    state: DeliveryState
    numbers: tuple[str, ...]
    parcels: Wording
    severity = Severity.WARNING
    but: ClassVar[str] = "This does not stop a parcel."

    def sentence(self) -> str:
        parcels = f" ({self.parcels})" if self.parcels else ""
        return f"The order {HOW_FAR[self.state]}{parcels}. {self.but}"


class ParcelNotRedirected(ParcelNotStopped):
    but = "This does not redirect a parcel."


class ParcelNotChanged(ParcelNotStopped):
    but = "This does not change what has been packed."


class PartStillToShip(Effect):
    items: tuple[str, ...]
    severity = Severity.WARNING

    def sentence(self) -> str:
        rest = joined(self.items) if self.items else "the rest"
        return f"The order has only partly shipped. No shipment is recorded for {rest}."


class ClearsAddedFields(Effect):
    """A plugin's own fields of the old address."""

    fields: tuple[str, ...]
    paths: tuple[str, ...] = ()
    severity = Severity.WARNING
    says = (
        "Leaves out what a plugin added to the old address ({fields}). Check that the new street has its house number."
    )

    def signs(self) -> tuple[Sign, ...]:
        return tuple(Sign(field=path) for path in self.paths)


class AddressBecomes(Effect):
    address: str
    says = "The shipping address becomes: {address}."
    depends_on = ("shipping",)


class BillingNameChanges(Effect):
    has_account: bool
    ships_to: Wording

    def sentence(self) -> str:
        account = " The customer's account keeps its own name." * self.has_account
        parcel = f" The shipping address keeps the name {self.ships_to}." * bool(self.ships_to)
        return f"The order and later emails show this. An invoice that was already made may not.{parcel}{account}"


class KeptFromOldAddress(Effect):
    part: str
    says = "“{part}” stays from the old address."
    severity = Severity.WARNING


class TaxNotRecalculated(Effect):
    says = "Tax is not recalculated for the new region, nor is the shipping cost."
