"""The Stores page."""

from woo_assist.ui.stores.page import show_stores

show_stores()
