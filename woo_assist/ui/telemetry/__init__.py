"""The Telemetry page: a file for each tab, and what the tabs share."""
