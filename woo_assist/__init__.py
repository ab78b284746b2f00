"""Woo Assist: a support console for WooCommerce stores."""
