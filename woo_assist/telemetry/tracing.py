"""Turns traces on if OpenTelemetry's own variables ask for them. Until then, none of its SDK is imported."""

import logging
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext

from dotenv import dotenv_values

from woo_assist.errors import InvalidInput
from woo_assist.settings.environment import Environment
from woo_assist.telemetry.recorder import SendTrace

log = logging.getLogger(__name__)

_PROTOCOLS = ("http/protobuf", "grpc")
_HEADER = re.compile(r'\s*([\w.-]+\s*=[^";\\\x00-\x1f\x7f-\U0010ffff]*)?', re.ASCII)


@contextmanager
def open_traces(environment: Environment) -> Iterator[SendTrace | None]:
    """A fault is a warning, and stops nothing: a platform may set these variables for every program that it runs."""
    sender = None
    try:
        if variables := _variables():
            protocol = _checked_protocol(variables)
            from woo_assist.telemetry.spans import TraceSender

            # The SDK reads them there, and nowhere else.
            os.environ.update(variables)
            sender = TraceSender(protocol, environment)
    except ImportError:
        log.warning("No traces are sent: an OTLP endpoint is set, but Woo Assist's `otel` extra is not installed.")
    except InvalidInput as error:
        log.warning("No traces are sent: %s", error)
    except Exception:
        log.exception("No traces are sent: OpenTelemetry could not start. Check the OTEL_* variables.")
    with closing(sender) if sender else nullcontext():
        yield sender.send if sender else None


def _variables() -> dict[str, str]:
    """Every `OTEL_*` variable, read as the console's own are. Empty unless they ask for traces."""
    given = [*dotenv_values(".env", encoding="utf-8-sig").items(), *os.environ.items()]
    trimmed = ((name.upper(), (value or "").strip()) for name, value in given)
    variables = {name: value for name, value in trimmed if name.startswith("OTEL_") and value}
    is_disabled = variables.get("OTEL_SDK_DISABLED", "").lower() == "true"
    is_wanted = "otlp" in variables.get("OTEL_TRACES_EXPORTER", "otlp").lower()
    return variables if _name_of("ENDPOINT", variables) in variables and is_wanted and not is_disabled else {}


def _checked_protocol(variables: Mapping[str, str]) -> str:
    """Raises `InvalidInput`, and quotes no value: the SDK would log a header that it cannot read, key and all."""
    name = _name_of("PROTOCOL", variables)
    protocol = variables.get(name, _PROTOCOLS[0]).lower()
    if protocol not in _PROTOCOLS:
        raise InvalidInput(f"{name} must be {' or '.join(_PROTOCOLS)}.")
    name = _name_of("ENDPOINT", variables)
    if protocol != "grpc" and not variables[name].lower().startswith(("http://", "https://")):
        raise InvalidInput(f"{name} must be an address that starts with http:// or https://.")
    name = _name_of("HEADERS", variables)
    if not all(map(_HEADER.fullmatch, variables.get(name, "").split(","))):
        raise InvalidInput(f"{name} must be written as name=value,name=value, with each value URL-encoded.")
    return protocol


def _name_of(setting: str, variables: Mapping[str, str]) -> str:
    """The variable for traces alone goes before the one for all signals."""
    own = f"OTEL_EXPORTER_OTLP_TRACES_{setting}"
    return own if own in variables else f"OTEL_EXPORTER_OTLP_{setting}"
