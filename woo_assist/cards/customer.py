"""The customer card."""

import asyncio
from collections.abc import Sequence

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.cards.base import Card, Fold, Headline
from woo_assist.cards.given import Given, read_given
from woo_assist.cards.markup import Markup, dotted, fact, facts, lines, quiet, table, tag
from woo_assist.cards.subscription_rows import SubscriptionRow, subscription_rows
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import day
from woo_assist.lookup.matching import email_in
from woo_assist.lookup.statuses import statuses_to_show
from woo_assist.lookup.subscriptions import subscriptions_held
from woo_assist.phrases import counted
from woo_assist.search.orders import OrderRow, order_rows
from woo_assist.search.people import Person, accounts_by_id, read_person
from woo_assist.values import Reference
from woo_assist.woo.customers import Account
from woo_assist.woo.links import reset_password_url
from woo_assist.woo.setup import AccountPage, fetch_account_page
from woo_assist.woo.store_time import moment_text

RECENT_ORDERS = 5


class CustomerCard(Card):
    """`title` is the person's name."""

    icon = "person"

    email: str
    phone: str
    guest: bool
    role: str
    """"Guest", or the account's role: "Customer", "Shop manager"."""
    since: str
    """The day that the account was made; empty for a guest."""
    billing_address: tuple[str, ...]
    shipping_address: tuple[str, ...]
    given: Given | None = None
    reset_link: str = ""
    order_count: int
    spend: str
    """Paid less refunded."""
    caveat: str
    """Set where the count or the spend is not simply that of all their orders."""
    recent_orders: tuple[OrderRow, ...]
    subscriptions: tuple[SubscriptionRow, ...] = ()

    def headline(self) -> Headline:
        details = dotted(self.email, counted(self.order_count, "order"), self.spend)
        return Headline(self.title or self.email, self.role, "gray", details)

    def body(self) -> Markup:
        orders = ((f"#{order.number}", order.date, order.status, order.total) for order in self.recent_orders)
        return tag(
            "div.card",
            facts(
                fact("Spent, less refunds", tag("div.big", self.spend), quiet(counted(self.order_count, "order"))),
                fact("Contact", self.email, self.phone, quiet(self.since and f"Account since {self.since}")),
                fact("Billing address", lines(self.billing_address)),
                fact("Shipping address", lines(self.shipping_address)),
                fact("Subscriptions", *(each.markup() for each in self.subscriptions)),
            ),
            self.given.markup() if self.given else "",
            table(("Latest orders", "Placed", "Status", "Total"), orders),
            quiet(self.caveat),
        )

    def folds(self) -> Sequence[Fold]:
        advice = "The customer types their email there, and the store mails them a link to set a new password."
        return [Fold("reset", "Reset-password link", self.reset_link, advice)] if self.reset_link else []

    def records(self) -> Sequence[Reference]:
        orders = (Reference("order", str(order.id)) for order in self.recent_orders)
        return [self.reference, *orders, *(Reference("subscription", each.id) for each in self.subscriptions)]


async def resolve_customers(ids: Sequence[str], context: ToolContext) -> Sequence[Card | ToolError]:
    keys = [email_in(id) or id.removeprefix("id:").removeprefix("#").strip() for id in ids]
    unread = [int(key) for key in keys if _is_id(key) and Reference("customer", key) not in context.fetched]
    accounts = await accounts_by_id(unread, context)
    people = await asyncio.gather(*(_person(key, accounts, context) for key in keys))
    return await asyncio.gather(*(_card(person, context) for person in people))


def _is_id(key: str) -> bool:
    return key.isdecimal() and len(key) <= 18


async def _person(key: str, accounts: dict[int, Account], context: ToolContext) -> Person | ToolError:
    for known in context.fetched.values():
        if isinstance(known, Person) and key in (known.reference.id, known.email.lower()):
            person = known
            break
    else:
        if _is_id(key) and int(key) not in accounts:
            return ToolError(f"There is no customer with the id {key}.", Failure.NOT_FOUND)
        if not _is_id(key) and not email_in(key):
            return ToolError(f"“{key[:80]}” is neither a customer id nor an email.", Failure.BAD_ARGUMENTS)
        person = await read_person(accounts[int(key)] if _is_id(key) else key, context)
    if not person.account and not person.found.orders:
        return ToolError(f"No account or order has the email {key}.", Failure.NOT_FOUND)
    return person


async def read_reset_link(context: ToolContext, known: AccountPage | None = None) -> str:
    page = known or await context.once("account page", lambda: fetch_account_page(context.reader))
    return reset_password_url(context.store, page.address, page.lost_password)


async def _card(person: Person | ToolError, context: ToolContext) -> CustomerCard | ToolError:
    if isinstance(person, ToolError):
        return person
    account, currency, orders = person.account, context.store.currency, person.found.orders
    given, held, statuses = await asyncio.gather(
        read_given(person, context),
        subscriptions_held(account.id if account else 0, context),
        statuses_to_show(orders, context),
    )
    spend = person.spend(currency.code, context.statuses)
    return CustomerCard(
        family="customer",
        id=person.reference.id,
        title=person.name,
        link=context.link("Open in wp-admin", "customer", account.id)
        if account
        else context.link("Open the customers in wp-admin", "customers"),
        as_of=moment_text(context.now()),
        email=person.email,
        phone=person.phone,
        guest=account is None,
        role=account.role.replace("_", " ").capitalize() if account else "Guest",
        since=day(account.date_created_gmt, context) if account and account.date_created_gmt else "",
        billing_address=person.billing.lines,
        shipping_address=account.shipping.lines if account else (),
        given=given,
        reset_link=await read_reset_link(context, (await context.setup()).account_page) if account else "",
        order_count=person.found.total,
        spend=" + ".join(currency.for_code(code).text(amount) for code, amount in spend.items()),
        caveat=person.caveat,
        subscriptions=subscription_rows(held, context),
        recent_orders=order_rows(orders[:RECENT_ORDERS], statuses, context),
    )
