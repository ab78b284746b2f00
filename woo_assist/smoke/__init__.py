"""The scenario runner that measures a model."""
