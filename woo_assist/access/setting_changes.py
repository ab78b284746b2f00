"""Checks a change to the settings, and puts it into words for the audit log."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError
from sqlmodel import Session

from woo_assist.errors import InvalidInput
from woo_assist.settings.tuning import Tuning, WriteRule, save_tuning

LABELS = {
    "models_enabled": "Use of models",
    "writes_paused": "Pause of all writes",
    "write_rules": "Rules for writes",
    "confirm_minutes": "Minutes to confirm",
    "review_hours": "Hours to review",
    "default_model": "Default model",
    "feature_models": "Models",
    "extra_fields": "Extra request fields",
    "extra_headers": "Extra headers",
    "read_timeout_seconds": "Seconds a model may stay silent",
    "turn_deadline_seconds": "Seconds for a whole turn",
    "turns_per_minute": "Messages per person a minute",
    "readings_per_hour": "Readings on arrival an hour",
    "history_messages": "Earlier messages that a model sees",
    "summaries": "Summarise long conversations",
    "summary_threshold": "New messages before a summary",
    "own_addresses": "The team's own email addresses",
    "ticket_link": "A ticket's address",
    "prices": "Prices",
    "monthly_cap": "Monthly cap",
    "event_retention_days": "Days to keep telemetry",
    "transcript_retention_days": "Days to keep customers' details",
}
_MAY_HOLD_KEYS = {"extra_fields", "extra_headers"}
_OWN_FIELDS = {"input", "instructions", "messages", "model", "system", "tools"}
_OWN_HEADERS = {"content-length", "transfer-encoding"}
_HEADER_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
# Taking more days than this from today's date overflows it.
_MOST_DAYS = 36_500


def save_checked(session: Session, changes: dict[str, Any]) -> Tuning:
    """Call it in a transaction, which a refusal rolls back."""
    if unknown := changes.keys() - Tuning.model_fields.keys():
        raise InvalidInput(f"There is no setting {', '.join(sorted(unknown))}.")
    try:
        tuning = save_tuning(session, changes)
    except ValidationError as error:
        problems = (
            f"{LABELS[str(problem['loc'][0])]}: {problem['msg'].replace('Input should', 'the value must')}."
            for problem in error.errors()
        )
        raise InvalidInput(" ".join(problems)) from None
    for name in changes:
        if problem := _problem(name, getattr(tuning, name)):
            raise InvalidInput(f"{LABELS[name]}: {problem}.")
    return tuning


def describe(name: str, before: object, after: object) -> str:
    if isinstance(before, Mapping) and isinstance(after, Mapping):
        keys = sorted(key for key in {*before, *after} if before.get(key, ...) != after.get(key, ...))
        if name in _MAY_HOLD_KEYS:
            return "; ".join(f"{key}: {'set' if key in after else 'removed'}" for key in keys)
        return "; ".join(f"{key}: {describe(name, before.get(key), after.get(key))}" for key in keys)
    return f"{_in_words(before)} → {_in_words(after)}"


def _problem(name: str, value: Any) -> str | None:
    if name.endswith("_days") and value and value > _MOST_DAYS:
        return f"the most is {_MOST_DAYS:,}. Leave it empty to keep everything"
    if name == "extra_fields" and (own := sorted(_OWN_FIELDS & value.keys())):
        return f"the console sets {', '.join(own)} itself"
    if name == "extra_headers":
        return next(filter(None, (_header_problem(*header) for header in value.items())), None)
    if name in ("feature_models", "prices"):
        models = value.values() if name == "feature_models" else value
        if not all(model.strip() for model in models):
            return "a model needs a name"
    return None


def _header_problem(name: str, value: str) -> str | None:
    if not _HEADER_NAME.fullmatch(name):
        return "a name is letters, digits and hyphens, like X-Title"
    if name.lower() in _OWN_HEADERS:
        return f"the console sets {name} itself"
    if not (value and value.isascii() and value.isprintable()):
        return f"the value of {name} must be one line of plain ASCII text"
    return None


def _in_words(value: object) -> str:
    match value:
        case None:
            return "unset"
        case bool():
            return "on" if value else "off"
        case WriteRule():
            return value.replace("_", " ")
        case tuple():
            return ", ".join(value) or "none"
        case _:
            return str(value)
