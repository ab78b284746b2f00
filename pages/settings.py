"""The Settings page."""

from woo_assist.ui.settings.page import show_settings

show_settings()
