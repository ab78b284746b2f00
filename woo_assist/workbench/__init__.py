"""Binds the tools to one store and one user."""
