"""Looking after an installation: backup, restore, and the move to PostgreSQL."""
