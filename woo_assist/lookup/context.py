"""What the tools are bound to for one turn, or for one form."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Protocol, TypeVar

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.clock import Clock
from woo_assist.lookup.attention_rules import AttentionRules
from woo_assist.lookup.policies import StorePolicy
from woo_assist.lookup.remedy_book import RemedyBook
from woo_assist.shop.order import OrderFacts
from woo_assist.shop.plan import RecordPlan
from woo_assist.shop.remedies import Remedies
from woo_assist.shop.status import Statuses
from woo_assist.values import Frozen, JsonObject, Link, Reference
from woo_assist.woo.links import Screen, admin_url
from woo_assist.woo.orders import StatusMeaning
from woo_assist.woo.profile import StoreProfile
from woo_assist.woo.reader import StoreReader
from woo_assist.woo.setup import Setup, fetch_setup

MAX_PER_PAGE = 50


T = TypeVar("T")
Fetch = Callable[[StoreReader, Any], Awaitable[T]]
"""Reads something of the record with this id or number."""

_BEFORE_A_NAME = re.compile(r"(#|\b(id|sku|order|product|variation|number)s?[:=]?) ?$", re.IGNORECASE)
_BEFORE_AN_AMOUNT = re.compile(
    r"([$£¥€+×] ?|\b(stock|price|quantity|qty|limit|discount)\b[^.;\n]*\b(to|by|at) )$", re.IGNORECASE
)
_AFTER_AN_AMOUNT = re.compile(
    r" ?([%$£¥€×]|(units?|pcs|pieces?|in stock|dollars?|euros?|pounds?|usd|eur|gbp)\b)|,\d\d\b", re.IGNORECASE
)


class ReadyReply(Frozen):
    """The reply on an order's card."""

    text: str
    """As it stood when the order was read."""
    resolution: JsonObject | None = None
    """What it is built from, so that it can follow later changes. None on a card from before replies were built."""
    read_at: datetime | None = None


class StoreTexts(Protocol):
    """What the team has written for a store. Both read the database, so call them on a thread."""

    def policies(self) -> Sequence[StorePolicy]: ...

    def ready_reply(self, profile: StoreProfile, order: OrderFacts, remedies: Remedies) -> ReadyReply: ...


class KnownRecords:
    """The records that staff have named or a tool has returned in a conversation. Small models invent ids."""

    def __init__(self, staff_text: str, returned: Iterable[Reference]) -> None:
        self._staff_text = staff_text
        self.returned = set(returned)

    def knows(self, reference: Reference, names: Iterable[str], amounts: Collection[str] = ()) -> bool:
        """`amounts` are the write's own quantities and prices, which in any language were typed as just that."""
        return reference in self.returned or any(self._is_named(name, name in amounts) for name in names if name)

    def _is_named(self, name: str, is_amount: bool) -> bool:
        text = self._staff_text
        # "19" in the price 19.99 names nothing, but each number in "1042,1043" does.
        for found in re.finditer(rf"(?<!\w)(?<!\d\.){re.escape(name)}(?!\w|\.\d)", text, re.IGNORECASE):
            before, after = text[max(found.start() - 80, 0) : found.start()], text[found.end() : found.end() + 20]
            if not name.isdecimal() or _BEFORE_A_NAME.search(before):
                return True
            if not (is_amount or _BEFORE_AN_AMOUNT.search(before) or _AFTER_AN_AMOUNT.match(after)):
                return True
        return False


@dataclass(frozen=True)
class ToolContext:
    """Only its caches change, as the store is read."""

    reader: StoreReader
    store: StoreProfile
    user: str
    clock: Clock
    known: KnownRecords | None = None
    """None where a person chose the target: a form, a command, an undo."""
    status_meanings: Mapping[str, StatusMeaning] = field(default_factory=dict)
    """What an admin has said of the store's custom statuses, by slug."""
    keep_setup: Callable[[Setup], None] = lambda _: None
    texts: StoreTexts | None = None
    remedy_book: RemedyBook | None = None
    attention: AttentionRules | None = None
    earlier: Callable[[], Sequence[RecordPlan]] | None = None
    """Reads what this conversation has proposed and is still open. None outside one."""
    assumed: Sequence[RecordPlan] = ()
    """While a write is planned: those of them that it is previewed after."""
    in_turn: bool = False
    """Cards in a turn, or beside a ticket, leave for later what would cost a second wait for the store."""
    among_others: bool = False
    """The cards will be closed rows of a list, so an order's notes can wait until it is opened."""
    shown: set[Reference] = field(default_factory=set)
    """The cards already in this message."""
    fetched: dict[Reference, Any] = field(default_factory=dict)
    """Entities that this turn has read, for `show_cards`. Planning a write always asks the store."""
    whole_lists: dict[Hashable, list[Any]] = field(default_factory=dict)
    """By their filters, the searches for orders that one page has answered in full."""
    _once: dict[Hashable, asyncio.Future[Any]] = field(default_factory=dict)
    _ahead: dict[tuple[Fetch[Any], int | str], asyncio.Future[Any]] = field(default_factory=dict)

    def now(self) -> datetime:
        return self.store.local(self.clock())

    def today(self) -> date:
        return self.now().date()

    @property
    def statuses(self) -> Statuses:
        """As of the last connection check."""
        return Statuses(self.store.statuses, self.status_meanings)

    def link(self, label: str, screen: Screen, id: int = 0) -> Link:
        return Link(label, admin_url(self.store, screen, id))

    async def once(self, key: Hashable, fetch: Callable[[], Awaitable[T]]) -> T:
        """Read something that several calls need, such as the store's statuses, once in this context."""
        if key not in self._once:
            self._once[key] = asyncio.ensure_future(fetch())
        result: T = await self._once[key]
        return result

    def read_ahead(self, fetch: Fetch[Any], id: int | str) -> None:
        """Ask the store now for what the next `read` may want. If none does, its answer or its failure is dropped."""
        if (fetch, id) not in self._ahead:
            reading = self._ahead[fetch, id] = asyncio.ensure_future(fetch(self.reader, id))
            reading.add_done_callback(lambda _: reading.cancelled() or reading.exception())

    async def read(self, fetch: Fetch[T], id: int | str) -> T:
        """What was read ahead serves once. Otherwise the store is asked."""
        ahead = self._ahead.pop((fetch, id), None)
        return await (ahead or fetch(self.reader, id))

    async def setup(self) -> Setup:
        """What the store runs. A store that no check has yet asked for that is looked at now."""

        async def look() -> Setup:
            found = await fetch_setup(self.reader)
            await asyncio.to_thread(self.keep_setup, found)
            return found

        return self.store.setup or await self.once("setup", look)

    def require_known(self, reference: Reference, entity: str, *names: str, amounts: Collection[str] = ()) -> None:
        """Refuse a model's write to a record that nobody has mentioned. `names` are what staff might call it."""
        if self.known and not self.known.knows(reference, names, amounts):
            raise ToolError(
                f"Nothing was proposed: nobody named {entity} and no look-up returned it. "
                "Look it up first, or ask which one is meant.",
                Failure.UNNAMED_TARGET,
            )
