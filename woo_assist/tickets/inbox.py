"""A ticket, from its arrival until it is done.

1. It arrives, and the stores are searched for its order.
2. A person opens it, and it is worked out as that person. A model or staff say what is asked. The playbooks give the
   changes, which are proposed through the ordinary tools, and the reply.
3. Staff correct what is wrong: the order, the requests, the sender or the text. All but the text plans it again.
4. They approve: first its changes, and then its reply. `sending.py` follows a reply that cannot go at once.
5. It is done, or waits for the customer or for a return.
"""

from __future__ import annotations

import asyncio
import builtins
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlmodel import Session, col, select, update

from woo_assist.access.actor import Actor, Role, Who
from woo_assist.access.audit import audit
from woo_assist.agent.tools import Failure, ToolError
from woo_assist.approvals.actions import ApprovalActions
from woo_assist.approvals.filing import Origin, file_plan, filing
from woo_assist.approvals.follow_ups import refusal_of
from woo_assist.approvals.ledger import Ledger, open_ledger
from woo_assist.approvals.proposal import SAYING_YES, WAITING, State
from woo_assist.approvals.queries import state_of
from woo_assist.approvals.sequence import preview_in
from woo_assist.cards.base import Card
from woo_assist.db.engine import new_id, storable
from woo_assist.db.tables.conversations import ConversationRow
from woo_assist.db.tables.inbox import (
    ReplyState,
    TicketAttachmentRow,
    TicketMessageRow,
    TicketProposalRow,
    TicketReplyRow,
    TicketRow,
    TicketState,
)
from woo_assist.errors import Conflict, InvalidInput, NotAllowed, NotFound, Unavailable, WooAssistError
from woo_assist.llm.advice import told_to
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.linked import fetch_made_for
from woo_assist.lookup.orders import fetch_notes, find_order
from woo_assist.lookup.remedies import fetch_coupons_naming
from woo_assist.services import Services
from woo_assist.settings.tuning import load_tuning
from woo_assist.shop.plan import Call, Plan
from woo_assist.stores.directory import find_store
from woo_assist.telemetry.events import Scope, Source
from woo_assist.tickets import queue, sending, understanding, writing
from woo_assist.tickets.actions import TicketActions
from woo_assist.tickets.arrival import BY_HELPDESK, Channel, Incoming, move, receive
from woo_assist.tickets.counting import count_answer
from woo_assist.tickets.enquiry import Enquiry, one_address
from woo_assist.tickets.helpdesk import unsealed
from woo_assist.tickets.message import Mail
from woo_assist.tickets.mime import Attachment
from woo_assist.tickets.picking import picked
from woo_assist.tickets.playbooks.case import Standing
from woo_assist.tickets.playbooks.gathering import gather
from woo_assist.tickets.playbooks.planning import work_out, work_out_received
from woo_assist.tickets.playbooks.resolution import Resolution
from woo_assist.tickets.reading import customers_words
from woo_assist.tickets.replies import wording_of
from woo_assist.tickets.reply import other_replies
from woo_assist.tickets.requests import Reading, Request
from woo_assist.tickets.search import fresh_cards, slugs_of, stores_of
from woo_assist.tickets.ticket import (
    StoredReading,
    Ticket,
    Work,
    find_ticket,
    is_under_way,
    live_proposals,
    live_reply,
    ticket_view,
    with_rules,
)
from woo_assist.toolset import Toolset
from woo_assist.values import Reference
from woo_assist.woo.errors import StoreError
from woo_assist.woo.orders import Order
from woo_assist.woo.setup import Capability
from woo_assist.woo.subscriptions import fetch_subscriptions_of

MAX_PAGE = 500
MAX_TYPED = 20_000
_SEARCH_SECONDS = 15
_LISTED = TicketState.OPEN, TicketState.WAITING, TicketState.DONE
_TITLE = 80


@dataclass(frozen=True)
class OpenedTicket:
    ticket: Ticket
    card: Card | None = None
    """Its order's, if the store was read anyway."""


@dataclass(frozen=True)
class _TicketEdit:
    """One transaction on a ticket that is locked."""

    ledger: Ledger
    actor: Actor
    row: TicketRow

    @property
    def session(self) -> Session:
        return self.ledger.session

    def view(self) -> Ticket:
        return ticket_view(self.session, self.row, self.ledger.now, self.actor)

    def audit(self, step: str, detail: str = "") -> None:
        audit(self.session, self.ledger.now, self.actor.name, step, self.row.id, detail, store=self.row.store)

    def draft(self) -> TicketReplyRow:
        """The live reply, to be changed. That takes back its approval."""
        reply = live_reply(self.session, self.row.id)
        if reply is None:
            id = self.row.id
            reply = TicketReplyRow(id=new_id(), ticket_id=id, live_for=id, answers=0, created_at=self.ledger.now)
            self.session.add(reply)
        elif reply.state == ReplyState.SENDING:
            raise Conflict("The reply is being sent.")
        elif reply.state == ReplyState.UNKNOWN:
            raise Conflict("It is not known whether the last reply went. Settle that first.")
        elif reply.state == ReplyState.APPROVED:
            reply.state, reply.approved_by, reply.approved_at = ReplyState.DRAFT, None, None
            move(self.row, TicketState.OPEN, self.ledger.now)
        return reply

    def change_work(self, **changes: Any) -> None:
        reply = self.draft()
        reply.work = Work.model_validate(reply.work).model_copy(update=changes).model_dump(mode="json")


