"""Coupons. An expired or used-up coupon still has the status `publish`."""

from copy import deepcopy

from woo_assist.demo.rest.dates import date_fields, written_date
from woo_assist.demo.rest.params import BOOLEAN, IDS, INTEGER, OBJECTS, STRING, one_of
from woo_assist.demo.rest.replies import (
    LISTING,
    created,
    links,
    meta_shape,
    page_of,
    refuse_second_trashing,
    select,
    write_meta,
)
from woo_assist.demo.rest.routing import EDIT, RestReply, RestRequest, Routes
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import Json, StoredCoupon
from woo_assist.demo.shop.text import as_decimal, clean_price, filter_html, fold, is_email

routes = Routes("/wc/v3/coupons")
_AMOUNTS = ("amount", "minimum_amount", "maximum_amount")
_LIMITS = ("usage_limit", "usage_limit_per_user")
_KEPT_AS_SENT = {
    "status": STRING,
    "description": STRING,
    "discount_type": one_of("percent", "fixed_cart", "fixed_product", "recurring_percent"),
    **dict.fromkeys(("individual_use", "free_shipping", "exclude_sale_items"), BOOLEAN),
    **dict.fromkeys(("product_ids", "excluded_product_ids"), IDS),
}
_FIELDS = _KEPT_AS_SENT | {
    "code": STRING,
    "date_expires": STRING,
    "email_restrictions": {"type": "array", "items": STRING},
    "meta_data": OBJECTS,
    **{name: {"type": ["string", "number"]} for name in _AMOUNTS},
    **dict.fromkeys(_LIMITS, INTEGER),
}


def _find(call: RestRequest, status: int = 404) -> StoredCoupon:
    if call.args["id"] not in call.shop.coupons:
        raise RestError(status, "woocommerce_rest_shop_coupon_invalid_id", "Invalid ID.")
    return call.shop.coupons[call.args["id"]]


def _shape(call: RestRequest, coupon: StoredCoupon) -> Json:
    return {
        "id": coupon.id,
        "code": coupon.code,
        **{name: f"{getattr(coupon, name):.2f}" for name in _AMOUNTS},
        **{name: getattr(coupon, name) for name in (*_KEPT_AS_SENT, *_LIMITS)},
        **date_fields(call.shop, created=coupon.created, modified=coupon.modified, expires=coupon.expires),
        "usage_count": len(coupon.used_by),
        "limit_usage_to_x_items": None,
        "product_categories": [],
        "excluded_product_categories": [],
        "email_restrictions": coupon.email_restrictions,
        "used_by": list(coupon.used_by),
        "meta_data": meta_shape(coupon.meta),
        **links(call, "coupons", coupon.id),
    }


def _write(call: RestRequest, stored: StoredCoupon) -> Json:
    shop, args, coupon = call.shop, call.args, deepcopy(stored)
    for name in args.keys() & _KEPT_AS_SENT.keys():
        setattr(coupon, name, args[name])
    for name in args.keys() & _AMOUNTS:
        setattr(coupon, name, as_decimal(clean_price(args[name], shop.option("price_decimal_sep"))))
    for name in args.keys() & _LIMITS:
        setattr(coupon, name, abs(args[name]) or None)
    coupon.description = filter_html(coupon.description)
    coupon.code = filter_html(args.get("code", coupon.code)).strip().lower()
    coupon.expires = written_date(shop, args, "date_expires", coupon.expires)
    coupon.email_restrictions = [
        email.lower() for email in args.get("email_restrictions", coupon.email_restrictions) if is_email(email)
    ]
    write_meta(call, coupon.meta)
    _check(call, coupon)
    # Only what WordPress keeps on the post itself moves the modified time. The amount does not.
    if (coupon.code, coupon.description, coupon.status) != (stored.code, stored.description, stored.status):
        coupon.modified = shop.now
    shop.coupons[coupon.id] = coupon
    return _shape(call, coupon)


def _check(call: RestRequest, coupon: StoredCoupon) -> None:
    if not coupon.code:
        raise RestError(400, "woocommerce_rest_empty_coupon_code", "The coupon code cannot be empty.")
    others = (other for other in call.shop.coupons.values() if other.id != coupon.id and other.status == "publish")
    if any(other.code == coupon.code for other in others):
        raise RestError(400, "woocommerce_rest_coupon_code_already_exists", "The coupon code already exists")
    if coupon.amount < 0 or (coupon.discount_type == "percent" and coupon.amount > 100):
        raise RestError(400, "coupon_invalid_amount", "Invalid discount amount.")


@routes.on("GET", args=LISTING | {"code": STRING})
def list_coupons(call: RestRequest) -> RestReply:
    code, words = fold(filter_html(call.args.get("code", "")).strip()), fold(call.args.get("search", "")).split()
    coupons = [
        coupon
        for coupon in call.shop.coupons.values()
        if coupon.status == "publish"
        and code in ("", fold(coupon.code))
        and all(word in fold(f"{coupon.code} {coupon.description}") for word in words)
    ]
    return page_of(call, select(call, coupons, {"title": lambda coupon: coupon.code}), _shape)


@routes.on("POST", args=_FIELDS | {"code": STRING | {"required": True}})
def create_coupon(call: RestRequest) -> RestReply:
    return created(
        _write(call, StoredCoupon(id=call.shop.next_id("post"), created=call.shop.now, modified=call.shop.now))
    )


@routes.on("GET", "/{id}")
def get_coupon(call: RestRequest) -> Json:
    return _shape(call, _find(call))


@routes.on(EDIT, "/{id}", _FIELDS)
def update_coupon(call: RestRequest) -> Json:
    return _write(call, _find(call, 400))


@routes.on("DELETE", "/{id}", {"force": BOOLEAN})
def delete_coupon(call: RestRequest) -> Json:
    coupon = _find(call)
    before = _shape(call, coupon)
    if call.args.get("force"):
        del call.shop.coupons[coupon.id]
    else:
        refuse_second_trashing(coupon.status, "shop_coupon")
        coupon.status = "trash"
    return before
