"""Whom a piece of stored JSON is about: a card, a row of a tool's result, a call's arguments or a plan's record."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from woo_assist.lookup.matching import email_in
from woo_assist.values import ERASED, JsonObject

ADDRESS_FIELDS = frozenset(
    {"first_name", "last_name", "company", "address_1", "address_2", "city", "state", "postcode", "phone", "email"}
)
_NOBODYS = ("product", "variation", "analytics")
_MAILED = re.compile(r"Emails the customer at (\S+)")
_NEW_ADDRESS = re.compile(r"address becomes: (.*)\.$")
_QUOTES_A_DETAIL = re.compile(
    r"@|(?:shipping|billing) (?:\w+ name|company|street|address|apartment|city|postcode|phone)", re.IGNORECASE
)


class Key(NamedTuple):
    """What ties sightings together."""

    kind: Literal["email", "customer", "order", "number", "subscription"]
    """`order` is an order's id, and `number` what people call it."""
    value: str
    store: str = ""


@dataclass
class Details:
    names: set[str] = field(default_factory=set)
    phones: set[str] = field(default_factory=set)
    places: set[str] = field(default_factory=set)
    """Lines of addresses."""

    def __iter__(self) -> Iterator[str]:
        return iter([*self.names, *self.phones, *self.places])

    def add(self, other: "Details") -> None:
        self.names |= other.names
        self.phones |= other.phones
        self.places |= other.places


@dataclass
class Sighting:
    """One record, as one place in the database shows it."""

    store: str
    record: set[Key] = field(default_factory=set)
    holder: set[Key] = field(default_factory=set)
    """The email and the account that it belongs to."""
    asked_for: set[Key] = field(default_factory=set)
    """An email that it was to be given, which may be anyone's."""
    own: Details = field(default_factory=Details)
    nearby: Details = field(default_factory=Details)
    """On the record, but maybe another person's, such as a gift's recipient."""
    quotes: set[str] = field(default_factory=set)
    """Sentences that quote details which stand nowhere else."""

    @property
    def keys(self) -> set[Key]:
        return self.record | self.holder

    def is_record(self, kind: Any, value: object) -> None:
        if text := _text(value):
            is_email = kind == "customer" and "@" in text
            self.record.add(Key("email", text.lower()) if is_email else Key(kind, text, self.store))

    def is_order(self, typed: object) -> None:
        """As a tool takes it."""
        text = _text(typed).lstrip("#")
        if re.search(r"\d", text):
            self.is_record("order" if text.startswith("id:") else "number", text.removeprefix("id:"))

    def held_by(self, *values: object) -> None:
        """Each is an email, an account's id or a name."""
        for text in filter(None, map(_text, values)):
            if "@" in text:
                self.holder |= emails(text)
            elif text.isdecimal():
                self.holder.add(Key("customer", text, self.store))
            elif text != "Guest":
                self.own.names.add(text)

    def has_address(self, address: object, *, is_billing: bool = False) -> None:
        """As its fields, as its lines, or as those joined by commas."""
        found = Details()
        if isinstance(address, dict):
            parts = {name: _text(address.get(name)) for name in ADDRESS_FIELDS}
            name = f"{parts.pop('first_name')} {parts.pop('last_name')}".strip()
            found.phones = {parts.pop("phone")} - {""}
            self.held_by(parts.pop("email"))
            found.places = {value for part, value in parts.items() if value and part != "state"}
        else:
            lines = address if isinstance(address, list) else [_text(address)]
            pieces = [
                piece for line in lines for piece in _text(line).split(", ") if not re.fullmatch("[A-Z]{0,3}", piece)
            ]
            name = pieces.pop(0) if pieces and not re.search(r"\d", pieces[0]) else ""
            regions = [each[1] for piece in pieces if (each := re.fullmatch(r"[A-Z-]{2,6} (.{4,})", piece))]
            found.places = {*pieces, *regions}
        found.names = {name} - {""}
        is_own = is_billing or not name or name in self.own.names
        (self.own if is_own else self.nearby).add(found)


def emails(*values: object) -> set[Key]:
    return {Key("email", email) for value in values if (email := email_in(_text(value)))}


def _text(value: object) -> str:
    """Empty for a value that was cut short or erased, and for what is no text or id."""
    text = str(value).strip() if type(value) in (str, int) and value else ""
    return "" if text.endswith("…") or ERASED in text else text


def decoded(text: str) -> JsonObject | None:
    """A tool's result and a model's arguments are JSON inside a string."""
    if text.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            found: JsonObject = json.loads(text)
            return found
    return None


def sightings_in(value: object, store: str) -> Iterator[Sighting]:
    if isinstance(value, str):
        value = decoded(value)
    if isinstance(value, dict):
        yield from subjects_of(value, store) or ()
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from sightings_in(item, store)


