"""Reads orders, statuses and search text as staff type them."""

import re

from woo_assist.commands.script import WrongUse

EMAIL = re.compile(r"[\w.+'%-]+@[\w-]+(?:\.[\w-]+)+")
CORE_STATUSES = ("pending", "processing", "on-hold", "completed", "cancelled", "refunded", "failed")
_STATUS_SPELLINGS = {
    "complete": "completed",
    "cancel": "cancelled",
    "canceled": "cancelled",
    "hold": "on-hold",
    "onhold": "on-hold",
    "pending-payment": "pending",
    "refund": "refunded",
}
ORDER_LINK = r"https?://\S+/wp-admin/\S*[?&](?:id|post)=\d+[^\s,;]*"
_ORDER = re.compile(
    rf"(?:orders?\b\s*)?(?:#\s*)?(?<![^\s,;:#])({ORDER_LINK}|id:\s*\d+|[^\s,;:#]*\d[^\s,;:#]*)[\s,;:]*", re.IGNORECASE
)
_QUOTED = re.compile(r"[\"“'‘](.*)[\"”'’]")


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


def orders_and_words(typed: str) -> tuple[list[str], list[str]]:
    """Whatever has a digit is an order."""
    orders = list(dict.fromkeys(_tidy(order) for order in _ORDER.findall(typed)))
    words = re.findall(r"[\w-]*\w", _ORDER.sub(" ", typed).lower())
    return orders, [word for word in words if word not in ("and", "order", "orders")]


def status_slug(words: list[str]) -> str:
    slug = "-".join(words).replace("_", "-")
    return _STATUS_SPELLINGS.get(slug, slug)


def _tidy(order: str) -> str:
    return "".join(order.lower().split()) if order.lower().startswith("id:") else order.rstrip(".?!")
