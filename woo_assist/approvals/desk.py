"""Seeing and deciding proposals."""

from woo_assist.access.actor import Who
from woo_assist.approvals.service import Approvals


class ApprovalsDesk:
    def __init__(self, approvals: Approvals, who: Who) -> None: ...
