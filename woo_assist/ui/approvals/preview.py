"""What a proposal would change: each field before and after, and the effects."""

import streamlit as st

from woo_assist.agent.plan import Change, RecordPlan
from woo_assist.approvals.proposal import Proposal, RecordResult, RecordState
from woo_assist.ui.approvals.words import record_badge
from woo_assist.ui.text import literal

_UNWRITTEN = (RecordState.NOT_SENT, RecordState.STALE, RecordState.FAILED)
_ROWS_IN_VIEW = 12
_SCROLLING_HEIGHT = 440


def show_preview(proposal: Proposal, *, with_results: bool) -> None:
    records = proposal.plan.records
    if len(records) == 1:
        st.markdown(_title(records[0]))
        _table([_cells(change) for change in records[0].changes])
    else:
        _table(
            [
                {"Record": _title(record) if change is record.changes[0] else ""}
                | _cells(change)
                | ({"Result": _result(result) if change is record.changes[0] else ""} if with_results else {})
                for record, result in zip(records, proposal.results, strict=True)
                for change in record.changes
            ]
        )
    # Beside a result, "Emails the customer" would read as done for a record that was never written.
    unwritten = {result.key for result in proposal.results if with_results and result.state in _UNWRITTEN}
    lines = [f":orange[:material/bolt:] {literal(effect)}" for effect in _effects(records, unwritten)]
    lines += [f":blue[:material/info:] {literal(remark)}" for remark in proposal.plan.remarks]
    if lines:
        with st.container(height=200 if len(lines) > _ROWS_IN_VIEW else "content", border=False):
            st.markdown("\\\n".join(lines))


def _table(rows: list[dict[str, str]]) -> None:
    if rows:
        height = _SCROLLING_HEIGHT if len(rows) > _ROWS_IN_VIEW else None
        st.table(rows, border="horizontal", hide_index=True, height=height or "content")


def _cells(change: Change) -> dict[str, str]:
    return {"Field": literal(change.label), "Before": literal(change.before.text), "After": literal(change.after.text)}


def _title(record: RecordPlan) -> str:
    link = f" [:material/open_in_new:](<{record.link.url}> 'Open in wp-admin')" if record.link else ""
    return literal(record.title) + link


def _result(result: RecordResult) -> str:
    return f"{record_badge(result.state)} {literal(result.detail)}"


def _effects(records: tuple[RecordPlan, ...], unwritten: set[str]) -> list[str]:
    """Each once, with the records that it holds for, unless that is all of them."""
    holds_for: dict[str, list[str]] = {}
    for record in records:
        for effect in dict.fromkeys(() if record.key in unwritten else record.effects):
            holds_for.setdefault(effect, []).append(record.entity)
    if len(records) == 1:
        return list(holds_for)
    return [
        f"For {'each one' if len(entities) == len(records) else ', '.join(entities)}: {effect}"
        for effect, entities in sorted(holds_for.items(), key=lambda pair: -len(pair[1]))
    ]
