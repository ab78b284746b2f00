"""Sales figures and top sellers, as the store's Analytics screens show them."""
