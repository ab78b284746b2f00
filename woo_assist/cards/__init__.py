"""Cards: what the screen shows of a record, built by code from what the store returned."""
