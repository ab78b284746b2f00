"""A coupon's terms, in words and as the values that a write sets."""

import asyncio
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from decimal import Decimal

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.lookup.context import ToolContext
from woo_assist.phrases import counted
from woo_assist.shop.plan import NONE, RecordPlan, Value, Values, text_value
from woo_assist.woo.coupons import Coupon
from woo_assist.woo.money import Currency, shortest
from woo_assist.woo.options import fetch_option
from woo_assist.woo.products import fetch_products
from woo_assist.woo.store_time import day_text, moment_text

LABELS = {"code": "Code", "amount": "Discount", "email": "Only for", "expires": "Valid", "usage_limit": "Can be used"}

_MAX_LISTED = 10


async def refuse_if_coupons_are_off(context: ToolContext) -> None:
    if await fetch_option(context.reader, "general", "woocommerce_enable_coupons") == "no":
        raise ToolError(
            "Coupons are switched off on this store, so its checkout takes no code at all. "
            "They are switched on in WooCommerce under Settings, General."
        )


def check_last_day(day: date, context: ToolContext) -> None:
    if day < context.today():
        raise ToolError(f"{day} has passed: today is {context.today()}.", Failure.BAD_ARGUMENTS)
    if day.year > context.today().year + 100:
        raise ToolError(f"{day} is too far off. A coupon can have no end date instead.", Failure.BAD_ARGUMENTS)


def end_of(day: date, context: ToolContext) -> datetime:
    """To the store a date alone means the start of that day."""
    return datetime.combine(day, time(23, 59, 59), context.store.zone).astimezone(UTC)


def discount_text(kind: str, amount: Decimal, currency: Currency) -> str:
    if kind == "percent":
        return f"{shortest(amount)}% off"
    if kind in ("fixed_cart", "fixed_product"):
        return f"{currency.text(amount)} off {'the order' if kind == 'fixed_cart' else 'each item'}"
    return f"{shortest(amount)} ({kind.replace('_', ' ')})"


def offer_text(coupon: Coupon, context: ToolContext) -> str:
    discount = discount_text(coupon.discount_type, coupon.amount, context.store.currency)
    if not coupon.free_shipping:
        return discount
    return f"{discount} and free shipping" if coupon.amount else "Free shipping"


def validity_text(expires: datetime | None, context: ToolContext) -> str:
    """An expiry date set in wp-admin means the start of that day, so the last good day is the one before."""
    if expires is None:
        return "with no end date"
    local = context.store.local(expires)
    if f"{local:%H:%M:%S}" in ("00:00:00", "23:59:59"):
        return f"through {day_text(local - timedelta(seconds=1))}"
    return f"until {moment_text(local)}"


def usage_text(coupon: Coupon) -> str:
    if coupon.usage_limit:
        return f"Used {coupon.usage_count} of {counted(coupon.usage_limit, 'time')}"
    return f"Used {counted(coupon.usage_count, 'time')}, with no limit"


def refusals(coupon: Coupon, context: ToolContext) -> list[str]:
    """Why every customer would be refused today."""
    reasons = []
    if coupon.status != "publish":
        reasons.append(f"It is not published (its status is {coupon.status}).")
    if coupon.is_expired(context.now()):
        reasons.append(f"It has expired: it was valid {validity_text(coupon.date_expires_gmt, context)}.")
    if coupon.is_used_up:
        reasons.append(f"It is used up: {usage_text(coupon).lower()}.")
    return reasons


async def conditions(coupon: Coupon, context: ToolContext) -> list[str]:
    """Why one cart or one customer might be refused."""
    money = context.store.currency.text
    only, excluded = await asyncio.gather(
        _named(coupon.product_ids, context), _named(coupon.excluded_product_ids, context)
    )
    rules = [
        (coupon.minimum_amount, f"It needs a minimum spend of {money(coupon.minimum_amount)}."),
        (coupon.maximum_amount, f"It allows a maximum spend of {money(coupon.maximum_amount)}."),
        (coupon.email_restrictions, f"It is only for {_listed(coupon.email_restrictions)}."),
        (coupon.usage_limit_per_user, f"Each customer can use it {counted(coupon.usage_limit_per_user or 0, 'time')}."),
        (coupon.individual_use, "It cannot be combined with other coupons."),
        (coupon.exclude_sale_items, "It does not apply to items on sale."),
        (coupon.product_ids, f"It is only for {only}."),
        (coupon.excluded_product_ids, f"It excludes {excluded}."),
        (coupon.product_categories, "It is only for some product categories."),
        (coupon.excluded_product_categories, "It excludes some product categories."),
    ]
    return [sentence for applies, sentence in rules if applies]


async def _named(ids: tuple[int, ...], context: ToolContext) -> str:
    shown = ids[:_MAX_LISTED]
    found = await context.once(("products", shown), lambda: fetch_products(context.reader, shown))
    return _listed(tuple(found[id].full_name if id in found else f"a deleted product (id {id})" for id in ids))


def _listed(values: tuple[object, ...]) -> str:
    more = f" and {len(values) - _MAX_LISTED} more" if len(values) > _MAX_LISTED else ""
    return ", ".join(map(str, values[:_MAX_LISTED])) + more


def values_of(coupon: Coupon | None, context: ToolContext) -> Values:
    """A code that is free has values too, all of them none, so that its being taken makes the proposal stale."""
    if coupon is None:
        return dict.fromkeys(LABELS, NONE)
    expires, limit, emails = coupon.date_expires_gmt, coupon.usage_limit, ", ".join(coupon.email_restrictions)
    discount = discount_text(coupon.discount_type, coupon.amount, context.store.currency)
    return {
        "code": text_value(coupon.code.lower()),
        "amount": Value(raw=f"{shortest(coupon.amount)} {coupon.discount_type}", text=discount),
        "email": Value(raw=emails, text=emails or "anyone with the code"),
        "expires": Value(raw=expires.timestamp() if expires else 0, text=validity_text(expires, context)),
        "usage_limit": Value(raw=limit or 0, text=counted(limit, "time") if limit else "any number of times"),
    }


def planned_terms(record: RecordPlan, zone: tzinfo) -> dict[str, str]:
    """The terms that a plan sets, as a smoke scenario writes them. No end and no limit are empty."""
    terms = {change.field: str(change.after.raw or "") for change in record.changes if change.field != "code"}
    if "amount" in terms:
        terms["amount"], terms["kind"] = terms["amount"].split()
    if terms.get("expires"):
        terms["expires"] = str(datetime.fromtimestamp(float(terms["expires"]), zone).date())
    return terms
