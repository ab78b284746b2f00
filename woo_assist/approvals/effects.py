"""A proposal's side effects in words: those to come while it waits, and afterwards only those that came about."""

from collections.abc import Sequence

from woo_assist.agent.plan import RecordPlan
from woo_assist.approvals.proposal import WAITING, Proposal, RecordState, State


def effect_lines(proposal: Proposal, *, as_planned: bool = False) -> list[str]:
    """`as_planned` gives all of them, whatever became of it."""
    records = proposal.plan.records
    if as_planned or proposal.state in (*WAITING, State.APPLYING):
        return _lines(records, len(records), "each one")

    def ended(*states: RecordState) -> list[RecordPlan]:
        return [record for record, result in zip(records, proposal.results, strict=True) if result.state in states]

    applied, doubtful = ended(RecordState.APPLIED), ended(RecordState.PARTLY_APPLIED, RecordState.UNKNOWN)
    certain = _lines(applied, len(records), "each one" if len(applied) == len(records) else "each one applied")
    return certain + [
        f"{line} (Only if it went through in full.)" for line in _lines(doubtful, len(records), "each one in doubt")
    ]


def _lines(records: Sequence[RecordPlan], planned: int, all_of_them: str) -> list[str]:
    """Each effect once, the most widely shared first."""
    holds_for: dict[str, list[str]] = {}
    for record in records:
        for effect in dict.fromkeys(record.effects):
            holds_for.setdefault(effect, []).append(record.entity)
    if planned == 1:
        return list(holds_for)
    return [
        f"For {all_of_them if len(entities) == len(records) > 1 else ', '.join(entities)}: {effect}"
        for effect, entities in sorted(holds_for.items(), key=lambda pair: -len(pair[1]))
    ]
