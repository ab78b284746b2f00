"""What the shop can run beside WooCommerce's core, each with a switch."""

from typing import Literal

Extension = Literal["fulfillments", "tracking", "subscriptions", "numbering"]

ON_AT_FIRST: tuple[Extension, ...] = ("fulfillments", "tracking", "subscriptions")
# The file, name and version of each that is a plugin. Fulfillments is a feature of WooCommerce itself.
PLUGINS: dict[Extension, tuple[str, str, str]] = {
    "tracking": (
        "woo-advanced-shipment-tracking/woocommerce-advanced-shipment-tracking.php",
        "Advanced Shipment Tracking for WooCommerce",
        "3.9",
    ),
    "numbering": (
        "woocommerce-sequential-order-numbers/woocommerce-sequential-order-numbers.php",
        "Sequential Order Numbers for WooCommerce",
        "1.11.2",
    ),
    "subscriptions": ("woocommerce-subscriptions/woocommerce-subscriptions.php", "WooCommerce Subscriptions", "9.0.0"),
}
