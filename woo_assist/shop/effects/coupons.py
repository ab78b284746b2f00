"""What a new or changed coupon will do at the checkout."""

from woo_assist.phrases import counted, joined
from woo_assist.shop.effects.base import Effect, Severity, Wording


class CouponWorksAtOnce(Effect):
    says = "The code works at once. Nobody is emailed, so pass it on yourself."
    lasting = "A coupon can be deleted only in wp-admin."


class CouponMakesGoodsFree(Effect):
    says = "It makes all the goods in an order free, whatever their number."
    severity = Severity.WARNING


class CouponStillRefused(Effect):
    state: Wording
    says = "The checkout will refuse it after this change: it is {state}."
    severity = Severity.WARNING
    depends_on = ("state",)


class CouponUsableBy(Effect):
    emails: tuple[str, ...]
    depends_on = ("state", "email", "per_customer")

    def sentence(self) -> str:
        return f"{joined(self.emails or ['Anyone with the code'])} can then use it, on its other terms."


class UsesPerCustomerStay(Effect):
    limit: int

    def sentence(self) -> str:
        return f"Each customer can still use it only {counted(self.limit, 'time')}, past uses included."


class UsesLeft(Effect):
    used: int
    limit: int
    depends_on = ("used",)

    def sentence(self) -> str:
        return f"It has been used {counted(self.used, 'time')}, which leaves {max(self.limit - self.used, 0)}."
