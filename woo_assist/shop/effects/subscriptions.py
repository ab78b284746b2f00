"""What becomes of a subscription, when it or one of its orders is changed."""

from typing import ClassVar

from woo_assist.shop.effects.base import Effect, Severity, Sign
from woo_assist.shop.effects.orders import TOTAL_STAYS

# A change to one of its orders


class _Follows(Effect):
    subscription: int
    becomes: ClassVar[str]
    severity = Severity.WARNING

    def signs(self) -> tuple[Sign, ...]:
        path = f"subscriptions.{self.subscription}"
        along = (Sign(field=f"{path}.{field}") for field in ("*_date*", "suspension_count", "meta.*_pre_cancellation"))
        return Sign(field=f"{path}.status", becomes=self.becomes), *along


class EndsSubscriptionNow(_Follows):
    becomes = "cancelled"
    says = "Ends subscription #{subscription} at once."
    lasting = "Reopening the order does not bring back subscription #{subscription}."


class EndsSubscriptionLater(EndsSubscriptionNow):
    day: str
    becomes = "pending-cancel"
    says = "Ends subscription #{subscription} on {day}, with no more payments."


class PausesSubscription(_Follows):
    becomes = "on-hold"
    says = "Pauses subscription #{subscription}."


class ActivatesSubscription(_Follows):
    becomes = "active"
    says = "Makes subscription #{subscription} active, which can move its next payment."


class SubscriptionGoesOn(Effect):
    subscription: int
    says = "Does not end subscription #{subscription}."
    severity = Severity.WARNING


# A change to the subscription itself


class RenewalsPaused(Effect):
    says = "No renewal is placed or charged until someone resumes it. It does not resume by itself."


class RunsToEndOfPeriod(Effect):
    says = "Nothing more is charged, and nothing is refunded. It runs to the end of the paid period."


class BillingResumes(Effect):
    day: str
    price: str
    says = "Billing starts again on {day}: {price}."


class BillingResumesOnNewDay(Effect):
    price: str
    says = "Billing starts again, on a day that the store works out: {price}. A missed payment is not collected."
    shows_as = (Sign(field="next_payment_date"),)


class UnpaidOrderNotCollected(Effect):
    number: str
    says = "Its order #{number} is not paid, and resuming does not collect it."
    severity = Severity.WARNING


class SubscriptionGatewayMayAct(Effect):
    gateway: str
    says = "Its gateway, {gateway}, may act on this too."


class PaymentsMove(Effect):
    price: str
    is_paused: bool

    def sentence(self) -> str:
        paused = " Nothing is charged on that day unless it has been resumed." if self.is_paused else ""
        return f"The payment stays {self.price}, and later ones count from the new day.{paused}"


class RenewalsGoTo(Effect):
    address: str
    says = "Future renewals go to: {address}."


class RenewalPriceStays(Effect):
    price: str
    new_region: bool
    shows_as = TOTAL_STAYS

    def sentence(self) -> str:
        return f"The price stays {self.price}{': tax and shipping are not recalculated' if self.new_region else ''}."


class OrdersKeepAddress(Effect):
    says = "The customer's account keeps its address, and so do orders already placed."


class OpenOrdersKeepAddress(Effect):
    orders: tuple[str, ...]
    says = (
        "The customer's account keeps its address, and so do orders already placed, among them {orders}, "
        "not yet completed."
    )


class StaffToldOfCancellation(Effect):
    certain: bool

    def sentence(self) -> str:
        emailed = "is emailed" if self.certain else "may be emailed"
        return f"The customer is not emailed. The store's staff {emailed} (“Cancelled Subscription”)."


class NothingMovesNow(Effect):
    says = "No money moves now, and no stock changes."
