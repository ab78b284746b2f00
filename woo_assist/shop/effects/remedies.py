"""What refund requests and returns do, and what a preview says of all that the buyer has had already."""

from typing import Literal

from woo_assist.shop.effects.base import Effect, Severity, Wording
from woo_assist.shop.effects.emails import NO_MAIL
from woo_assist.shop.remedies import LineShare

# What was given before


class AlreadyGiven(Effect):
    """An earlier change on the same ticket moves it, so it is not compared. `GivenTwice` is."""

    things: Wording
    says = "Already given or promised for this order: {things}."
    severity = Severity.WARNING
    compared = False


class GivenTwice(Effect):
    earlier: tuple[tuple[str, tuple[int, ...], str], ...]
    """Each one's kind, lines and amount. A replacement has no number while it is only proposed."""
    things: Wording
    says = "This may give the buyer something twice. They have had, or been promised, {things}."
    severity = Severity.REVIEW


class SecondCoupon(GivenTwice):
    says = "The buyer has had a coupon for this order already: {things}."


class PartOfRefundRequested(Effect):
    requests: tuple[int, ...]
    things: Wording
    says = "A refund is requested on this order: {things}. Check that the buyer should still get those goods."
    severity = Severity.WARNING


class WholeRefundRequested(PartOfRefundRequested):
    says = "All of this order's money is to be refunded: {things}. The buyer would get both the goods and the money."
    severity = Severity.REVIEW


class RefundToRequest(Effect):
    asked: str
    rest: str
    has_paid_date: bool

    def sentence(self) -> str:
        if not self.rest:
            return "Its refund is requested already."
        when = "next" if self.has_paid_date else "first: only its present status shows that it was paid"
        if self.asked:
            return f"A refund of {self.asked} is requested already. Request the other {self.rest} {when}."
        return f"Request its refund {when}."


class LeavesPrivateNote(Effect):
    says = "Leaves a private note on the order. Nobody is emailed."
    shows_as = NO_MAIL


# A refund request


class RefundToMake(Effect):
    number: int
    after_return: bool

    def sentence(self) -> str:
        listed = "once the goods are marked as received" if self.after_return else "until refunds reach its amount"
        return f"No money or stock moves. It is listed under Attention as a refund to make in wp-admin {listed}."


class TypeUnderRefund(Effect):
    share: LineShare | None
    boxes: Wording
    says = "In the refund form: {boxes}"


class GatewayRefunds(Effect):
    method: str
    due: str
    ability: Literal["can", "no_transaction", "cannot", "not_found"]

    def sentence(self) -> str:
        can = f"{self.method} can refund: “Refund {self.due} via …” sends the money back."
        manual = f"“Refund {self.due} manually” only records it, and the money must be sent back by other means."
        return {
            "can": can,
            "no_transaction": f"{can} The order has no transaction id, so the gateway may refuse.",
            "cannot": f"{self.method} cannot refund: {manual}",
            "not_found": f"{self.method} was not among the store's gateways at its last check, so it may not be able "
            f"to refund: {manual}",
        }[self.ability]


class LeftToRefund(Effect):
    total: str
    left: str
    says = "Of the total of {total}, that leaves {left} to refund or request."


class PricePartlyTaken(Effect):
    name: str
    says = "An earlier refund or request has taken part of the price of {name}."
    severity = Severity.WARNING


class LessThanCharged(Effect):
    gap: str
    charged: str
    says = "That is {gap} less than the {charged} charged for these."
    severity = Severity.WARNING


class LessIsLeft(Effect):
    worth: str
    left: str
    says = "These came to {worth}, but only {left} is left of the order's total."
    severity = Severity.WARNING


class GiftCardPaidPart(Effect):
    says = "A gift card paid part of this order. That part is not in these figures."
    severity = Severity.WARNING


class LinesDoNotAddUp(Effect):
    says = "The order's lines do not add up to its total. Check at the gateway what was really paid."
    severity = Severity.WARNING


class RefundAndSubscription(Effect):
    subscription: int
    state: Literal["billing", "paused", "ending"]
    severity = Severity.WARNING

    def sentence(self) -> str:
        outcome = {
            "billing": "goes on billing: a refund does not stop it",
            "paused": "is paused, and bills again if it is resumed: a refund does not end it",
            "ending": "is due to end, and a full refund may end it at once",
        }
        return f"Subscription #{self.subscription} {outcome[self.state]}."


class PercentOfPrice(Effect):
    percent: str
    whole: str
    says = "That is {percent}% of {whole}, with tax."


class WorthOfCoupon(Effect):
    coupon: str
    offer: Wording
    is_limited: bool

    def sentence(self) -> str:
        unused = " The store does not count this as a use, so the code still works." if self.is_limited else ""
        return f"That is what {self.coupon} ({self.offer}) would have saved, with tax.{unused}"


class ShippingNotIncluded(Effect):
    says = "The coupon also gives free shipping, which is not in this amount."
    severity = Severity.WARNING


class RequestMarked(Effect):
    mark: str
    still_due: str

    def sentence(self) -> str:
        outcome = {
            "received": "It is listed under Attention as a refund to make in wp-admin.",
            "withdrawn": "It leaves Attention. A refund can be requested again.",
            "closed": "It leaves Attention, and counts as given.",
        }.get(self.mark, f"It stays under Attention, for {self.still_due}.")
        return f"No money or stock moves. {outcome}"


# A return


class AwaitsGoods(Effect):
    number: int
    last_day: str
    says = "Nothing is refunded or sent yet. If the goods are not back by {last_day}, it is listed under Attention."


class RefundOnReceipt(Effect):
    amount: str
    says = "Once they are marked as received, a refund of {amount} can be requested, with tax."


class ExchangeOnReceipt(Effect):
    items: str
    says = "Once they are marked as received, {items} can be sent at no charge. No stock is held for that."


class GoodsAreBack(Effect):
    is_exchange: bool
    is_owed: bool

    def sentence(self) -> str:
        outcome = "its exchange is ordered" if self.is_exchange else "its refund is requested"
        then = f"The return is listed under Attention until {outcome}." if self.is_owed else "That finishes the return."
        return f"No money moves, and the goods are not put back in stock. {then}"


class RestNotAwaited(Effect):
    items: str
    says = "The return no longer waits for {items}, and its refund leaves that out."
    severity = Severity.WARNING


class ReturnEnds(Effect):
    says = "The return ends here. Nothing more is refunded or sent for it."


class BuyerKeepsBoth(Effect):
    says = "The buyer has already had the refund or the exchange, and keeps the goods too."
    severity = Severity.WARNING


class GoodsBackForNothing(Effect):
    says = "The goods are back, and the buyer has had nothing for them through this return."
    severity = Severity.WARNING


class OutcomeOfReturn(Effect):
    number: int
    says = "This is for return {number}."


class GoodsNotBackYet(OutcomeOfReturn):
    says = "This is for return {number}, whose goods have not been marked as received."
    severity = Severity.WARNING
