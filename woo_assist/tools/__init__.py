"""The tool catalog: what can be read from a store, and what can be proposed."""
