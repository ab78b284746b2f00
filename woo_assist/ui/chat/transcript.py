"""The last turns of a conversation, and following the one that runs."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from woo_assist.cards.base import Card
from woo_assist.conversations.transcript import Conversation, Turn
from woo_assist.tickets.search import Reach
from woo_assist.tickets.ticket import Ticket
from woo_assist.ui.cards.place import Place
from woo_assist.ui.cards.watch import Watch
from woo_assist.ui.chat import just_sent
from woo_assist.ui.chat.answer import records_of, show_if_outdated, show_records, show_store_state, show_words
from woo_assist.ui.chat.closing import answerer, show_closing
from woo_assist.ui.chat.sequence import find_sequences, show_sequence
from woo_assist.ui.polling import look
from woo_assist.ui.position import Position
from woo_assist.ui.reveal import reveal
from woo_assist.ui.session import guarded, page, staff
from woo_assist.values import Reference

TURNS_DRAWN = 5
MORE_TURNS = 10
_FOLLOW_SECONDS = 0.25
_RECORDS_SECONDS = 0.5


def show_transcript(position: Position, conversation: Conversation, reach: Reach, *, own: bool) -> None:
    drawn = f"chat-drawn-{conversation.id}"
    turns = staff().chat.turns(conversation.id, last=st.session_state.get(drawn, TURNS_DRAWN))
    if ticket := staff().chat.ticket(conversation.id):
        _show_ticket(ticket)
    with st.container(horizontal_alignment="center"):
        if turns and (earlier := turns[0].number - 1):
            st.button(
                f"Show earlier ({earlier:,})",
                key="chat-earlier",
                icon=":material/expand_less:",
                type="tertiary",
                on_click=st.session_state.update,
                args=({drawn: len(turns) + MORE_TURNS},),
            )
    in_view = {reference for turn in turns for card in turn.cards for reference in card.records()}
    changed = staff().approvals.last_changed(conversation.store, in_view) if in_view else {}
    watch, usable = Watch(), own and not reach.why_not
    # A ticket's changes are confirmed in the inbox, beside its reply.
    sequences = find_sequences(conversation) if usable and not ticket else []

    def show_turn(turn: Turn, *, is_latest: bool) -> None:
        has_ended = turn.outcome is not None
        place = Place(
            key=turn.id,
            store=position.store,
            reach=reach,
            watch=watch,
            changed=changed,
            since=turn.started_at,
            read=partial(_read, turn.id) if usable and has_ended else None,
            on_open=partial(_note_opened, turn.id),
            conversation_id=conversation.id,
            turn_id=turn.id,
            drawn_below=frozenset(proposal.id for sequence in sequences for proposal in sequence),
            proposal_ids=frozenset(proposal.id for proposal in turn.proposals),
            in_ticket=ticket is not None,
        )
        with st.container(key=f"turn-{turn.id}", gap="xsmall"):
            if is_latest:
                reveal()
            else:
                st.empty()  # Or all that follows would move up one place, and be drawn again.
            with st.container(horizontal_alignment="right"), st.container(key=f"asked-{turn.id}", width="content"):
                st.text(turn.question)
            with st.container(gap="xsmall"):
                if has_ended:
                    show_words(turn)
                    show_store_state(turn)
                    show_if_outdated(turn, place)
                else:
                    _follow(turn)
            if has_ended or turn.proposals:
                with st.container(gap="xsmall"):  # Where the fragment's was, or its cards would be drawn again.
                    show_records(turn, place, is_latest=is_latest)
            else:
                _follow_records(turn.id, place)
            if has_ended:
                show_closing(turn, position, own=own, can_send=usable and is_latest)
            else:
                st.caption(answerer(turn, position.store))

    for turn in turns:
        show_turn(turn, is_latest=turn is turns[-1])
    for sequence in sequences:
        watch.add(sequence)
        show_sequence(sequence, conversation)
    watch.start()
    if conversation.running_turn and all(turn.outcome for turn in turns):
        st.rerun()  # It ended during this run, after Stop was drawn.
    if not (conversation.running_turn or sequences):
        _show_just_sent(partial(show_turn, is_latest=True))
        just_sent.make_room(conversation.id)


def _show_ticket(ticket: Ticket) -> None:
    with st.container(key=f"customer-wrote-{ticket.id}", gap=None):
        st.caption(":material/mail: The customer wrote this. What you propose here joins the ticket's changes.")
        st.text(ticket.newest.text)
        back = {"ticket": ticket.id}
        st.page_link(page("inbox"), label="Back to the ticket", icon=":material/arrow_back:", query_params=back)


@st.fragment(key=just_sent.TURN_FRAGMENT)
def _show_just_sent(show_turn: Callable[[Turn], None]) -> None:
    @guarded
    def show(turn_id: str) -> None:
        turn = staff().chat.turn(turn_id)
        if turn.outcome is not None or turn.proposals:
            st.rerun()
        with st.container(key="just-sent"):
            show_turn(turn)

    if turn_id := just_sent.turn_id():
        show(turn_id)


@st.fragment(run_every=_FOLLOW_SECONDS)
@guarded
def _follow(drawn: Turn) -> None:
    """Draws the words as they come. Proposals, and all beside them, are left to the page, out of polling's way."""
    look(partial(staff().chat.progress, drawn.id), is_current=lambda progress: progress.is_current())
    turn = staff().chat.turn(drawn.id)
    if turn.outcome is not None or (turn.proposals and records_of(turn) != records_of(drawn)):
        st.rerun()
    show_words(turn)
    if not any(step.status == "running" for step in turn.steps):
        st.caption(f":material/progress_activity: :shimmer[{'Thinking' if turn.model else 'Working'}]")


@st.fragment(run_every=_RECORDS_SECONDS)
@guarded
def _follow_records(turn_id: str, place: Place) -> None:
    """Draws cards and links as they come, which spares a run of the whole page."""
    chat = staff().chat
    look(partial(chat.progress, turn_id), by=lambda each: each.records, is_current=lambda each: each.is_current())
    if not (turn := chat.turn(turn_id)).proposals:
        show_records(turn, place, is_latest=True)


def _read(turn_id: str, reference: Reference) -> Card:
    return staff().chat.show(turn_id, [reference])[0]


def _note_opened(turn_id: str, card: Card) -> None:
    staff().chat.note_card_opened(turn_id, card.family)
