"""The chat service that asks a language model, and the choice of that model."""
