"""A ticket's requests as staff give them, in place of a model's reading or to correct it."""

import re
from collections.abc import Mapping, Sequence
from typing import get_args

from pydantic import ValidationError

from woo_assist.errors import InvalidInput
from woo_assist.phrases import joined
from woo_assist.tickets.requests import FIELDS, TOPICS, Kind, NewAddress, Request
from woo_assist.values import JsonObject

_ITEM = re.compile(r"(id:\d+|.+?)(?:\s*:\s*([+-]?\d+))?", re.IGNORECASE)
_LONGEST = 200


def picked(
    present: Sequence[Request],
    kinds: Sequence[str | Request],
    items: Sequence[str] = (),
    details: Mapping[str, str] | None = None,
) -> tuple[Request, ...]:
    """A kind that is present keeps what was read for it. Items and details go to each request that takes them."""
    requests = [each if isinstance(each, Request) else _of_kind(each, present) for each in kinds] or list(present)
    given: JsonObject = {"items": [_item(each) for each in items]} if items else {}
    for typed, value in (details or {}).items():
        name = _as_name(typed)
        if len(value) > _LONGEST:
            raise InvalidInput(f"“{name}” can have at most {_LONGEST} characters.")
        if name in NewAddress.model_fields and name != "company":
            given["address"] = given.get("address", {}) | {name: value.strip()}
        else:
            given[name] = _as_name(value) if name in ("topic", "action") else value.strip()
    for name in given:
        if not any(name in FIELDS.get(each.kind, ()) for each in requests):
            if takers := [kind for kind, fields in FIELDS.items() if name in fields]:
                raise InvalidInput(f"“{name}” goes with a request for {joined(takers, 'or')}.")
            raise InvalidInput(f"No request has “{name[:40]}”.")
    return tuple(dict.fromkeys(_with(each, given) for each in requests))


def _of_kind(typed: str, present: Sequence[Request]) -> Request:
    kind = _as_name(typed)
    if kind not in get_args(Kind):
        raise InvalidInput(f"There is no kind of request “{typed[:40]}”. The kinds are {joined(get_args(Kind))}.")
    return next((each for each in present if each.kind == kind), Request.model_validate({"kind": kind}))


def _item(typed: str) -> JsonObject:
    found = _ITEM.fullmatch(typed.strip()) if len(typed) <= _LONGEST else None
    if not found or (found[2] and int(found[2]) < 1):
        raise InvalidInput(f"“{typed[:80]}” is not an item. Give a SKU, or a SKU and a quantity like MUG-ENAMEL:2.")
    return {"sku": found[1], "quantity": found[2] and int(found[2])}


def _with(request: Request, given: JsonObject) -> Request:
    own = {name: value for name, value in given.items() if name in FIELDS.get(request.kind, ())}
    topics = TOPICS.get(request.kind, {})
    if "topic" in own and own["topic"] not in topics:
        raise InvalidInput(f"The topic of a request for {request.kind} can be {joined(list(topics), 'or')}.")
    if "address" in own and request.address:
        own["address"] = request.address.model_dump() | own["address"]
    if "items" in own:
        own["items_unclear"] = False
    try:
        return Request.model_validate(request.model_dump() | own)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InvalidInput(f"“{problem['loc'][0]}” cannot be used. {problem['msg']}.") from None


def _as_name(typed: str) -> str:
    return re.sub(r"[\s-]+", "_", typed.strip().lower())
