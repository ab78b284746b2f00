"""Keep customers' messages, saved replies and the stores' policies."""

import sqlalchemy as sa
import sqlmodel
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "ticket",
        *_texts("conversation_id", "text", "sender", "order", "buyer", "reference"),
        sa.ForeignKeyConstraint(["conversation_id"], ["conversation.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("conversation_id"),
    )
    op.create_table(
        "saved_reply",
        *_texts("store", "key", "name", "language", "text"),
        sa.Column("situation", sqlmodel.AutoString(), nullable=True),
        sa.PrimaryKeyConstraint("store", "key"),
    )
    op.create_table(
        "store_policy",
        *_texts("id", "store", "title", "text"),
        sa.Column("changed_on", sa.Date(), nullable=False),
        sa.Column("page_id", sa.Integer(), nullable=True),
        sa.Column("imported_on", sa.Date(), nullable=True),
        sa.ForeignKeyConstraint(["store"], ["store.slug"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_store_policy_store", "store_policy", ["store"])


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sqlmodel.AutoString(), nullable=False) for name in names]
