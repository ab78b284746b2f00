"""What the tools' commands share: reading what staff type, and the usual ways to answer."""

import re
from collections.abc import Collection, Sequence

from woo_assist.agent.messages import ToolMessage
from woo_assist.shop.plan import Call
from woo_assist.shop.status import Statuses
from woo_assist.tools.definition import Script
from woo_assist.tools.show_cards import MAX_CARDS, ShowCards
from woo_assist.woo.orders import CORE_STATUSES

# A turn may call one tool four times.
MAX_CALLS = 4
BY_PERSON = "For a person's orders, use /find with their name, email or phone."

EMAIL = re.compile(r"[\w.+'%-]+@[\w-]+(?:\.[\w-]+)+")
_CORE = Statuses({slug: slug for slug in CORE_STATUSES})
ORDER_LINK = r"https?://\S+/wp-admin/\S*[?&](?:id|post)=\d+[^\s,;]*"
_ORDER = re.compile(
    rf"(?:orders?\b\s*)?(?:#\s*)?(?<![^\s,;:#])({ORDER_LINK}|id:\s*\d+|[^\s,;:#]*\d[^\s,;:#]*)[\s,;:]*", re.IGNORECASE
)
_QUOTED = re.compile(r"[\"“'‘](.*)[\"”'’]")


class WrongUse(Exception):
    """The command's usage is shown, after the message if there is one."""


def look_up(one: Call) -> Script:
    results = yield [one]
    return (yield from present(results))


def propose(one: Call) -> Script:
    (result,) = yield [one]
    # A proposal has its own preview. A refusal may name records to choose from, such as a product's variations.
    return result.summary if result.ok else (yield from present([result]))


def present(results: Sequence[ToolMessage]) -> Script:
    """Show the results' records as cards, and answer with their summaries."""
    lines = [result.summary for result in results]
    references = list(dict.fromkeys(reference for result in results for reference in result.references))
    most = MAX_CARDS * MAX_CALLS
    runs = [references[start : start + MAX_CARDS] for start in range(0, min(len(references), most), MAX_CARDS)]
    if runs:
        shown = yield [ShowCards.call(references=[each.as_argument() for each in run]) for run in runs]
        lines += [cards.summary for cards in shown if not cards.ok]
    if len(references) > most:
        lines.append(f"The first {most} records are shown.")
    return "\n".join(dict.fromkeys(lines))


def required(typed: str) -> str:
    """The text on one line, without quotes round it."""
    text = " ".join(typed.split())
    if quoted := _QUOTED.fullmatch(text):
        text = quoted[1].strip()
    if not text:
        raise WrongUse
    return text


def leading_order(typed: str) -> tuple[str, str]:
    """The order that the text starts with, and the rest exactly as typed."""
    found = _ORDER.match(typed)
    if not found:
        raise WrongUse
    return _tidy(found[1]), typed[found.end() :]


def orders_and_words(typed: str, *, but: Collection[str] = ()) -> tuple[list[str], list[str]]:
    """Whatever has a digit is an order, `but` those."""
    orders = list(dict.fromkeys(_tidy(order) for order in _ORDER.findall(typed) if order not in but))
    words = re.findall(r"[\w-]*\w", _ORDER.sub(lambda found: found[0] if found[1] in but else " ", typed).lower())
    # Between two words they are part of a name, as in the status "Pick and pack".
    named = [index for index, word in enumerate(words) if word not in ("and", "order", "orders")]
    return orders, words[named[0] : named[-1] + 1] if named else []


def order_command(number: str, id: int) -> str:
    """The command that shows an order: by its number, where that can be typed."""
    return f"/order {number}" if orders_and_words(number) == ([number], []) else f"/order id:{id}"


def status_slug(words: list[str]) -> str:
    slug = "-".join(words).replace("_", "-")
    return _CORE.typed(slug) or slug


def _tidy(order: str) -> str:
    return "".join(order.lower().split()) if order.lower().startswith("id:") else order.rstrip(".?!")
