"""A plan's effects become records of their own, in place of five lists that were joined by their sentences.

No code can be had from a sentence, so each keeps its words and gets none. A waiting proposal with such an effect goes
stale when it is approved, and can be proposed again. Its signs stay, so one that is unknown can still be settled.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"

_PROPOSAL = sa.table("proposal", sa.column("id"), sa.column("plan", sa.JSON), sa.column("progress", sa.JSON))


def upgrade() -> None:
    connection, last = op.get_bind(), ""
    page = sa.select(_PROPOSAL).order_by(_PROPOSAL.c.id).limit(200)
    while rows := connection.execute(page.where(_PROPOSAL.c.id > last)).all():
        for id, plan, progress in rows:
            for name in ("release", "sender"):
                plan.pop(name, None)
            for record in plan["records"]:
                _rewrite(record, progress.get(record["key"], {}))
            connection.execute(_PROPOSAL.update().where(_PROPOSAL.c.id == id).values(plan=plan, progress=progress))
        last = rows[-1].id


def _rewrite(record: dict[str, Any], step: dict[str, Any]) -> None:
    texts, lasting = record.get("effects", []), " ".join(record.pop("irreversible", ()))
    if lasting and not texts:
        texts = [f"Cannot be undone: {lasting}"]
    warnings, causes = record.pop("warnings", ()), record.pop("causes", {})
    signs = [(sign.pop("effect", ""), sign) for sign in record.pop("signs", ())]
    record["effects"] = [
        {
            "code": "",
            "severity": "warning" if text in warnings else "statement",
            "text": text,
            # Nothing says which effect it belongs to, and it is only ever read for the whole record.
            "lasting": "" if at else lasting,
            "signs": [sign for effect, sign in signs if effect == text],
            "causes": causes.get(text, []),
        }
        for at, text in enumerate(texts)
    ]
    record["bookkeeping"] = [sign for effect, sign in signs if effect not in texts]
    if step.get("effects") is not None:
        step["effects"] = [at for at, text in enumerate(texts) if text in step["effects"]]
