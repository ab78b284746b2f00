"""Keep the store of each smoke run, so that people see the runs of their own stores only."""

import sqlalchemy as sa
import sqlmodel
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("telemetry_smoke_score", sa.Column("store", sqlmodel.AutoString(), nullable=True))
