"""The words of a reply: the paragraphs that ship with the console, a team's own, and filling in placeholders."""

import re
import tomllib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from difflib import get_close_matches
from functools import cache
from typing import Literal, get_args

from babel import Locale, UnknownLocaleError
from babel.dates import format_date

from woo_assist.db.engine import storable
from woo_assist.errors import InvalidInput
from woo_assist.resources import data_path
from woo_assist.stores.rules import StoreRules
from woo_assist.stores.store import Store
from woo_assist.tickets.playbooks.resolution import Blanks

MAX_REPLY = 4000
MAX_NAME = 60
Situation = Literal[
    "shipped",
    "partly_shipped",
    "not_yet_shipped",
    "backordered",
    "completed",
    "awaiting_transfer",
    "awaiting_payment",
    "payment_failed",
    "cancelled",
    "cancelled_with_refund",
    "refunded",
    "refund_on_its_way",
    "awaiting_return",
    "address_changed",
    "replacement_sent",
    "subscription_paused",
    "anything_else",
]
Level = Literal["shipped", "team", "store"]

PLACEHOLDERS: dict[str, tuple[str, str | date]] = {
    "first_name": ("The buyer's first name", "Ann"),
    "full_name": ("The buyer's name", "Ann Lee"),
    "order_number": ("The order's number", "1042"),
    "order_date": ("The day it was placed", date(2026, 3, 2)),
    "status": ("Its status, as the store names it", "Processing"),
    "items": ("Its items, one a line", "2 × Enamel Mug"),
    "total": ("Its total today, which need not be what was paid", "$42.90"),
    "payment_method": ("The payment method", "Card"),
    "pay_link": ("Where the buyer can pay, while the order needs paying", "https://example.com/pay"),
    "shipping_method": ("The shipping method", "Flat rate"),
    "shipping_address": ("The delivery address, on several lines", "Ann Lee\n486 Alder Street\nOakland, CA 94607"),
    "tracking": ("Carrier, tracking number and link, a line for each parcel", "UPS 1Z999AA10123456784"),
    "shipped_date": ("The day of the latest shipment", date(2026, 3, 4)),
    "items_to_ship": ("What is still to ship of a partly shipped order", "1 × Enamel Mug"),
    "backordered_items": ("The items on backorder", "1 × Enamel Mug"),
    "last_note": ("The last note that was sent to the buyer", "Your parcel is with the carrier."),
    "refund_amount": ("The sum of its refunds", "$18.00"),
    "refund_date": ("The day of the latest refund", date(2026, 3, 9)),
    "refund_due": ("The sum of its open refund requests", "$18.00"),
    "replacement_number": ("The number of its latest replacement order", "1107"),
    "paused_subscription": ("The number of its paused subscription", "401"),
    "return_address": ("The store's return address", "18 Example Way\nTruckee, CA 96161"),
    "return_instructions": ("The store's return instructions", "Please keep the tags on."),
    "bank_details": ("The store's bank details", "Example Bank, account 0000 1234"),
    "store": ("The store's name", ""),
    "sign_off": ("The store's sign-off", ""),
}
"""What any wording can use, each with its meaning and an example. A paragraph can use its own as well."""
_PLACEHOLDER = re.compile(r"\{+([^{}\n]*?)(\??) *\}+")
_GAP = re.compile(r"\[missing: ([^\]\n]{0,80})\]")
_SLOT = re.compile(r"\[to come: ([^\]\n]{0,80})\]")


@dataclass(frozen=True)
class SavedReply:
    """A whole letter of the team's, or the wording of one paragraph."""

    name: str
    text: str
    situation: Situation | None = None
    """The state of an order that it is offered first for."""
    language: str = "en"
    """Its dates are written in this."""
    level: Level = "team"
    paragraph: str = ""
    """The key of the paragraph that it words. Empty for a letter."""

    def filled(self, *blanks: Blanks) -> str:
        """Later blanks win. Values are put in once, so a placeholder in a buyer's name stays as it is."""
        values: dict[str, str] = {}
        for each in blanks:
            values |= each.texts | {name: format_date(day, "long", self.language) for name, day in each.days.items()}
        lines = (_filled_line(line, values) for line in self.text.splitlines())
        return re.sub(r"\n{3,}", "\n\n", "\n".join(line for line in lines if line is not None)).strip()

    @property
    def placeholders(self) -> list[str]:
        return list(dict.fromkeys(map(_name, _PLACEHOLDER.finditer(self.text))))


@dataclass(frozen=True)
class ShippedParagraph:
    """`data/replies.toml` explains the fields."""

    name: str
    text: str
    situation: Situation | None = None
    minor: bool = False
    runs_on: bool = False
    group: str = ""


@cache
def shipped_paragraphs() -> dict[str, ShippedParagraph]:
    table = tomllib.loads(data_path("replies.toml").read_text(encoding="utf-8"))
    return {key: ShippedParagraph(**fields, group=group) for group, own in table.items() for key, fields in own.items()}


