"""What a proposal would change: each field before and after, and the effects."""

import streamlit as st

from woo_assist.access.actor import DEMO
from woo_assist.approvals.proposal import (
    WAITING,
    Proposal,
    RecordResult,
    RecordState,
    State,
    effects_shown,
)
from woo_assist.extensions.operation import OPERATION as PLUGIN_OPERATION
from woo_assist.shop.effects.base import Severity
from woo_assist.shop.plan import Change, RecordPlan
from woo_assist.tickets.search import Reach
from woo_assist.tools.catalog import OPERATIONS
from woo_assist.tools.operations import FieldUpdate
from woo_assist.ui.approvals.words import record_badge
from woo_assist.ui.session import staff
from woo_assist.ui.text import literal

_ROWS_IN_VIEW = 12
_WARNINGS_IN_VIEW = 5
_SCROLLING_HEIGHT = 440


def show_preview(proposal: Proposal, *, as_planned: bool) -> None:
    """`as_planned` leaves out what became of it."""
    records = proposal.plan.records
    with_results = not as_planned and any(result.state is not RecordState.NOT_SENT for result in proposal.results)
    after = "After" if proposal.state in (*WAITING, State.APPLIED) else "Proposed"
    # A real store's links stay as they were made.
    reach = staff().search.reach(DEMO) if proposal.store == DEMO else Reach(None)
    if len(records) == 1:
        st.markdown(_title(records[0], reach))
        changes = records[0].changes
        if records[0].operation == PLUGIN_OPERATION:
            _table([_argument_cells(change) for change in changes])
        elif _only_adds(records[0]):
            _table(
                [{"Field": f":gray[{literal(each.label)}]", after: literal(each.after.text)} for each in changes],
                plain=True,
            )
        else:
            _table([_cells(change, after) for change in changes])
    else:
        _table(
            [
                {"Record": _title(record, reach) if change is record.changes[0] else ""}
                | _cells(change, after)
                | ({"Result": _result(result) if change is record.changes[0] else ""} if with_results else {})
                for record, result in zip(records, proposal.results, strict=True)
                for change in record.changes
            ]
        )
    if proposal.guard:
        st.warning(literal(proposal.guard), icon=":material/mail:")
    effects = effects_shown(proposal, as_planned=as_planned)
    warnings = [effect.text for effect in effects if effect.is_warning]
    if proposal.state in WAITING and any(effect.severity is Severity.REVIEW for effect in effects):
        warnings.append("Because of this, the change needs an approver's review.")
    if warnings:
        with st.container(height=200 if len(warnings) > _WARNINGS_IN_VIEW else "content", border=False):
            st.warning("\\\n".join(map(literal, warnings)), icon=":material/warning:")
    lines = [f":gray[:material/bolt:] {literal(effect.text)}" for effect in effects if not effect.is_warning]
    lines += [f":blue[:material/info:] {literal(remark)}" for remark in proposal.plan.remarks]
    if lines:
        with st.container(height=200 if len(lines) > _ROWS_IN_VIEW else "content", border=False):
            st.markdown("\\\n".join(lines))


def _only_adds(record: RecordPlan) -> bool:
    """A new record, a note or an email has no "before"."""
    edits = isinstance(OPERATIONS.get(record.operation), FieldUpdate)
    return not edits and all(change.before.raw in (None, "") for change in record.changes)


def _table(rows: list[dict[str, str]], *, plain: bool = False) -> None:
    if rows:
        height = _SCROLLING_HEIGHT if len(rows) > _ROWS_IN_VIEW else None
        st.table(
            rows,
            border="horizontal",
            hide_index=True,
            hide_header=plain,
            width="content" if plain else "stretch",
            height=height or "content",
        )


def _cells(change: Change, after: str) -> dict[str, str]:
    return {"Field": literal(change.label), "Before": literal(change.before.text), after: literal(change.after.text)}


def _argument_cells(change: Change) -> dict[str, str]:
    """Under "After", 40 points to add would read as a new balance of 40."""
    return {"Argument": literal(change.label), "Value sent": literal(change.after.text)}


def _title(record: RecordPlan, reach: Reach) -> str:
    link = f"&nbsp;[:material/open_in_new:](<{reach.rebased(record.link)}> 'Open in wp-admin')" if record.link else ""
    return literal(record.title) + link


def _result(result: RecordResult) -> str:
    return f"{record_badge(result.state)} {literal(result.detail)}"
