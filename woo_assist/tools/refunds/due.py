"""Working out what is due on an order, as the figures that wp-admin's refund form takes.

With taxes on, that form's total cannot be typed. It is the sum of its lines, so every amount is put on lines.
"""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.orders import ORDERS
from woo_assist.lookup.remedies import read_remedies
from woo_assist.shop.effects.remedies import GatewayRefunds
from woo_assist.shop.plan import Call
from woo_assist.shop.remedies import LineShare, RefundRequest, Remedies, Units
from woo_assist.woo.money import Currency, shortest
from woo_assist.woo.orders import Order
from woo_assist.woo.reader import PAGE
from woo_assist.woo.refunds import EXACT, MoneyLine, MoneyLines, RefundLines
from woo_assist.woo.setup import Setup


@dataclass(frozen=True)
class Refundable:
    """What is left of an order, after its refunds and its open requests."""

    remedies: Remedies
    currency: Currency
    charges: MoneyLines
    lines: Mapping[int, LineShare]
    refunded: Mapping[int, Sequence[LineShare]]
    """By the refund's id."""
    touched: frozenset[int]
    """The lines of which an amount is gone that no unit accounts for."""

    @property
    def order(self) -> Order:
        return self.remedies.order

    @property
    def amount(self) -> Decimal:
        """It can be less than the lines: a refund need not name one, and a gift card pays for some."""
        return self.remedies.left

    def everything(self, *, shipping: bool) -> list[LineShare]:
        lines = self.charges.lines if shipping else (*self.charges.line_items, *self.charges.fee_lines)
        return self._left_of(lines)

    def shipping(self) -> list[LineShare]:
        return self._left_of(self.charges.shipping_lines)

    def units(self, line_id: int, quantity: int) -> LineShare:
        """The last unit takes all that is left of its line, so that no cent is lost to rounding."""
        left = self.lines[line_id]
        if quantity > left.quantity:
            raise ToolError(
                f"Only {shortest(max(left.quantity, Decimal()))} of {left.name} can still be refunded: the rest is "
                "refunded, requested or in an open proposal.",
                Failure.BAD_ARGUMENTS,
            )
        return self._rounded(left.times(quantity / left.quantity).model_copy(update={"quantity": Decimal(quantity)}))

    def spread(self, amount: Decimal) -> list[LineShare]:
        """An amount that names no part goes on as few lines as will hold it, goods first, and returns no unit."""
        goods = sorted(self.everything(shipping=False), key=lambda share: -share.gross)
        shares: list[LineShare] = []
        for share in (*goods, *self.shipping()):
            if share.gross > 0 and (rest := amount - total_of(shares)) > 0:
                shares += self.fitted([share.model_copy(update={"quantity": Decimal()})], min(rest, share.gross))
        return self.fitted(shares, amount)

    def fitted(self, shares: Sequence[LineShare], amount: Decimal) -> list[LineShare]:
        """The shares, scaled to add up to exactly this."""
        whole = total_of(shares)
        if whole in (amount, 0):
            return list(shares)
        scaled = [self._rounded(share.times(min(amount / whole, Decimal(1)))) for share in shares]
        largest, gap = max(scaled, key=lambda share: share.gross), amount - total_of(scaled)
        return [share.model_copy(update={"net": share.net + gap}) if share is largest else share for share in scaled]

    def returned(self, items: Iterable[Units], *, shipping: bool) -> list[LineShare]:
        shares = [self.units(each.line_id, int(each.quantity)) for each in items if each.line_id in self.lines]
        return shares + (self.shipping() if shipping else [])

    def off(self, shares: Sequence[LineShare], amount: Decimal) -> list[LineShare]:
        """A part of their price. The buyer keeps the goods, so no unit is refunded."""
        kept = [share.model_copy(update={"quantity": Decimal()}) for share in shares]
        return [share for share in self.fitted(kept, amount) if share.gross]

    def discounted(self, by_line: Mapping[int, Decimal]) -> list[LineShare]:
        """Discounts off the prices that the buyer saw, with the tax on them, for the part that is not refunded."""
        shares = []
        for line in self.charges.line_items:
            price = self.order.as_priced(line.total, sum((tax.total for tax in line.taxes), Decimal()))
            if price > 0 and by_line.get(line.id) and self.lines[line.id].gross > 0:
                shares.append(self.lines[line.id].times(min(by_line[line.id] / price, Decimal(1))))
        return self.off([self._rounded(share) for share in shares], self.currency.round(total_of(shares)))

    def rest_of(self, request: RefundRequest, refund_ids: Iterable[int], amount: Decimal) -> list[LineShare]:
        """A request's shares for this amount, without the units and money that these refunds have taken."""
        shares = {share.line_id: share for share in request.terms.shares}
        for paid in (each for id in refund_ids for each in self.refunded.get(id, ()) if each.line_id in shares):
            shares[paid.line_id] = shares[paid.line_id].less(paid)
        left = [
            share.model_copy(update={"quantity": max(share.quantity, Decimal())})
            for share in shares.values()
            if share.gross > 0
        ]
        return self.fitted(left, amount)

    def figures(self, shares: Sequence[LineShare], amount: Decimal, setup: Setup) -> tuple[str, ...]:
        """What to type for each share, and then which button to press."""
        boxes = [self._typed(share) for share in shares] or [f"Refund amount {self.currency.plain(amount)}"]
        return *boxes, self.gateway_step(amount, setup).sentence()

    def gateway_step(self, amount: Decimal, setup: Setup) -> GatewayRefunds:
        order, gateway = self.order, setup.gateway(self.order.payment_method)
        if gateway and gateway.can_refund:
            ability = "can" if order.transaction_id else "no_transaction"
        else:
            ability = "cannot" if gateway or not order.payment_method else "not_found"
        method = order.payment_method_title or "The payment method"
        return GatewayRefunds(method=method, due=self.currency.text(amount), ability=ability)

    def _typed(self, share: LineShare) -> str:
        """With the store's decimal sign, which is the only one that its form reads."""

        def figure(amount: Decimal) -> str:
            return self.currency.plain(amount).replace(".", self.currency.decimal_separator)

        labels = {rate.rate_id: rate.label for rate in self.charges.tax_lines}
        boxes = [f"Qty {shortest(share.quantity)}"] if share.quantity else []
        boxes.append(f"Total {figure(share.net)}")
        boxes += [f"{labels.get(rate) or 'Tax'} {figure(tax)}" for rate, tax in share.taxes.items() if tax]
        return f"{share.name}: {' · '.join(boxes)}"

    def _left_of(self, lines: Iterable[MoneyLine]) -> list[LineShare]:
        shares = (self._rounded(self.lines[line.id]) for line in lines)
        return [share for share in shares if share.gross > 0 or (share.gross == 0 and share.quantity > 0)]

    def _rounded(self, share: LineShare) -> LineShare:
        taxes = {rate: self.currency.round(tax) for rate, tax in share.taxes.items()}
        gross = self.currency.round(share.gross)
        net = gross - sum(taxes.values()) if self.order.prices_include_tax else self.currency.round(share.net)
        return share.model_copy(update={"net": net, "taxes": taxes})


