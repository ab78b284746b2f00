"""What a store's records mean, and what a write would do to them. Nothing here reads or writes anything."""
