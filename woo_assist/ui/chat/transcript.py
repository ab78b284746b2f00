"""The last turns of a conversation, and following the one that runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

import streamlit as st

from woo_assist.approvals.proposal import Proposal
from woo_assist.cards.base import Card
from woo_assist.conversations.transcript import Conversation, Turn
from woo_assist.tickets.search import Reach
from woo_assist.tickets.ticket import Ticket
from woo_assist.ui.cards.place import Place
from woo_assist.ui.cards.watch import Watch
from woo_assist.ui.chat import just_sent
from woo_assist.ui.chat.answer import records_of, show_if_outdated, show_records, show_store_state, show_words
from woo_assist.ui.chat.closing import answerer, offers_to_send, show_closing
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
    drawn, added = f"chat-drawn-{conversation.id}", just_sent.added_to(conversation.id)
    wanted = st.session_state.get(drawn, TURNS_DRAWN)
    turns = staff().chat.turns(conversation.id, last=wanted + added)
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
                args=({drawn: wanted + MORE_TURNS},),
            )
    if conversation.running_turn and all(turn.outcome for turn in turns):
        st.rerun()  # It ended during this run, after Stop was drawn.
    transcript = _Transcript(position, conversation, reach, own, in_ticket=ticket is not None)
    transcript.show(turns, room=just_sent.MOST_ADDED - added)


@dataclass
class _Transcript:
    position: Position
    conversation: Conversation
    reach: Reach
    own: bool
    in_ticket: bool
    in_view: set[Reference] = field(default_factory=set)
    changed: dict[Reference, datetime] = field(default_factory=dict)
    sequences: list[list[Proposal]] = field(default_factory=list)
    watches: list[Watch] = field(default_factory=lambda: [Watch()])

    @property
    def is_usable(self) -> bool:
        return self.own and not self.reach.why_not

    def show(self, turns: Sequence[Turn], *, room: int) -> None:
        self.in_view = _records_in(turns)
        self.changed, self.sequences = self._last_changed(self.in_view), self._find_sequences(self.conversation)
        for turn in turns:
            if turn.outcome is None and not turn.proposals:
                just_sent.drawn_page().due = turn
                self._make_place(turn.number)
            else:
                with st.container():  # As a fragment has, or a turn that was drawn in one would be drawn again.
                    self._show_turn(turn, is_latest=turn is turns[-1])
        if turns and not self.sequences and not (turns[-1].outcome and offers_to_send(turns[-1])):
            page = just_sent.drawn_page()
            page.conversation_id, page.room = self.conversation.id, [turns[-1].number + 1 + n for n in range(room)]
            for number in page.room:
                self._make_place(number)
        for sequence in self.sequences:
            self.watches[0].add(sequence)
            show_sequence(sequence, self.conversation)
        self.watches[0].start()

    def _make_place(self, number: int) -> None:
        st.fragment(self._fill_place, key=just_sent.fragment_of(number))(number)

    def _fill_place(self, number: int) -> None:
        page = just_sent.drawn_page()
        if page.due and page.due.number == number:
            turn, page.due = page.due, None
            self._show_added(turn)
        elif page.is_whole:
            st.rerun()  # Something in the turn was clicked, which can change any part of the page.

    @guarded
    def _show_added(self, turn: Turn) -> None:
        if turn.outcome is None:
            self._show_turn(turn, is_latest=True)
            return
        if not self._rest_holds_after(turn):
            st.rerun()
        self.watches.append(Watch())
        self._show_turn(turn, is_latest=True)
        self.watches[-1].start()

    def _rest_holds_after(self, turn: Turn) -> bool:
        """Whether a whole run would draw the rest of the page as it is. Notes the turn's records as in view."""
        drawn, now = self.conversation, staff().chat.conversation(turn.conversation_id)
        days = {each.updated_at.astimezone(self.position.store.zone).date() for each in (drawn, now)}
        if len(days) > 1 or now != replace(drawn, turns=turn.number, running_turn=None, updated_at=now.updated_at):
            return False
        changed = self._last_changed(in_view := self.in_view | _records_in([turn]))
        holds = all(changed.get(record) == self.changed.get(record) for record in self.in_view)
        self.in_view, self.changed = in_view, changed
        has_moved = any(watch.has_moved(staff().approvals, every_record=True) for watch in self.watches)
        return holds and not (has_moved or self.in_ticket or self._find_sequences(now))

    def _last_changed(self, records: set[Reference]) -> dict[Reference, datetime]:
        return staff().approvals.last_changed(self.conversation.store, records) if records else {}

    def _find_sequences(self, conversation: Conversation) -> list[list[Proposal]]:
        """A ticket's changes are confirmed in the inbox, beside its reply."""
        return find_sequences(conversation) if self.is_usable and not self.in_ticket else []

    def _show_turn(self, turn: Turn, *, is_latest: bool) -> None:
        has_ended, store = turn.outcome is not None, self.position.store
        place = Place(
            key=turn.id,
            store=store,
            reach=self.reach,
            watch=self.watches[-1],
            changed=self.changed,
            since=turn.started_at,
            read=partial(_read, turn.id) if self.is_usable and has_ended else None,
            on_open=partial(_note_opened, turn.id),
            conversation_id=self.conversation.id,
            turn_id=turn.id,
            drawn_below=frozenset(proposal.id for sequence in self.sequences for proposal in sequence),
            proposal_ids=frozenset(proposal.id for proposal in turn.proposals),
            in_ticket=self.in_ticket,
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
                show_closing(turn, self.position, own=self.own, can_send=self.is_usable and is_latest)
            else:
                st.caption(answerer(turn, store))


def _records_in(turns: Sequence[Turn]) -> set[Reference]:
    return {reference for turn in turns for card in turn.cards for reference in card.records()}


def _show_ticket(ticket: Ticket) -> None:
    with st.container(key=f"customer-wrote-{ticket.id}", gap=None):
        st.caption(":material/mail: The customer wrote this. What you propose here joins the ticket's changes.")
        st.text(ticket.newest.text)
        back = {"ticket": ticket.id}
        st.page_link(page("inbox"), label="Back to the ticket", icon=":material/arrow_back:", query_params=back)


@st.fragment(run_every=_FOLLOW_SECONDS)
@guarded
def _follow(drawn: Turn) -> None:
    """Draws the words as they come. Proposals, and all beside them, are left to the page, out of polling's way."""
    chat = staff().chat
    look(partial(chat.progress, drawn.id), by=lambda each: each.words, peek=lambda each: each.peek())
    turn = chat.turn(drawn.id)
    if turn.outcome is not None and not (turn.proposals or offers_to_send(turn)):
        just_sent.draw_ended(turn)
    if turn.outcome is not None or (turn.proposals and records_of(turn) != records_of(drawn)):
        st.rerun()
    show_words(turn)
    if not any(step.status == "running" and step.is_told for step in turn.steps):
        st.caption(f":material/progress_activity: :shimmer[{'Thinking' if turn.model else 'Working'}]")


@st.fragment(run_every=_RECORDS_SECONDS)
@guarded
def _follow_records(turn_id: str, place: Place) -> None:
    """Draws cards and links as they come, which spares a run of the whole page."""
    chat = staff().chat
    look(partial(chat.progress, turn_id), by=lambda each: each.records, peek=lambda each: each.peek())
    if not (turn := chat.turn(turn_id)).proposals:
        show_records(turn, place, is_latest=True)


def _read(turn_id: str, reference: Reference) -> Card:
    return staff().chat.show(turn_id, [reference])[0]


def _note_opened(turn_id: str, card: Card) -> None:
    staff().chat.note_card_opened(turn_id, card.family)
