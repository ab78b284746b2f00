"""The Woo Assist web console."""
