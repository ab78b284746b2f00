"""The SQLModel tables, a file for each part. A change here needs a migration."""