def as_shipped(key: str) -> SavedReply:
    shipped = shipped_paragraphs()[key]
    return SavedReply(shipped.name, shipped.text, level="shipped", paragraph=key)


@dataclass(frozen=True)
class ReplyWording:
    """All that is in force on one store."""

    store: Store | None = None
    paragraphs: Mapping[str, SavedReply] = field(default_factory=dict)
    """Those that the team has reworded, by key."""
    letters: Sequence[SavedReply] = ()

    def paragraph(self, key: str) -> SavedReply:
        return self.paragraphs.get(key) or as_shipped(key)

    def blanks(self, language: str) -> Blanks:
        """What a wording in this language may say of the store."""
        store = self.store
        shop, sign_off = (store.own_name, store.options.sign_off) if store else ("Your store", "")
        rules = store.options.rules if store else StoreRules()
        return Blanks.of(
            store=shop,
            sign_off=sign_off or (f"Kind regards,\n{shop}" if language[:2] == "en" else shop),
            **{name: value for name, value in rules if name in PLACEHOLDERS},
        )


@dataclass(frozen=True)
class Gap:
    """A place in a reply that staff must fill in."""

    label: str
    rule: str | None
    """The store's rule that an admin can save its value as."""

    @property
    def marker(self) -> str:
        return f"[missing: {self.label}]"


def gaps_in(text: str) -> list[Gap]:
    rules = {_label(name): name for name in StoreRules.model_fields}
    return [Gap(label, rules.get(label)) for label in dict.fromkeys(_GAP.findall(text))]


def slot(label: str) -> str:
    """What stands for a value that exists only once a change has applied."""
    return f"[to come: {label}]"


def slots_in(text: str) -> list[str]:
    return list(dict.fromkeys(_SLOT.findall(text)))


def with_slots_filled(text: str, values: Mapping[str, str]) -> str:
    return _SLOT.sub(lambda found: values.get(found[1]) or found[0], text)


def preview(reply: SavedReply, store: Store | None) -> str:
    """With an invented order. A paragraph's own values are only named."""
    own = Blanks.of(**{name: f"‹{_label(name)}›" for name in reply.placeholders})
    examples = Blanks.of(**{name: example for name, (_, example) in PLACEHOLDERS.items()})
    return reply.filled(own, examples, ReplyWording(store).blanks(reply.language))


def checked(reply: SavedReply) -> SavedReply:
    """The reply as it would be stored. Raises `InvalidInput`."""
    name, text = " ".join(storable(reply.name).split()), "\n".join(storable(reply.text).strip().splitlines())
    if not name or not text:
        raise InvalidInput("A reply needs a name and a text.")
    if len(name) > MAX_NAME or len(text) > MAX_REPLY:
        raise InvalidInput(f"A reply's name can have {MAX_NAME} characters, and its text {MAX_REPLY:,}.")
    if reply.situation not in (None, *get_args(Situation)):
        raise InvalidInput(f"There is no situation {reply.situation}.")
    if reply.paragraph and reply.paragraph not in shipped_paragraphs():
        raise InvalidInput(f"There is no paragraph {reply.paragraph}.")
    _check_placeholders(text, [*PLACEHOLDERS, *(as_shipped(reply.paragraph).placeholders if reply.paragraph else ())])
    try:
        language = str(Locale.parse(reply.language.strip().replace("-", "_")))
    except (UnknownLocaleError, ValueError):
        raise InvalidInput(f"“{reply.language}” is not a language's code, such as de or pt-BR.") from None
    return replace(reply, name=name, text=text, language=language)


def _check_placeholders(text: str, known: Collection[str]) -> None:
    for found in _PLACEHOLDER.finditer(text):
        if _name(found) not in known:
            advice = "".join(f" Did you mean {{{near}}}?" for near in get_close_matches(_name(found), known, 1))
            raise InvalidInput(f"There is no placeholder {found[0]}.{advice}")
    if stray := re.search(r"\S*[{}]\S*", _PLACEHOLDER.sub("", text)):
        raise InvalidInput(f"“{stray[0]}” has a brace without its pair. A placeholder is written like {{first_name}}.")


def _filled_line(line: str, values: Mapping[str, str]) -> str | None:
    """None where it holds a `{placeholder?}` that has no value."""
    if any(found[2] and not values.get(_name(found)) for found in _PLACEHOLDER.finditer(line)):
        return None
    return _PLACEHOLDER.sub(lambda found: values.get(_name(found)) or Gap(_label(_name(found)), None).marker, line)


def _name(placeholder: re.Match[str]) -> str:
    """`{{ First name }}`, as other programs write it, is `{first_name}`."""
    return "_".join(placeholder[1].lower().replace("-", " ").split())


def _label(name: str) -> str:
    return name.replace("_", " ")
