"""The orders of one store that a ticket could be about."""

import asyncio
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from urllib.parse import urlsplit

from woo_assist.agent.tools import ToolError
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.matching import Phone, Words
from woo_assist.lookup.orders import Wanted, look_up
from woo_assist.lookup.statuses import statuses_to_show
from woo_assist.phrases import joined
from woo_assist.search.orders import OrderRow, order_rows, page_of, text_query
from woo_assist.search.scanning import glance
from woo_assist.shop.duplicates import looks_the_same
from woo_assist.shop.plan import Sender, sender_of
from woo_assist.stores.store import Store
from woo_assist.tickets.clues import Clues, clues_in, signatures_in
from woo_assist.tickets.enquiry import Enquiry
from woo_assist.tickets.message import Mail, is_among
from woo_assist.woo.options import fetch_option
from woo_assist.woo.orders import Order

# However long the message, a store is asked about only so many of each kind of clue.
MAX_NUMBERS, MAX_EMAILS, MAX_PHONES, MAX_PARCELS, MAX_NAMES = 6, 3, 2, 2, 2
_ORDERS_OF_A_PERSON = 50
_FORWARDS = 3


class MatchedBy(IntEnum):
    """Why an order matches, the strongest first."""

    NAMED = 1
    IN_SUBJECT = 2
    QUOTED = 3
    TRACKING = 4
    SENDER = 5
    EMAIL = 6
    PHONE = 7
    SUBJECT_ONLY = 8
    """A helpdesk puts its own number there: "[#1044] Where is my parcel"."""
    NAME = 9
    BARE_NUMBER = 10

    @property
    def is_guess(self) -> bool:
        """Such an order is offered, and never opens by itself."""
        return self >= MatchedBy.SUBJECT_ONLY


_WHY = {
    MatchedBy.NAMED: "Named in the message",
    MatchedBy.IN_SUBJECT: "Named in the subject",
    MatchedBy.QUOTED: "Named in what the message quotes",
    MatchedBy.TRACKING: "Has a tracking number in the message",
    MatchedBy.SENDER: "Placed with the sender's address",
    MatchedBy.EMAIL: "Placed with an address in the message",
    MatchedBy.PHONE: "Has a phone number in the message",
    MatchedBy.SUBJECT_ONLY: "A number in the subject, which may not be an order's",
    MatchedBy.NAME: "Placed under a name in the message",
    MatchedBy.BARE_NUMBER: "A number in the message, which may not be an order's",
}


@dataclass(frozen=True)
class Match:
    store: Store
    order: OrderRow
    evidence: MatchedBy
    sender: Sender
    why: str
    is_theirs: bool
    """Whether the message has the buyer's address or phone anywhere. That ranks it, and proves nothing."""
    is_open: bool
    placed: float
    copies: frozenset[int]
    """The other orders found that look like this one placed again, and have its status."""

    @property
    def rank(self) -> tuple[object, ...]:
        return self.evidence, self.sender != "buyer", not self.is_theirs, not self.is_open, -self.placed


@dataclass(frozen=True)
class _AsAuthor:
    """A ticket as it reads if this mail is the customer's, and those around it are the store's."""

    mail: Mail
    own_words: Clues
    subject: Clues
    names: list[str]

    @classmethod
    def of(cls, mail: Mail) -> "_AsAuthor":
        words = mail.own_words() or mail.body
        names = [name for name in dict.fromkeys([mail.name, *signatures_in(words)]) if " " in name]
        return cls(mail, clues_in(words), clues_in(mail.headers.get("subject", "")), names[:MAX_NAMES])


