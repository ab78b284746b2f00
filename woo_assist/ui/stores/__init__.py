"""The Stores page."""
