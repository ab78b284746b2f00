"""Telemetry's stored words and numbers, as staff read them."""

from woo_assist.telemetry.events import UNKNOWN_TOOL, Kind
from woo_assist.telemetry.measures import Amount, Share
from woo_assist.tools.catalog import CATALOG

NOTHING = "–"

_WORDS = {
    "max_iterations": "Out of steps",
    "auth": "Key refused",
    "quota": "Quota used up",
    "invalid_stream": "Unreadable reply",
    "context_overflow": "Context too long",
    "validation_error": "Request refused",
    "store": "Store error",
    "internal": "Console fault",
    "refused": "Call refused",
    "unnamed_target": "Write to an unnamed record",
    "over_cap": "Over a turn's cap",
    "repeat": "Repeated call",
    "repeated_call": "After a repeated call",
    "empty_result": "After an empty result",
    "alternating_calls": "After going in circles",
    "no_call": "After a call that was never made",
    "forged_voice": "Posed as the console",
    "call_was_text": "Call written as text",
    "prompt_cut": "Prompt cut short",
    "cut_off": "Reply cut short",
    "model_fell_back": "Default model stood in",
    "secret": "A configured secret",
    "key_shaped": "Looked like a key",
    "prompt_leak": "Quoted the prompt",
    "false_claim": "Claimed a change",
    "unknown_order": "Invented order number",
    "too_long": "Reply too long",
    Kind.OUTPUT_REFUSED: "Output check",
}


def word(stored: str) -> str:
    return _WORDS.get(stored) or stored.replace("_", " ").capitalize()


def tool_title(name: str) -> str:
    """A tool that a store brought goes by its own name."""
    if name == UNKNOWN_TOOL:
        return "No such tool"
    return next((definition.title for definition in CATALOG if definition.tool == name), name)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(ms: float | None) -> str:
    if ms is None:
        return NOTHING
    if ms < 1_000:
        return f"{ms:.0f} ms"
    if ms < 10_000:
        return f"{ms / 1_000:.1f} s"
    if ms < 600_000:
        return f"{ms / 1_000:.0f} s"
    return f"{ms / 60_000:.0f} min" if ms < 7_200_000 else f"{ms / 3_600_000:.1f} h"


def percent(share: Share) -> str:
    if share.rate is None:
        return NOTHING
    # One failure in 3,000 must not read as none.
    rate = min(max(share.rate, 0.001), 0.999) if 0 < share.rate < 1 else share.rate
    return f"{rate:.1%}".replace(".0%", "%")


def tokens(count: float) -> str:
    for size, suffix in ((10**9, "B"), (10**6, "M")):
        if count >= size:
            return f"{count / size:.2f}{suffix}"
    return f"{count:,.0f}"


def dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


def amount(value: Amount, *, money: bool = False) -> str:
    known = dollars(value.known) if money else tokens(value.known)
    if not value.unknown_turns:
        return known
    return f"≥ {known}" if value.known else "Unknown"
