"""The WooCommerce REST API: client, entities, money, store time and wp-admin links."""
