"""Products and their variations: reading them, changing their price and stock, and their cards."""
