"""The environment, and the switches and tuning kept in the database."""
