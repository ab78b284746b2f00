"""`POST /api/tickets`, where a helpdesk's rule sends a ticket."""

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from woo_assist.console import Console
from woo_assist.errors import InvalidInput, NotAllowed, SignedOut
from woo_assist.mailboxes.helpdesks import require_token, take_posted

TICKETS = "/api/tickets"
MAX_BODY_MB = 2


async def post_ticket(console: Console, request: Request) -> Response:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    token = token.strip() if scheme.lower() == "bearer" else ""
    try:
        await run_in_threadpool(_check, console, token)
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_MB * 2**20:
                return JSONResponse({"error": f"The body is over {MAX_BODY_MB} MB."}, 413)
        receipt = await run_in_threadpool(take_posted, console.services, token, bytes(body))
    except SignedOut as refusal:
        return JSONResponse({"error": str(refusal)}, 401, {"WWW-Authenticate": "Bearer"})
    except (NotAllowed, InvalidInput) as refusal:
        return JSONResponse({"error": str(refusal)}, 403 if isinstance(refusal, NotAllowed) else 400)
    return JSONResponse({"id": receipt.ticket_id, "new": receipt.is_new}, 201 if receipt.is_new else 200)


def _check(console: Console, token: str) -> None:
    """Before the body is read, so that a stranger cannot make the console read one."""
    with console.services.db.read() as session:
        require_token(session, token)
