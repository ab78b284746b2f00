"""Where a tracking number is recorded."""

from woo_assist.shop.effects.base import Effect, Wording


class _Recorded(Effect):
    lasting = "A shipment can be corrected here, and removed only in wp-admin."


class RecordsFulfillment(_Recorded):
    items: tuple[str, ...]
    says = "Records in WooCommerce's Fulfillments that {items} shipped."


class NumbersFulfillment(_Recorded):
    items: tuple[str, ...]
    marks_shipped: bool

    def sentence(self) -> str:
        done = ", and marks it as shipped" if self.marks_shipped else ""
        return f"Puts the number on the shipment of {', '.join(self.items)} in WooCommerce's Fulfillments{done}."


class RecordsInTrackingPlugin(_Recorded):
    says = "Records it in the store's Shipment Tracking plugin."


class NumberNotEmailed(Effect):
    says = "The number itself is not emailed. The “Completed order” email carries it, when that is sent."


class CarrierNotListed(Effect):
    carrier: str
    says = "The plugin does not list {carrier}, so it shows the number with no carrier."


class TrackingGoesInNote(Effect):
    note: Wording
    says = "The store has no tracking field for this shipment, so it goes in a note to the customer: “{note}”"


class CarrierGuessed(Effect):
    carrier: str
    says = "The store guesses from the number that the carrier is {carrier}."


class NoTrackingLink(Effect):
    has_carrier: bool

    def sentence(self) -> str:
        return f"There is no tracking link: the carrier is not {'known here' if self.has_carrier else 'given'}."


class StatusStays(Effect):
    says = "The status stays as it is."
