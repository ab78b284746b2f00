"""Taking a person's details out of stored text and JSON, which must keep its shape."""

from dataclasses import dataclass
from typing import Any

from woo_assist.db.engine import new_id
from woo_assist.erasing.identity import Identity, Terms
from woo_assist.erasing.sightings import ADDRESS_FIELDS, decoded, sightings_in, subjects_of
from woo_assist.erasing.terms import SearchedText
from woo_assist.values import ERASED, JsonObject, compact_json

_NOT_PROSE = frozenset(
    {
        *("kind", "role", "family", "id", "call_id", "proposal_id", "tool", "operation", "route", "key", "field"),
        *("argument", "written", "state", "status", "situation", "sender", "noted", "label", "link", "author"),
        *("number", "order", "amount", "total", "net", "taxes", "quantity", "as_of", "shares", "timeline", "passages"),
        *("items", "items_in_brief", "to_ship", "sku", "status_choices", "shipping_method", "payment_method"),
    }
)
"""A customer can be called Rose, Price or Order. Under these keys, only a whole detail is theirs."""
_PERSONAL = ADDRESS_FIELDS - {"state"} | {"buyer", "recipient", "ip_address"}
_ADDRESSES = ("billing_address", "shipping_address")
_NO_WAY_TO_SEND: JsonObject = {
    **{"payload": {}, "undo": None, "offer": None, "redirect": None, "note_on": None},
    **{"signs": [], "expects": [], "causes": {}, "erased": True},
}


@dataclass(frozen=True)
class Scrubber:
    person: Identity
    store: str

    def text(self, text: str, terms: Terms) -> str:
        return SearchedText(text).without(terms, self.person.spared)

    def json(self, value: Any, terms: Terms, *, is_theirs: bool = False) -> Any:
        """`is_theirs` says that it is part of a record of the person's."""
        if isinstance(value, str):
            if (inner := decoded(value)) is None:
                return self.text(value, terms)
            scrubbed = self.json(inner, terms, is_theirs=is_theirs)
            return value if scrubbed == inner else compact_json(scrubbed)
        if isinstance(value, list):
            return [self.json(item, terms, is_theirs=is_theirs) for item in value]
        return self._object(value, terms, is_theirs) if isinstance(value, dict) else value

    def _object(self, node: JsonObject, terms: Terms, is_theirs: bool) -> JsonObject:
        subjects = subjects_of(node, self.store)
        if subjects is not None:
            terms = self.person.terms_on(subjects, terms)
            is_theirs = len(subjects) == 1 and self.person.owns(subjects[0])
        sure = terms & self.person.sure_terms
        # A refund request's label ends in the reason that staff typed.
        not_prose = _NOT_PROSE - {"label"} if "sentence" in node else _NOT_PROSE
        new = {
            self.text(name, sure): self.json(value, sure if name in not_prose else terms, is_theirs=is_theirs)
            for name, value in node.items()
        }
        if "call_id" in node or node.keys() >= {"id", "name", "arguments"}:
            new["name"] = node.get("name")
        if is_theirs:
            new |= _blanked(node)
        if new != node and "as_of" in node and "family" in node:
            return new | _closed_card(new)
        if node.keys() >= {"key", "entity", "operation", "call"}:
            about = sightings_in(node["call"], self.store) if subjects is None else subjects
            if new != node or any(map(self.person.owns, about)):
                return new | _NO_WAY_TO_SEND | {"call": {"tool": node["call"]["tool"], "arguments": {}}}
        return new


def _blanked(node: JsonObject) -> JsonObject:
    """The fields that hold nothing but a detail, which may be too short to look for: a flat's number, a state."""
    names = _PERSONAL | ({"state"} if node.keys() & {"city", "postcode"} else set())
    blank: JsonObject = {name: ERASED for name in names if node.get(name) and isinstance(node[name], str)}
    blank |= {name: [ERASED] if isinstance(node[name], list) else ERASED for name in _ADDRESSES if node.get(name)}
    if node.keys() == {"name", "label", "value"} and node["name"] in ADDRESS_FIELDS and node["value"]:
        blank["value"] = ERASED
    if node.keys() >= {"before", "after"} and str(node.get("field")).startswith(("shipping.", "billing_email")):
        blank |= {side: {"raw": ERASED, "text": ERASED} for side in ("before", "after") if node[side]["raw"]}
    return blank


def _closed_card(card: JsonObject) -> JsonObject:
    """A reply to "[erased]" must not be sent, and a guest's card goes by their email."""
    changes: JsonObject = {"erased": True}
    changes |= {name: None for name in ("reply", "reply_facts") if name in card}
    changes |= {name: "" for name in ("customer", "status_text") if name in card}
    return changes | ({"id": f"erased-{new_id()}"} if card["id"] == ERASED else {})
