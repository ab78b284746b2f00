"""What is left of a proposal: which kind of change it was, to which records, and how it ended."""

from collections.abc import Callable

from woo_assist.approvals.ledger import lasting_name
from woo_assist.approvals.proposal import RecordProgress, dump_progress, kind_title, load_progress
from woo_assist.db.tables.approvals import ProposalRow
from woo_assist.shop.plan import Call, Plan, RecordPlan
from woo_assist.values import ERASED, JsonObject

_ERASED_REMARK = "Customers' details were erased from this proposal, so it no longer shows all that it changed."


def cleared_proposal(row: ProposalRow, is_theirs: Callable[[str], bool]) -> JsonObject:
    """Its columns. Retention takes `words` of `ERASED` to mean that no record is left to clear."""
    plan, progress = Plan.model_validate(row.plan), load_progress(row.progress)
    is_shared = any(is_theirs(record.key) for record in plan.records)
    records, steps = [], {}
    for number, record in enumerate(plan.records):
        is_kept = is_shared and not is_theirs(record.key)
        records.append(record if is_kept else _bare(record, number, plan.tool))
        if step := progress.get(record.key):
            steps[records[-1].key] = step if is_kept else RecordProgress(state=step.state)
    was_cleared = tuple(records) == plan.records
    summary = f"{kind_title(plan.tool)}: {', '.join(map(lasting_name, records))}"
    bare = Plan(tool=plan.tool, summary=summary, records=tuple(records), remarks=(_ERASED_REMARK,))
    return {
        "plan": bare.model_dump(mode="json"),
        "progress": dump_progress(steps),
        "detail": row.detail if row.cut_down or was_cleared else "",
        "words": ERASED if all(record.erased for record in records) else "",
    }


def _bare(record: RecordPlan, number: int, tool: str) -> RecordPlan:
    """Nothing in it can be sent or planned again. A coupon's code can be a name, and is in its key and its link."""
    name, is_coupon = lasting_name(record), record.key.startswith("coupon:")
    return RecordPlan(
        key=f"erased:{number}" if is_coupon else record.key,
        entity=name,
        title=name[:1].upper() + name[1:],
        reference=None if is_coupon else record.reference,
        link=None if is_coupon else record.link,
        changes=(),
        operation=record.operation,
        route="",
        payload={},
        call=Call(tool=tool, arguments={}),
        erased=True,
    )
