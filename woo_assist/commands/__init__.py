"""Commands: the chat service that needs no model."""
