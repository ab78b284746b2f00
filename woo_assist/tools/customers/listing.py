"""`customers_list`."""

import asyncio
import re
from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from woo_assist.agent.tools import ToolResult
from woo_assist.clock import Clock
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import clip, reference_to, stamp
from woo_assist.lookup.matching import Email
from woo_assist.phrases import counted, page_sentence
from woo_assist.search.people import Person, find_people, read_accounts, read_person
from woo_assist.tools.arguments import Keyword, PageNumber, PerPage
from woo_assist.tools.commands import (
    EMAIL,
    MAX_CALLS,
    WrongUse,
    look_up,
    present,
    required,
)
from woo_assist.tools.definition import Command, ReadDefinition, Script
from woo_assist.tools.orders.listing import OrdersList
from woo_assist.values import JsonObject, Reference
from woo_assist.woo.analytics import fetch_buyers, fetch_freshness
from woo_assist.woo.customers import Account


class CustomersList(ReadDefinition):
    """Find customers, guests too, with their contact details, order count and spend."""

    tool = "customers_list"
    title = "Customer search"

    search: str | None = Field(None, max_length=200, description="Name, phone or part of an email")
    email: Email | None = Field(None, description="Exact; used in place of search")
    sort: Annotated[Literal["spend"], Keyword] | None = Field(None, description="Best customers first")
    page: PageNumber = 1
    per_page: PerPage = 10

    @model_validator(mode="after")
    def _sorts_everyone(self) -> Self:
        if self.sort and (self.search or self.email):
            raise ValueError("sort ranks all customers, so give it with no search or email")
        return self

    @classmethod
    def commands(cls) -> list[Command]:
        return [
            Command(
                "/find",
                "/find NAME, EMAIL or PHONE",
                "Find a customer and their orders",
                _find_command,
                ("customer", "search", "who", "phone"),
                aliases=("customer", "customers", "search"),
            ),
            Command("/best-customers", "/best-customers", "List who has spent most", _best_command, ("spend", "vip")),
        ]

    def doing(self) -> str:
        text = self.email or self.search
        return f"Searching customers for {text}" if text else "Listing customers"

    async def run(self, context: ToolContext) -> ToolResult:
        if self.sort:
            return await self._best(context)
        listed: Sequence[Account | str]
        caveats = []
        if text := self.email or self.search:
            matches = await find_people(text, context)
            listed = matches.people[(self.page - 1) * self.per_page : self.page * self.per_page]
            total, searched, order = len(matches.people), matches.searched, "latest buyers first"
            if not matches.complete:
                caveats.append("Too many records match to check them all, so some people may be missing. Type more.")
            if matches.anonymous_orders:
                caveats.append(f"Not listed: {counted(matches.anonymous_orders, 'matching order')} with no email.")
        else:
            paging = {"page": self.page, "per_page": self.per_page}
            listed, total = await read_accounts({**paging, "orderby": "registered_date", "order": "desc"}, context)
            searched, order = "with an account", "newest first"
            caveats.append("Guests are found by name, email or phone.")

        people = await asyncio.gather(*(read_person(who, context) for who in listed))
        structured: JsonObject = {
            "total": total,
            "filters": searched,
            "page": self.page,
            "more": self.page * self.per_page < total,
            "spend_is": "paid less refunded",
            "customers": [_row(person, context) for person in people],
        }
        if caveats:
            structured["incomplete"] = " ".join(caveats)
        return ToolResult(
            structured,
            " ".join([page_sentence("customer", searched, total, self.page, self.per_page, order), *caveats]),
            empty=not people,
            references=tuple(person.reference for person in people),
            related=tuple(reference_to(order) for person in people for order in person.found.orders[:1]),
        )

    async def _best(self, context: ToolContext) -> ToolResult:
        paging = {"page": self.page, "per_page": self.per_page}
        (buyers, total), freshness = await asyncio.gather(
            fetch_buyers(context.reader, {**paging, "orderby": "total_spend", "order": "desc"}),
            fetch_freshness(context.reader, context.store),
        )
        currency = context.store.currency
        source = f"The ranking is from Analytics, which also counts orders on hold. {freshness.text}"
        rows = [
            ({"id": buyer.user_id} if buyer.user_id else {"guest": True})
            | {"name": clip(buyer.name, 60), "email": buyer.email, "orders": buyer.orders_count}
            | {"spend": f"{currency.plain(buyer.total_spend)} {currency.code}"}
            for buyer in buyers
        ]
        found = page_sentence("customer", "(guests included)", total, self.page, self.per_page, "by spend")
        return ToolResult(
            {
                "total": total,
                "page": self.page,
                "more": self.page * self.per_page < total,
                "note": source,
                "customers": rows,
            },
            f"{found} {source}",
            empty=not buyers,
            references=tuple(Reference("customer", str(who)) for b in buyers if (who := b.user_id or b.email.lower())),
        )


def _best_command(typed: str, _: Clock) -> Script:
    if typed:
        raise WrongUse
    return look_up(CustomersList.call(sort="spend"))


def _row(person: Person, context: ToolContext) -> JsonObject:
    currency, orders = context.store.currency, person.found.orders
    spend = person.spend(currency.code, context.statuses)
    row: JsonObject = {"id": person.account.id, "role": person.account.role} if person.account else {"guest": True}
    row |= {
        "name": clip(person.name, 60),
        "email": person.email,
        "phone": clip(person.phone, 30),
        "orders": person.found.total,
        "spend": " + ".join(f"{currency.for_code(code).plain(amount)} {code}" for code, amount in spend.items()),
    }
    if orders:
        placed = stamp(orders[0].date_created_gmt, context)
        row["last_order"] = {"number": orders[0].number, "status": orders[0].status, "placed": placed}
    if person.caveat:
        row["note"] = person.caveat
    return row


def _find_command(typed: str, _: Clock) -> Script:
    text = required(typed)
    if email := EMAIL.search(text):
        results = yield [CustomersList.call(email=email[0]), OrdersList.call(email=email[0])]
        return (yield from present(results))
    (people,) = yield [CustomersList.call(search=text)]
    ids = [reference.id for reference in people.references if reference.family == "customer"]
    if not people.ok:
        return people.summary
    if len(ids) > MAX_CALLS:
        return f"{(yield from present([people]))}\nFor one person's orders, use /find with their email."
    whose: list[JsonObject] = [{"customer_id": int(each)} if each.isdecimal() else {"email": each} for each in ids]
    # With no such buyer, the name may still be on a parcel that someone else paid for.
    theirs = yield [OrdersList.call(**person) for person in whose or [{"search": text}]]
    is_order_number = not ids and theirs[0].references and re.fullmatch(r"\S*\d\S*", text)
    return (yield from present(theirs if is_order_number else [people, *theirs]))
