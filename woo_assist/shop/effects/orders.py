"""What a change to an order's status or address brings with it."""

from woo_assist.phrases import joined
from woo_assist.shop.effects.base import Effect, Severity, Sign, Wording

TOTAL_STAYS = (Sign(field="total", denies=True),)
_PLUGINS_NAMED = 3


# Money


class NoMoneyMoves(Effect):
    says = "No money moves."


class GetsPaidDate(Effect):
    says = "Gives the order a paid date. No money moves."
    lasting = "The paid date stays, whatever the status becomes."
    depends_on = ("paid",)
    shows_as = (Sign(field="date_paid"),)


class MarkedPaid(GetsPaidDate):
    total: str
    says = "Marks the order as paid. No money moves: the {total} is not collected."


class PaymentKept(Effect):
    amount: str
    is_cancelled: bool
    depends_on = ("paid", "refunded")

    def sentence(self) -> str:
        then = "" if self.is_cancelled else " The customer can be asked to pay again."
        return f"No money moves: it was paid, and {self.amount} of its total is not refunded.{then}"


class RefundStays(Effect):
    amount: str
    says = "The order is Refunded. Its refund of {amount} stays on record, and nothing is charged again."
    depends_on = ("refunded",)


class TotalStays(Effect):
    total: str
    says = "The total stays {total}."
    shows_as = TOTAL_STAYS


# What else may act


class GatewayMayAct(Effect):
    gateway: str
    voids: bool
    severity = Severity.WARNING

    def sentence(self) -> str:
        how = "voiding or refunding" if self.voids else "capturing"
        return f"May also act on this: the gateway ({self.gateway}), by {how} the payment."


class PluginsMayAct(Effect):
    names: tuple[str, ...]

    def sentence(self) -> str:
        named, more = self.names[:_PLUGINS_NAMED], len(self.names[_PLUGINS_NAMED:])
        which = joined([*named, f"{more} more"] if more else named)
        return f"May also act on this: the plugin{'s' * (len(named) > 1)} {which}."


class StatusPluginMayAct(Effect):
    says = "May also act on this: the plugin that adds this status."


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
    state: str
    numbers: tuple[str, ...]
    delivery: Wording
    says = "The order has {delivery}. This does not stop a parcel."
    severity = Severity.WARNING


class ParcelNotRedirected(ParcelNotStopped):
    says = "The order has {delivery}. This does not redirect a parcel."


class MayHaveShipped(Effect):
    says = "The order may have been shipped already. This does not redirect a parcel."
    severity = Severity.WARNING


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
