"""Subscriptions, on a store that runs WooCommerce Subscriptions."""