def total_of(shares: Iterable[LineShare]) -> Decimal:
    return sum((share.gross for share in shares), Decimal())


async def read_refundable(order: Order, context: ToolContext, own: Call | None = None) -> Refundable:
    async def refunds() -> list[RefundLines]:
        route = f"{ORDERS}/{order.id}/refunds"
        return await context.reader.rows(RefundLines, route, {**EXACT, "per_page": PAGE}) if order.refunds else []

    remedies, charges, made = await asyncio.gather(
        read_remedies(order, context, own=own), context.reader.one(MoneyLines, f"{ORDERS}/{order.id}", EXACT), refunds()
    )
    if charges is None:
        raise ToolError(f"Order #{order.number} is no longer in the store.", Failure.NOT_FOUND)
    whole = _charged(charges)
    refunded = {
        refund.id: [
            _refunded(line, charged, refund.amount)
            for line in refund.lines
            if (charged := whole.get(line.refunded_item_id))
        ]
        for refund in made
    }
    gone = [*chain(*refunded.values()), *chain(*(request.shares for request in remedies.open_requests))]
    lines = dict(whole)
    # A refund outlives a line that was exchanged since, and then counts only against the order's total.
    for share in (share for share in gone if share.line_id in lines):
        lines[share.line_id] = lines[share.line_id].less(share)
    return Refundable(
        remedies,
        context.store.currency.for_code(order.currency),
        charges,
        lines,
        refunded,
        frozenset(share.line_id for share in gone if share.gross and not share.quantity),
    )


def _charged(charges: MoneyLines) -> dict[int, LineShare]:
    """Plugins give a discount as a negative fee or item. It is taken off the items, as a coupon is."""
    lines = {line.id: _share(line, line.id) for line in charges.lines}
    discount = total_of(share for share in lines.values() if share.gross < 0)
    goods = [share for line in charges.line_items if (share := lines[line.id]).gross > 0]
    if discount and goods:
        paid_part = max(1 + discount / total_of(goods), Decimal())
        lines |= {share.line_id: share.times(paid_part) for share in goods}
    return lines


def _refunded(line: MoneyLine, charged: LineShare, amount: Decimal) -> LineShare:
    """The store checks only a refund's amount. An app can send its lines with either sign, and of any size."""
    share = _share(line, charged.line_id)
    size = abs(share.gross)
    believed = amount if size > max(amount, abs(charged.gross)) else size
    return share.times(believed.copy_sign(charged.gross) / share.gross) if size else share


def _share(line: MoneyLine, line_id: int) -> LineShare:
    return LineShare(
        line_id=line_id,
        name=line.name or line.method_title or "Shipping",
        quantity=abs(line.quantity),
        net=line.total,
        taxes={tax.id: sum((same.total for same in line.taxes if same.id == tax.id), Decimal()) for tax in line.taxes},
    )
