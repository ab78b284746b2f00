"""What happens to stock and prices when goods go on an order, come off it, or go in a new one."""

from woo_assist.phrases import joined
from woo_assist.shop.effects.base import Effect, Severity, Sign, note_sign
from woo_assist.shop.effects.orders import TOTAL_STAYS

_EARLIER_NAMED = 3
_STOCK_TAKEN = Sign(field="line_items.*.meta._reduced_stock")


# Stock


class TakesStock(Effect):
    items: tuple[str, ...]
    says = "Takes {items} from stock."


class ReturnsStock(Effect):
    items: tuple[str, ...]
    says = "Returns {items} to stock."


class StatusTakesStock(TakesStock):
    depends_on = ("items",)
    shows_as = _STOCK_TAKEN, note_sign("Stock levels reduced: .*")


class StatusReturnsStock(ReturnsStock):
    depends_on = ("items",)
    shows_as = _STOCK_TAKEN, note_sign("Stock levels increased: .*")


class StockNotReturned(Effect):
    says = "Its items are not returned to stock."
    depends_on = ("items",)


class StockWaitsForPayment(Effect):
    says = "No stock is taken or held until the order is paid."


class StockRunsShort(Effect):
    name: str
    in_stock: str
    says = "{name} has {in_stock} in stock at present, so it would go below zero."
    severity = Severity.WARNING


class GoesOnBackorder(Effect):
    name: str
    says = "There is not enough of {name} in stock, so it goes on backorder."
    severity = Severity.WARNING


# A change of items


class ExchangeKeepsTotal(Effect):
    total: str
    says = "The total stays {total}, with any discount. No money moves."
    shows_as = TOTAL_STAYS


class LineSplitUnevenly(Effect):
    says = "The line's price may be split unevenly by a few cents, so that the total stays the same."


class SamePrices(Effect):
    says = "Today's prices are the same."


class PriceNotComparable(Effect):
    name: str
    says = "Today's price of {name} cannot be compared with the old item's."


class PriceDiffers(Effect):
    item: str
    gap: str
    is_more: bool

    def sentence(self) -> str:
        more = "more, which is not charged" if self.is_more else "less, which is not refunded"
        return f"At today's prices, {self.item} costs {self.gap} {more}."


class BuyerWillOwe(Effect):
    total: str
    says = "No payment is recorded. The buyer will owe {total}, with tax at today's rates."


class BuyerToldOldTotal(Effect):
    total: str
    says = "The buyer has been told {total}, and may be paying that."
    severity = Severity.WARNING


class AddedAtTodaysPrice(Effect):
    has_coupon: bool

    def sentence(self) -> str:
        coupons = ", and no coupon is applied to it" if self.has_coupon else ""
        return f"What is added has today's price{coupons}. The shipping cost stays."


class DetailsNotCarriedOver(Effect):
    details: str
    name: str
    says = "“{details}” is not carried over from {name}."
    severity = Severity.WARNING


class ShipmentListsOldItems(Effect):
    says = "A shipment is being prepared for this order, and still lists the old items."
    severity = Severity.WARNING


class SubscriptionKeepsItems(Effect):
    subscription: int
    says = "Subscription #{subscription} keeps its own items."
    severity = Severity.WARNING


# A new order


class GivesAway(Effect):
    worth: str
    says = "Gives away {worth} at today's prices, and the shipping. No money moves."
    lasting = "To stop the new order, cancel it before it ships."


class NewOrderAtTodaysPrices(Effect):
    says = "It has today's prices and tax. Shipping is not charged."
    lasting = "To stop the new order, cancel it."


class PassOnPayLink(Effect):
    says = "Nobody is emailed: pass on the pay link, which is on the new order's card."


class NoEarlierReplacements(Effect):
    says = "Replacements for this buyer's other orders: none."


class EarlierReplacements(Effect):
    orders: tuple[tuple[str, str, str], ...]
    """Each one's number, day and items."""
    severity = Severity.WARNING

    def sentence(self) -> str:
        named = [f"#{number} on {day} ({items})" for number, day, items in self.orders[:_EARLIER_NAMED]]
        more = len(self.orders[_EARLIER_NAMED:])
        return f"Replacements for this buyer's other orders: {joined([*named, f'{more} more'] if more else named)}."


class OtherOrderAwaitsPayment(Effect):
    number: str
    says = "Order #{number} was made for this one too, and is waiting for payment."
    severity = Severity.WARNING


class FirstOrderUnpaid(Effect):
    number: str
    says = "Order #{number} has no payment recorded."
    severity = Severity.WARNING


class FirstOrderStaysOpen(Effect):
    number: str
    says = "Order #{number} stays open, with its own items."
    severity = Severity.WARNING
