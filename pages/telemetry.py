"""The Telemetry page."""

from woo_assist.ui.telemetry.page import show_telemetry

show_telemetry()
