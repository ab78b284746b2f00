"""Plugin tools for tests: abilities added to a demo store by its host, and an MCP server built with the SDK."""

import socket
import threading

import uvicorn

from tests.support.hosts import Host, answer
from tests.support.waiting import eventually
from woo_assist.shop.plan import Call

LIST = r"/abilities$"
TOKEN = "helpdesk-token-0123456789"


def ability(name, schema=None, *, readonly=True, description="Does something.", **annotations):
    meta = {"annotations": {"readonly": readonly, **annotations}}
    return {"name": name, "label": "", "description": description, "input_schema": schema or [], "meta": meta}


def offer(host, *abilities):
    """The store lists these in place of its own. Gives the list, which a test may then change."""
    listed = list(abilities)

    async def paged(request, _forward):
        page, size = int(request.query["page"]), int(request.query["per_page"])
        return answer(200, listed[(page - 1) * size : page * size], {"X-WP-TotalPages": -(-len(listed) // size)})

    host.on("GET", LIST).do(paged)
    return listed


def bench_of(console, user="agent", slug="shop"):
    with console.services.db.read() as session:
        return console.services.toolsets.of(session, console.as_user(user).account.me(), slug)


def run(console, tool, /, **arguments):
    return console.services.background.run(bench_of(console).run(Call(tool=tool, arguments=arguments)))


def propose(console, tool, /, user="approver", **arguments):
    return console.as_user(user).approvals.propose("shop", Call(tool=tool, arguments=arguments), words="Please")


class Helpdesk:
    """With `streaming`, it answers in server-sent events, and `host` cannot interfere."""

    def __init__(self, *, streaming=False):
        from mcp.server import MCPServer
        from mcp.server.mcpserver.exceptions import ToolError
        from mcp.types import ToolAnnotations

        self.mcp, self.host, self.replies = MCPServer("helpdesk", log_level="CRITICAL"), Host(), []

        @self.mcp.tool(annotations=ToolAnnotations(read_only_hint=True))
        def find_ticket(number: int) -> dict[str, str | int]:
            """A ticket, by its number."""
            if number != 7:
                raise ToolError(f"No ticket {number} for the token {TOKEN}.")
            return {"number": 7, "subject": "Where is my parcel?"}

        @self.mcp.tool()
        def reply_to_ticket(number: int, text: str, status: str | None = None) -> str:
            """Send the customer a reply."""
            if number != 7:
                raise ToolError(f"No ticket {number}.")
            self.replies.append(text)
            return "Sent"

        @self.mcp.tool(annotations=ToolAnnotations(read_only_hint=True))
        def delete_ticket(number: int) -> str:
            """Close a ticket for good."""
            return "Gone"

        self._app = self.mcp.streamable_http_app(json_response=not streaming)
        self._hosted = self._app if streaming else self.host(self._app)

    def __enter__(self):
        listener = socket.create_server(("127.0.0.1", 0))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        self._server = uvicorn.Server(uvicorn.Config(self._serve, log_config=None, interface="asgi3", ws="none"))
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        eventually(lambda: self._server.started)
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self._server.should_exit = True
        self._thread.join()

    def on_call(self):
        return self.host.on("POST", when=lambda request: request.json.get("method") == "tools/call")

    async def _serve(self, scope, receive, send):
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif (b"authorization", f"Bearer {TOKEN}".encode()) in scope["headers"]:
            await self._hosted(scope, receive, send)
        else:
            await send({"type": "http.response.start", "status": 401})
            await send({"type": "http.response.body"})