def subjects_of(node: JsonObject, store: str) -> list[Sighting] | None:
    """Empty for what is nobody's, such as a product. None where the object does not say."""
    if "as_of" in node and "family" in node:
        return [] if node["family"] in _NOBODYS else None if node["family"] == "coupon" else [_card(node, store)]
    if node.keys() >= {"key", "entity", "operation", "changes"}:
        kind = node["key"].partition(":")[0]
        return [_planned(node, store)] if kind in ("order", "subscription") else [] if kind == "product" else None
    if node.get("kind") == "step" or node.get("role") == "tool":
        return referred_to([(each["family"], each["id"]) for each in node.get("references", ())], store)
    row = _row(node, store)
    return [row] if row.keys else None


def referred_to(references: Iterable[Iterable[str]], store: str) -> list[Sighting] | None:
    found, is_known = [], False
    for family, id in references:
        is_known |= family != "coupon"
        if family in ("order", "customer", "subscription"):
            found.append(Sighting(store))
            found[-1].is_record(family, id)
    return found if is_known else None


def _card(card: JsonObject, store: str) -> Sighting:
    seen = Sighting(store)
    seen.is_record(card["family"], card["id"])
    seen.is_record("number", card.get("number"))
    seen.held_by(card["title"] if card["family"] == "customer" else card.get("buyer"), card.get("customer"))
    _add_contact(seen, card)
    seen.has_address({each["name"]: each["value"] for each in card.get("shipping_fields", ())})
    return seen


def _row(row: JsonObject, store: str) -> Sighting:
    """A plugin's result can have any keys, so an id counts only beside those that our own rows have."""
    seen = Sighting(store)
    seen.is_order(row.get("order") or row.get("for_order"))
    if "status" in row and row.keys() & {"buyer", "customer"} and row.keys() & {"placed", "date", "since", "amount"}:
        seen.is_record("number", row.get("number"))
        seen.is_record("order", row.get("order_id") or ("buyer" in row and row.get("id")))
    elif row.keys() >= {"spend", "orders", "name"}:
        seen.is_record("customer", row.get("id"))
        seen.held_by(row["name"])
    elif row.keys() >= {"next", "price", "customer"}:
        seen.is_record("subscription", row.get("id"))
    seen.held_by(row.get("buyer"), row.get("customer"), row.get("customer_id"))
    seen.asked_for = emails(row.get("billing_email"))
    seen.nearby.names = {_text(row.get("recipient"))} - {""}
    _add_contact(seen, row)
    if "last_name" in row:
        seen.has_address(row, is_billing=True)
    return seen


def _add_contact(seen: Sighting, node: JsonObject) -> None:
    seen.holder |= emails(node.get("email"))
    seen.own.phones |= {_text(node.get("phone"))} - {""}
    for name in ("billing_address", "billing", "shipping_address", "shipping"):
        if node.get(name) and (name.endswith("address") or isinstance(node[name], dict)):
            seen.has_address(node[name], is_billing=name.startswith("billing"))


def _planned(record: JsonObject, store: str) -> Sighting:
    seen = Sighting(store)
    kind, _, id = record["key"].partition(":")
    seen.is_record(kind, id)
    if kind == "order":
        seen.is_record("number", record["entity"].partition("#")[2])
    seen.held_by(*record["title"].split(" · ")[1:2], (record.get("redirect") or {}).get("buyer"))
    before = {each["field"]: each["value"]["raw"] for each in record.get("expects", ())}
    before |= {each["field"]: each["before"]["raw"] for each in record["changes"]}
    after = {each["field"]: each["after"]["raw"] for each in record["changes"]}
    seen.holder |= emails(before.get("billing_email"))
    seen.asked_for = emails(after.get("billing_email"))
    for values in (before, after):
        seen.has_address(values.get("shipping"))
        seen.has_address({name.removeprefix("shipping."): each for name, each in values.items() if "shipping." in name})
    for effect in record.get("effects", ()):
        seen.holder |= emails(*_MAILED.findall(effect)) - seen.asked_for
        for address in _NEW_ADDRESS.findall(effect):
            seen.has_address(address)
    return seen


def sightings_after(record: JsonObject, step: JsonObject, store: str) -> Iterator[Sighting]:
    """What a write's result adds to its plan: the email that the order now has, and values found in the store."""
    for seen in subjects_of(record, store) or ():
        written = step.get("written")
        if step["state"] == "applied" if written is None else "billing_email" in written:
            seen.holder |= seen.asked_for
        sentences = [step.get("detail", ""), *(each["text"] for each in step.get("observed", ()))]
        seen.quotes = {each for each in sentences if _QUOTES_A_DETAIL.search(each) and ERASED not in each}
        yield seen
