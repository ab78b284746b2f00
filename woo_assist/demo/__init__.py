"""The demo store: an invented shop behind a server that answers as WooCommerce does, quirks included."""
