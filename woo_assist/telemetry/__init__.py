"""Turn telemetry: events, queries, version pins and export."""
