"""The checks that a model's text passes before it is shown."""
