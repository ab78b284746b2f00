"""Connected stores: their secrets, the connection check and eligibility."""
