"""What an order's status means, a store's own statuses too."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from woo_assist.woo.orders import CORE_STATUSES, DRAFT_STATUSES, StatusMeaning
from woo_assist.woo.profile import StoreProfile


class Stage(StrEnum):
    DRAFT = "draft"
    TRASH = "trash"
    AWAITING_PAYMENT = "awaiting_payment"
    ON_HOLD = "on_hold"
    FAILED = "failed"
    PREPARING = "preparing"
    PARTLY_SHIPPED = "partly_shipped"
    SHIPPED = "shipped"
    DELIVERED = "delivered"
    COMPLETED = "completed"
    """The store is done with it, which does not show that a parcel left."""
    CANCELLED = "cancelled"
    REFUNDED = "refunded"
    CLOSED = "closed"
    """A custom status that an admin has said ends an order."""
    OTHER = "other"
    """A custom status that nobody has explained."""

    @property
    def is_open(self) -> bool:
        """Whether the store may still have something to do for it."""
        return not (self.is_done or self.is_called_off or self in (Stage.CLOSED, Stage.DRAFT, Stage.TRASH))

    @property
    def is_done(self) -> bool:
        return self in (Stage.SHIPPED, Stage.DELIVERED, Stage.COMPLETED)

    @property
    def is_called_off(self) -> bool:
        return self in (Stage.CANCELLED, Stage.REFUNDED)

    @property
    def is_waiting(self) -> bool:
        """WooCommerce sends nothing in these, and takes a payment in each."""
        return self in (Stage.AWAITING_PAYMENT, Stage.ON_HOLD, Stage.FAILED)

    @property
    def sends_nothing(self) -> bool:
        """Whether a new parcel would contradict the status."""
        return self.is_called_off or self in (Stage.AWAITING_PAYMENT, Stage.FAILED, Stage.CLOSED)

    @property
    def gives_goods(self) -> bool:
        """Whether an order that gets this status is released to be packed, or said to have left."""
        return self.is_done or self in (Stage.PREPARING, Stage.PARTLY_SHIPPED)


PENDING, PROCESSING, ON_HOLD, COMPLETED = "pending", "processing", "on-hold", "completed"
CANCELLED, REFUNDED, FAILED, TRASH = "cancelled", "refunded", "failed", "trash"

_STAGES = {
    PENDING: Stage.AWAITING_PAYMENT,
    PROCESSING: Stage.PREPARING,
    ON_HOLD: Stage.ON_HOLD,
    COMPLETED: Stage.COMPLETED,
    CANCELLED: Stage.CANCELLED,
    REFUNDED: Stage.REFUNDED,
    FAILED: Stage.FAILED,
    TRASH: Stage.TRASH,
    **dict.fromkeys(DRAFT_STATUSES, Stage.DRAFT),
    # Advanced Shipment Tracking and TrackShip add these two.
    "partial-shipped": Stage.PARTLY_SHIPPED,
    "delivered": Stage.DELIVERED,
}
_MEANT: dict[StatusMeaning, Stage] = {"paid": Stage.PREPARING, "shipped": Stage.SHIPPED, "closed": Stage.CLOSED}
_OTHER_WORDS = {
    "cancel": CANCELLED,
    "canceled": CANCELLED,
    "complete": COMPLETED,
    "hold": ON_HOLD,
    "pendingpayment": PENDING,
    "refund": REFUNDED,
    "draft": "checkout-draft",
    **dict.fromkeys(("trash", "trashed", "bin", "delete", "deleted"), TRASH),
}


@dataclass(frozen=True)
class Statuses:
    """One store's statuses, by slug."""

    names: Mapping[str, str] = field(default_factory=dict)
    """In the store's language."""
    meanings: Mapping[str, StatusMeaning] = field(default_factory=dict)
    """What an admin has said of the custom ones."""

    def name(self, slug: str) -> str:
        return self.names.get(slug) or slug.replace("-", " ").capitalize()

    def stage(self, slug: str) -> Stage:
        meant = _MEANT[self.meanings[slug]] if slug in self.meanings else Stage.OTHER
        known = _STAGES.get(slug)
        # "Paid" and "shipped" are both true of a plugin's "Partly shipped", which says more than either.
        return known if known and meant is not Stage.CLOSED else meant

    def means_paid(self, slug: str) -> bool:
        return self.meanings.get(slug) == "paid"

    def at(self, *stages: Stage) -> list[str]:
        """The store's statuses at these stages. One that it does not have would make it refuse a whole list."""
        return [slug for slug in self.names or CORE_STATUSES if self.stage(slug) in stages]

    @property
    def settable(self) -> list[str]:
        return [slug for slug in self.names if self.stage(slug) not in (Stage.DRAFT, Stage.REFUNDED, Stage.TRASH)]

    def change_in(self, note: str) -> tuple[str, str] | None:
        """The old and the new status. In any language, the store's note of a change ends with their names."""
        slugs = {self.name(slug): slug for slug in self.names or CORE_STATUSES}
        named = re.findall("|".join(map(re.escape, sorted(slugs, key=len, reverse=True))), note)
        return (slugs[named[-2]], slugs[named[-1]]) if len(named) > 1 else None

    def typed(self, text: str) -> str | None:
        """The status that a person means."""
        spellings = (
            {word: slug for word, slug in _OTHER_WORDS.items() if slug in self.names or slug == TRASH}
            | {_letters(name): slug for slug, name in self.names.items()}
            | {_letters(slug): slug for slug in self.names}
        )
        return spellings.get(_letters(text.lower().removeprefix("wc-")))


def is_core(status: str) -> bool:
    return status in CORE_STATUSES


def is_custom(status: str) -> bool:
    return not (is_core(status) or status == TRASH or status in DRAFT_STATUSES)


def takes_payment(status: str) -> bool:
    """Whether WooCommerce itself counts it as paid: it then grants downloads, and Subscriptions goes on."""
    return status in (PROCESSING, COMPLETED)


def holds_stock(status: str) -> bool:
    return status in (ON_HOLD, PROCESSING, COMPLETED)


def returns_stock(status: str, store: StoreProfile) -> bool:
    """From WooCommerce 11, a failed order gives its stock back."""
    return status in (CANCELLED, PENDING) or (status == FAILED and store.at_least(11, 0))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())
