"""Finding orders and people by whatever staff type."""
