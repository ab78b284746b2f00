"""Mailboxes, helpdesks' tokens, and the messages that wait to be read on arrival."""

import sqlalchemy as sa
import sqlmodel
from alembic import op

revision = "0020"
down_revision = "0019"

_TEXT, _TIME = sqlmodel.AutoString(), sqlmodel.UTCDateTime()
_MAILBOX_TEXTS = (
    *("address", "imap_url", "smtp_url", "user", "token_url", "client_id", "secret", "auth_server"),
    *("suggested_auth_server", "sent_folder", "store_address", "problem", "fix"),
)


def upgrade() -> None:
    op.create_table(
        "mailbox",
        sa.Column("name", _TEXT, primary_key=True),
        sa.Column("store", _TEXT, sa.ForeignKey("store.slug"), nullable=False),
        *(sa.Column(name, _TEXT, nullable=False) for name in _MAILBOX_TEXTS),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("uid_validity", "last_uid", "older_uid")),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("tries", "failures")),
        *(sa.Column(name, _TIME, nullable=False) for name in ("since", "due_at", "fetched_at")),
    )
    op.create_table(
        "intake",
        sa.Column("key", _TEXT, primary_key=True),
        sa.Column("ticket_id", _TEXT, sa.ForeignKey("ticket.id", ondelete="CASCADE"), nullable=False, index=True),
        sa.Column("sender", _TEXT, nullable=False),
        sa.Column("created_at", _TIME, nullable=False),
        sa.Column("due_at", _TIME, nullable=True, index=True),
        sa.Column("read_at", _TIME, nullable=True),
    )
    op.create_table(
        "helpdesk_token",
        sa.Column("name", _TEXT, primary_key=True),
        sa.Column("digest", _TEXT, nullable=False, unique=True, index=True),
        sa.Column("stores", sa.JSON(), nullable=False),
        sa.Column("created_by", _TEXT, nullable=False),
        sa.Column("created_at", _TIME, nullable=False),
        sa.Column("used_at", _TIME, nullable=True),
    )
