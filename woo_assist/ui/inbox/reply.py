"""A ticket's reply, what stands in its way, and the one button that finishes the ticket."""

from collections.abc import Callable
from zlib import crc32

import streamlit as st

from woo_assist.access.actor import Role
from woo_assist.approvals.proposal import Action, State
from woo_assist.db.tables.inbox import ReplyState
from woo_assist.errors import Conflict
from woo_assist.phrases import counted
from woo_assist.stores.rules import title_of
from woo_assist.tickets.inbox import InboxActions
from woo_assist.tickets.ticket import Ticket
from woo_assist.tickets.wording import Gap
from woo_assist.tickets.writing import language_name
from woo_assist.ui.approvals.controls import ask_review_reason, is_held_up, review_reason
from woo_assist.ui.inbox.messages import ask_for_sender
from woo_assist.ui.inbox.moving import act, act_and_go_on
from woo_assist.ui.session import actor, guarded, staff
from woo_assist.ui.text import literal
from woo_assist.ui.text_areas import enable_text_area_scripts

_REWRITES = "inbox-rewrites"
"""Counts the times that a button has replaced the text, since the box follows only under a new key."""
_IN_BOX = "inbox-in-box"
"""The ticket, the key of this tab's box, and the stored text that the box last agreed with."""
_PATIENCE = 10
"""Seconds that the click waits for the changes. After that they go on, and the page follows them."""
_FIXED = {
    ReplyState.APPROVED: "Approved by {by}. It goes to {to} once the changes have applied.",
    ReplyState.SENDING: "It is being sent to {to}.",
    ReplyState.UNKNOWN: "It is not known whether this reached {to}. It will not be sent again by itself.",
    ReplyState.SENT: "Sent to {to}. Approved by {by}.",
    ReplyState.COPIED: "Copied by {by}.",
}
_TO_BE_SENT = "Approved by {by}. It is waiting to be sent to {to}. Nothing is sent while writes are paused."


def show_reply(ticket: Ticket, *, can_edit: bool, is_mine: bool) -> None:
    reply = ticket.reply
    if not (can_edit and reply.state is ReplyState.DRAFT):
        st.session_state.pop(_IN_BOX, None)
    st.caption(f"**Reply**{f' to {literal(reply.recipient)}' if reply.recipient else ''}")
    if can_edit and reply.state is ReplyState.DRAFT:
        _show_draft(ticket.id, ticket.version)
        return
    if reply.state is not ReplyState.DRAFT:
        is_sample = ticket.channel == "sample" and reply.state is ReplyState.SENT
        said = "Approved by {by}. This is a sample, so it went nowhere." if is_sample else _FIXED[reply.state]
        said = _TO_BE_SENT if reply.state is ReplyState.APPROVED and not reply.open_changes else said
        has_gone = reply.state in (ReplyState.SENT, ReplyState.COPIED)
        alert = st.warning if reply.state is ReplyState.UNKNOWN else st.success if has_gone else st.info
        alert(literal(said.format(by=reply.approved_by, to=reply.recipient)))
    if reply.state is ReplyState.UNKNOWN:
        _show_settling(ticket)
    for why in reply.open_changes:
        st.caption(literal(why))
    if reply.sent_at:
        st.code(reply.text, language=None, wrap_lines=True)
    elif reply.text:
        st.container(border=True).text(reply.text)
    else:
        st.caption("There is no reply.")
    if (
        is_mine
        and ticket.waiting_for in ("review", "sending")
        and reply.state in (ReplyState.DRAFT, ReplyState.APPROVED)
    ):
        _small("Change the reply", "reopen-reply", "edit", lambda inbox: inbox.set_state(ticket.id, "open"))


def _show_settling(ticket: Ticket) -> None:
    st.caption(literal(f"{ticket.reply.detail} Look in your mail provider's log, or ask the customer."))
    if not actor().at_least(Role.AGENT):
        return
    settle = guarded(staff().replies_by_mail.settle)
    with st.container(horizontal=True, gap="xsmall"):
        for label, went in (("It went", True), ("It did not go", False)):
            st.button(label, key=f"reply-went-{went}", on_click=settle, args=(ticket.id,), kwargs={"went": went})


