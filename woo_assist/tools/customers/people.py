"""Finding people. The store lists accounts only, and does not search their names, so orders are searched too."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from woo_assist.agent.values import Reference
from woo_assist.tools.context import ToolContext
from woo_assist.tools.matching import Phone, Words, email_in
from woo_assist.tools.orders.search import FoundOrders, by_account, by_email, scan_for, scan_words
from woo_assist.woo.connection import Params
from woo_assist.woo.customers import Account
from woo_assist.woo.errors import StoreRefused
from woo_assist.woo.orders import Address, OrderBrief
from woo_assist.woo.reader import PAGE
from woo_assist.woo.records import Record

CUSTOMERS = "wc/v3/customers"


@dataclass(frozen=True)
class Person:
    """An account, or a guest known by an email, with their orders."""

    account: Account | None
    email: str
    found: FoundOrders[OrderBrief]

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

    def spend(self, store_currency: str) -> dict[str, Decimal]:
        """What was paid, less refunds, in each currency."""
        spend: dict[str, Decimal] = defaultdict(Decimal)
        for order in self.found.orders:
            if order.paid:
                spend[order.currency] += order.paid - order.refunded
        return spend or {store_currency: Decimal()}


@dataclass(frozen=True)
class Matches:
    people: list[Account | str]
    """Accounts and guests' emails, the latest buyers first."""
    searched: str
    complete: bool
    anonymous_orders: int
    """Matching orders with neither an account nor an email."""


class _AnalyticsCustomer(Record):
    user_id: int | None = None
    """Its `id` is not the account's."""


async def read_accounts(params: Params, context: ToolContext) -> tuple[list[Account], int]:
    # Without `role` the store leaves out a subscriber or a member of staff who has bought.
    return await context.reader.page(Account, CUSTOMERS, {"role": "all", "per_page": PAGE, **params})


async def accounts_by_id(ids: Sequence[int], context: ToolContext) -> dict[int, Account]:
    chunks = [",".join(map(str, ids[start : start + PAGE])) for start in range(0, len(ids), PAGE)]
    pages = await asyncio.gather(*(read_accounts({"include": chunk}, context) for chunk in chunks))
    return {account.id: account for accounts, _ in pages for account in accounts}


async def account_with(email: str, context: ToolContext) -> Account | None:
    # The store answers 400 to a malformed email, which an imported order can hold.
    accounts = (await read_accounts({"email": email}, context))[0] if email_in(email) else []
    return accounts[0] if accounts else None


async def read_person(who: Account | str, context: ToolContext) -> Person:
    account = who if isinstance(who, Account) else await account_with(who, context)
    if account:
        person = Person(account, account.email, await by_account(OrderBrief, account, {}, context))
    else:
        person = Person(None, str(who), await by_email(OrderBrief, str(who), {}, context))
    context.fetched[person.reference] = person
    return person


async def find_people(text: str, context: ToolContext) -> Matches:
    if email := email_in(text):
        account, found = await asyncio.gather(account_with(email, context), by_email(OrderBrief, email, {}, context))
        return await _matches([account] if account else [], found, f"with the email {email}", context)
    if phone := Phone.read(text):
        found = await scan_for(OrderBrief, phone.needles, {}, context)
        found = found.where(lambda order: phone.matches(order.billing.phone))
        return await _matches([], found, f"with the phone number {text} on an order", context)
    words = Words(text)
    accounts, found = await _named(words, context)
    if not accounts and not found.orders and (other := words.respelled()):
        accounts, found = await _named(other, context)
    return await _matches(accounts, found, f"with “{text}” in their name, company, email or phone", context)


async def _named(words: Words, context: ToolContext) -> tuple[list[Account], FoundOrders[OrderBrief]]:
    (by_login, total), by_name, found = await asyncio.gather(
        read_accounts({"search": words.needle}, context),
        _accounts_named(words.needle, context),
        scan_words(OrderBrief, words, {}, context),
    )
    fits = _fits(words)
    accounts = [a for a in by_login + by_name if fits(a.name, a.email, a.username, a.billing.name, a.billing.company)]
    found = found.where(lambda o: fits(o.billing.name, o.billing.company, o.billing.email, o.billing.phone))
    return accounts, FoundOrders(found.orders, found.complete and total <= PAGE)


def _fits(words: Words) -> Callable[..., bool]:
    part = words.typed.casefold()
    return lambda *texts: any(words.matches(text) or part in text.casefold() for text in texts)


async def _accounts_named(name: str, context: ToolContext) -> list[Account]:
    """Only Analytics searches the names of people who have not ordered."""
    params: Params = {"search": name, "searchby": "name", "per_page": PAGE, "force_cache_refresh": True}
    try:
        rows = await context.reader.rows(_AnalyticsCustomer, "wc-analytics/reports/customers", params)
    except StoreRefused:
        return []  # Analytics is off.
    return list((await accounts_by_id([row.user_id for row in rows if row.user_id], context)).values())


async def _matches(
    accounts: list[Account], found: FoundOrders[OrderBrief], searched: str, context: ToolContext
) -> Matches:
    by_id = {account.id: account for account in accounts}
    by_id |= await accounts_by_id(sorted({order.customer_id for order in found.orders} - {0, *by_id}), context)
    by_address = {account.email.lower(): account for account in by_id.values()}
    buyers: list[Account | str] = []
    for order in found.orders:
        email = order.billing.email.lower()
        buyers.append(by_id.get(order.customer_id) or (email and by_address.get(email)) or email)
    people = list(dict.fromkeys(filter(None, [*buyers, *accounts])))
    return Matches(people, searched, found.complete, buyers.count(""))
