"""Finding a ticket's order in all of a user's stores, with no model."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from sqlmodel import Session, select

from woo_assist.access.actor import Who
from woo_assist.db.tables.mailboxes import MailboxRow
from woo_assist.db.tables.stores import StoreRow
from woo_assist.services import Services
from woo_assist.settings.tuning import load_tuning
from woo_assist.stores.directory import find_store
from woo_assist.stores.store import Store
from woo_assist.tickets.enquiry import Enquiry
from woo_assist.tickets.helpdesk import link_to_ticket
from woo_assist.tickets.matches import Leads, Match, MatchedBy, best_first
from woo_assist.tickets.search import PATIENCE_SECONDS, Search, SearchActions, StoreAnswer, ask_stores


@dataclass(frozen=True)
class TicketSearch:
    leads: Leads
    search: Search[list[Match]]


@dataclass(frozen=True)
class TicketMatches:
    matches: Sequence[Match]
    """The likeliest first."""
    not_searched: Sequence[StoreAnswer[list[Match]]]
    waiting_for: Sequence[Store]

    @property
    def clear_match(self) -> Match | None:
        """The one that staff need not choose: the only one, the only one that its buyer names, or one placed twice."""
        if self.waiting_for or not self.matches:
            return None
        best, *rest = self.matches
        if best.sender == "buyer" and best.evidence <= MatchedBy.TRACKING:
            return None if rest and (rest[0].evidence, rest[0].sender) == (best.evidence, "buyer") else best
        if best.evidence is MatchedBy.SENDER and best.is_open and best.copies:
            rest = [
                x for x in rest if x.is_open and not (x.store.slug == best.store.slug and x.order.id in best.copies)
            ]
        return None if rest or self.not_searched or best.evidence.is_guess else best


def leads_of(session: Session, enquiry: Enquiry) -> Leads:
    sites = [urlsplit(url).hostname or "" for url in session.exec(select(StoreRow.url))]
    own = [*load_tuning(session).own_addresses, *session.exec(select(MailboxRow.address))]
    return Leads(enquiry, [*own, *(f"@{site.removeprefix('www.')}" for site in sites)])


class TicketActions:
    def __init__(self, services: Services, who: Who) -> None:
        self._services = services
        self._who = who
        self._searches = SearchActions(services, who)

    def find(self, enquiry: Enquiry, store: str = "", *, patience: float = PATIENCE_SECONDS) -> TicketSearch:
        """Start looking, in one store or in all. `matches` gives what has been found."""
        with self._services.db.read() as session:
            self._who(session)
            leads = leads_of(session, enquiry)
        return TicketSearch(leads, ask_stores(self._services, self._who, leads.matches, patience, only=store))

    def matches(self, search: TicketSearch, *, wait_seconds: float = 0) -> TicketMatches:
        progress = self._searches.progress(search.search, wait_seconds=wait_seconds)
        return TicketMatches(
            best_first(match for answer in progress.answers for match in answer.found or ()),
            [answer for answer in progress.answers if answer.found is None],
            progress.waiting_for,
        )

    def link(self, store: str, reference: str) -> str | None:
        """The ticket's address in the helpdesk, if an admin has given the pattern."""
        with self._services.db.read() as session:
            if not self._who(session).sees(store):
                return None
            pattern = find_store(session, store).options.ticket_link or load_tuning(session).ticket_link
        return link_to_ticket(pattern, reference) if pattern else None
