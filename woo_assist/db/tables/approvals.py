"""Proposals, and the leases that keep one writer on a record."""