@st.fragment
@guarded
def _show_draft(id: str, drawn: str) -> None:
    """A fragment, so that a pause in typing does not draw the whole page."""
    ticket = staff().inbox.get(id)
    if ticket.version != drawn:
        st.rerun()
    reply = ticket.reply
    if is_typed_elsewhere(ticket):
        st.session_state[_REWRITES] = st.session_state.get(_REWRITES, 0) + 1
    key = f"reply-{id}-{crc32(reply.prepared.encode())}-{st.session_state.get(_REWRITES, 0)}"
    st.session_state[_IN_BOX] = id, key, reply.text
    with st.container(key="reply-notices", gap="xsmall"):
        for notice in filter(None, [reply.detail, *ticket.notices]):
            st.warning(literal(notice))
    with st.container(key=f"copy-from-{id}", gap="xsmall"):
        with st.container(key=f"live-{key}"):
            st.text_area(
                "Reply",
                reply.text,
                "content",
                key=key,
                label_visibility="collapsed",
                placeholder="Pick what the customer asks for, and the reply is written for you.",
                on_change=_keep_typed,
                args=(id, key, reply.prepared),
            )
        with st.container(gap="xsmall"):
            _show_obstacles(ticket)
        _show_button(ticket, key)
        enable_text_area_scripts()
    _show_helpers(ticket)


@guarded
def _keep_typed(id: str, key: str, prepared: str) -> None:
    kept = staff().inbox.type_reply(id, st.session_state[key], over=prepared)
    st.session_state[_IN_BOX] = id, key, kept.reply.text


def is_typed_elsewhere(ticket: Ticket) -> bool:
    """Whether the stored text has changed other than in this tab's box, as from a second tab."""
    id, key, text = st.session_state.get(_IN_BOX, ("", "", ""))
    return bool(id == ticket.id and ticket.reply.text not in (text, st.session_state.get(key)))


def _show_obstacles(ticket: Ticket) -> None:
    id, reply = ticket.id, ticket.reply
    if reply.obstacles and (reply.text or ticket.needs_planning):
        st.info("\\\n".join(map(literal, reply.obstacles)))
    if ticket.needs_planning:
        st.button("Plan it again", key="reply-plan", on_click=act, args=(lambda inbox: inbox.prepare(id),))
    if reply.is_outdated:
        with st.container(horizontal=True, gap="xsmall"):
            keep = lambda inbox: inbox.type_reply(id, reply.text, over=reply.prepared)  # noqa: E731
            st.button("My text is still true", key=f"reply-keep-{id}-{ticket.version}", on_click=act, args=(keep,))
            st.popover("The prepared reply", key="reply-prepared").text(reply.prepared)
    if reply.needs_sender_check and reply.recipient:
        st.button(
            f"My helpdesk or mail program shows {literal(reply.recipient)} as the sender",
            key=f"reply-check-{id}-{ticket.version}-approve",
            icon=":material/person_check:",
            wrap=True,
            on_click=act,
            args=(lambda inbox: inbox.check_sender(id, reply.recipient),),
        )
    elif reply.needs_sender_check:
        ask_for_sender(ticket, "reply")


def _show_button(ticket: Ticket, text_key: str) -> None:
    id, reply, store = ticket.id, ticket.reply, literal(ticket.store_name)
    pending = [each for each in ticket.proposals if each.state is State.PENDING and not each.queued_by]
    for_review = any(Action.SEND_FOR_REVIEW in each.actions for each in pending)
    changes = counted(len(pending), "change")
    is_stuck = ticket.needs_planning or all(map(is_held_up, pending))

    def approve(inbox: InboxActions) -> Ticket:
        if (now := inbox.get(id)).version == ticket.version and is_typed_elsewhere(now):
            raise Conflict("Nothing was approved, because the reply was changed in another tab. Read it again.")
        text, reason = st.session_state[text_key], review_reason(id)
        return inbox.approve(id, seen=ticket.version, text=text, reason=reason, wait_seconds=_PATIENCE)

    def confirm(inbox: InboxActions) -> Ticket:
        return inbox.confirm(id, seen=ticket.version, reason=review_reason(id), wait_seconds=_PATIENCE)

    if len(pending) > 1:
        # The last previews can be below the edge of the window.
        st.caption("\\\n".join(f"{number}\\. {literal(each.plan.summary)}" for number, each in enumerate(pending, 1)))
    if for_review:
        ask_review_reason(id)
    if pending and (reply.obstacles or not ticket.by_mail):
        label = f"Confirm {changes}{' for review' * for_review} on {store}"
        _main(ticket, label, "confirm", "check", confirm, disabled=is_stuck)
        st.caption(f"The reply can be {'sent' if ticket.by_mail else 'copied'} once all of it has applied.")
    elif ticket.by_mail:
        label = f"Approve {changes} on {store}, and send" if pending else "Approve and send"
        label = f"Approve the reply, and send {changes} on {store} for review" if for_review else label
        _main(ticket, label, "approve", "send", approve, disabled=bool(reply.obstacles) or bool(pending and is_stuck))
        if for_review or (reply.open_changes and not pending):
            st.caption("The reply goes only once the changes have applied.")
    else:
        _main(ticket, "Copy the reply, and finish", "copy", "content_copy", approve, disabled=bool(reply.blocked_by))
        for why in reply.open_changes:
            st.caption(literal(why))