class _PlannedAgain(Exception):
    """The ticket was changed while it was being worked out, so this result is not wanted."""


class InboxActions:
    def __init__(self, services: Services, who: Who, approvals: ApprovalActions, send: Callable[[str], None]) -> None:
        """`send` is given the id of a mailbox's reply that has just been approved."""
        self._services = services
        self._who = who
        self._approvals = approvals
        self._send = send

    # 1. Arriving

    def add(
        self,
        message: str | bytes,
        *,
        store: str = "",
        sender: str = "",
        reference: str = "",
        likely_store: str = "",
        prepare: bool = True,
        source: Source = Source.STAFF,
    ) -> Ticket:
        """Store a pasted message or a saved mail. With a model, it is read and prepared too.

        A `sender` counts as checked. With no `store`, it is that of the order, or else `likely_store`.
        """
        with self._services.db.read() as session:
            self._who(session).require(Role.AGENT, "Adding a ticket")
        enquiry = Enquiry.read(message, sender=sender, reference=reference)
        id = self._arrive(enquiry, "pasted", store, likely_store)
        with self._editing(id, source=source):
            pass
        if prepare:
            with suppress(Unavailable, NotAllowed):  # The ticket is kept, and says why it is not worked out.
                self._plan(id)
        return self.get(id)

    def follow_link(self, sealed: str) -> Ticket:
        """The ticket that a helpdesk's link means. It is stored now, unless it has been already."""
        enquiry, store = unsealed(sealed, self._services.vault)
        with self._services.db.read() as session:
            actor = self._who(session)
            named = stores_of(session, actor, store)[0].slug if store else ""
            if known := _linked(session, actor, enquiry, named):
                return ticket_view(session, known, self._services.clock(), actor)
            first = next((each.slug for each in stores_of(session, actor)), "")
        if not enquiry.sender and not enquiry.order:
            raise InvalidInput("The helpdesk's link has no email and no order number, so there is nothing to look for.")
        return self.get(self._arrive(enquiry, "link", store, first))

    def _arrive(self, enquiry: Enquiry, channel: Channel, store: str, likely_store: str) -> str:
        finding = TicketActions(self._services, self._who)
        search = finding.find(enquiry, store, patience=_SEARCH_SECONDS)
        found, searched = finding.matches(search, wait_seconds=2 * _SEARCH_SECONDS), search.search.stores
        if found.matches or len(searched) == 1:
            likely_store = (found.matches[0].store if found.matches else searched[0]).slug
        with self._services.db.write() as session:
            actor = self._who(session)
            if not likely_store:
                raise InvalidInput("No order was found, so it is not clear which store this is for. Name the store.")
            address, name = search.leads.recipient()
            incoming = Incoming(
                enquiry.text,
                enquiry.sender or address,
                sender_name=name if enquiry.sender in ("", address) else "",
                checked_by=(BY_HELPDESK if channel == "link" else actor.name) if enquiry.sender else None,
                subject=Mail.of(enquiry.text).headers.get("subject", ""),
                reference=enquiry.reference,
                order=enquiry.order,
                attachments=enquiry.attachments,
            )
            slug = stores_of(session, actor, likely_store)[0].slug
            row = receive(session, self._services.clock(), slug, incoming, channel=channel)
            assert row, "Only a message with an arrival key can be a repeat."
            understanding.keep_matches(session, row, search.leads, found)
            return row.id

    # The queue

    def get(self, id: str) -> Ticket:
        """As it stands. It asks neither the store nor a model."""
        with self._reading() as (session, actor):
            return ticket_view(session, find_ticket(session, actor, id), self._services.clock(), actor)

    def list(self, state: str = "", *, store: str = "", offset: int = 0, limit: int = 50) -> builtins.list[Ticket]:
        """The open tickets and then the waiting ones, oldest first, and then those that are done, newest first."""
        with self._reading() as (session, actor):
            rows = _matching(session, actor, state, store, "", offset, limit)
            return [ticket_view(session, row, self._services.clock(), actor) for row in rows]

    def lines(
        self, state: str = "", *, store: str = "", search: str = "", limit: int = 50
    ) -> builtins.list[queue.TicketLine]:
        """`search` is an order number, a reference, a sender's address, or a part of the subject."""
        with self._reading() as (session, actor):
            return queue.lines(session, _matching(session, actor, state, store, search, 0, limit))

    def count(self, state: str = TicketState.OPEN, *, store: str = "") -> int:
        with self._services.db.read() as session:
            return queue.count(session, slugs_of(session, self._who(session), store), _state(state))

    def next(self, *, store: str = "", other_than: str = "") -> str | None:
        """The id of the ticket to work on next."""
        with self._reading() as (session, actor):
            stores, idle = slugs_of(session, actor, store), _idle_since(session, self._services.clock())
            return queue.next_for(session, stores, actor.name, idle, other_than)

    def attachment(self, id: str, file_id: str) -> Attachment:
        with self._services.db.read() as session:
            row = find_ticket(session, self._who(session), id)
            on_ticket = select(TicketAttachmentRow).join(TicketMessageRow).where(TicketMessageRow.ticket_id == row.id)
            if file := session.exec(on_ticket.where(TicketAttachmentRow.id == file_id)).first():
                return Attachment(file.name, file.content_type, file.content)
            raise NotFound("This ticket has no such attachment.")

    # 2. Working it out

    def open(self, id: str) -> OpenedTicket:
        """Take an open ticket that no colleague is working on, and work it out unless that still holds."""
        with self._reading() as (session, actor):
            row = find_ticket(session, actor, id)
            is_free = row.state == TicketState.OPEN and _is_free(session, row, actor, self._services.clock())
        if not (is_free and actor.at_least(Role.AGENT)):
            return OpenedTicket(self.get(id))
        card = None
        with suppress(Conflict, Unavailable, NotAllowed):  # The ticket says why it is not worked out.
            with self._editing(id) as editing:
                ticket = editing.view()
            why, card = ("", None) if ticket.needs_planning else self._look_again(ticket, with_card=True)
            if why or ticket.needs_planning:
                card = self._plan(id, with_card=True)
        return OpenedTicket(self.get(id), card)

    def prepare(
        self,
        id: str,
        *,
        order: str = "",
        store: str = "",
        requests: Sequence[str | Request] = (),
        items: Sequence[str] = (),
        instead: str = "",
        details: Mapping[str, str] | None = None,
    ) -> Ticket:
        """Plan it again as this user, who takes it over. Its open proposals are withdrawn.

        `requests` replace the reading, and need no model. `store` is that of `order`, if it is not the ticket's.
        """
        details = {**(details or {}), **({"instead": instead} if instead.strip() else {})}
        with self._services.db.read() as session:
            actor = self._who(session)
            actor.require(Role.AGENT, "Working on a ticket")
            row = find_ticket(session, actor, id)
            toolset = self._services.toolsets.of(session, actor, store or row.store)
        chosen = self._find_order(order, toolset) if order.strip() else None
        with self._editing(id, take_over=True) as editing:
            row, before = editing.row, editing.view()
            if chosen and toolset.store.slug != row.store:
                _move_to_store(editing, toolset.store.slug)
            if requests or items or details:
                _correct(row, before, picked(before.requests, requests, items, details))
                editing.change_work(received_return=None)
            if chosen:
                understanding.set_order(editing.session, row, chosen.id, chosen.number, chosen.billing.email)
            _start_again(editing, all_proposals=True)
        self._plan(id)
        return self.get(id)

    def _look_again(self, ticket: Ticket, *, with_card: bool = False) -> tuple[str, Card | None]:
        """Why a draft may no longer be true. Nothing is said against it where the store does not answer."""
        is_moving = any(is_under_way(each) or each.state is State.UNKNOWN for each in ticket.proposals)
        if is_moving or not ticket.work.order_state or ticket.reply.state is not ReplyState.DRAFT:
            return "", None

        async def read(toolset: Toolset) -> tuple[str, Card | None]:
            order = await _read_order(ticket.order_id, toolset.context)
            card = _card(order if with_card else None, toolset)
            return await asyncio.gather(sending.why_untrue(ticket, order, toolset.context), card)

        with suppress(StoreError, ToolError, NotAllowed):
            with self._services.db.read() as session:
                toolset = self._services.toolsets.of(session, self._who(session), ticket.store)
            return self._services.background.run(read(toolset.within(in_turn=True)))
        return "", None

    def _plan(self, id: str, *, with_card: bool = False) -> Card | None:
        """Raises `Unavailable` or `NotAllowed` if the store cannot be read, and the ticket then says so too."""
        services, run = self._services, new_id()
        with self._editing(id) as editing:
            _start_again(editing, run=run)
            ticket, actor = editing.view(), editing.actor
            editing.draft().answers = ticket.newest.number
        try:
            with suppress(_PlannedAgain):
                if not (ticket.searched and (ticket.order or ticket.searched.is_whole)):
                    services.background.run(understanding.find_order(services, ticket.id))
                with services.db.read() as session:
                    toolset = services.toolsets.of(session, actor, ticket.store)
                return self._work_out(ticket.id, run, toolset.within(in_turn=True), with_card=with_card)
        except (Unavailable, NotAllowed, StoreError, ToolError) as error:
            problem = f"The ticket could not be worked out. {error}"
            with suppress(_PlannedAgain), self._editing(id, run=run) as editing:
                editing.change_work(problem=problem)
            raise (NotAllowed if isinstance(error, NotAllowed) else Unavailable)(problem) from None
        return None

    def _work_out(self, id: str, run: str, toolset: Toolset, *, with_card: bool) -> Card | None:
        services, context, notices = self._services, toolset.context, []
        ticket = self.get(id)
        order = services.background.run(_read_order(ticket.order_id, context, coupons_naming=ticket.order))
        with self._editing(id, run=run) as editing:
            if order:
                understanding.set_order(editing.session, editing.row, order.id, order.number, order.billing.email)
            needs_model = editing.row.reading is None and editing.view().work.received_return is None
            has_model = not services.models.why_off(editing.session, toolset.tuning)
        if needs_model and has_model:
            try:
                services.background.run(understanding.read(services, id, context))
            except Unavailable as error:
                notices.append(f"The model did not read this ticket. {told_to(toolset.actor, str(error))}")

        ticket = self.get(id)

        async def read_store() -> tuple[Resolution | None, dict[str, str], Card | None]:
            return await asyncio.gather(
                _resolve(ticket, order, toolset),
                sending.order_state(order, context),
                _card(order if with_card else None, toolset),
            )

        resolution, order_state, card = services.background.run(read_store())
        for call in resolution.calls if resolution else ():
            notices += filter(None, [self._propose(ticket, run, call)])
        with self._editing(id, run=run) as editing:
            editing.change_work(
                planned_at=editing.ledger.now, resolution=resolution, order_state=order_state, notices=tuple(notices)
            )
        return card

    def _propose(self, ticket: Ticket, run: str, call: Call) -> str | None:
        """With tools of its own, which read the store again. Gives the reason if it cannot be proposed."""
        with self._services.db.read() as session:
            toolset = self._services.toolsets.of(session, self._who(session), ticket.store)

        def file(ledger: Ledger) -> None:
            row = ledger.session.get_one(TicketRow, ticket.id, with_for_update=True)
            _require_run(ledger.session, row, run)
            scope = understanding.scope_of(ledger.session, row)
            filed = file_plan(ledger, Origin(toolset.actor.name, scope, store_url=toolset.store.url), plan)
            ledger.session.get_one(TicketProposalRow, filed.row.id).planned |= filed.is_new

        try:
            in_order = preview_in(ticket.conversation_id or "", toolset, self._services)
            plan = self._services.background.run(in_order.plan(call))
            filing(self._services, file)
        except (ToolError, NotAllowed) as refusal:
            if isinstance(refusal, ToolError) and refusal.result.failure is Failure.STORE:
                raise
            return f"A change could not be proposed. {refusal}"
        return None

    def _find_order(self, number: str, toolset: Toolset) -> Order:
        try:
            return self._services.background.run(find_order(number, toolset.context))
        except ToolError as error:
            raise refusal_of(error) from None
        except StoreError as error:
            raise Unavailable(str(error)) from None

    # 3. Correcting it

    def take_over(self, id: str) -> Ticket:
        with self._editing(id, take_over=True) as editing:
            ticket = editing.view()
        if ticket.needs_planning and ticket.state is TicketState.OPEN:
            self._plan(id)
        return self.get(id)

    def check_sender(self, id: str, address: str) -> Ticket:
        """Staff vouch that their helpdesk or mail program, and not the message's text, shows this sender."""
        if not (address := one_address(address)):
            raise InvalidInput("Give the address that your helpdesk or mail program shows.")
        with self._editing(id) as editing:
            newest = editing.view().newest
            # Earlier messages that only claim the same address are not vouched for.
            message = col(TicketMessageRow.ticket_id) == editing.row.id, col(TicketMessageRow.number) == newest.number
            name = newest.sender_name if address == newest.sender else ""
            checked = {"sender": address, "sender_name": name, "checked_by": editing.actor.name}
            editing.session.exec(update(TicketMessageRow).where(*message).values(checked))
            editing.audit("ticket.sender_checked", "" if address == newest.sender else "It is another address.")
            ticket = editing.view()
            if address != newest.sender:
                editing.row.overruled_by = None
            elif not (ticket.work.resolution and ticket.work.resolution.held):
                return ticket
            _start_again(editing)
        return self._planned(id)

    def overrule(self, id: str) -> Ticket:
        """Act for a sender who is not the buyer, such as a gift's recipient. A redirect still needs review."""
        with self._editing(id) as editing:
            if editing.view().sender != "other":
                raise Conflict("There is nothing to overrule: this sender is not known to be someone else.")
            editing.row.overruled_by = editing.actor.name
            editing.audit("ticket.sender_overruled", f"Order #{editing.row.order}.")
            _start_again(editing)
        return self._planned(id)

    def give_rule(self, id: str, rule: str, value: str) -> Ticket:
        """A value for a store's rule that is not set, for this reply alone."""
        with self._editing(id) as editing:
            find_store(editing.session, editing.row.store).options.rules.changed({rule: value})
            editing.change_work(rules=editing.view().work.rules | {rule: value})
            _start_again(editing)
        return self._planned(id)

    def type_reply(self, id: str, text: str, *, over: str | None = None) -> Ticket:
        """Keep staff's own text. `over` is the prepared text that they saw, if it may have changed since."""
        with self._editing(id) as editing:
            _type(editing, text, over)
            return editing.view()

    def saved_replies(self, id: str) -> dict[str, str]:
        """The team's letters by name, filled in for this ticket."""
        with self._services.db.read() as session:
            ticket = ticket_view(session, find_ticket(session, self._who(session), id), self._services.clock())
            wording = wording_of(session, with_rules(find_store(session, ticket.store), ticket.work))
        letters = other_replies(ticket.work.resolution or Resolution(handlings=()), ticket.proposals, wording)
        return {each.saved_reply: each.text for each in letters if each.saved_reply}

    def translate(self, id: str) -> Ticket:
        """Have a model put the reply into the customer's language. The original is kept beside it."""
        ticket, scope, toolset = self._for_model(id)
        if not (ticket.reading and ticket.reply.text.strip()):
            raise Conflict("There is no reply to translate yet.")
        original, language = ticket.reply.text, ticket.reading.language
        written = self._ask_model(
            toolset, writing.translate(self._services.models, toolset.tuning, original, language, scope)
        )
        with self._editing(id) as editing:
            if editing.view().reply.text != original:
                raise Conflict("The reply changed while it was being translated. Translate it again.")
            _type(editing, written.text, None)
            editing.change_work(translation=written, translated_from=original)
            return editing.view()

    def answer_question(self, id: str) -> Ticket:
        """Have a model word the answer to the ticket's questions, from the product's data and the store's policies."""
        ticket, scope, toolset = self._for_model(id)
        if not (ticket.work.resolution and any(each.kind == "question" for each in ticket.requests)):
            raise Conflict("This ticket has no question to answer.")
        resolution, question = ticket.work.resolution, customers_words(understanding.words_to_read(ticket))
        facts, passages, models = resolution.sources.facts, resolution.sources.passages, self._services.models
        asking = writing.answer_question(
            models, toolset.tuning, question, facts, passages, ticket.reply.language, scope
        )
        written = self._ask_model(toolset, asking)
        try:
            with self._editing(id, run=ticket.work.run) as editing:
                editing.change_work(resolution=resolution.with_answer(written.text), answer=written)
                return editing.view()
        except _PlannedAgain:
            raise Conflict("The ticket was planned again while the model wrote. Ask for the answer again.") from None

    # 4. Approving

    def confirm(
        self, id: str, *, seen: str | None = None, reason: str = "", wait_seconds: float | None = None
    ) -> Ticket:
        """Say yes to its changes, and leave its reply. `seen` is the `version` that the person was shown."""
        self._confirm(id, seen, None, reason, wait_seconds)
        with self._editing(id, take=False) as editing:
            sending.advance(editing.session, editing.row, editing.ledger.now)
            return editing.view()

    def approve(
        self,
        id: str,
        *,
        seen: str | None = None,
        text: str | None = None,
        reason: str = "",
        wait_seconds: float | None = None,
    ) -> Ticket:
        """Confirm its changes, and then its reply. Check `state`, and `reply.blocked_by`.

        A mailbox's reply is sent once its changes have applied, also after a review. Any other is the caller's to copy,
        and the ticket is finished only if it can go now. `text` is the reply as the person has it on screen.
        """
        before = self._confirm(id, seen, text, reason, wait_seconds)
        self._require_unmoved(self.get(id))
        with self._editing(id, take=False) as editing:
            session, row, now, ticket = editing.session, editing.row, editing.ledger.now, editing.view()
            reply = live_reply(session, row.id)
            if reply and reply.state == ReplyState.DRAFT and _is_as_approved(before, ticket):
                if ticket.by_mail and not before.reply.obstacles:
                    sending.fix(session, reply, before, editing.actor.name, now)
                elif not ticket.by_mail and not ticket.reply.blocked_by:
                    sending.fix(session, reply, ticket, editing.actor.name, now)
                    sending.finish(session, reply, ReplyState.COPIED, now)
            sending.advance(session, row, now)
        if reply and reply.state == ReplyState.APPROVED and ticket.channel == "mailbox":
            self._send(reply.id)
        return self.get(id)

    def _require_unmoved(self, ticket: Ticket) -> None:
        """For a reply that is to be copied. A mailbox's is checked in the same way when it is sent."""
        if not (ticket.by_mail or ticket.reply.blocked_by) and (why := self._look_again(ticket)[0]):
            with suppress(Unavailable):  # The ticket says so.
                self._plan(ticket.id)
            raise Conflict(f"Do not send the reply that you saw. {why} The ticket is still open.")

    def _confirm(self, id: str, seen: str | None, text: str | None, reason: str, wait_seconds: float | None) -> Ticket:
        """Gives the ticket as it was approved."""
        with self._editing(id, take=False) as editing:
            ticket, actor = editing.view(), editing.actor
            if ticket.reply.state not in (ReplyState.DRAFT, ReplyState.APPROVED):
                raise Conflict("This ticket has been answered already.")
            if ticket.state in (TicketState.DONE, TicketState.SET_ASIDE):
                raise Conflict("This ticket is closed. Open it again first.")
            if seen not in (None, ticket.version):
                raise Conflict("Nothing was approved, because the ticket has changed since you looked. Read it again.")
            if ticket.needs_planning and ticket.reply.obstacles:
                raise Conflict(f"Nothing was approved. {ticket.reply.obstacles[0]}")
            is_theirs = any(each.state is State.PENDING and not each.queued_by for each in ticket.proposals)
            if ticket.worker != actor.name and (is_theirs or not actor.at_least(Role.APPROVER)):
                raise Conflict(f"{ticket.worker or 'Nobody'} is working on this ticket. Take it over first.")
            if text is not None and text != ticket.reply.text:
                _type(editing, text, None)
                ticket = editing.view()
        ids = [each.id for each in ticket.proposals if each.actions & SAYING_YES]
        decisions = self._approvals.approve_together(ids, reason=reason, wait_seconds=wait_seconds)
        if refusals := [each.refusal for each in decisions if each.refusal]:
            raise Conflict(" ".join(dict.fromkeys(refusals)))
        return ticket

    # 5. Waiting, and done

    def goods_received(self, id: str, number: int | None = None) -> Ticket:
        """Prepare what a return ends in, and the reply that says so."""
        with self._editing(id, take_over=True) as editing:
            awaited = editing.view().awaited_returns
            if number not in (None, *awaited) or not awaited:
                raise Conflict("This ticket's order has no such return waiting for its goods.")
            if number is None and len(awaited) > 1:
                raise InvalidInput(f"The order has returns {', '.join(map(str, awaited))} open. Say which came back.")
            editing.change_work(received_return=number or awaited[0])
            _start_again(editing)
        return self._planned(id)

    def set_state(self, id: str, state: str) -> Ticket:
        """By hand, with no reply. A ticket that leaves the open ones has its open proposals withdrawn."""
        wanted = _state(state)
        with self._editing(id, take=wanted is not TicketState.OPEN) as editing:
            if wanted is TicketState.DONE:
                count_answer(editing.session, editing.row, editing.view(), None, editing.ledger.now)
            if wanted is not TicketState.OPEN:
                _start_again(editing, all_proposals=True, why="Its ticket was closed.")
                editing.draft().work = {}
            elif editing.row.waiting_for in ("review", "sending"):
                editing.draft()
            move(editing.row, wanted, editing.ledger.now, "customer" if wanted is TicketState.WAITING else "")
            editing.audit("ticket.moved", f"Now {wanted.replace('_', ' ')}.")
            return editing.view()

    def withdraw(self, id: str, proposal_id: str) -> Ticket:
        """Take one change out of the ticket. That is no rejection, and trips no guard."""
        with self._editing(id) as editing:
            if proposal_id not in [each.id for each in live_proposals(editing.session, editing.row.id)]:
                raise Conflict("That change is no longer one of this ticket's.")
            editing.draft()
            editing.ledger.withdraw(editing.ledger.locked(proposal_id), editing.actor.name, "")
            sending.advance(editing.session, editing.row, editing.ledger.now)
            return editing.view()

    def put_back(self, id: str) -> Ticket:
        """Leave it for a colleague. What was typed stays."""
        with self._editing(id) as editing:
            _start_again(editing, all_proposals=True, why="Its ticket was put back.")
            editing.row.worker = None
            return editing.view()

    # What these share

    def _planned(self, id: str) -> Ticket:
        self._plan(id)
        return self.get(id)

    def _for_model(self, id: str) -> tuple[Ticket, Scope, Toolset]:
        with self._editing(id) as editing:
            toolset = self._services.toolsets.of(editing.session, editing.actor, editing.row.store)
            return editing.view(), understanding.scope_of(editing.session, editing.row), toolset

    def _ask_model(self, toolset: Toolset, asking: Coroutine[Any, Any, writing.Written]) -> writing.Written:
        try:
            return self._services.background.run(asking)
        except Unavailable as error:
            raise Unavailable(told_to(toolset.actor, str(error))) from None

    @contextmanager
    def _reading(self) -> Iterator[tuple[Session, Actor]]:
        with self._services.db.read() as session:
            self._who(session)
        with self._services.db.if_possible():
            sending.catch_up(self._services)
        with self._services.db.read() as session:
            yield session, self._who(session)

    @contextmanager
    def _editing(
        self, id: str, *, take: bool = True, take_over: bool = False, run: str = "", source: Source = Source.STAFF
    ) -> Iterator[_TicketEdit]:
        """With `take`, the user becomes its worker, if it is free. With `run`, that planning must still be the last."""
        with open_ledger(self._services) as ledger:
            actor = self._who(ledger.session)
            actor.require(Role.AGENT, "Working on a ticket")
            editing = _TicketEdit(ledger, actor, find_ticket(ledger.session, actor, id, lock=True))
            if run:
                _require_run(ledger.session, editing.row, run)
            elif take:
                if not (take_over or _is_free(ledger.session, editing.row, actor, ledger.now)):
                    raise Conflict(f"{editing.row.worker} is working on this ticket. Take it over first.")
                _take(editing, source)
            editing.row.updated_at = ledger.now
            yield editing


