"""A ticket's messages with their photos, the replies that have gone, and who the sender is."""

from functools import partial

import streamlit as st

from woo_assist.cards.markup import dotted
from woo_assist.db.tables.inbox import ReplyState
from woo_assist.stores.store import Store
from woo_assist.tickets.inbox import InboxActions
from woo_assist.tickets.message import Mail
from woo_assist.tickets.ticket import AttachedFile, Ticket, TicketMessage, TicketReply
from woo_assist.ui.inbox.moving import act
from woo_assist.ui.inbox.photos import reduced
from woo_assist.ui.session import staff
from woo_assist.ui.text import literal
from woo_assist.woo.store_time import zoned_text

_PHOTOS = 6
_CHECKERS = {"(mailbox)": "the mail server", "(helpdesk)": "the helpdesk"}


def show_messages(ticket: Ticket, store: Store, *, can_edit: bool) -> None:
    """The one to answer is in view, with its sender. Anyone can add an automatic mail, so those stand below that."""
    st.caption("**Message**")
    last = ticket.newest
    earlier = [each for each in ticket.messages if each.number < last.number]
    replies = [reply for reply in ticket.earlier_replies if reply.id != ticket.reply.id]
    if earlier:
        with st.expander(f"Earlier messages ({len(earlier)})", key=f"earlier-{ticket.id}", type="compact"):
            for message in earlier:
                _show_message(ticket, message, store)
                for reply in (each for each in replies if each.answers == message.number):
                    _show_gone(reply, store)
    _show_message(ticket, last, store)
    for reply in (each for each in replies if each.answers == last.number):
        with st.expander("An earlier reply", key=f"earlier-{reply.id}", type="compact"):
            _show_gone(reply, store)
    _show_sender(ticket, can_edit=can_edit)
    for message in (each for each in ticket.messages if each.number > last.number):
        _show_message(ticket, message, store)


def _show_message(ticket: Ticket, message: TicketMessage, store: Store) -> None:
    with st.container(key=f"customer-wrote-{ticket.id}-{message.number}", gap="xxsmall"):
        st.caption(literal(dotted(message.sender_name, message.sender, zoned_text(message.received_at, store.zone))))
        if message.automatic:
            st.markdown(":orange-badge[Automatic mail, not checked]")
        elif ticket.sender_checked and not message.checked_by:
            st.markdown(":orange-badge[Not checked]")
        if message.text:
            mail = Mail.of(message.text)
            # The headers are left out only where the line above says the same.
            st.text(mail.body if mail.body and mail.author == mail.reply_to == message.sender else message.text)
        else:
            st.caption("This ticket came by a helpdesk's link. The message is in the helpdesk.")
        with st.container(horizontal=True, gap="xsmall"):
            photos = [file for file in message.files if file.content_type.startswith("image/")][:_PHOTOS]
            for file in photos:
                with st.container(width=130, gap="xxsmall"):
                    _show_photo(ticket.id, file)
                    _offer_file(ticket.id, file)
        with st.container(horizontal=True, gap="xsmall"):
            for file in (each for each in message.files if each not in photos):
                _offer_file(ticket.id, file)


def _show_photo(id: str, file: AttachedFile) -> None:
    if photo := reduced(staff().inbox.attachment(id, file.id).content):
        st.image(photo, width="stretch")
    else:
        st.caption("This picture cannot be shown.")


def _offer_file(id: str, file: AttachedFile) -> None:
    inbox = staff().inbox
    st.download_button(
        literal(file.name[-40:]),
        lambda: inbox.attachment(id, file.id).content,
        file.name,
        "application/octet-stream",
        key=f"file-{file.id}",
        icon=":material/download:",
        type="tertiary",
        on_click="ignore",
    )


def _show_gone(reply: TicketReply, store: Store) -> None:
    how = "Copied" if reply.state is ReplyState.COPIED else "Approved"
    with st.container(border=True, gap="xxsmall"):
        st.caption(
            literal(
                dotted(f"{how} by {reply.approved_by}", zoned_text(reply.sent_at, store.zone) if reply.sent_at else "")
            )
        )
        st.text(reply.text)


def _show_sender(ticket: Ticket, *, can_edit: bool) -> None:
    newest = ticket.newest
    if ticket.sender == "other":
        overruled = f" {ticket.overruled_by} has decided to act for them." if ticket.overruled_by else ""
        st.error(literal(f"The sender is not the buyer, {ticket.buyer}.{overruled}"), icon=":material/person_alert:")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if ticket.sender == "buyer":
            st.markdown(":green-badge[:material/person_check: The buyer's address]", width="content")
        if newest.checked_by:
            st.caption(literal(f"Checked by {_CHECKERS.get(newest.checked_by, newest.checked_by)}"), width="content")
        else:
            st.markdown(f":orange-badge[{'Not checked' if newest.sender else 'Sender unknown'}]", width="content")
        if can_edit and ticket.sender == "other" and not ticket.overruled_by:
            st.button(
                "Act for them anyway",
                key=f"overrule-{ticket.id}-{ticket.version}",
                size="small",
                help="For someone who may speak for the buyer, such as a gift's recipient. The reply then tells them "
                "about the order.",
                on_click=act,
                args=(partial(InboxActions.overrule, id=ticket.id),),
            )
        if can_edit:
            with st.popover(
                "Set the sender", type="tertiary", size="small", key=f"sender-{newest.sender}-{newest.checked_by}"
            ):
                ask_for_sender(ticket, "set")


def ask_for_sender(ticket: Ticket, name: str) -> None:
    key = f"sender-{name}-{ticket.id}"
    with st.form(f"{key}-form", border=False):
        label = "The sender that your helpdesk or mail program shows"
        st.text_input(
            label, ticket.newest.sender, key=key, autocomplete="off", placeholder="Never from the message's text"
        )
        check = lambda inbox: inbox.check_sender(ticket.id, st.session_state[key])  # noqa: E731
        st.form_submit_button("I have checked this", key=f"{key}-save", on_click=act, args=(check,))