def _main(
    ticket: Ticket, label: str, name: str, icon: str, action: Callable[[InboxActions], Ticket], *, disabled: bool
) -> None:
    # The key names what is approved, so that a late click cannot land on the next ticket or on another plan. With
    # "-approve" at its end, a button that has just appeared also ignores the second half of a double click.
    key = f"{'copy-button' if name == 'copy' else name}-{ticket.id}-{ticket.version}-approve"
    st.button(
        label,
        key=key,
        icon=f":material/{icon}:",
        type="primary",
        width="stretch",
        wrap=True,
        disabled=disabled,
        on_click=act_and_go_on,
        args=(action,),
    )


def _show_helpers(ticket: Ticket) -> None:
    id, reply, work = ticket.id, ticket.reply, ticket.work
    has_model, letters = not staff().models.why_off(), staff().inbox.saved_replies(id)
    language = ticket.reading.language if ticket.reading else ""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        for gap in (each for each in reply.gaps if each.rule):
            _ask_for_rule(ticket, gap)
        if work.resolution and work.resolution.asks_for_photo:
            seen = lambda inbox: inbox.give_rule(id, "photo_wanted", "no")  # noqa: E731
            _small("I have seen a photo, or need none", "photo", "photo_camera", seen)
        if has_model and reply.text and language and language != reply.language[:2] and not work.translation:
            label = f"Translate into {literal(language_name(language))}"
            _small(label, "translate", "translate", lambda inbox: inbox.translate(id))
        if has_model and work.resolution and any(dict(work.resolution.sources).values()) and not work.answer:
            _small("Let the model answer", "answer", "auto_awesome", lambda inbox: inbox.answer_question(id))
        if work.translation:
            st.popover("Before translating", key="reply-original", type="tertiary", size="small").text(
                work.translated_from
            )
        if letters:
            use = lambda inbox: inbox.type_reply(id, letters[st.session_state["reply-saved"]])  # noqa: E731
            is_own = reply.is_typed and reply.text not in letters.values()
            _replacing("Replace my text with" if is_own else "Saved replies", list(letters), "reply-saved", use)
        if reply.is_typed and reply.prepared:
            back = lambda inbox: inbox.type_reply(id, reply.prepared)  # noqa: E731
            _replacing("Use the prepared reply", ["Discard my text"], "reply-reset", back)
    for source in work.answer.sources if work.answer else ():
        st.caption(literal(f"From the policies: {source.text}"))


def _ask_for_rule(ticket: Ticket, gap: Gap) -> None:
    rule = gap.rule or ""
    key = f"rule-{ticket.id}-{rule}"

    def use(inbox: InboxActions) -> None:
        value = st.session_state[key]
        if st.session_state.get(f"{key}-save"):
            staff().stores.set_rules(ticket.store, {rule: value})
        inbox.give_rule(ticket.id, rule, value)
        if ticket.reply.is_typed:
            inbox.type_reply(ticket.id, ticket.reply.text.replace(gap.marker, value.strip()))

    with st.popover(f"Fill in: {literal(gap.label)}", key=f"{key}-popover"), st.form(f"{key}-form", border=False):
        st.text_area(title_of(rule), key=key, height=90, width=320)
        if actor().at_least(Role.ADMIN):
            st.checkbox(f"Save it as a rule of {literal(ticket.store_name)}", True, key=f"{key}-save")
        st.form_submit_button("Use it", key=f"{key}-use", on_click=_rewrite, args=(use,))


def _replacing(label: str, options: list[str], key: str, action: Callable[[InboxActions], object]) -> None:
    st.menu_button(
        label, options, key=key, format_func=literal, type="tertiary", size="small", on_click=_rewrite, args=(action,)
    )


def _small(label: str, name: str, icon: str, action: Callable[[InboxActions], object]) -> None:
    st.button(
        label,
        key=f"reply-{name}",
        icon=f":material/{icon}:",
        type="tertiary",
        size="small",
        on_click=_rewrite,
        args=(action,),
    )


def _rewrite(action: Callable[[InboxActions], object]) -> None:
    st.session_state[_REWRITES] = st.session_state.get(_REWRITES, 0) + 1
    act(action)
