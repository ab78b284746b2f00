"""Writing to a store. The import rules let only `approvals.apply` use this."""

from woo_assist.woo.connection import LastCheck, Params, StoreConnection
from woo_assist.woo.replies import Reply


class StoreWriter:
    def __init__(self, connection: StoreConnection, last_check: LastCheck) -> None:
        self._connection = connection
        self._last_check = last_check

    async def send(self, method: str, route: str, body: object = None, params: Params | None = None) -> Reply:
        """Sent once, and never retried."""
        return await self._connection._request(method, route, params, body, last_check=self._last_check)

    async def last_check(self) -> None:
        await self._last_check()
