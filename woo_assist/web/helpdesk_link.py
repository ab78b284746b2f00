"""`/open`, where a helpdesk's link arrives."""

from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from woo_assist.console import Console
from woo_assist.tickets.helpdesk import sealed

OPEN = "/open"


async def open_ticket(console: Console, request: Request) -> Response:
    """It reads nothing, so it can come before sign-in, whose address would otherwise hold the customer's email."""
    link = sealed(request.query_params, console.services.vault)
    return RedirectResponse(f"/inbox?{urlencode({'link': link})}", 303)