class Leads:
    """What a ticket gives to go on. It is read once, for all stores."""

    def __init__(self, enquiry: Enquiry, own_addresses: Collection[str]) -> None:
        """`own_addresses` are the team's: whole addresses, and domains as `@example.com`."""
        self.enquiry = enquiry
        self._own = set(own_addresses)
        self._stores_mail_from: set[str] = set()
        self.caveats: set[str] = set()
        """Where a store could not be searched in full."""
        mails = [Mail.of(enquiry.text)]
        while len(mails) <= _FORWARDS and mails[-1].author and (inner := mails[-1].forwarded()):
            mails.append(inner)
        self._readings = [_AsAuthor.of(mail) for mail in mails]
        self._anywhere = clues_in(enquiry.text)

    def recipient(self) -> tuple[str, str]:
        """The address that the text asks a reply to go to, and the name beside it. Ask once the stores are searched."""
        own = self._own | self._stores_mail_from
        reading, writer = self._read_by(own)
        if writer and not is_among(reading.mail.reply_to, own):
            return reading.mail.reply_to, reading.mail.name
        return writer, ""

    def nothing_found(self) -> str:
        if not (looked_for := self._listed()):
            return "The message has no order number, email address or phone number to look for."
        return " ".join([f"No order was found for {joined(looked_for, 'or')}.", *sorted(self.caveats)])

    def _listed(self) -> list[str]:
        words, ticket, own = self._readings[0].own_words, self.enquiry, self._own | self._stores_mail_from
        numbers = [ticket.order, *self._anywhere.numbers, *words.bare_numbers][: MAX_NUMBERS + 1]
        emails = [email for email in (ticket.sender, *self._anywhere.emails) if not is_among(email, own)]
        others = [*self._anywhere.parcels[:MAX_PARCELS], *words.phones[:MAX_PHONES], *self._readings[0].names]
        return list(dict.fromkeys(filter(None, [*numbers, *emails[: MAX_EMAILS + 1], *others])))

    async def matches(self, store: Store, context: ToolContext) -> list[Match]:
        """Raises `StoreError`."""
        setting = fetch_option(context.reader, "email", "woocommerce_email_from_address")
        mails_from = (await asyncio.gather(setting, self._ask_ahead(context)))[0].lower()
        self._stores_mail_from.add(mails_from)
        own = self._own | {mails_from}
        reading, sender = self._read_by(own)
        emails = [sender, *reading.own_words.emails, *self._anywhere.emails]
        emails = [email for email in dict.fromkeys(emails) if email and not is_among(email, own)][:MAX_EMAILS]
        phones = reading.own_words.phones[:MAX_PHONES]

        def is_theirs(order: Order) -> bool:
            known = filter(None, map(Phone.read, phones))
            return order.billing.email.lower() in emails or any(one.matches(order.billing.phone) for one in known)

        def weighed(evidence: MatchedBy, order: Order) -> MatchedBy:
            if evidence is MatchedBy.IN_SUBJECT and not is_theirs(order):
                return MatchedBy.SUBJECT_ONLY
            return MatchedBy.NAMED if evidence is MatchedBy.BARE_NUMBER and is_theirs(order) else evidence

        numbered = await _numbered(self._numbers(reading, context), context)
        found = [(weighed(evidence, order), order) for evidence, order in numbered]
        if all(evidence.is_guess for evidence, _ in found):
            by_parcel = await self._orders_with(self._anywhere.parcels[:MAX_PARCELS], context)
            found += [(MatchedBy.TRACKING, order) for orders in by_parcel for order in orders]
        if not any(is_theirs(order) for _, order in found):
            for email, orders in zip(emails, await self._orders_with(emails, context), strict=True):
                found += [(MatchedBy.SENDER if email == sender else MatchedBy.EMAIL, order) for order in orders]
        if all(evidence.is_guess for evidence, _ in found):
            by_phone = await self._orders_with(phones, context)
            found += [(MatchedBy.PHONE, order) for orders in by_phone for order in orders]
        if all(evidence is MatchedBy.BARE_NUMBER for evidence, _ in found):
            for name, orders in zip(reading.names, await self._orders_with(reading.names, context), strict=True):
                found += [(MatchedBy.NAME, order) for order in orders if Words(name).matches(order.billing.name)]
        if not found:
            return []

        strongest = {order.id: (evidence, order) for evidence, order in sorted(found, key=lambda one: -one[0])}.values()
        orders = [order for _, order in strongest]
        rows = order_rows(orders, await statuses_to_show(orders, replace(context, in_turn=True)), context)
        return [
            Match(
                store=store,
                order=row,
                evidence=evidence,
                sender=sender_of(sender, order.billing.email),
                why=_WHY[evidence] if self.enquiry.text or evidence > MatchedBy.NAMED else "Named in the link",
                is_theirs=is_theirs(order),
                is_open=context.statuses.stage(order.status).is_open,
                placed=order.date_created_gmt.timestamp(),
                copies=frozenset(x.id for x in orders if x.status == order.status and looks_the_same(order, x)),
            )
            for (evidence, order), row in zip(strongest, rows, strict=True)
        ]

    async def _ask_ahead(self, context: ToolContext) -> None:
        """Ask the first question while the store's own address is read, which seldom changes whose mail this is."""
        reading, sender = self._read_by(self._own)
        if numbers := self._numbers(reading, context):
            await _numbered(numbers, context)
        elif sender and not self._anywhere.parcels:
            await glance(Order, {"search": sender}, context)

    async def _orders_with(self, clues: Sequence[str], context: ToolContext) -> list[list[Order]]:
        """For each email, phone, tracking number or name, its newest orders."""

        async def orders(clue: str) -> list[Order]:
            query = await text_query(clue, {}, context, _ORDERS_OF_A_PERSON)
            found, _ = await page_of(query, 1, _ORDERS_OF_A_PERSON, context)
            self.caveats.update(filter(None, [found.caveat]))
            return found.orders

        return await asyncio.gather(*map(orders, clues))

    def _read_by(self, own: Collection[str]) -> tuple[_AsAuthor, str]:
        """The sender is the outermost writer who is not the store. A mail within theirs is only their word."""
        reading = next((each for each in self._readings if not is_among(each.mail.writer(own), own)), None)
        sender = self.enquiry.sender or (reading.mail.writer(own) if reading else "")
        sender = "" if is_among(sender, own) else sender
        return reading or self._readings[0], sender

    def _numbers(self, reading: _AsAuthor, context: ToolContext) -> dict[str, MatchedBy]:
        site = urlsplit(context.store.url).netloc.lower()
        numbers = dict.fromkeys(filter(None, [self.enquiry.order]), MatchedBy.NAMED)
        for evidence, clues in (
            (MatchedBy.NAMED, reading.own_words),
            (MatchedBy.IN_SUBJECT, reading.subject),
            (MatchedBy.QUOTED, self._anywhere),
        ):
            for number in (*clues.numbers, *(f"id:{id}" for host, id in clues.order_pages if host == site)):
                numbers.setdefault(number, evidence)
        for number in (*reading.subject.bare_numbers, *reading.own_words.bare_numbers):
            numbers.setdefault(number, MatchedBy.BARE_NUMBER)
        return dict(list(numbers.items())[:MAX_NUMBERS])


def best_first(matches: Iterable[Match]) -> list[Match]:
    """Of all stores. A name, or a number that could be anything, counts only where nothing else was found."""
    ranked = sorted(matches, key=lambda match: match.rank)
    is_sure = any(match.evidence < MatchedBy.NAME for match in ranked)
    return [match for match in ranked if match.evidence < MatchedBy.NAME or not is_sure]


async def _numbered(numbers: dict[str, MatchedBy], context: ToolContext) -> list[tuple[MatchedBy, Order]]:
    wanted = []
    for number, evidence in numbers.items():
        with suppress(ToolError):
            wanted.append((evidence, Wanted.read(number, context)))
    asked = tuple(one for _, one in wanted)
    found = await context.once(asked, lambda: look_up(asked, context, in_one_request=True))
    return [(evidence, order) for (evidence, _), (orders, _) in zip(wanted, found, strict=True) for order in orders]
