"""Refunds: reading those made, and preparing those that a person is to make in wp-admin."""
