"""Who asked for a write, where, and in what words."""

from dataclasses import dataclass

from woo_assist.telemetry.events import Scope


@dataclass(frozen=True)
class Origin:
    requester: str
    scope: Scope
    words: str = ""
    store_url: str | None = None
    """The store's address when the tools were bound to it. None is its address at the time of filing."""
