"""What was known only by a sentence gets a column, and the cards and store profiles of 0.1.0 get today's shape."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

_TURN = sa.table("turn", sa.column("id"), sa.column("parts", sa.JSON))
_STORE = sa.table("store", sa.column("slug"), sa.column("profile", sa.JSON))


def upgrade() -> None:
    op.add_column("proposal", sa.Column("cut_down", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.execute(
        "UPDATE proposal SET cut_down = true "
        "WHERE state = 'rejected' AND detail = 'Part of it was dropped, and the rest is a new proposal.'"
    )
    op.execute("UPDATE proposal SET detail = '' WHERE closed_at IS NULL AND detail = 'Nothing was sent.'")

    connection, last = op.get_bind(), ""
    for slug, profile in connection.execute(sa.select(_STORE)).all():
        if profile:
            # Only the store can say what these are. Its next check or its next use fills them in.
            profile = {"statuses": {}, "setup": None} | profile
            connection.execute(_STORE.update().where(_STORE.c.slug == slug).values(profile=profile))

    page = sa.select(_TURN).order_by(_TURN.c.id).limit(200)
    while rows := connection.execute(page.where(_TURN.c.id > last)).all():
        for id, parts in rows:
            cards = [card for part in parts if part["kind"] == "cards" for card in part["cards"]]
            for card in cards:
                _rewrite(card)
            if cards:
                connection.execute(_TURN.update().where(_TURN.c.id == id).values(parts=parts))
        last = rows[-1].id


def _rewrite(card: dict[str, Any]) -> None:
    for item in (card, *card.get("variations", ())):
        item.pop("update", None)
    # A card keeps the reply that it showed, but not the values that other replies were filled from.
    card.pop("reply_facts", None)
    if text := card.pop("status_text", "") or (card.get("reply") or {}).get("text"):
        card["reply"] = {"text": text}
