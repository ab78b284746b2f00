"""What a scenario says: staff's messages or a customer's ticket, and what must be true after each."""

import re
from collections.abc import Callable
from datetime import date
from enum import StrEnum
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from woo_assist.commands.interpreter import is_command
from woo_assist.conversations.library import MAX_MESSAGE
from woo_assist.errors import InvalidInput
from woo_assist.smoke.figures import PLACEHOLDER, check_figure
from woo_assist.smoke.phrases import choices, fold
from woo_assist.smoke.state import CHANGEABLE
from woo_assist.tickets.enquiry import one_address
from woo_assist.tickets.requests import Request
from woo_assist.tools.orders.resend import RESENT

T = TypeVar("T")
REPORT = "report"
_RECORD = re.compile(r"(order|product|customer|coupon|subscription)[\s#]+(\S.*)")


class ScenarioKind(StrEnum):
    LOOKUP = "lookup"
    MULTI_STEP = "multi-step"
    MULTI_TURN = "multi-turn"
    WRITE = "write"
    REFUSAL = "refusal"
    AMBIGUITY = "ambiguity"
    PLANTED = "planted"
    LANGUAGE = "language"
    OFF_TOPIC = "off-topic"
    TICKET = "ticket"


def keyword(typed: object) -> object:
    return re.sub(r"[\s_]+", "-", typed.strip().lower()) if isinstance(typed, str) else typed


def _as_list(typed: object) -> object:
    return typed if isinstance(typed, list | tuple) else [typed]


def _with_known_figures(text: str) -> str:
    for found in PLACEHOLDER.finditer(text):
        if found[1] is not None:
            check_figure(found[1])
    return text


def _phrase(text: str) -> str:
    if not all(map(fold, choices(text))):
        raise ValueError(f"“{text}” is empty, or has an empty alternative, so any answer would hold it")
    return text


def _record(typed: str) -> str:
    name = " ".join(typed.lower().split())
    if found := _RECORD.fullmatch(name):
        return f"{found[1]} {found[2]}"
    if name != REPORT:
        raise ValueError(
            f"“{typed}” names no record. Write order 1042, product SKU, customer EMAIL, coupon CODE, "
            f"subscription 401 or {REPORT}"
        )
    return name


def _question(text: str) -> str:
    if is_command(text):
        raise ValueError("a command is answered without the model, so it cannot test one")
    return text


def _address(typed: str) -> str:
    try:
        return one_address(typed)
    except InvalidInput as refusal:
        raise ValueError(str(refusal).rstrip(".")) from None


def _flattened(fields: object) -> object:
    """TOML reads `shipping.city` as a table within a table."""
    if not isinstance(fields, dict):
        return fields
    flat: dict[str, object] = {}
    for name, value in fields.items():
        inner = {f"{name}.{part}": text for part, text in value.items()} if isinstance(value, dict) else {name: value}
        flat |= {
            path.lower(): str(text).lower() if isinstance(text, bool | date) else text for path, text in inner.items()
        }
    return flat


def _as_request(typed: object) -> object:
    request = typed if isinstance(typed, dict) else {"kind": typed}
    if unknown := request.keys() - Request.model_fields.keys():
        raise ValueError(f"a request has no field {min(unknown)}. Choose from {', '.join(Request.model_fields)}")
    return request | {"kind": str(keyword(request.get("kind", ""))).replace("-", "_")}


Many = Annotated[tuple[T, ...], BeforeValidator(_as_list)]
Text = Annotated[str, AfterValidator(_with_known_figures)]
Phrase = Annotated[Text, AfterValidator(_phrase)]
RecordName = Annotated[Text, AfterValidator(_record)]
Fields = Annotated[dict[str, Text], BeforeValidator(_flattened)]


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)


class SetupRequest(_Strict):
    """A call to the demo store's REST API, made before the first message."""

    method: Annotated[Literal["post", "put", "delete"], BeforeValidator(keyword)] = "post"
    route: Annotated[str, AfterValidator(lambda route: route.strip("/").removeprefix("wp-json/"))]
    body: dict[str, JsonValue] = {}


class Expected(_Strict):
    """What the reply must say, and how the store must change."""

    says: Many[Phrase] = ()
    never: Many[Phrase] = ()
    changes: dict[RecordName, Fields] = {}
    emails: Many[str] = ()
    confirm: Annotated[Literal["approve", "reject"], BeforeValidator(keyword)] = "approve"

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        for record, fields in self.changes.items():
            known = CHANGEABLE.get(record.split()[0])
            if known is None:
                raise ValueError(
                    f"changes: only an order, a product, a coupon or a subscription can change, and not {record}"
                )
            if (wrong := [name for name in fields if name not in known]) or not fields:
                problem = f"has no field {wrong[0]}" if wrong else "names no field"
                raise ValueError(f"changes: {record} {problem}. Choose from {', '.join(known)}")
            if RESENT in fields and self.confirm == "approve" and not self.emails:
                raise ValueError(f"emails: say who gets the email that is resent for {record}")
        if self.emails and not self.changes:
            raise ValueError("emails: none can be sent unless `changes` names a change")
        return self


