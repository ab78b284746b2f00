"""Finding orders in all of a user's stores, and reading a record's card, with no turn and no model."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic, TypeVar

from sqlmodel import Session, col, select

from woo_assist.access.actor import DEMO, Actor, Who
from woo_assist.agent.tools import ToolError, WriteTool
from woo_assist.cards.base import Card
from woo_assist.cards.index import read_cards
from woo_assist.db.tables.stores import StoreRow
from woo_assist.errors import InvalidInput, NotAllowed, NotFound, Unavailable, WooAssistError
from woo_assist.lookup.context import ToolContext
from woo_assist.search.orders import MAX_SEARCH_LENGTH, OrderSearch, search_orders
from woo_assist.services import Services
from woo_assist.stores.directory import all_stores
from woo_assist.stores.store import Store, why_ineligible
from woo_assist.tools.show_cards import ShowCards
from woo_assist.toolset import Toolset
from woo_assist.values import Link, Reference
from woo_assist.woo.errors import StoreError

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 30.0

Found = TypeVar("Found")
Question = Callable[[Store, ToolContext], Awaitable[Found]]
_IN_USE = select(StoreRow.slug).where(~col(StoreRow.removed)).order_by(StoreRow.slug)


@dataclass(frozen=True)
class StoreAnswer(Generic[Found]):
    """What one store found, or why it could not be searched."""

    store: Store
    found: Found | None = None
    problem: str = ""


@dataclass(frozen=True)
class Search(Generic[Found]):
    """A search under way. It is read through `SearchActions.progress`."""

    text: str
    user: str
    stores: Sequence[Store]
    began: datetime
    _answers: list[StoreAnswer[Found]] = field(default_factory=list, repr=False)
    _work: list[Future[None]] = field(default_factory=list, repr=False)

    def cancel(self) -> None:
        for work in self._work:
            work.cancel()


@dataclass(frozen=True)
class SearchProgress(Generic[Found]):
    answers: Sequence[StoreAnswer[Found]]
    """In the order that they came."""
    waiting_for: Sequence[Store]


@dataclass(frozen=True)
class Reach:
    """What the user can do on a store at this moment."""

    why_not: str | None
    """Why nothing can be done there."""
    writes: frozenset[str] = frozenset()
    """The tools with which they may propose a change."""
    address: str = ""

    def rebased(self, link: Link) -> str:
        """A stored link to the demo store holds the port of the process that made it."""
        _, admin, screen = link.url.partition("/wp-admin/")
        return self.address + admin + screen if self.address and admin else link.url


class SearchActions:
    def __init__(self, services: Services, who: Who) -> None:
        self._services = services
        self._who = who

    def stores(self) -> list[Store]:
        """Those that are searched."""
        with self._services.db.read() as session:
            return stores_of(session, self._who(session))

    def start(
        self, text: str, *, oldest_first: bool = False, patience: float = PATIENCE_SECONDS
    ) -> Search[OrderSearch]:
        text = " ".join(text.replace("\0", "").split())
        if not text:
            raise InvalidInput("Type an order number, an email, a name or a phone number.")
        if len(text) > MAX_SEARCH_LENGTH:
            raise InvalidInput(f"That search has {len(text):,} characters, and the limit is {MAX_SEARCH_LENGTH}.")
        return ask_stores(
            self._services,
            self._who,
            lambda _, context: search_orders(text, context, oldest_first=oldest_first),
            patience,
            text=text,
        )

    def progress(self, search: Search[Found], *, wait_seconds: float = 0) -> SearchProgress[Found]:
        """What has come so far, after waiting at most that long for the rest."""
        wait(search._work, wait_seconds)
        with self._services.db.read() as session:
            actor = self._who(session)
        if actor.name != search.user:
            raise NotAllowed("This search is someone else's.")
        answers = [answer for answer in tuple(search._answers) if actor.sees(answer.store.slug)]
        answered = {answer.store.slug for answer in answers}
        return SearchProgress(
            answers, [one for one in search.stores if one.slug not in answered and actor.sees(one.slug)]
        )

    def page(self, store: str, text: str, page: int, *, oldest_first: bool = False) -> OrderSearch:
        """A later page of what one store found."""
        context = self._toolset(store).context
        try:
            return self._services.background.run(search_orders(text, context, page=page, oldest_first=oldest_first))
        except (StoreError, ToolError) as error:
            raise Unavailable(str(error)) from None

    def card(self, store: str, reference: Reference) -> Card:
        """The record as the store has it now."""
        return self._services.background.run(fresh_cards(self._toolset(store), [reference]))[0]

    def reach(self, store: str) -> Reach:
        with self._services.db.read() as session:
            actor = self._who(session)
            try:
                toolset = self._services.toolsets.of(session, actor, store)
            except WooAssistError as error:
                return Reach(str(error))
        writes = frozenset(tool.name for tool in toolset.tools() if isinstance(tool, WriteTool))
        return Reach(None, writes, toolset.context.store.url)

    def _toolset(self, store: str) -> Toolset:
        with self._services.db.read() as session:
            return self._services.toolsets.of(session, self._who(session), store)


def stores_of(session: Session, actor: Actor, only: str = "") -> list[Store]:
    """The stores of a view that spans them, or `only` one. The demo store is left out once the user has a real one."""
    slugs = set(slugs_of(session, actor, only))
    return [one for one in all_stores(session) if one.slug in slugs]


def slugs_of(session: Session, actor: Actor, only: str = "") -> list[str]:
    """The same, for a fraction of the work."""
    slugs = [slug for slug in session.connection().scalars(_IN_USE) if actor.sees(slug)]
    if not (slug := only.strip().lower()):
        return [each for each in slugs if each != DEMO] or slugs
    if slug in slugs:
        return [slug]
    raise NotFound(f"{actor.name} has no store named {slug}.")


def ask_stores(
    services: Services, who: Who, question: Question[Found], patience: float, *, text: str = "", only: str = ""
) -> Search[Found]:
    """Ask every store that the user may see at once, or `only` one, and give each `patience` seconds to answer."""
    with services.db.read() as session:
        actor = who(session)
        search = Search[Found](text, actor.name, stores_of(session, actor, only), services.clock())
        for store in search.stores:
            if reason := why_ineligible(store, actor):
                search._answers.append(StoreAnswer(store, problem=reason))
                continue
            context = services.toolsets.context(session, store.slug, actor.name)
            search._work.append(services.background.spawn(_ask(search, question, store, context, patience)))
    return search


async def fresh_cards(toolset: Toolset, references: Sequence[Reference]) -> list[Card]:
    """The cards of those records that can be read. Raises `Unavailable` if none can."""
    began, call = toolset.context.now(), ShowCards.call(references=[each.as_argument() for each in references])
    try:
        result = await toolset.run(call)
    except ToolError as error:
        raise Unavailable(str(error)) from None
    if result.failure:
        raise Unavailable(result.summary)
    return [card.model_copy(update={"read_at": began}) for card in read_cards(result.ui_structured)]


async def _ask(
    search: Search[Found], question: Question[Found], store: Store, context: ToolContext, patience: float
) -> None:
    answer: StoreAnswer[Found]
    try:
        async with asyncio.timeout(patience):
            answer = StoreAnswer(store, await question(store, context))
    except (StoreError, ToolError) as error:
        answer = StoreAnswer(store, problem=str(error))
    except TimeoutError:
        answer = StoreAnswer(store, problem=f"It did not answer within {patience:g} seconds.")
    except Exception:
        log.exception("Searching %s failed", store.slug)
        answer = StoreAnswer(store, problem="The console failed to search it. The server's log has the details.")
    search._answers.append(answer)
