"""A shipment, and the Fulfillments in which WooCommerce itself keeps them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from woo_assist.woo.errors import StoreRefused
from woo_assist.woo.orders import WithMeta
from woo_assist.woo.reader import StoreReader
from woo_assist.woo.records import Text


@dataclass(frozen=True)
class Shipment:
    carrier: str
    """Its name, as a person knows it."""
    number: str
    shipped: date | None = None
    address: str = ""
    """The tracking page that the store has on record, which may be anywhere."""
    items: Mapping[int, Decimal] = field(default_factory=dict)
    """The quantity of each line, by its id. Empty where the store does not say."""
    is_part: bool = False
    """Staff marked it as only a part of the order."""
    source: str = ""
    """The plugin or feature that recorded it. Empty for one that was found in a note."""
    is_label: bool = False
    """Only a label was bought, and nothing says that the parcel has left."""
    status: str = ""
    """What the carrier last said, where a plugin records that: such as `in_transit` or `delivered`."""
    delivered: date | None = None

    def __str__(self) -> str:
        return f"{self.carrier} {self.number}".strip()


class Fulfillment(WithMeta):
    id: int
    status: Text
    """`is_fulfilled` comes as "0" or "1", and cannot be written."""


async def fetch_fulfillments(reader: StoreReader, order_id: int) -> list[Fulfillment]:
    """Drafts too. None at all once the store has switched the feature off."""
    try:
        return await reader.rows(Fulfillment, f"wc/v3/orders/{order_id}/fulfillments")
    except StoreRefused as error:
        if error.code != "rest_no_route":
            raise
        return []
