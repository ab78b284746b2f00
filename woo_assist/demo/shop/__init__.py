"""The shop itself: its records, and what happens to stock, tax and mail when they change."""
