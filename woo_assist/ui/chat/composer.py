"""The message box, and sending."""

import streamlit as st

from woo_assist.commands.interpreter import COMMANDS
from woo_assist.errors import SignedOut, WooAssistError
from woo_assist.tickets.enquiry import is_ticket
from woo_assist.ui.chat import just_sent
from woo_assist.ui.chat.heading import show_heading
from woo_assist.ui.focus import focus_message_box
from woo_assist.ui.pasting import add_and_open
from woo_assist.ui.position import Position, go_to, wait_briefly
from woo_assist.ui.session import guarded, staff
from woo_assist.ui.text import literal

_BOXES, _FILLED, _REFUSAL, _COMMAND = "chat-boxes", "chat-filled", "chat-refusal", "chat-command"
_COMMAND_LABELS = {command.name: f"**{literal(command.usage)}** &nbsp;{command.description}" for command in COMMANDS}


def show_composer(position: Position, *, own: bool, why_not: str | None, model_off: str | None) -> None:
    with st.bottom, st.container(gap="xsmall"):
        with st.container(gap="xsmall", key="notices-composer"):
            if position.conversation and not own:
                owner = literal(position.conversation.owner)
                st.info(f"This is {owner}'s conversation. You can read it, but not add to it.", icon=":material/lock:")
            elif why_not:
                st.warning(literal(why_not), icon=":material/block:")
            if refusal := st.session_state.pop(_REFUSAL, None):
                st.error(literal(f"Not sent. {refusal}"), icon=":material/error:")
                just_sent.drawn_page().outlasts_a_turn = False
        with st.container(horizontal=True, vertical_alignment="center", key="chat-tools"):
            show_heading(position, own=own)
            if own and not why_not:
                _helpers(model_off)
            _show_stop(own=own)
        if own:
            _show_box(position, has_model=not model_off, disabled=bool(why_not), page_can_stay=not refusal)
            if st.session_state.pop(_FILLED, False):
                with st.container(key=f"notices-{_box()}"):  # A new element for each box, so that its script runs.
                    focus_message_box()


@st.fragment
def _show_box(position: Position, *, has_model: bool, disabled: bool, page_can_stay: bool) -> None:
    """A fragment, because the browser stops the page's timers once a whole run begins, even one that is cut short."""
    st.chat_input(
        "Ask about this store, or type a /command"
        if has_model
        else "Type a command, such as /order 1042, or paste a customer's message",
        key=_box(),
        disabled=disabled,
        on_submit=_send_typed,
        args=(position, has_model, page_can_stay),
    )


@st.fragment(key=just_sent.STOP_FRAGMENT)
def _show_stop(*, own: bool) -> None:
    if own and (turn_id := just_sent.drawn_page().running):
        with st.container(horizontal_alignment="right"):
            st.button(
                "Stop", key="chat-stop", icon=":material/stop_circle:", size="small", on_click=_stop, args=(turn_id,)
            )


@guarded
def send(position: Position, text: str, *, page_can_stay: bool = False) -> None:
    """A message that is not taken goes back into the box, with the cause above it."""
    conversation_id = position.conversation.id if position.conversation else None
    turn = None
    try:
        turn = staff().chat.send(position.store.slug, text, conversation=conversation_id)
    except SignedOut:
        raise
    except WooAssistError as error:
        st.session_state[_REFUSAL] = str(error)
        return
    finally:
        if turn is None:
            _put_in_box(text)
    go_to(position.store.slug, turn.conversation_id)
    if turn.model is None:
        wait_briefly(turn.conversation_id)
    just_sent.draw_if_there_is_room(turn, page_can_stay=page_can_stay)


def _helpers(model_off: str | None) -> None:
    st.menu_button(
        "Commands",
        _COMMAND_LABELS,
        key=_COMMAND,
        format_func=_COMMAND_LABELS.__getitem__,
        icon=":material/terminal:",
        type="tertiary",
        size="small",
        on_click=_start_command,
    )
    if model_off:
        with st.popover("No model", icon=":material/power_off:", type="tertiary", size="small", key="chat-no-model"):
            st.markdown(literal(model_off), width=380)


def _box() -> str:
    return f"chat-message-{st.session_state.get(_BOXES, 0)}"


def _put_in_box(text: str) -> None:
    """In a new box, since the browser does not always take text that is set on the one that was just sent from."""
    st.session_state[_BOXES] = st.session_state.get(_BOXES, 0) + 1
    st.session_state[_box()], st.session_state[_FILLED] = text, True


def _send_typed(position: Position, has_model: bool, page_can_stay: bool) -> None:
    text = st.session_state[_box()] or ""
    if is_ticket(text, has_model=has_model):
        _take_as_ticket(position, text)
    else:
        send(position, text, page_can_stay=page_can_stay)
    st.rerun()


@guarded
def _take_as_ticket(position: Position, text: str) -> None:
    try:
        add_and_open(text, position.store)
    except SignedOut:
        raise
    except WooAssistError as error:
        st.session_state[_REFUSAL] = str(error)
        _put_in_box(text)


@guarded
def _start_command() -> None:
    _put_in_box(f"{st.session_state[_COMMAND]} ")


@guarded
def _stop(turn_id: str) -> None:
    staff().chat.stop(turn_id)