async def _read_order(id: int | None, context: ToolContext, *, coupons_naming: str | None = None) -> Order | None:
    """With what every order needs, so that a plain one is one wait on the store, and any other two."""
    if id:
        has_subscriptions = (await context.setup()).has(Capability.SUBSCRIPTIONS)
        for fetch in (fetch_notes, fetch_made_for, *[fetch_subscriptions_of] * has_subscriptions):
            context.read_ahead(fetch, id)
        if coupons_naming:
            context.read_ahead(fetch_coupons_naming, coupons_naming)
    return await understanding.order_of(id, context)


async def _resolve(ticket: Ticket, order: Order | None, toolset: Toolset) -> Resolution | None:
    """What the playbooks make of the ticket. None while nobody has said what it asks for."""
    context, newest, returned = toolset.context, ticket.newest, ticket.work.received_return
    reading: Reading | None = ticket.reading
    if returned:
        reading = Reading(language=reading.language if reading else "en", requests=())
    if reading is None:
        return None
    standing = Standing(
        sender=ticket.sender,
        checked=ticket.sender_checked,
        overruled=ticket.overruled_by is not None,
        address=newest.sender,
        name=newest.sender_name,
        has_photo=any(file.content_type.startswith("image/") for each in ticket.messages for file in each.files),
    )
    facts = await gather(reading, order, context, sender=newest.sender)
    rules = with_rules(toolset.store, ticket.work).options.rules
    if returned:
        return work_out_received(returned, reading.language, facts, rules, standing)
    return work_out(reading, facts, rules, standing)


