"""Clearing customers' details from the console's own records: one customer's on request, and everyone's by age."""
