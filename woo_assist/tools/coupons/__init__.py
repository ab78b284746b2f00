"""Coupons: why one would be refused, making one, and their card."""
