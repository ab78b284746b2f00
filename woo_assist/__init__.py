"""Woo Assist: a support console for WooCommerce stores. `docs/python-api.md` says what is public."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from woo_assist.approvals.proposal import Proposal
    from woo_assist.console import Console
    from woo_assist.conversations.transcript import Turn
    from woo_assist.errors import WooAssistError

__all__ = ["Console", "Proposal", "Turn", "WooAssistError"]

_HOMES = {
    "Console": "console",
    "Proposal": "approvals.proposal",
    "Turn": "conversations.transcript",
    "WooAssistError": "errors",
}


def __getattr__(name: str) -> object:
    """Imported on first use, so that `woo-assist --help` does not load the whole console."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
