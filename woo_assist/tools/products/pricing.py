"""Planning a price change. The store answers 200 to each of the prices refused here, and drops or mangles them."""

from decimal import Decimal

from woo_assist.lookup.product_text import sale_dates_text
from woo_assist.shop.effects.products import (
    BecomesFree,
    PriceFarFromOld,
    SaleEnds,
    SaleFarBelowRegular,
    SaleIsScheduled,
    SaleKeepsDates,
    SaleNotBelowNewPrice,
    SalePriceRemoved,
    SaleStartsNow,
    StaysOnSale,
)
from woo_assist.shop.plan import NONE
from woo_assist.tools.arguments import too_precise
from woo_assist.tools.products.arguments import PriceAndStock
from woo_assist.tools.products.draft import ProductDraft, price_value
from woo_assist.woo.money import shortest

_FAR = 5
"""A price that moves this many times over is pointed out: a slipped decimal point moves it ten times."""


def plan_prices(draft: ProductDraft, edit: PriceAndStock) -> None:
    item, currency = draft.item, draft.context.store.currency
    for price in (edit.regular_price, edit.sale_price):
        if isinstance(price, Decimal) and not currency.fits(price):
            raise draft.refusal(too_precise(price, currency))
    regular = item.regular_price if edit.regular_price is None else edit.regular_price
    sale = _sale_asked_for(draft, edit, regular)

    if edit.regular_price is not None and draft.differs("regular_price", price_value(regular, draft.context)):
        _set_regular(draft, edit.regular_price)
    if edit.sale_price is not None or edit.discount_percent:
        _set_sale(draft, edit, regular, sale)
    elif "regular_price" in draft.payload and sale is not None and regular is not None:
        _keep_or_end_sale(draft, regular, sale)


def _sale_asked_for(draft: ProductDraft, edit: PriceAndStock, regular: Decimal | None) -> Decimal | None:
    currency = draft.context.store.currency
    if edit.discount_percent:
        sale = currency.round((regular or Decimal(0)) * (100 - edit.discount_percent) / 100)
    elif isinstance(edit.sale_price, Decimal):
        sale = edit.sale_price
    else:
        return draft.item.sale if edit.sale_price is None else None
    if regular is None:
        raise draft.refusal(f"{draft.name} has no regular price, so it cannot go on sale. Give a regular price too.")
    if sale >= regular:
        raise draft.refusal(
            f"A sale price of {currency.text(sale)} is not below the regular price of {draft.name}, "
            f"{currency.text(regular)}, so the store would drop it."
        )
    if sale == 0:
        raise draft.refusal(
            f"A sale price of 0 would give {draft.name} away, and the store would not report it as a sale. "
            "To end a sale, leave the sale price empty."
        )
    return sale


def _set_regular(draft: ProductDraft, price: Decimal) -> None:
    currency, was = draft.context.store.currency, draft.item.regular_price
    draft.set("regular_price", price_value(price, draft.context), currency.typeable(price), restore=_again(draft, was))
    draft.payload["regular_price"] = currency.plain(price)
    # Whether a sale survives the new price depends on it.
    draft.expect("sale_price")
    if price == 0:
        draft.follows(BecomesFree())
    elif was and max(price, was) >= _FAR * min(price, was) > 0:
        draft.follows(PriceFarFromOld(ratio=price / was))


def _set_sale(draft: ProductDraft, edit: PriceAndStock, regular: Decimal | None, sale: Decimal | None) -> None:
    item, context, currency = draft.item, draft.context, draft.context.store.currency
    # With last season's dates still on the product, a new sale price would never be charged.
    revives = sale is not None and item.sale_is_over(context.now())
    if not revives and not draft.differs("sale_price", price_value(sale, context)):
        return
    if edit.discount_percent:
        draft.ask("sale_price", price_value(sale, context), "discount_percent", shortest(edit.discount_percent))
    else:
        draft.ask("sale_price", price_value(sale, context), "sale_price", currency.typeable(sale) if sale else "")
    _write_sale(draft, sale)
    if sale is None:
        draft.follows(SaleEnds() if item.on_sale else SalePriceRemoved())
        return
    draft.expect("regular_price", "sale_dates")
    if regular and regular >= _FAR * sale and not edit.discount_percent:
        draft.follows(SaleFarBelowRegular(off=1 - sale / regular))
    if revives:
        draft.change("sale_dates", NONE)
        draft.payload |= {"date_on_sale_from": "", "date_on_sale_to": ""}
        draft.cannot_undo("sale_dates")
    if revives or not sale_dates_text(item, context):
        draft.follows(SaleStartsNow())
    elif item.date_on_sale_from_gmt and item.date_on_sale_from_gmt > context.now():
        draft.follows(SaleIsScheduled(dates=sale_dates_text(item, context)))
    else:
        draft.follows(SaleKeepsDates(dates=sale_dates_text(item, context)))


def _keep_or_end_sale(draft: ProductDraft, regular: Decimal, sale: Decimal) -> None:
    shown = draft.context.store.currency.text(sale)
    if sale >= regular:
        draft.change("sale_price", NONE)
        _write_sale(draft, None)
        draft.follows(SaleNotBelowNewPrice(sale=shown))
    elif draft.item.on_sale:
        draft.follows(StaysOnSale(sale=shown))


def _write_sale(draft: ProductDraft, sale: Decimal | None) -> None:
    item = draft.item
    draft.payload["sale_price"] = "" if sale is None else draft.context.store.currency.plain(sale)
    draft.expect("sale_price")
    if item.sale is None or (sale is not None and item.sale_is_over(draft.context.now())):
        draft.undo_with("sale_price", "")
    elif item.sale_is_over(draft.context.now()) or item.sale == 0:
        draft.cannot_undo("sale_price")
    else:
        draft.undo_with("sale_price", _again(draft, item.sale))


def _again(draft: ProductDraft, price: Decimal | None) -> str | None:
    """An old price as an argument, if it is one that could be proposed."""
    currency = draft.context.store.currency
    return currency.typeable(price) if price is not None and price >= 0 and currency.fits(price) else None
