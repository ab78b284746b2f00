"""The routes of the demo store, one family a module."""
