"""Finding people. The store lists accounts only, and does not search their names, so orders are searched too."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.matching import Phone, Words, bare, email_in
from woo_assist.search.orders import Found, by_parts, by_phone, by_phrase, named_by
from woo_assist.search.scanning import GLANCE, INCOMPLETE, MAX_SCANNED, FoundOrders, by_account, by_email, glance
from woo_assist.shop.payment import payment_of
from woo_assist.shop.status import Statuses, takes_payment
from woo_assist.values import Reference
from woo_assist.woo.analytics import Buyer, fetch_buyers
from woo_assist.woo.connection import Params
from woo_assist.woo.customers import Account
from woo_assist.woo.errors import StoreRefused
from woo_assist.woo.orders import Address, OrderBrief
from woo_assist.woo.reader import PAGE

CUSTOMERS = "wc/v3/customers"
_ADDED_UP = 2 * PAGE
"""Above this many orders, a person's spend is asked of Analytics."""
_MAX_ADDED_UP = 30 * PAGE


@dataclass(frozen=True)
class Person:
    """An account, or a guest known by an email, with their orders."""

    account: Account | None
    email: str
    found: Found
    reported_spend: Decimal | None = None
    """By Analytics, for someone whose orders are too many to read."""

    @property
    def caveat(self) -> str:
        if self.reported_spend is not None:
            return "The spend is from Analytics, which also counts orders on hold."
        unread = self.found.unread and f"The spend is that of the newest {len(self.found.orders):,} orders."
        return unread or self.found.caveat

    @property
    def reference(self) -> Reference:
        return Reference("customer", str(self.account.id) if self.account else self.email)

    @property
    def billing(self) -> Address:
        """The account's, or else the newest order's."""
        if self.account and self.account.billing.address_1:
            return self.account.billing
        return self.found.orders[0].billing if self.found.orders else Address()

    @property
    def name(self) -> str:
        return (self.account and self.account.name) or self.billing.name or self.email

    @property
    def phone(self) -> str:
        phones = [self.account.billing.phone if self.account else "", *(o.billing.phone for o in self.found.orders)]
        return next(filter(None, phones), "")

    def spend(self, store_currency: str, statuses: Statuses) -> dict[str, Decimal]:
        """What was paid, less refunds and chargebacks, in each currency."""
        if self.reported_spend is not None:
            return {store_currency: self.reported_spend}
        spend: dict[str, Decimal] = defaultdict(Decimal)
        for order in self.found.orders:
            if (payment := payment_of(order, statuses)).is_paid:
                spend[order.currency] += payment.kept
        return spend or {store_currency: Decimal()}


@dataclass(frozen=True)
class Matches:
    people: list[Account | str]
    """Accounts and guests' emails, the latest buyers first."""
    searched: str
    complete: bool
    anonymous_orders: int
    """Matching orders with neither an account nor an email."""


async def read_accounts(params: Params, context: ToolContext) -> tuple[list[Account], int]:
    # Without `role` the store leaves out a subscriber or a member of staff who has bought.
    return await context.reader.page(Account, CUSTOMERS, {"role": "all", "per_page": PAGE, **params})


async def accounts_by_id(ids: Sequence[int], context: ToolContext) -> dict[int, Account]:
    chunks = [",".join(map(str, ids[start : start + PAGE])) for start in range(0, len(ids), PAGE)]
    pages = await asyncio.gather(*(read_accounts({"include": chunk}, context) for chunk in chunks))
    return {account.id: account for accounts, _ in pages for account in accounts}


async def account_with(email: str, context: ToolContext) -> Account | None:
    # The store answers 400 to a malformed email, which an imported order can hold.
    if not email_in(email):
        return None
    accounts, _ = await context.once(("account", email), lambda: read_accounts({"email": email}, context))
    return accounts[0] if accounts else None


async def read_person(who: Account | str, context: ToolContext) -> Person:
    account = who if isinstance(who, Account) else await account_with(who, context)
    email = account.email if account else str(who)

    async def orders(want: int) -> Found:
        if account:
            return await by_account(OrderBrief, account, {}, context, want)
        return await by_email(OrderBrief, email, {}, context, want)

    person = Person(account, email, await orders(GLANCE))
    if person.found.total > _ADDED_UP:
        person = replace(person, reported_spend=await _reported_spend(person, context))
    if person.found.unread and person.reported_spend is None:
        person = replace(person, found=await orders(_MAX_ADDED_UP))
    context.fetched[person.reference] = person
    return person


