"""Telemetry. No column holds message text, arguments or customer data."""
