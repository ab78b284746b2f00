"""Finding and showing customers, with an account or without."""
