"""What a subscription's status means, and which changes it and its gateway allow."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from woo_assist.shop.status import CANCELLED, FAILED, ON_HOLD, PENDING
from woo_assist.values import JsonObject
from woo_assist.woo.orders import OrderBrief
from woo_assist.woo.setup import Gateway
from woo_assist.woo.subscriptions import Subscription

ACTIVE, PAUSED, ENDING = "active", ON_HOLD, "pending-cancel"
BECOMES = {"pause": PAUSED, "resume": ACTIVE, "cancel_at_period_end": ENDING}
"""The status that each action leads to."""
NAMES = {PAUSED: "Paused", ENDING: "Ending", PENDING: "Awaiting its first payment"}
NAMES_IN_WP_ADMIN = {ENDING: "Pending cancellation"}


def status_name(status: str) -> str:
    return NAMES.get(status) or status.replace("-", " ").capitalize()


def is_active(status: object) -> bool:
    return status == ACTIVE


def is_paused(status: object) -> bool:
    return status == PAUSED


def is_ending(status: object) -> bool:
    """It runs to the end of its paid period, and bills no more."""
    return status == ENDING


def may_bill(status: object) -> bool:
    """Now, or once it is paid for or resumed."""
    return status not in (ENDING, CANCELLED, "expired", "switched", "trash")


def owed_order(subscription: Subscription, orders: Sequence[OrderBrief]) -> OrderBrief | None:
    """Its latest order or its first, if the store counts that as owed. `orders` are newest first."""
    counted = [*orders[:1], *(order for order in orders if order.id == subscription.parent_id)]
    return next((order for order in counted if order.status in (PENDING, ON_HOLD, FAILED, CANCELLED)), None)


def changed(found: Subscription, action: str | None, due: datetime | None, address: dict[str, str]) -> Subscription:
    """As the store will leave it."""
    update: JsonObject = {"shipping": found.shipping.changed(address)}
    update |= {"status": BECOMES[action]} if action else {}
    update |= {"next_payment_date_gmt": due} if due else {}
    if action == "cancel_at_period_end":
        update |= {"next_payment_date_gmt": None, "end_date_gmt": found.next_payment_date_gmt}
    elif action == "resume" and is_ending(found.status):
        update |= {"next_payment_date_gmt": found.end_date_gmt, "end_date_gmt": found.end_before_cancelling}
    return found.model_copy(update=update)


@dataclass(frozen=True)
class Moves:
    """Why each change is impossible, or None. The store answers a move that it forbids with a crash."""

    subscription: Subscription
    gateway: Gateway | None
    """None where it is renewed by hand, and so has no gateway to object."""
    unpaid: OrderBrief | None
    now: datetime

    def why_not(self, action: str) -> str | None:
        return {"pause": self._pause, "resume": self._resume, "cancel_at_period_end": self._cancel}[action]()

    def why_no_date(self) -> str | None:
        return self._unless(ACTIVE, PAUSED) or self._keeps_schedule()

    def why_no_address(self) -> str | None:
        return self._unless(PENDING, ACTIVE, PAUSED, ENDING)

    def gateway_limits(self) -> tuple[str, ...]:
        """What the gateway rules out, of the changes that the subscription's status leaves open."""
        status = self.subscription.status
        limits = [
            status == ACTIVE and self._lacks("suspension", "pause a subscription"),
            status in (PAUSED, ENDING) and self._lacks("reactivation", "resume a subscription"),
            status in (ACTIVE, PAUSED) and self._lacks("cancellation", "cancel a subscription"),
            status in (ACTIVE, PAUSED, ENDING) and self._keeps_schedule(),
        ]
        return tuple(limit for limit in limits if limit)

    def _pause(self) -> str | None:
        return self._unless(ACTIVE) or self._lacks("suspension", "pause a subscription")

    def _resume(self) -> str | None:
        end, ends = self.subscription.end_date_gmt, self.subscription.status == ENDING
        is_over = end <= self.now if end else ends
        return (
            self._unless(PAUSED, ENDING)
            or ("Its term is over." if is_over else None)
            or self._lacks("reactivation", "resume a subscription")
            or (self._keeps_schedule() if ends else None)
        )

    def _cancel(self) -> str | None:
        due = self.subscription.next_payment_date_gmt
        owes = self.unpaid and self.subscription.status == PAUSED
        at_once = "No paid period is left, so it would end at once. That cannot be undone, and is done in wp-admin."
        return (
            self._unless(ACTIVE, PAUSED)
            or self._lacks("cancellation", "cancel a subscription")
            or (at_once if owes or not due or due <= self.now else None)
        )

    def _unless(self, *statuses: str) -> str | None:
        status = self.subscription.status
        return None if status in statuses else f"It is {status_name(status).lower()}."

    def _lacks(self, feature: str, doing: str) -> str | None:
        if self.gateway and f"subscription_{feature}" not in self.gateway.method_supports:
            return f"Its gateway, {self.gateway.title or self.gateway.id}, cannot {doing}."
        return None

    def _keeps_schedule(self) -> str | None:
        """The store would take a date anyway, and the gateway would charge on its own."""
        if self.gateway and "gateway_scheduled_payments" in self.gateway.method_supports:
            return f"Its gateway, {self.gateway.title or self.gateway.id}, keeps its own schedule."
        return self._lacks("date_changes", "move a payment")
