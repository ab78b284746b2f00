"""The one place where links are built: to the store's own host, or over HTTPS to a carrier in our table."""

from contextlib import suppress
from typing import Literal
from urllib.parse import quote

import httpx

from woo_assist.woo.carriers import CARRIERS, carrier_of_service
from woo_assist.woo.orders import Order
from woo_assist.woo.profile import StoreProfile
from woo_assist.woo.shipments import Shipment

Screen = Literal[
    "order",
    "product",
    "coupon",
    "customer",
    "subscription",
    "orders",
    "customers",
    "revenue",
    "top_sellers",
    "dashboard",
]

_PATHS: dict[Screen, str] = {
    "order": "admin.php?page=wc-orders&action=edit&id={id}",
    "product": "post.php?post={id}&action=edit",
    "coupon": "post.php?post={id}&action=edit",
    "customer": "user-edit.php?user_id={id}",
    "subscription": "admin.php?page=wc-orders--shop_subscription&action=edit&id={id}",
    "orders": "admin.php?page=wc-orders",
    "customers": "admin.php?page=wc-admin&path=/customers",
    "revenue": "admin.php?page=wc-admin&path=/analytics/revenue",
    "top_sellers": "admin.php?page=wc-admin&path=/analytics/products",
    "dashboard": "admin.php?page=wc-admin",
}
_POST_STORAGE_PATHS: dict[Screen, str] = {
    "order": "post.php?post={id}&action=edit",
    "subscription": "post.php?post={id}&action=edit",
    "orders": "edit.php?post_type=shop_order",
}
_CARRIER_HOSTS = {httpx.URL(carrier.page).host.removeprefix("www.") for carrier in CARRIERS}


def admin_url(store: StoreProfile, screen: Screen, id: int = 0) -> str:
    paths = _PATHS if store.hpos else _PATHS | _POST_STORAGE_PATHS
    return f"{store.url}/wp-admin/{paths[screen].format(id=int(id))}"


def shop_url(store: StoreProfile, address: str) -> str:
    """An address that the store gave for one of its own pages, or "" if it leads anywhere else."""
    with suppress(httpx.InvalidURL):
        url, home = httpx.URL(address), httpx.URL(store.url)
        if url.scheme in (home.scheme, "https") and not url.userinfo and _site(url) == _site(home):
            return str(url)
    return ""


def _site(url: httpx.URL) -> str:
    return url.netloc.decode().removeprefix("www.")


def pay_url(store: StoreProfile, order: Order) -> str:
    """Empty unless the order can be paid."""
    return shop_url(store, order.payment_url) if order.needs_payment and order.is_live else ""


def reset_password_url(store: StoreProfile, account_page: str, endpoint: str) -> str:
    """On the shop's own account page where it has one, as WooCommerce builds it, and otherwise WordPress's."""
    if not (endpoint and (page := shop_url(store, account_page))):
        return f"{store.url}/wp-login.php?action=lostpassword"
    return f"{page}&{quote(endpoint)}" if "?" in page else f"{page.rstrip('/')}/{quote(endpoint)}/"


def tracking_url(store: StoreProfile, shipment: Shipment) -> str | None:
    """Whoever can edit an order chooses the address on record, so it is a link only where it is trusted."""
    with suppress(httpx.InvalidURL):
        url, home = httpx.URL(shipment.address), httpx.URL(store.url)
        is_own = (url.scheme, url.netloc) == (home.scheme, home.netloc)
        is_carriers = url.scheme == "https" and _site(url) in _CARRIER_HOSTS
        if (is_own or is_carriers) and not url.userinfo:
            return str(url)
    return _carriers_page(shipment)


def buyers_tracking_url(shipment: Shipment) -> str | None:
    """For a reply, where it is only text. The store's own emails give the buyer the address on record too."""
    with suppress(httpx.InvalidURL):
        url = httpx.URL(shipment.address)
        if url.scheme in ("http", "https") and url.host and not url.userinfo:
            return str(url)
    return _carriers_page(shipment)


def _carriers_page(shipment: Shipment) -> str | None:
    carrier = carrier_of_service(shipment.carrier)
    return carrier.page + quote("".join(shipment.number.split()), safe="") if carrier and shipment.number else None
