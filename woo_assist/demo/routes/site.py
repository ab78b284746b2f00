"""What the site says about itself: the index, WordPress's settings and WooCommerce's system status."""

from datetime import timedelta
from functools import lru_cache
from html import escape
from html.entities import codepoint2name
from zoneinfo import available_timezones

from babel.numbers import get_currency_symbol

from woo_assist.demo.rest.params import EMAIL, INTEGER, STRING
from woo_assist.demo.rest.replies import number
from woo_assist.demo.rest.routing import EDIT, RestRequest, Routes
from woo_assist.demo.shop.extensions import PLUGINS
from woo_assist.demo.shop.records import Json
from woo_assist.demo.shop.state import WOOCOMMERCE_VERSION, WORDPRESS_VERSION

routes = Routes("")
_SITE_SETTINGS = {"title": STRING, "description": STRING, "email": EMAIL, "timezone": STRING, "start_of_week": INTEGER}


@lru_cache
def currency_symbol(currency: str) -> str:
    return get_currency_symbol(currency, "en_US")


def _as_html(sign: str) -> str:
    return sign if sign.isalpha() else f"&{codepoint2name.get(ord(sign), f'#{ord(sign)}')};"


@routes.on("GET", access="public")
def index(call: RestRequest) -> Json:
    shop = call.shop
    offset = shop.now.astimezone(shop.zone).utcoffset() or timedelta()
    analytics = ["wc-analytics"] if shop.has_analytics else []
    authorization = f"{call.home}/wp-admin/authorize-application.php"
    return {
        "name": escape(shop.site["title"]),
        "description": escape(shop.site["description"]),
        "url": call.home,
        "home": call.home,
        "gmt_offset": number(offset / timedelta(hours=1)),
        "timezone_string": shop.site["timezone"],
        "namespaces": ["wc/v3", *analytics, "wp-abilities/v1", "wp/v2"],
        "authentication": {"application-passwords": {"endpoints": {"authorization": authorization}}},
    }


@routes.on("GET", "/wp/v2/settings", access="wordpress")
def site_settings(call: RestRequest) -> Json:
    return call.shop.site | {"title": escape(call.shop.site["title"]), "url": call.home, "language": "en_US"}


@routes.on(EDIT, "/wp/v2/settings", _SITE_SETTINGS, access="wordpress")
def update_site_settings(call: RestRequest) -> object:
    changes = {name: call.args[name] for name in _SITE_SETTINGS if name in call.args}
    # WordPress keeps the old zone, and answers 200, when it does not know the new one.
    if "timezone" in changes and changes["timezone"] not in available_timezones():
        del changes["timezone"]
    call.shop.site.update(changes)
    return site_settings(call)


@routes.on("GET", "/wc/v3/system_status")
def system_status(call: RestRequest) -> Json:
    shop = call.shop
    switched = {"analytics": shop.has_analytics, "fulfillments": "fulfillments" in shop.extensions}
    plugins = [plugin for name, plugin in PLUGINS.items() if name in shop.extensions]
    plugins.append(("woocommerce/woocommerce.php", "WooCommerce", WOOCOMMERCE_VERSION))
    symbol = currency_symbol(shop.option("currency"))
    return {
        "environment": {
            "home_url": call.home,
            "site_url": call.home,
            "version": WOOCOMMERCE_VERSION,
            "wp_version": WORDPRESS_VERSION,
            "wp_multisite": False,
            "language": "en_US",
            # PHP's zone, which is not the store's.
            "default_timezone": "UTC",
        },
        "active_plugins": [{"plugin": file, "name": name, "version": version} for file, name, version in plugins],
        "settings": {
            "currency": shop.option("currency"),
            "currency_symbol": "".join(map(_as_html, symbol)),
            "currency_position": shop.option("currency_pos"),
            "thousand_separator": shop.option("price_thousand_sep"),
            "decimal_separator": shop.option("price_decimal_sep"),
            "number_of_decimals": shop.decimals,
            "HPOS_enabled": True,
            "HPOS_sync_enabled": False,
            "enabled_features": [
                *(name for name, is_on in switched.items() if is_on),
                "email_improvements",
                "custom_order_tables",
            ],
        },
    }