async def _card(order: Order | None, toolset: Toolset) -> Card | None:
    with suppress(WooAssistError):
        return (await fresh_cards(toolset, [Reference("order", str(order.id))]))[0] if order else None
    return None


def _take(editing: _TicketEdit, source: Source) -> None:
    """Make the user the ticket's worker, and the owner of its conversation."""
    session, row, name, now = editing.session, editing.row, editing.actor.name, editing.ledger.now
    if row.worker not in (None, name):
        editing.audit("ticket.taken_over", f"From {row.worker}.")
    if any(each.requester != name and each.state in WAITING for each in live_proposals(session, row.id)):
        _start_again(editing, all_proposals=True, why="Its ticket was taken over.")
    row.worker = name
    if conversation := session.get(ConversationRow, row.conversation_id) if row.conversation_id else None:
        conversation.owner = name
        return
    title = " · ".join(filter(None, [f"Ticket {row.reference}".strip(), row.order and f"#{row.order}", row.subject]))
    id = new_id()
    session.add(
        ConversationRow(
            id=id, store=row.store, owner=name, title=title[:_TITLE], source=source, created_at=now, updated_at=now
        )
    )
    session.flush()
    row.conversation_id = id


def _start_again(
    editing: _TicketEdit, *, run: str = "", all_proposals: bool = False, why: str = "Its ticket was planned again."
) -> None:
    """Drop what was worked out, and withdraw its proposals. What has applied stays, and so does what staff typed.

    Those that staff or the chat made are withdrawn too with `all_proposals`.
    """
    session, ledger, row = editing.session, editing.ledger, editing.row
    reply = editing.draft()
    work = Work.model_validate(reply.work).anew(run)
    for id in [each.id for each in live_proposals(session, row.id)]:
        proposal, link = ledger.locked(id), session.get_one(TicketProposalRow, id)
        state = state_of(proposal, ledger.now)
        if state is State.APPLYING:
            raise Conflict("One of the ticket's changes is being applied. Try again in a moment.")
        if state is State.UNKNOWN:
            raise Conflict("It is not known whether one of the ticket's changes went through. Settle that first.")
        if state in WAITING and (all_proposals or link.planned):
            ledger.withdraw(proposal, editing.actor.name, why)
        link.live = proposal.state in (State.APPLIED, State.PARTLY_APPLIED) or state_of(proposal, ledger.now) in WAITING
        if not (link.live or link.planned or state in (State.REJECTED, State.WITHDRAWN)):
            work = work.leaving_out(Plan.model_validate(proposal.plan))
    reply.work = work.model_dump(mode="json")
    move(row, TicketState.OPEN, ledger.now)
    session.flush()


