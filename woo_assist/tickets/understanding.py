"""Which order a stored ticket is about, and what it asks for. Neither needs a user, and neither plans a change."""

import asyncio
from collections.abc import Sequence

from sqlmodel import Session

from woo_assist.agent.tools import ToolError
from woo_assist.approvals.ledger import SYSTEM
from woo_assist.approvals.redirects import newest_message, note_order
from woo_assist.cards.markup import dotted
from woo_assist.db.tables.conversations import ConversationRow
from woo_assist.db.tables.inbox import TicketRow
from woo_assist.errors import NotAllowed, Unavailable
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.orders import find_order as find_in_store
from woo_assist.services import Services
from woo_assist.settings.tuning import Tuning, load_tuning
from woo_assist.stores.directory import find_store
from woo_assist.stores.store import Store
from woo_assist.telemetry.events import Scope, Source
from woo_assist.tickets.actions import TicketMatches, leads_of
from woo_assist.tickets.enquiry import Enquiry
from woo_assist.tickets.matches import Leads, Match, MatchedBy, best_first
from woo_assist.tickets.reading import customers_words, read_requests
from woo_assist.tickets.search import StoreAnswer
from woo_assist.tickets.ticket import Candidate, OrderSearched, StoredReading, Ticket, ticket_view
from woo_assist.woo.errors import StoreError
from woo_assist.woo.orders import Order

_CANDIDATES = 10
_MESSAGES_READ = 3


async def find_order(services: Services, ticket_id: str) -> None:
    """Search the ticket's store for its newest message. A store that does not answer is tried again on opening."""

    def begin() -> tuple[int, Leads, Store, ToolContext]:
        with services.db.read() as session:
            row, message = session.get_one(TicketRow, ticket_id), newest_message(session, ticket_id)
            given = "" if row.order_id else row.order
            leads = leads_of(session, Enquiry(message.text, message.sender, given) if message else Enquiry())
            store, context = find_store(session, row.store), services.toolsets.context(session, row.store, SYSTEM)
            return message.number if message else 0, leads, store, context

    def keep(found: TicketMatches) -> None:
        with services.db.write() as session:
            row = session.get_one(TicketRow, ticket_id, with_for_update=True)
            if (message := newest_message(session, ticket_id)) and message.number == number and message.text == text:
                keep_matches(session, row, leads, found)

    try:
        number, leads, store, context = await asyncio.to_thread(begin)
    except NotAllowed:
        return
    text = leads.enquiry.text
    try:
        found = TicketMatches(best_first(await leads.matches(store, context)), [], [])
    except (StoreError, ToolError) as error:
        found = TicketMatches([], [StoreAnswer(store, problem=str(error))], [])
    await asyncio.to_thread(keep, found)


def keep_matches(session: Session, row: TicketRow, leads: Leads, found: TicketMatches) -> None:
    """A clear match becomes the ticket's order. A later message changes the order only by naming another."""
    match = found.clear_match
    if match and (not row.order_id or match.evidence is MatchedBy.NAMED):
        set_order(session, row, match.order.id, match.order.number, match.order.email)
    for each in _written_about(found.matches):
        note_order(session, row.id, each.store.slug, each.order.id, each.order.email)
    missed = [f"{each.store.name} was not searched. {each.problem}" for each in found.not_searched]
    searched = OrderSearched(
        candidates=tuple(map(_candidate, found.matches[:_CANDIDATES])),
        notes=tuple(missed or ([] if found.matches else [leads.nothing_found()])),
        is_whole=not missed,
    )
    row.search = searched.model_dump(mode="json")


def set_order(session: Session, row: TicketRow, id: int, number: str, buyer: str) -> None:
    """What a model read without this order's items is read again, and an overruling was for the order before."""
    if row.order_id != id:
        row.overruled_by = None
        if row.read_by and not row.corrected:
            row.reading = None
    row.order_id, row.order, row.buyer = id, number, buyer
    note_order(session, row.id, row.store, id, buyer)


async def read(services: Services, ticket_id: str, context: ToolContext | None = None) -> None:
    """Have the model read a ticket that has no reading. Raises `Unavailable` if it or the store cannot answer.

    `context` spares the store a second read of the order.
    """

    def begin() -> tuple[Ticket, ToolContext, Scope]:
        with services.db.read() as session:
            row = session.get_one(TicketRow, ticket_id)
            reader = context or services.toolsets.context(session, row.store, SYSTEM)
            return ticket_view(session, row, services.clock()), reader, scope_of(session, row)

    def tuning() -> Tuning:
        with services.db.read() as session:
            return load_tuning(session)

    ticket, reader, scope = await asyncio.to_thread(begin)
    if ticket.reading or not (words := words_to_read(ticket)):
        return
    try:
        order = await order_of(ticket.order_id, reader)
    except (StoreError, ToolError) as error:
        raise Unavailable(str(error)) from None
    said = await read_requests(services.models, await asyncio.to_thread(tuning), words, order, reader.today(), scope)

    def keep() -> None:
        with services.db.write() as session:
            row = session.get_one(TicketRow, ticket_id, with_for_update=True)
            now = ticket_view(session, row, services.clock())
            # Staff may have picked the requests meanwhile, or the customer has written again, or been erased.
            if now.reading is None and (words_to_read(now), now.order_id) == (words, ticket.order_id):
                row.reading = StoredReading(**dict(said.reading), doubts=said.doubts).model_dump(mode="json")
                row.read_by, row.prompt_version, row.corrected = said.model, said.version, False

    await asyncio.to_thread(keep)


def words_to_read(ticket: Ticket) -> str:
    """The sender's messages that have had no answer, or only a question back, such as for a photo."""
    answered = max((reply.answers for reply in ticket.earlier_replies if reply.waited_for != "customer"), default=0)
    newest = ticket.newest
    earlier = [
        each
        for each in ticket.messages
        if answered < each.number < newest.number
        and each.sender == newest.sender
        and not each.automatic
        # Or a forged mail would ride on the real one that follows it.
        and (each.checked_by or not newest.checked_by)
    ]
    if not earlier:
        return newest.text
    return "\n\n".join(customers_words(each.text) for each in [*earlier, newest][-_MESSAGES_READ:])


async def order_of(id: int | None, context: ToolContext) -> Order | None:
    """Raises `StoreError`, or `ToolError` if it is gone."""
    if id is None:
        return None
    return await context.once(("ticket's order", id), lambda: find_in_store(f"id:{id}", context, in_one_request=True))


def scope_of(session: Session, row: TicketRow) -> Scope:
    conversation = session.get(ConversationRow, row.conversation_id) if row.conversation_id else None
    return Scope(row.store, Source(conversation.source) if conversation else Source.STAFF, row.conversation_id)


def _written_about(matches: Sequence[Match]) -> list[Match]:
    """For the redirect guard: each order that it could mean. A guess counts if the sender has no order of their own."""
    has_own = any(match.sender == "buyer" for match in matches)
    return [match for match in matches if not (has_own and match.evidence.is_guess)]


def _candidate(match: Match) -> Candidate:
    order = match.order
    about = dotted(order.status, order.total, order.date, order.items)
    return Candidate(
        store=match.store.slug,
        id=order.id,
        number=order.number,
        about=about,
        why=match.why,
        sender=match.sender,
        copies=tuple(sorted(match.copies)) if match.is_open else (),
    )
