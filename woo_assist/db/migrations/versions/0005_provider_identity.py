"""Remember who an account is at the identity provider."""

import sqlalchemy as sa
import sqlmodel
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for name in ("provider_issuer", "provider_subject"):
        op.add_column("account", sa.Column(name, sqlmodel.AutoString(), nullable=True))
