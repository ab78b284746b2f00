"""Approvals as the rest of the console uses them, with no user acting."""

from woo_assist.agent.tools import SafetyPolicy
from woo_assist.approvals.origin import Origin
from woo_assist.workbench.services import Services


class Approvals:
    def __init__(self, services: Services) -> None: ...

    def policy(self, origin: Origin) -> SafetyPolicy:
        raise NotImplementedError

    async def sweep(self) -> None:
        """Expire what has waited too long, recover applies whose lease has run out, and look again at unknown ones."""

    async def drain(self) -> None:
        """Let the applies in this process finish."""
