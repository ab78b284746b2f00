"""The fixed prompt."""

from functools import cache
from pathlib import Path


@cache
def fixed_prompt() -> str:
    """The same bytes for every store and user, so that a provider's cache hits."""
    return read_prompt()


def read_prompt() -> str:
    return Path(__file__).with_name("prompt.md").read_text(encoding="utf-8")
