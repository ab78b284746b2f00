"""A proposal's state, history and time left, in the words of the screen."""

import math
from datetime import datetime

from woo_assist.approvals.proposal import WAITING, Proposal, RecordState, State
from woo_assist.woo.store_time import zoned_text

STATES: dict[State, tuple[str, str, str]] = {
    # state: (label, colour, icon)
    State.UNKNOWN: ("Outcome unknown", "red", "help"),
    State.PENDING: ("To confirm", "violet", "pending"),
    State.AWAITING_REVIEW: ("To review", "blue", "rate_review"),
    State.APPLYING: ("Applying", "blue", "sync"),
    State.APPLIED: ("Applied", "green", "check_circle"),
    State.PARTLY_APPLIED: ("Partly applied", "orange", "incomplete_circle"),
    State.FAILED: ("Failed", "red", "error"),
    State.STALE: ("Stale", "orange", "update"),
    State.REJECTED: ("Rejected", "gray", "block"),
    State.WITHDRAWN: ("Withdrawn", "gray", "undo"),
    State.EXPIRED: ("Expired", "gray", "timer_off"),
}
_QUEUED = ("Queued", "blue", "hourglass_top")
_REPLACED = ("Replaced", "gray", "swap_horiz")


def state_badge(proposal: Proposal) -> str:
    label, colour, icon = (
        _REPLACED if proposal.is_cut_down else _QUEUED if proposal.queued_by else STATES[proposal.state]
    )
    return f":{colour}-badge[:material/{icon}: {label}]"


def record_badge(state: RecordState) -> str:
    label, colour, _ = ("Not sent", "gray", "") if state is RecordState.NOT_SENT else STATES[State(state)]
    return f":{colour}-badge[{label}]"


def asked(proposal: Proposal) -> str:
    ticket = [f"Ticket {proposal.ticket}"] if proposal.ticket else []
    return " · ".join(
        [proposal.store_name, f"Asked by {proposal.requester}, {_moment(proposal, proposal.created_at)}", *ticket]
    )


def status(proposal: Proposal) -> str:
    """One line: what it waits for, or who decided."""
    if proposal.queued_by:
        return f"{proposal.queued_by} has approved it. It is sent after the changes before it. Nothing has changed yet."
    if proposal.state in WAITING:
        reviewer = "a second person" if proposal.two_person else "an approver"
        awaited = f"{proposal.requester} to confirm" if proposal.state is State.PENDING else f"{reviewer} to review"
        return f"{time_left(proposal.seconds_left)} left for {awaited}. Nothing has changed yet."
    if proposal.state is State.EXPIRED:
        return f"Expired {_moment(proposal, proposal.expires_at)}"
    if proposal.decided_at is None:
        # It went stale while it waited, or a restore put it in doubt.
        if proposal.closed_at is None:
            return "In doubt since a backup was restored"
        return f"{'Closed' if proposal.state is State.STALE else 'Settled'} {_moment(proposal, proposal.closed_at)}"
    if proposal.state is State.REJECTED:
        verb = "Replaced" if proposal.is_cut_down else "Rejected"
    elif proposal.state is State.WITHDRAWN:
        verb = "Withdrawn"
    else:
        verb = "Confirmed" if proposal.decided_by == proposal.requester else "Approved"
    return f"{verb} by {proposal.decided_by}, {_moment(proposal, proposal.decided_at)}"


def last_read(proposal: Proposal) -> str:
    """When the store was read, for a write whose answer was lost."""
    when = f"The store was last read on {_moment(proposal, proposal.read_at)}." if proposal.read_at else ""
    if proposal.is_watched:
        return f"The console keeps reading the store in case the request still arrives. {when}".strip()
    return (when or "The console has not read the store since.") if proposal.state is State.UNKNOWN else ""


def time_left(seconds: float) -> str:
    minutes = math.ceil(seconds / 60)
    return f"{minutes} min" if minutes < 120 else f"{round(minutes / 60)} hours"


def _moment(proposal: Proposal, moment: datetime) -> str:
    return zoned_text(moment, proposal.zone)
