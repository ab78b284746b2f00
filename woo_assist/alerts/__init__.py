"""Trouble that announces itself on the webhook."""
