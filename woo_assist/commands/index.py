"""Every command, and the ones nearest to some text."""

import re
from difflib import get_close_matches

from woo_assist.clock import Clock
from woo_assist.commands import reads, writes
from woo_assist.commands.periods import PERIOD_HELP
from woo_assist.commands.script import Command, Script

_MAX_SUGGESTIONS = 3


def _help(typed: str, _: Clock) -> Script:
    yield from ()
    if command := command_named(typed):
        return listing([command])
    return (
        f"{listing(list(COMMANDS))}\n\n{PERIOD_HELP}\nA change is only proposed: nothing happens until it is confirmed."
    )


COMMANDS = (
    Command("/order", "/order 1042", "Show an order", reads.order, ("where", "tracking", "address")),
    Command("/orders", "/orders [status or period]", "List the latest orders", reads.orders, ("recent",)),
    Command(
        "/find",
        "/find NAME, EMAIL or PHONE",
        "Find a customer and their orders",
        reads.find,
        ("customer", "search", "who", "phone"),
        aliases=("customer", "customers", "search"),
    ),
    Command("/product", "/product TEXT or SKU", "Find products", reads.product, ("sku", "item"), ("products", "sku")),
    Command("/low-stock", "/low-stock", "List what is running out", reads.low_stock, ("low", "inventory")),
    Command("/coupon", "/coupon CODE", "Show a coupon, and whether it works today", reads.coupon, ("discount",)),
    Command("/sales", "/sales [period]", "Show sales against the period before", reads.sales, ("revenue", "report")),
    Command("/top", "/top [period]", "List the best sellers", reads.top, ("best", "sellers", "popular")),
    Command(
        "/status", "/status 1042 1043 completed", "Propose a new status", writes.status, ("complete", "mark", "hold")
    ),
    Command("/cancel", "/cancel 1042", "Propose cancelling an order", writes.cancel),
    Command("/note", "/note 1042 TEXT", "Propose a private note on an order", writes.note, ("comment",)),
    Command("/resend", "/resend 1042", "Propose sending an order's email again", writes.resend, ("email", "receipt")),
    Command("/stock", "/stock SKU 12 or +5", "Propose a stock level, or a change to it", writes.stock, ("restock",)),
    Command("/price", "/price SKU 19.99", "Propose a regular price", writes.price, ("cost",)),
    Command("/refund", "/refund 1042", "Get the link to refund an order in wp-admin", writes.refund),
    Command("/delete", "/delete 1042", "Get the link to delete an order in wp-admin", writes.delete, ("trash",)),
    Command("/help", "/help", "List the commands", _help, ("commands",)),
)


def command_named(name: str) -> Command | None:
    letters = re.sub(r"[/_-]", "", name.lower())
    return next((each for each in COMMANDS if letters in (each.name[1:].replace("-", ""), *each.aliases)), None)


def nearest(text: str) -> list[Command]:
    by_word = {word: command for command in COMMANDS for word in (command.name[1:], *command.keywords)}
    words = re.findall(r"[a-z-]{3,}", text.lower())[:30]
    close = (match for word in words for match in get_close_matches(word, by_word, n=2, cutoff=0.72))
    return list(dict.fromkeys(by_word[word] for word in close))[:_MAX_SUGGESTIONS]


def listing(commands: list[Command]) -> str:
    return "\n".join(f"{command.usage} — {command.description}" for command in commands)