def _require_run(session: Session, row: TicketRow, run: str) -> None:
    reply = live_reply(session, row.id)
    if reply is None or reply.work.get("run") != run:
        raise _PlannedAgain


def _correct(row: TicketRow, before: Ticket, requests: tuple[Request, ...]) -> None:
    if requests != before.requests:
        language = before.reading.language if before.reading else "en"
        row.reading = StoredReading(language=language, requests=requests).model_dump(mode="json")
        row.corrected = row.read_by is not None


def _move_to_store(editing: _TicketEdit, store: str) -> None:
    row = editing.row
    if row.channel == "mailbox" or any(each.state is State.APPLIED for each in editing.view().proposals):
        raise Conflict("This ticket cannot move to another store: its mailbox or its changes are this store's.")
    _start_again(editing, all_proposals=True)
    if left := editing.session.get(ConversationRow, row.conversation_id):
        left.title = "A ticket that moved to another store"  # Erasing the ticket no longer leads here.
    row.store, row.order_id, row.conversation_id = store, None, None
    _take(editing, Source.STAFF)


def _type(editing: _TicketEdit, text: str, over: str | None) -> None:
    if len(text) > MAX_TYPED:
        raise InvalidInput(f"A reply can have at most {MAX_TYPED:,} characters, and this has {len(text):,}.")
    if editing.view().reply.state in (ReplyState.SENT, ReplyState.COPIED):
        raise Conflict("This reply has gone already.")
    reply, text = editing.draft(), storable(text).replace("\r\n", "\n")
    prepared = editing.view().reply.prepared
    if text == prepared:
        reply.typed = reply.typed_over = None
        editing.change_work(translation=None, translated_from="")
    else:
        reply.typed, reply.typed_over = text, prepared if over is None else over


