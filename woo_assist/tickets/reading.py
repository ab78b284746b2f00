"""A model says what a customer asks for, in one call with no tools. Code then keeps only what the ticket bears out."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import Any

from babel import Locale, UnknownLocaleError
from pydantic import BaseModel, TypeAdapter, ValidationError, model_validator

from woo_assist.folding import fold
from woo_assist.llm import oneshot
from woo_assist.llm.chat import ModelChat
from woo_assist.llm.models import Models
from woo_assist.settings.tuning import Tuning
from woo_assist.telemetry.events import Scope
from woo_assist.telemetry.pins import version_of_text
from woo_assist.tickets import reading_prompt as prompt
from woo_assist.tickets.message import Mail
from woo_assist.tickets.requests import FIELDS, TOPICS, Kind, NewAddress, Reading, Request, RequestedItem
from woo_assist.values import JsonObject
from woo_assist.woo.orders import LineItem, Order

_LONGEST_VALUE = 200
_NOT_WRITTEN = "The model gave {what} that is not in the message, so it was left out."


@dataclass(frozen=True)
class ModelReading:
    reading: Reading
    model: str
    version: str
    """Of the prompt."""
    doubts: tuple[str, ...] = ()
    """For staff: what the model said that the ticket does not bear out."""


async def read_requests(
    models: Models, tuning: Tuning, text: str, order: Order | None, today: date, scope: Scope
) -> ModelReading:
    """Of the order, the model sees the items alone. Raises `Unavailable` if it is off, down or wrong in form."""
    words, lines = customers_words(text), _lines_by_sku(order)
    items = {sku: _described(same) for sku, same in lines.items()}
    question = prompt.ticket_text(words, items, today)

    async def ask(chat: ModelChat) -> ModelReading:
        said = await oneshot.constrained(chat, prompt.INSTRUCTIONS, question, ModelSaid, prompt.SCHEMA, prompt.EXAMPLES)
        reading, doubts = checked(said, words, order)
        return ModelReading(reading, chat.model, prompt_version(), doubts)

    return await models.once("reading", tuning, ask, scope)


@cache
def prompt_version() -> str:
    return version_of_text("reading", prompt.PINNED)


def customers_words(text: str) -> str:
    """The subject and what the customer wrote, without the mail that they quote or the addresses in the headers."""
    mail = Mail.of(text)
    return "\n".join(filter(None, [mail.headers.get("subject"), mail.own_words().strip() or mail.body]))


class _SaidRequest(BaseModel, extra="allow"):
    kind: Kind

    @model_validator(mode="before")
    @classmethod
    def _tidy_kind(cls, said: Any) -> Any:
        if isinstance(said, dict) and isinstance(kind := said.get("kind"), str):
            return said | {"kind": re.sub(r"[\s-]+", "_", kind.strip().lower())}
        return said


class ModelSaid(BaseModel):
    """Only the kinds must be in form. Any other field that is not is left out."""

    language: Any = None
    request: _SaidRequest
    also: list[_SaidRequest] | None = None


def checked(said: ModelSaid, words: str, order: Order | None) -> tuple[Reading, tuple[str, ...]]:
    """The reading, and the doubts about it."""
    code = re.fullmatch(r"([a-z]{2,3})([-_]\w+)?", str(said.language).strip().lower())
    check = _Check(words, order, code[1] if code else "en")
    named = [said.request, *(said.also or ())]
    requests = tuple(dict.fromkeys(map(check.request, named[: prompt.MOST_REQUESTS])))
    if len(requests) == prompt.MOST_REQUESTS or len(named) > prompt.MOST_REQUESTS:
        check.doubts.append(f"At most {prompt.MOST_REQUESTS} requests are read. Check whether the message has more.")
    return Reading(language=check.language, requests=requests), tuple(dict.fromkeys(check.doubts))


class _Check:
    def __init__(self, words: str, order: Order | None, language: str) -> None:
        self.language = language
        self.doubts: list[str] = []
        self._words = " ".join(unicodedata.normalize("NFKC", words).split())
        self._order = order
        self._lines = _lines_by_sku(order)

    def request(self, said: _SaidRequest) -> Request:
        kind, fields = said.kind, {}
        for name in FIELDS.get(kind, ()):
            if value := _without_blanks((said.model_extra or {}).get(name)):
                try:
                    fields[name] = _field(name).validate_python(value)
                except ValidationError:
                    fields |= self._wrong_in_form(name)
        request = Request(kind=kind, **fields)
        if len(request.items) == prompt.MOST_ITEMS:
            self.doubts.append(f"At most {prompt.MOST_ITEMS} items are read. Check whether the message names more.")
        if kind == "add_item" and any(item.sku in self._lines for item in request.items):
            # A small model names what it was shown.
            self.doubts.append("The model would add an item that is already on the order. Check that this is meant.")
        items = request.items if kind == "add_item" else self._on_the_order(request.items)
        changes = {
            "items": items or (),
            "items_unclear": request.items_unclear or items is None,
            "address": request.address and self._address(request.address),
            "topic": request.topic if request.topic in TOPICS.get(kind, ()) else None,
            "coupon": self._written(request.coupon, "a coupon code"),
            "company": self._written(request.company, "a company's name"),
            "instead": request.instead[:_LONGEST_VALUE],
            "about": request.about[:_LONGEST_VALUE],
        }
        return request.model_copy(update=changes)

    def _wrong_in_form(self, name: str) -> JsonObject:
        if name != "topic":
            self.doubts.append(f"The model's answer could not be used for: {name.replace('_', ' ')}.")
        return {"items_unclear": True} if name == "items" else {}

    def _on_the_order(self, items: Sequence[RequestedItem]) -> tuple[RequestedItem, ...] | None:
        """None if one is not. No items would mean the whole order, and some of them would be half an answer."""
        if items and not self._order:
            return None
        wanted: Counter[str] = Counter()
        for item in items:
            named = [sku for sku, lines in self._lines.items() if fold(item.sku) == fold(sku)] or [
                sku for sku, lines in self._lines.items() if fold(item.sku) in _other_names(lines[0])
            ]
            if len(named) != 1:
                self.doubts.append("The model named an item that is not on this order. Pick the items.")
                return None
            ordered = _quantity(self._lines[named[0]])
            if item.quantity and item.quantity > ordered:
                self.doubts.append(f"The model read {item.quantity} of {named[0]}, but the order has {ordered}.")
            wanted[named[0]] += item.quantity or ordered
        # All of them is None, so that a playbook can leave out those that were refunded.
        return tuple(
            RequestedItem(sku=sku, quantity=count if count < _quantity(self._lines[sku]) else None)
            for sku, count in wanted.items()
        )

    def _address(self, said: NewAddress) -> NewAddress | None:
        found = {name: self._find(value) for name, value in said if value}
        if said.country:
            found["country"] = self._country(said.country)
        for name in ("state", "country"):
            # Models add these from their own knowledge. Left out, the order's own stay.
            if found.get(name) == "":
                del found[name]
                if not self._order or getattr(said, name).upper() != getattr(self._order.shipping, name).upper():
                    self.doubts.append(_NOT_WRITTEN.format(what=f"a {name}"))
        if not all(found.values()):
            self.doubts.append(_NOT_WRITTEN.format(what="an address"))
            return None
        if said.address_1 and not (said.city or said.postcode or re.search(r"\d", said.address_1)):
            # A small model has taken a signature for a street.
            self.doubts.append("The model gave a street with no number, town or postcode, so it was left out.")
            return None
        return NewAddress(**found) if found else None

    def _country(self, said: str) -> str:
        """Its code, if the message names it in English or in its own language. Else what `_find` gives."""
        for language in dict.fromkeys((self.language, "en")):
            with suppress(UnknownLocaleError):
                names: Mapping[str, str] = Locale(language).territories
                codes = (code for code, name in names.items() if fold(said) in (fold(code), fold(name)))
                if (code := next(codes, "")).isalpha() and self._find(names[code]):
                    return code
        return self._find(said)

    def _written(self, value: str, what: str) -> str:
        found = value and self._find(value)
        if value and not found:
            self.doubts.append(_NOT_WRITTEN.format(what=what))
        return found

    def _find(self, value: str) -> str:
        """The value as the customer wrote it, whatever the model did to its case and punctuation. Else nothing."""
        value = " ".join(unicodedata.normalize("NFKC", value).split())
        parts = re.findall(r"[^\W\d_]+|\d+", value)
        if not parts or len(value) > _LONGEST_VALUE:
            return ""
        # "2 Elm St" is not in "12 Elm St", nor the state "OR" in "today or tomorrow".
        flags = re.NOFLAG if len(value) == 2 and value.isalpha() else re.IGNORECASE
        for pattern in re.escape(value), r"[\W_]{0,3}".join(parts):
            if found := re.search(rf"(?<![0-9A-Za-zÀ-ɏ]){pattern}(?![0-9A-Za-zÀ-ɏ])", self._words, flags):
                return found[0]
        return ""


@cache
def _field(name: str) -> TypeAdapter[Any]:
    annotation: Any = Request.model_fields[name].annotation
    return TypeAdapter(annotation, config={"coerce_numbers_to_str": True})


def _without_blanks(value: Any) -> Any:
    """Models write null, an empty text or 0 for what a message does not say, and a postcode as a number."""
    if isinstance(value, dict):
        return {name: str(each) if name != "quantity" else each for name, each in value.items() if each}
    if isinstance(value, list):
        return [_without_blanks(each) for each in value]
    return value.strip() if isinstance(value, str) else value


def _lines_by_sku(order: Order | None) -> dict[str, list[LineItem]]:
    """Variations that share their product's SKU, or have none, go by their ids."""
    lines = order.line_items if order else ()
    goods = Counter(sku for sku, _ in {(line.sku, line.goods_id) for line in lines})
    by_sku: dict[str, list[LineItem]] = {}
    for line in lines:
        by_sku.setdefault(line.sku if line.sku and goods[line.sku] == 1 else line.handle or line.name, []).append(line)
    return by_sku


def _other_names(line: LineItem) -> tuple[str, ...]:
    return fold(line.name), f"id:{line.goods_id}"


def _quantity(lines: Sequence[LineItem]) -> int:
    return int(sum(line.quantity for line in lines))


def _described(lines: Sequence[LineItem]) -> str:
    return ", ".join(filter(None, [f"{_quantity(lines)} x {lines[0].name}", lines[0].options]))[:_LONGEST_VALUE]
