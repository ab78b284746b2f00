"""Switches and tuning: kept in the database, edited on the Settings page, in force at once."""

import re
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic_core import PydanticCustomError
from sqlmodel import Session, select

from woo_assist.agent.chat_service import Usage
from woo_assist.db.tables.settings import SettingRow

Feature = Literal["chat", "reading", "summary", "draft_reply"]


class WriteRule(StrEnum):
    STRAIGHT_THROUGH = "straight_through"
    REVIEW = "review"
    OFF = "off"


class Price(BaseModel):
    """US dollars for a million tokens."""

    prompt: Decimal = Field(ge=0)
    completion: Decimal = Field(ge=0)
    cached: Decimal | None = Field(None, ge=0)
    cache_written: Decimal | None = Field(None, ge=0)
    """Where unset, these two cost what the rest of the prompt does."""

    def __str__(self) -> str:
        named = {"in": self.prompt, "out": self.completion, "cached": self.cached, "to cache": self.cache_written}
        return ", ".join(f"${price.normalize():f} {name}" for name, price in named.items() if price is not None)

    def of(self, usage: Usage) -> Decimal:
        """In US dollars."""
        cached, written = (self.prompt if price is None else price for price in (self.cached, self.cache_written))
        fresh = usage.prompt_tokens - usage.cached_tokens - usage.cache_written_tokens
        sent = fresh * self.prompt + usage.cached_tokens * cached + usage.cache_written_tokens * written
        return (sent + usage.completion_tokens * self.completion) / 10**6


def _own_address(typed: str) -> str:
    address = typed.strip().lower()
    if not re.fullmatch(r"([^\s@<>]*@)?[\w-]+(\.[\w-]+)+", address):
        raise PydanticCustomError("own_address", "{typed} is not an email address or a domain", {"typed": typed})
    return address if "@" in address else f"@{address}"


def _ticket_link(typed: str) -> str:
    pattern = re.sub(r"(?i)(\{+|%7B) *ticket *(\}+|%7D)", "{ticket}", typed.strip())
    if pattern and not re.fullmatch(r"https?://[\w.:-]+/\S*\{ticket\}\S*", pattern):
        raise PydanticCustomError("ticket_link", "write it like https://acme.zendesk.com/agent/tickets/{ticket}")
    return pattern


TicketLink = Annotated[str, AfterValidator(_ticket_link)]


class Tuning(BaseModel):
    model_config = ConfigDict(frozen=True)

    models_enabled: bool = Field(True, description="The kill switch: off stops every use of a model, in every process.")
    writes_paused: bool = Field(False, description="Stops applies on all stores. Reads and proposing go on.")

    write_rules: dict[str, WriteRule] = Field(
        {}, description="For each kind of write: straight through, review or off. A store can override each."
    )
    confirm_minutes: int = Field(30, ge=1, le=10_080, description="How long a proposal waits for its requester.")
    review_hours: int = Field(72, ge=1, le=720, description="How long a proposal waits for an approver.")

    default_model: Annotated[str, AfterValidator(str.strip)] = Field(
        "", description="The model that answers where no other is chosen. Unset: `WOO_ASSIST_CHAT_MODEL`."
    )
    feature_models: dict[Feature, str] = Field(
        {}, description="A model for chat, reading tickets, summaries or writing replies."
    )
    extra_fields: dict[str, Any] = Field({}, description="Added to every model request. A null removes a field.")
    extra_headers: dict[str, str] = Field({}, description="Sent with every model request.")
    """The values are sealed by the vault."""
    read_timeout_seconds: int = Field(120, ge=1, le=3600, description="How long a model may stay silent.")
    turn_deadline_seconds: int = Field(600, ge=1, le=7200, description="How long a whole turn may take.")
    turns_per_minute: int = Field(30, ge=1, description="How many messages one user may send in a minute.")
    readings_per_hour: int = Field(
        120,
        ge=0,
        description="How many messages a model may read on arrival in an hour. The rest are read when opened.",
    )

    history_messages: int = Field(20, ge=0, le=200, description="Earlier messages that a model sees. 0 is stateless.")
    summaries: bool = Field(False, description="Summarise long conversations in the background.")
    summary_threshold: int = Field(20, ge=2, description="How many new messages call for a summary.")

    own_addresses: tuple[Annotated[str, AfterValidator(_own_address)], ...] = Field(
        (), description="Addresses and @domains that staff forward mail from, and so are never a ticket's sender."
    )
    ticket_link: TicketLink = Field("", description="A ticket's address in the helpdesk, with {ticket} in it.")

    prices: dict[str, Price] = Field({}, description="For each model, US dollars for a million tokens of each kind.")
    monthly_cap: Decimal | None = Field(
        None, gt=0, description="US dollars that models may cost in a calendar month (UTC). At it, only commands work."
    )
    event_retention_days: int | None = Field(None, ge=1, description="Delete older telemetry. Unset keeps it all.")
    transcript_retention_days: int | None = Field(
        None, ge=1, description="Delete older conversations, and clear customers' details from other older work."
    )

    def unpriced(self, chat_model: str | None, other: str | None = None) -> list[str]:
        """The models in use that the monthly cap, if there is one, could not count. `chat_model` is the variable."""
        in_use = {*self.feature_models.values(), *filter(None, [self.default_model or chat_model, other])}
        return sorted(in_use - self.prices.keys()) if self.monthly_cap is not None else []


_SETTINGS = select(SettingRow.name, SettingRow.value)


def load_tuning(session: Session) -> Tuning:
    return Tuning.model_validate(dict(session.exec(_SETTINGS).all()))


def save_tuning(session: Session, changes: dict[str, Any]) -> Tuning:
    """A row for each setting, so that two admins who save different ones both keep theirs. Raises `ValidationError`."""
    tuning = Tuning.model_validate(load_tuning(session).model_dump() | changes)
    for name, value in tuning.model_dump(mode="json", include=set(changes)).items():
        session.merge(SettingRow(name=name, value=value))
    return tuning