def _is_as_approved(before: Ticket, now: Ticket) -> bool:
    """Whether nothing but the progress of its changes has happened to the ticket."""

    def basis(ticket: Ticket) -> object:
        return ticket.newest, ticket.work.run, ticket.reply.is_typed, [each.id for each in ticket.proposals]

    return basis(before) == basis(now)


def _is_free(session: Session, row: TicketRow, actor: Actor, now: datetime) -> bool:
    """A colleague's claim lapses once they have left it for as long as an unconfirmed proposal lasts."""
    if row.worker in (None, actor.name):
        return True
    return row.waiting_for not in ("review", "sending") and row.updated_at < _idle_since(session, now)


def _idle_since(session: Session, now: datetime) -> datetime:
    return now - timedelta(minutes=load_tuning(session).confirm_minutes)


def _linked(session: Session, actor: Actor, link: Enquiry, store: str) -> TicketRow | None:
    """The ticket with the link's reference. With none, the unfinished one that the same link made."""
    query = select(TicketRow).where(TicketRow.reference == link.reference)
    if not link.reference:
        same = TicketMessageRow.sender == link.sender, TicketRow.channel == "link", TicketRow.state == TicketState.OPEN
        query = query.join(TicketMessageRow).where(*same)
        query = query.where(TicketRow.order == link.order.lstrip("# ")) if link.order else query
    rows = session.exec(query.order_by(col(TicketRow.created_at).desc()))
    return next((row for row in rows if actor.sees(row.store) and store in ("", row.store)), None)


def _matching(
    session: Session, actor: Actor, state: str, store: str, search: str, offset: int, limit: int
) -> list[TicketRow]:
    states = [_state(state)] if state else list(TicketState) if search.strip() else _LISTED
    stores = slugs_of(session, actor, store)
    return queue.matching(session, stores, states, search, max(offset, 0), min(max(limit, 1), MAX_PAGE))


def _state(typed: str) -> TicketState:
    try:
        return TicketState("_".join(typed.lower().replace("-", " ").split()))
    except ValueError:
        raise InvalidInput(f"A ticket is open, waiting, done or set_aside, and not “{typed[:40]}”.") from None