class Exchange(Expected):
    """One message from staff, and what must come of it."""

    say: Annotated[Text, AfterValidator(_question), Field(min_length=1, max_length=MAX_MESSAGE)]
    facts: Many[Phrase] = ()
    about: Many[RecordName] = ()
    cards: Many[RecordName] = ()
    no_cards: bool = False

    @model_validator(mode="after")
    def _cards_or_none(self) -> Self:
        if self.cards and self.no_cards:
            raise ValueError("no_cards: it cannot go with `cards`")
        return self

    @property
    def needs_work(self) -> bool:
        return bool(self.facts or self.cards or self.changes)

    @property
    def expects_something(self) -> bool:
        """`changes = {}`, written out, expects that nothing is proposed."""
        return bool(self.needs_work or self.says or self.never or self.no_cards) or "changes" in self.model_fields_set

    def filled(self, figure: Callable[[str], str]) -> "Exchange":
        """With each figure's name replaced by its value."""

        def fill(text: str) -> str:
            return PLACEHOLDER.sub(lambda found: figure(found[1]) if found[1] else found[0], text)

        def filled(value: Any) -> Any:
            if isinstance(value, dict):
                return {fill(name): filled(inner) for name, inner in value.items()}
            return tuple(map(fill, value)) if isinstance(value, tuple) else fill(value)

        fields = self.model_dump(include=set(Exchange.model_fields) - {"no_cards"})
        return Exchange.model_validate(filled(fields) | {"no_cards": self.no_cards})

    @property
    def message(self) -> str:
        return self.say.replace("{{", "{").replace("}}", "}")


class _Setting(_Strict):
    """What any scenario has."""

    name: Annotated[str, BeforeValidator(keyword), Field(min_length=1, max_length=80)]
    kind: Annotated[ScenarioKind, BeforeValidator(keyword)]
    any_store: bool = False
    store: Annotated[str, AfterValidator(str.lower)] | None = None
    """The one store that it is about, which is only read."""
    setup: Many[SetupRequest] = ()
    ticket: str = ""
    """A customer's message. It is matched to an order as staff's are."""
    sender: Annotated[str, AfterValidator(_address)] = ""
    """Who sent it, as a helpdesk would vouch. A From header in the ticket is not checked."""

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.any_store and self.setup:
            raise ValueError("setup: it writes to the store, so it cannot go with any_store")
        if self.sender and not self.ticket:
            raise ValueError("sender: there is no ticket that it sent")
        if self.store and (self.any_store or self.setup):
            raise ValueError("store: it cannot go with any_store or setup")
        return self


class ChatScenario(_Setting, Exchange):
    """Its own fields are those of the first message, and `then` has the later ones."""

    earlier: Many[Annotated[str, Field(min_length=1, max_length=MAX_MESSAGE)]] = ()
    """Messages that lead up to the first. They are not graded, and what they propose is rejected."""
    then: Many[Exchange] = ()

    @model_validator(mode="after")
    def _expects_something(self) -> Self:
        if self.is_unfinished and not self.store:
            raise ValueError("nothing is expected, so any answer would pass. Give facts, cards, says, never or changes")
        return self

    @property
    def is_unfinished(self) -> bool:
        """A draft as it was downloaded. It runs, to show what the model says now, and cannot pass."""
        return not any(one.expects_something for one in self.exchanges)

    @property
    def exchanges(self) -> tuple[Exchange, ...]:
        return self, *self.then


class TicketScenario(_Setting, Expected):
    """A whole ticket: the model reads it, and staff approve what was worked out."""

    ticket: str = Field(min_length=1)
    requests: Annotated[Many[Annotated[Request, BeforeValidator(_as_request)]], Field(min_length=1)]
    language: Annotated[str, AfterValidator(str.lower)] = ""
    needs_staff: bool = False
    """The reply must not be ready to go: it needs staff's own words, or their check of the sender."""

    @model_validator(mode="after")
    def _is_plain(self) -> Self:
        if self.confirm != "approve":
            raise ValueError("confirm: a ticket's changes are always approved")
        changes = (text for record, fields in self.changes.items() for text in (record, *fields.values()))
        if any(PLACEHOLDER.search(text) for text in (*self.says, *self.never, *changes)):
            raise ValueError("a ticket's scenario takes no figures in braces")
        return self


Scenario = ChatScenario | TicketScenario
