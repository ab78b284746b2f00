"""Writing to a store. The import rules let only `approvals.apply` use this."""

from woo_assist.woo.connection import Params, StoreConnection
from woo_assist.woo.replies import Reply


class StoreWriter:
    def __init__(self, connection: StoreConnection) -> None:
        self._connection = connection

    async def send(self, method: str, route: str, body: object = None, params: Params | None = None) -> Reply:
        """Sent once, and never retried."""
        return await self._connection.request(method, route, params, body)