async def _reported_spend(person: Person, context: ToolContext) -> Decimal | None:
    """None where Analytics is off or behind, or would add up several currencies."""
    buyers, _ = await _buyers({"email_includes": person.email}, context) or ([], 0)
    buyers = [buyer for buyer in buyers if buyer.email.lower() == person.email.lower()]
    latest = max((buyer.date_last_order for buyer in buyers if buyer.date_last_order), default=None)
    if not latest or any(order.currency != context.store.currency.code for order in person.found.orders):
        return None
    sales = (order for order in person.found.orders if takes_payment(order.status))
    if any(order.date_created_gmt > latest.replace(tzinfo=context.store.zone) for order in sales):
        return None
    return context.store.currency.round(sum((buyer.total_spend for buyer in buyers), Decimal()))


async def _buyers(params: Params, context: ToolContext) -> tuple[list[Buyer], int] | None:
    try:
        return await fetch_buyers(context.reader, params)
    except StoreRefused:
        return None  # Analytics is off.


async def find_people(text: str, context: ToolContext) -> Matches:
    text = bare(text)
    if email := email_in(text):
        account, found = await asyncio.gather(
            account_with(email, context), by_email(OrderBrief, email, {}, context, GLANCE)
        )
        return await _matches(
            [account] if account else [], replace(found, unread=0), f"with the email {email}", context
        )
    if phone := Phone.read(text):
        found = await by_phone(phone, {}, context, GLANCE)
        found = found.where(lambda order: phone.matches(order.billing.phone))
        return await _matches([], found, f"with the phone number {text} on an order", context)
    return await _named(Words(text), context)


def _buyer_texts(order: OrderBrief) -> list[str]:
    return [order.billing.name, order.billing.company, order.billing.email, order.billing.phone]


async def _named(words: Words, context: ToolContext) -> Matches:
    def fits(*texts: str) -> bool:
        """Digits or a part of an email may be anywhere in a text."""
        is_part = not words.phrase.replace(" ", "").isalpha()
        return any(words.matches(text) or (is_part and words.phrase.casefold() in text.casefold()) for text in texts)

    def is_buyer(order: OrderBrief) -> bool:
        return fits(*_buyer_texts(order))

    async def listed(needle: str) -> tuple[list[Account], list[str], bool]:
        """The accounts and the guests that the store's own lists of people give, and whether that is everyone."""
        (accounts, total), reported = await asyncio.gather(
            read_accounts({"search": needle}, context), _buyers({"search": needle, "searchby": "name"}, context)
        )
        buyers = [buyer for buyer in (reported[0] if reported else []) if fits(buyer.name)]
        unread = {buyer.user_id for buyer in buyers if buyer.user_id} - {account.id for account in accounts}
        accounts += (await accounts_by_id(sorted(unread), context)).values()
        return (
            [a for a in accounts if fits(a.name, a.email, a.username, a.billing.name, a.billing.company)],
            [buyer.email.lower() for buyer in buyers if buyer.email and not buyer.user_id],
            reported is not None and max(total, reported[1]) <= PAGE,
        )

    searched = f"with “{words.phrase}” in their name, company, email or phone"
    accounts, guests, is_everyone = await listed(words.needles[-1])
    want = GLANCE if is_everyone and (accounts or guests) else MAX_SCANNED
    is_common = words.is_one_word and (await glance(OrderBrief, {"search": words.phrase}, context)).total > MAX_SCANNED
    if is_common and words.phrase.isalpha():
        found = replace(await named_by(words, is_buyer, {}, context, want), unread=0, caveat=INCOMPLETE)
    else:
        found = await by_phrase(words, OrderBrief, is_buyer, {}, context, want)
    if found.complete:
        guests = []  # Analytics keeps an address that the orders no longer have.
    elif is_everyone and (accounts or guests):
        found = FoundOrders(found.orders)
    if not (accounts or guests or found.orders) and words.parts:
        accounts, guests, _ = await listed(words.parts[0])
        found, is_near = await by_parts(words, OrderBrief, _buyer_texts, {}, context, MAX_SCANNED, found.caveat)
        if is_near and (accounts or guests):
            found = FoundOrders([])
        elif is_near:
            searched = f"whose name nearly matches “{words.phrase}” (none matches exactly)"
    return await _matches([*accounts, *guests], found, searched, context)


async def _matches(listed: Sequence[Account | str], found: Found, searched: str, context: ToolContext) -> Matches:
    by_id = {who.id: who for who in listed if isinstance(who, Account)}
    by_id |= await accounts_by_id(sorted({order.customer_id for order in found.orders} - {0, *by_id}), context)
    by_address = {account.email.lower(): account for account in by_id.values()}
    buyers: list[Account | str] = []
    for order in found.orders:
        email = order.billing.email.lower()
        buyers.append(by_id.get(order.customer_id) or (email and by_address.get(email)) or email)
    people = list(
        dict.fromkeys(
            filter(None, [*buyers, *(by_address.get(who, who) if isinstance(who, str) else who for who in listed)])
        )
    )
    return Matches(people, searched, found.complete, buyers.count(""))
