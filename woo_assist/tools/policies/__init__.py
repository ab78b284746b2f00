"""The store's own policies, as an admin has typed or imported them."""
