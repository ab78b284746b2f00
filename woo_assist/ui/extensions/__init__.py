"""A store's plugin tools and its own instructions, as sections of the Stores page."""
