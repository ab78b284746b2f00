"""Who an email address belongs to: their records in each store, and the details to search for."""

import asyncio
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import count
from typing import Any, TypeVar

import phonenumbers

from woo_assist.folding import fold
from woo_assist.lookup.matching import MIN_PHONE_DIGITS, Phone
from woo_assist.stores.buyers import ERASED_BY_THE_STORE, StoreRecord
from woo_assist.values import ERASED
from woo_assist.woo.connection import Params
from woo_assist.woo.customers import Account
from woo_assist.woo.errors import StoreError, StoreRefused
from woo_assist.woo.orders import OrderBrief
from woo_assist.woo.reader import PAGE, StoreReader
from woo_assist.woo.subscriptions import SUBSCRIPTIONS, Subscription

Entity = TypeVar("Entity", Account, OrderBrief, Subscription)

_ORDERS, _CUSTOMERS = "wc/v3/orders", "wc/v3/customers"
_KINDS = {Account: "customer", OrderBrief: "order", Subscription: "subscription"}
_PATIENCE_SECONDS = 120
_BETWEEN_DIGITS = r"[\s().\-/]{0,3}"
# These two pass over all that is stored. Each begins with one fixed thing to look for, which `re` finds far faster.
_TO_FOLD = re.compile(r"[\x80-\u2e7f]")
_ESCAPE = re.compile(r"\\\\{0,3}(?:u([0-9a-fA-F]{4})|[nrt])")
_fold_letter = cache(fold)
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe"})


@dataclass
class KnownCustomer:
    emails: set[str]
    records: set[StoreRecord] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    phones: set[str] = field(default_factory=set)
    order_numbers: dict[StoreRecord, str] = field(default_factory=dict)
    misaddressed: set[StoreRecord] = field(default_factory=set)
    """Orders that once had their email, and now have another under another name."""

    def add(self, other: "KnownCustomer") -> None:
        self.emails |= other.emails
        self.records |= other.records
        self.names |= other.names
        self.phones |= other.phones
        self.order_numbers |= other.order_numbers
        self.misaddressed |= other.misaddressed


async def ask_stores(
    readers: Mapping[str, StoreReader], email: str, indexed: Collection[StoreRecord] = ()
) -> tuple[KnownCustomer, dict[str, str]]:
    """What the stores know, and by slug why a store did not say. `indexed` has the records that have had the email."""
    customer, failures = KnownCustomer({email}), {}

    async def ask(slug: str, address: str) -> None:
        known = [
            int(record.partition(":")[2]) for store, record in indexed if store == slug and record.startswith("order:")
        ]
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                customer.add(await _ask_store(slug, readers[slug], address, known if address == email else []))
        except StoreError as error:
            failures[slug] = str(error)
        except TimeoutError:
            failures[slug] = f"It did not answer within {_PATIENCE_SECONDS} seconds."

    asked: set[str] = set()
    while new := customer.emails - asked:
        asked |= new
        await asyncio.gather(*(ask(slug, address) for slug in readers.keys() - failures for address in new))
    return customer, failures


async def _ask_store(slug: str, reader: StoreReader, email: str, order_ids: Collection[int]) -> KnownCustomer:
    accounts, found = await asyncio.gather(
        _all(reader, Account, _CUSTOMERS, {"email": email, "role": "all"}), _bought(reader, {"search": email})
    )
    # A search for lee@example.org also returns ashlee@example.org.
    accounts = [account for account in accounts if account.email.lower() == email]
    bought = [each for each in found if each.billing.email.strip().lower() == email]
    names = {each.name for each in accounts} | {each.billing.name for each in bought}

    # An account and an email are one person's only under one name: staff place orders for others under their own.
    def is_them(name: str) -> bool:
        return bool(name) and fold(name) in map(fold, names)

    if others := {each.customer_id for each in bought} - {0, *(account.id for account in accounts)}:
        holders = await _all(reader, Account, _CUSTOMERS, {"include": ",".join(map(str, others)), "role": "all"})
        accounts += [account for account in holders if is_them(account.name)]
    for more in await asyncio.gather(*(_bought(reader, {"customer": account.id}) for account in accounts)):
        bought += [each for each in more if each.customer_id in {account.id for account in accounts}]

    customer = KnownCustomer({email}, names=names - {""})
    moved = sorted(set(order_ids) - {each.id for each in bought})
    for start in range(0, len(moved), PAGE):
        for order in await _all(
            reader, OrderBrief, _ORDERS, {"include": ",".join(map(str, moved[start : start + PAGE]))}
        ):
            if order.billing.email in ("", ERASED_BY_THE_STORE) or is_them(order.billing.name) or not customer.names:
                bought.append(order)
            else:
                customer.misaddressed.add((slug, f"order:{order.id}"))
    records: list[Account | OrderBrief | Subscription] = [*accounts, *bought]
    for each in records:
        record = f"{_KINDS[type(each)]}:{each.id}"
        address = (each.email if isinstance(each, Account) else each.billing.email).strip().lower()
        customer.records.add((slug, record))
        if isinstance(each, OrderBrief):
            customer.order_numbers[slug, record] = each.number
        if address == email or isinstance(each, Account) or is_them(each.billing.name):
            customer.emails |= {address} - {"", ERASED_BY_THE_STORE}
            customer.phones |= {each.billing.phone} - {""}
    return customer


