"""Name the column for what is claimed: the routine check."""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.alter_column("store", "upkeep_claimed_at", new_column_name="check_claimed_at")
