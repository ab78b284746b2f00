"""Erasing one customer from the console's own records. Nothing here asks anything of a store."""
