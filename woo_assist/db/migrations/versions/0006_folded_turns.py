"""Keep each turn's text in the form that a search compares."""

import sqlalchemy as sa
import sqlmodel
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("turn", sa.Column("folded", sqlmodel.AutoString(), nullable=True))