async def _bought(reader: StoreReader, filters: Params) -> list[OrderBrief | Subscription]:
    async def subscriptions() -> list[Subscription]:
        try:
            return await _all(reader, Subscription, SUBSCRIPTIONS, filters)
        except StoreRefused as error:
            if error.code != "rest_no_route":
                raise
            return []

    live, trashed, subscribed = await asyncio.gather(
        _all(reader, OrderBrief, _ORDERS, filters),
        _all(reader, OrderBrief, _ORDERS, {**filters, "status": "trash"}),
        subscriptions(),
    )
    return [*live, *trashed, *subscribed]


async def _all(reader: StoreReader, entity: type[Entity], route: str, filters: Params) -> list[Entity]:
    found: list[Entity] = []
    for page in count(1):
        rows, total = await reader.page(entity, route, {**filters, "per_page": PAGE, "page": page})
        found += rows
        if page * PAGE >= total:
            break
    return found


def plain(text: str) -> str:
    """Without letter case or accents. Chinese, Japanese and Korean stay, since many names there sound alike.

    A model's arguments are JSON inside a string, and a link can hold an email, so their escapes are undone.
    """
    if "\\" in text:
        text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text)
    folded = text if text.isascii() else _TO_FOLD.sub(lambda found: _fold_letter(found[0]), text)
    return folded.lower().replace("%40", "@").replace("%2b", "+")


@dataclass(frozen=True)
class Details:
    """Tells whether a `plain` text holds one of a customer's details."""

    customer: KnownCustomer

    def has_email(self, text: str) -> bool:
        return any(email in text for email in self.customer.emails) and bool(self._emails.search(text))

    def without_email(self, value: Any) -> Any:
        """Stored text or JSON. A text that spells the email in some other way goes whole."""
        if isinstance(value, dict):
            return {name: self.without_email(each) for name, each in value.items()}
        if isinstance(value, list):
            return [self.without_email(each) for each in value]
        if not isinstance(value, str):
            return value
        rest = re.sub(self._emails.pattern, ERASED, value, flags=re.IGNORECASE)
        return ERASED if self.has_email(plain(rest)) else rest

    def has_phone(self, text: str) -> bool:
        return any(quick.search(text) and exact.search(text) for quick, exact in self._phones)

    def has_name(self, text: str) -> bool:
        return any(word in text and name.search(text) for word, name in self._names)

    def has_any(self, text: str) -> bool:
        return self.has_email(text) or self.has_phone(text) or self.has_name(text)

    @cached_property
    def _emails(self) -> re.Pattern[str]:
        """ann@example.com is not in joann@example.com, or in ann@example.com.au."""
        either = "|".join(map(re.escape, self.customer.emails))
        return re.compile(rf"(?<![a-z0-9])(?<![a-z0-9][._+'-])(?:{either})(?![a-z0-9]|-[a-z0-9]|\.[a-z]{{2,3}}\b)")

    @cached_property
    def _phones(self) -> list[tuple[re.Pattern[str], re.Pattern[str]]]:
        """In any grouping, with or without the country's code."""
        patterns = []
        for typed in self.customer.phones:
            digits, country = Phone(typed).digits, "1"
            with suppress(phonenumbers.NumberParseException):
                number = phonenumbers.parse(re.sub("^00", "+", typed.strip()), "US")
                if digits.endswith(national := str(number.national_number)):
                    digits, country = national, str(number.country_code)
            if len(digits) >= MIN_PHONE_DIGITS:
                grouped = _BETWEEN_DIGITS.join(digits)
                lead = rf"(?:(?:\+\d{{1,3}}|00\d{{1,3}}|{country}){_BETWEEN_DIGITS})?(?:0{_BETWEEN_DIGITS})?"
                patterns.append((re.compile(grouped), re.compile(rf"(?<![\d+]){lead}{grouped}(?!\d)")))
        return patterns

    @cached_property
    def _names(self) -> list[tuple[str, re.Pattern[str]]]:
        """A full name as "Ann Lee", "Lee, Ann" or "sorry-ann-lee", with or without its middle."""
        patterns = []
        for spelling in _spellings(self.customer.names):
            if len(words := re.findall(r"[^\W_]+", spelling)) > 1:
                first, last, gap = words[0], words[-1], r"[\s._+'-]{0,3}"
                forms = [gap.join(words), first + gap + last, rf"{last},\s*{first}"]
                forms += [rf"{last}\s*{first}"] * (not spelling.isascii())
                patterns.append((last, re.compile(rf"(?<![a-z])(?:{'|'.join(forms)})(?![a-z])")))
        return patterns


def _spellings(names: Iterable[str]) -> set[str]:
    return {plain(spelling) for name in names for spelling in (name, name.lower().translate(_UMLAUTS))}
