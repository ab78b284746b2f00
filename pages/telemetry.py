"""The Telemetry page."""
