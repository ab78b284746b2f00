"""What a change to a product or a variation brings with it."""

from decimal import Decimal

from woo_assist.shop.effects.base import Effect, Severity, Wording

STOCK_STATUS_MEANS = {
    "instock": "It will show as in stock.",
    "outofstock": "It will show as out of stock, and customers cannot buy it.",
    "onbackorder": "It will show as on backorder, and customers can still buy it.",
}


class OrdersKeepOldName(Effect):
    says = "Orders already placed keep the old name."


class ShopShowsIt(Effect):
    says = "Customers can now see it in the shop."


class ShopHidesIt(Effect):
    says = "Customers can no longer see it in the shop."


# Prices


class BecomesFree(Effect):
    says = "It becomes free."
    severity = Severity.WARNING


class PriceFarFromOld(Effect):
    ratio: Decimal
    severity = Severity.WARNING

    def sentence(self) -> str:
        how = f"{1 - self.ratio:.0%} below" if self.ratio < 1 else f"{self.ratio:.0f} times"
        return f"Check the amount: it is about {how} the price that it replaces."


class SaleFarBelowRegular(Effect):
    off: Decimal
    says = "Check the amount: it is about {off:.0%} below the regular price."
    severity = Severity.WARNING


class SaleEnds(Effect):
    says = "The sale ends at once."


class SalePriceRemoved(Effect):
    says = "The sale price is removed."


class SaleStartsNow(Effect):
    says = "The sale price applies at once, with no end date."


class SaleIsScheduled(Effect):
    dates: Wording
    says = "The sale is scheduled {dates}. Customers pay the regular price until it starts."
    depends_on = ("sale_dates",)


class SaleKeepsDates(SaleIsScheduled):
    says = "The sale keeps its dates: {dates}."


class SaleNotBelowNewPrice(Effect):
    sale: str
    says = "The sale price of {sale} is removed, since it is not below the new regular price."


class StaysOnSale(Effect):
    sale: str
    says = "It stays on sale, so customers still pay {sale}."


# Stock


class StockShowsAs(Effect):
    status: str

    def sentence(self) -> str:
        return STOCK_STATUS_MEANS[self.status]


class StockMovesBy(Effect):
    units: int

    def sentence(self) -> str:
        moves = f"Adds {self.units} to" if self.units > 0 else f"Takes {-self.units} from"
        return f"{moves} the stock as it is when this is applied, so sales until then still count."


class StockIsShared(Effect):
    says = "This stock is shared by the variations that have no count of their own."


class StockBelowZero(Effect):
    says = "The stock will be below zero."
    severity = Severity.WARNING
