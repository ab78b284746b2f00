"""Index records by their buyer, and move what the audit log says of customers to a column that can be cleared."""

import hmac
import json
import secrets
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import sqlalchemy as sa
import sqlmodel
from alembic import op

revision = "0015"
down_revision = "0014"

_BATCH = 500
_REFUSAL = "'The audit log is append-only.'"
_FIXED = "id, at, actor, action, store, subject, detail"
_SQLITE = (
    f"CREATE TRIGGER audit_no_update BEFORE UPDATE OF {_FIXED}, rowid ON audit "
    f"BEGIN SELECT RAISE(ABORT, {_REFUSAL}); END",
    "CREATE TRIGGER audit_only_cleared BEFORE UPDATE OF personal_detail ON audit WHEN NEW.personal_detail IS NOT NULL "
    f"BEGIN SELECT RAISE(ABORT, {_REFUSAL}); END",
)
_POSTGRESQL = (
    f"CREATE TRIGGER audit_append_only BEFORE UPDATE OF {_FIXED} OR DELETE OR TRUNCATE ON audit "
    "FOR EACH STATEMENT EXECUTE FUNCTION audit_refuse()",
    "CREATE TRIGGER audit_only_cleared BEFORE UPDATE OF personal_detail ON audit "
    "FOR EACH ROW WHEN (NEW.personal_detail IS NOT NULL) EXECUTE FUNCTION audit_refuse()",
)
_NAMES = {"order": "order #{}", "subscription": "{}", "product": "{}", "coupon": "a coupon"}


def upgrade() -> None:
    connection = op.get_bind()
    _index_buyers(connection)
    _move_audit_details(connection)
    # Nothing shows these, and they have names with no email to find them by.
    op.execute("DELETE FROM attention WHERE store IN (SELECT slug FROM store WHERE removed)")


def _index_buyers(connection: sa.Connection) -> None:
    buyer = op.create_table(
        "buyer",
        *(sa.Column(name, sqlmodel.AutoString(), primary_key=True) for name in ("store", "record")),
        *(sa.Column(name, sqlmodel.AutoString(), nullable=False, index=True) for name in ("first_hash", "last_hash")),
    )
    key = secrets.token_hex(32)
    setting = sa.table("setting", sa.column("name"), sa.column("value", sa.JSON))
    connection.execute(setting.insert().values(name="buyer_key", value=f"not sealed:{key}"))

    rows: dict[tuple[str, str], dict[str, str]] = {}
    for query in (
        "SELECT store, CAST(plan AS TEXT), '[]' FROM proposal ORDER BY created_at",
        "SELECT store, CAST(parts AS TEXT), CAST(messages AS TEXT) FROM turn "
        "JOIN conversation ON conversation.id = conversation_id ORDER BY started_at",
    ):
        for store, *texts in connection.execute(sa.text(query).execution_options(yield_per=_BATCH)):
            for record, email in _buyers_in([json.loads(text) for text in texts]):
                if isinstance(email, str) and "@" in email:
                    hashed = hmac.digest(key.encode(), email.strip().lower().encode(errors="replace"), "sha256")
                    new = {"store": store, "record": record, "first_hash": hashed.hex()[:32]}
                    rows.setdefault((store, record), new)["last_hash"] = new["first_hash"]
    op.bulk_insert(buyer, list(rows.values()))


def _buyers_in(value: Any) -> Iterator[tuple[str, Any]]:
    """From cards, the rows of tools' results, and plans."""
    if isinstance(value, dict):
        id, email = str(value.get("id", "")), value.get("email") or value.get("customer")
        if value.get("family") in ("order", "subscription", "customer") and id.isdecimal():
            yield f"{value['family']}:{id}", email
            for order in value.get("recent_orders", ()):
                yield f"order:{order['id']}", email
        elif value.keys() >= {"number", "buyer", "status"} and id.isdecimal():
            yield f"order:{id}", email
        elif "key" in value and isinstance(value.get("redirect"), dict):
            yield value["key"], value["redirect"].get("buyer")
        elif value.get("role") == "tool" and "call_id" in value and "__" not in value["name"]:
            with suppress(ValueError):
                yield from _buyers_in(json.loads(value["content"]))
        value = [each for name, each in value.items() if name not in ("arguments", "payload", "detail")]
    for item in value if isinstance(value, list) else ():
        yield from _buyers_in(item)


def _move_audit_details(connection: sa.Connection) -> None:
    """Entries about proposals can hold emails, streets, notes and coupon codes. Only the records' names stay fixed."""
    is_sqlite = connection.dialect.name == "sqlite"
    op.execute("DROP TRIGGER audit_no_update" if is_sqlite else "DROP TRIGGER audit_append_only ON audit")
    op.add_column("audit", sa.Column("personal_detail", sqlmodel.AutoString(), nullable=True))
    op.create_index("ix_audit_subject", "audit", ["subject"])

    tools = {row.id: row.tool for row in connection.execute(sa.text("SELECT id, tool FROM proposal"))}
    names = defaultdict(list)
    for id, key, name in connection.execute(sa.text("SELECT proposal_id, key, name FROM proposal_record")):
        if form := _NAMES.get(key.partition(":")[0]):
            names[id].append(form.format(name))
    entries = connection.execute(sa.text("SELECT id, subject FROM audit WHERE action LIKE 'proposal.%'")).all()
    moved = [
        {"id": id, "fixed": ": ".join(filter(None, [tools.get(proposal), ", ".join(sorted(names[proposal]))])) + "."}
        for id, proposal in entries
    ]
    if moved:
        connection.execute(sa.text("UPDATE audit SET personal_detail = detail, detail = :fixed WHERE id = :id"), moved)
    for statement in _SQLITE if is_sqlite else _POSTGRESQL:
        op.execute(statement)
