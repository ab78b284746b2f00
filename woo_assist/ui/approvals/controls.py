"""The buttons of one proposal. Each is keyed by the proposal's id, and acts on that id alone."""

from collections.abc import Callable, Iterable

import streamlit as st

from woo_assist.approvals.actions import MAX_REASON, MAX_TICKET, ApprovalActions
from woo_assist.approvals.proposal import SAYING_YES, Action, Proposal, State
from woo_assist.approvals.settling import Finding
from woo_assist.errors import InvalidInput
from woo_assist.ui.edits import Changes, Edits
from woo_assist.ui.session import actor, guarded, notify, staff
from woo_assist.ui.text import literal

PATIENCE = 0.7
"""Seconds that a click waits for its result. After that the proposal is drawn as being applied."""
_ACTED_ON = "approvals.acted_on"
_YES = {Action.CONFIRM: "Confirm on", Action.SEND_FOR_REVIEW: "Confirm for review on", Action.APPROVE: "Approve on"}


def acted_on() -> set[str]:
    """The proposals on which this tab has pressed a button."""
    ids: set[str] = st.session_state.setdefault(_ACTED_ON, set())
    return ids


def is_held_up(proposal: Proposal) -> bool:
    """What stands in the way of applying it does not stop its being sent for review."""
    return proposal.obstacle is not None and Action.SEND_FOR_REVIEW not in proposal.actions


def ask_review_reason(key: str) -> None:
    st.text_input(
        "Reason, for the approver",
        key=f"{key}-why",
        max_chars=MAX_REASON,
        placeholder="Optional: why this is needed",
        autocomplete="off",
        persist_state="session",
    )


def review_reason(key: str) -> str:
    return str(st.session_state.get(f"{key}-why", ""))


def show_controls(proposal: Proposal, key: str, *, one_of_several: bool = False) -> None:
    """Drawn into the caller's row."""
    id, actions = proposal.id, proposal.actions
    for yes in actions & SAYING_YES:
        st.button(
            f"{'Only this one: ' * one_of_several}{_YES[yes]} {literal(proposal.store_name)}",
            key=f"{key}-approve",
            type="secondary" if one_of_several else "primary",
            icon=":material/check:",
            disabled=is_held_up(proposal),
            on_click=_act,
            args=(id, lambda actions: actions.approve(id, reason=review_reason(key), wait_seconds=PATIENCE)),
        )
    if Action.REJECT in actions:
        _reject(id, key, with_reason=proposal.requester != actor().name)
    if Action.DROP in actions:
        _drop(proposal, key)
    if Action.SETTLE in actions:
        _button("Look again", f"{key}-look", "refresh", id, lambda actions: _look_again(actions, id))
        _settle(proposal, key, "applied", "It went through")
        _settle(proposal, key, "failed", "It did not go through")
    if Action.PROPOSE_AGAIN in actions:
        label = "Propose the rest again" if proposal.state is State.PARTLY_APPLIED else "Propose again"
        _button(label, f"{key}-again", "refresh", id, lambda actions: actions.propose_again(id))
    if Action.TAKE_OFFER in actions and (offer := proposal.offers[0].offer):
        _button(offer.label, f"{key}-offer", "arrow_forward", id, lambda actions: actions.take_offer(id))
    if Action.UNDO in actions:
        _button("Propose undo", f"{key}-undo", "undo", id, lambda actions: actions.undo(id))


def show_ticket(proposal: Proposal, key: str) -> None:
    def save(changes: Changes) -> str:
        staff().approvals.set_ticket(proposal.id, changes["ticket"])
        return "The ticket reference is saved."

    edits = Edits(f"{key}-ticket")
    with (
        st.popover("Ticket", icon=":material/sell:", type="tertiary", key=f"{key}-ticket-popover"),
        st.form(f"{key}-ticket-form", border=False),
    ):
        edits.add(st.text_input, "ticket", "Ticket reference", proposal.ticket, max_chars=MAX_TICKET)
        edits.save_button(save)


@guarded
def _act(id: str, action: Callable[[ApprovalActions], object]) -> None:
    acted_on().add(id)
    action(staff().approvals)
    # The whole page, for the count in the navigation.
    st.rerun()


def _button(label: str, key: str, icon: str, id: str, action: Callable[[ApprovalActions], object]) -> None:
    st.button(label, key=key, icon=f":material/{icon}:", on_click=_act, args=(id, action))


def _reject(id: str, key: str, *, with_reason: bool) -> None:
    """People who turn down their own request owe nobody a reason."""
    field = f"{key}-reason"
    args = (id, lambda actions: actions.reject(id, st.session_state.get(field, "")))
    if not with_reason:
        st.button("Reject", key=f"{key}-reject", on_click=_act, args=args)
        return
    with st.popover("Reject", key=f"{field}-popover"), st.form(f"{field}-form", border=False):
        st.text_input("Reason, for the person who asked", max_chars=MAX_REASON, key=field, placeholder="Optional")
        st.form_submit_button("Reject this change", key=f"{key}-reject", on_click=_act, args=args)


def _drop(proposal: Proposal, key: str) -> None:
    parts, field = dict(_parts(proposal)), f"{key}-parts"

    def drop(actions: ApprovalActions) -> None:
        chosen = st.session_state[field]
        if not chosen:
            raise InvalidInput("Choose what to leave out first.")
        whole = [record for record, name in chosen if not name]
        actions.drop(proposal.id, records=whole, fields=[(record, name) for record, name in chosen if name])

    with (
        st.popover("Leave out", key=f"{field}-popover"),
        st.form(f"{field}-form", border=False, width=460),
    ):
        st.caption("The rest is planned again, and you see its preview before anything is applied.")
        # Side by side, since the list stays open after a choice and covers what is below it.
        with st.container(horizontal=True, wrap=False, vertical_alignment="bottom", gap="xsmall"):
            st.multiselect("What to leave out", list(parts), format_func=parts.__getitem__, key=field, select_all=False)
            st.form_submit_button("Preview the rest", key=f"{key}-drop", on_click=_act, args=(proposal.id, drop))


def _parts(proposal: Proposal) -> Iterable[tuple[tuple[str, str], str]]:
    """A record's key and a field, or "" for the whole record, with its name."""
    several = len(proposal.plan.records) > 1
    for record in proposal.plan.records:
        if several:
            yield (record.key, ""), record.entity
        fields = [change for change in record.changes if change.argument]
        if len({change.argument for change in fields}) > 1:
            for change in fields:
                yield (record.key, change.field), f"{change.label} of {record.entity}" if several else change.label


def _settle(proposal: Proposal, key: str, outcome: Finding, label: str) -> None:
    """Keyed by the reading, so that a new one closes it and no click carries over."""
    id, seen = proposal.id, proposal.reading
    key = f"{key}-{seen}-{outcome}"
    with st.popover(label, key=f"{key}-popover"):
        st.markdown("Check the record in wp-admin first. Settling does not send the change again.")
        _button(f"Settle as {outcome}", key, "gavel", id, lambda actions: actions.settle(id, outcome, seen=seen))


def _look_again(actions: ApprovalActions, id: str) -> None:
    if actions.look_again(id).state is State.UNKNOWN:
        notify("The store was read again, and the outcome is still unknown.", icon="help")
