"""Planning with no turn around it: for a form, and again from a stored plan's own calls."""

import asyncio
from collections.abc import Collection, Sequence
from copy import deepcopy

from woo_assist.agent.plan import Call, Plan, RecordPlan
from woo_assist.agent.tools import Failure, ToolError
from woo_assist.agent.values import Link
from woo_assist.approvals.proposal import Proposal, RecordState
from woo_assist.errors import InvalidInput, Unavailable, WooAssistError
from woo_assist.tools.phrases import not_undone
from woo_assist.toolset import Toolset


class CannotPropose(InvalidInput):
    """A tool's refusal, with the wp-admin screen where a person can do it instead, if there is one."""

    def __init__(self, message: str, link: Link | None = None) -> None:
        super().__init__(message)
        self.link = link


async def plan_call(toolset: Toolset, call: Call) -> Plan:
    try:
        return await toolset.plan(call)
    except ToolError as error:
        raise _refusal(error) from error


async def plan_without(
    toolset: Toolset, proposal: Proposal, records: Collection[str], fields: Collection[tuple[str, str]]
) -> Plan:
    """`records` holds keys, and `fields` pairs of a key and a field."""
    plan = proposal.plan
    if not records and not fields:
        raise InvalidInput("Choose a field or a record to drop.")
    if unknown := set(records) - {record.key for record in plan.records}:
        raise InvalidInput(f"This proposal has no record {min(unknown)}.")
    droppable = {(record.key, change.field) for record in plan.records for change in record.changes if change.argument}
    if fixed := set(fields) - droppable:
        raise InvalidInput(f"This proposal has no field {min(fixed)[1]} that can be dropped by itself.")
    rest = [(record, _call_without(record, fields)) for record in plan.records if record.key not in records]
    calls = [(record, call) for record, call in rest if call]
    if not calls:
        raise InvalidInput("That would leave nothing to apply. Reject the proposal instead.")
    return await _plan_all(toolset, plan.tool, calls)


async def plan_afresh(toolset: Toolset, proposal: Proposal) -> Plan:
    """The records that were never written."""
    records = zip(proposal.plan.records, proposal.results, strict=True)
    calls = [(record, record.call) for record, result in records if not result.state.written]
    return await _plan_all(toolset, proposal.tool, calls)


async def plan_undo(toolset: Toolset, proposal: Proposal) -> Plan:
    records = zip(proposal.plan.records, proposal.results, strict=True)
    written = [record for record, result in records if result.state.written]
    plan = await _plan_all(toolset, proposal.tool, [(record, record.undo) for record in written if record.undo])
    lasting = [not_undone(what) for record in written for what in record.irreversible]
    lasting += [f"The change to {record.entity} cannot be undone." for record in written if not record.undo]
    partial = [
        f"The change to {result.entity} was only partly applied: {result.detail}"
        for result in proposal.results
        if result.state is RecordState.PARTLY_APPLIED
    ]
    remarks = (*partial, *_moved_since(written, plan), *dict.fromkeys(lasting), *plan.remarks)
    return plan.model_copy(update={"summary": f"Undo: {plan.summary}", "remarks": remarks})


def is_within(plan: Plan, confirmed: Plan) -> bool:
    """Whether it changes nothing that the person who confirmed the other did not see.

    Dropping a field can widen a change: a coupon without its email is one that anybody can use.
    """
    seen = {
        (record.key, change.field): (change.before.raw, change.after.raw)
        for record in confirmed.records
        for change in record.changes
    }
    return all(
        seen.get((record.key, change.field)) == (change.before.raw, change.after.raw)
        for record in plan.records
        for change in record.changes
    )


async def _plan_all(toolset: Toolset, kind: str, calls: Sequence[tuple[RecordPlan, Call]]) -> Plan:
    """One plan under the policy of `kind`, so that a bulk change never passes as single ones."""
    answers = await asyncio.gather(*(toolset.plan(call, kind=kind) for _, call in calls), return_exceptions=True)
    plans, refusals = [], []
    for (record, _), answer in zip(calls, answers, strict=True):
        if isinstance(answer, Plan):
            plans.append(answer)
        elif not isinstance(answer, ToolError):
            raise answer
        elif answer.result.failure is Failure.STORE:
            raise _refusal(answer)
        else:
            refusals.append((record, answer))
    if not plans:
        raise _refusal(refusals[0][1])
    remarks = [remark for plan in plans for remark in plan.remarks]
    remarks += [f"Left out {record.entity}: {error}" for record, error in refusals]
    more = len(plans) - 1
    return Plan(
        tool=kind,
        summary=plans[0].summary + (f", and {more} more {'change' if more == 1 else 'changes'}" if more else ""),
        records=tuple(record for plan in plans for record in plan.records),
        remarks=tuple(dict.fromkeys(remarks)),
    )


def _call_without(record: RecordPlan, fields: Collection[tuple[str, str]]) -> Call | None:
    """None if no change is left."""
    paths = {change.argument for change in record.changes if change.argument}
    dropped = {change.argument for change in record.changes if change.argument and (record.key, change.field) in fields}
    if dropped and dropped == paths:
        return None
    arguments = deepcopy(record.call.arguments)
    for path in dropped:
        *parents, name = path.split(".")
        holder = arguments
        for parent in parents:
            holder = holder[parent]
        del holder[name]
    return Call(tool=record.call.tool, arguments=arguments)


def _moved_since(written: Sequence[RecordPlan], undo: Plan) -> list[str]:
    left = {(record.key, change.field): change.after for record in written for change in record.changes}
    return [
        f"{change.label} of {record.entity} was to be {then.text} after the change being undone, and is now "
        f"{change.before.text}."
        for record in undo.records
        for change in record.changes
        if (then := left.get((record.key, change.field))) and then.raw != change.before.raw
    ]


def _refusal(error: ToolError) -> WooAssistError:
    if error.result.failure is Failure.STORE:
        return Unavailable(str(error))
    return CannotPropose(str(error), error.result.link)
