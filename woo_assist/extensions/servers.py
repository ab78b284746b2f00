"""An MCP server's name, address and token, from what an admin types. No refusal here repeats what was typed."""

import re
import ssl

import httpx

from woo_assist.errors import InvalidInput
from woo_assist.extensions.definition import Server, ToolSource
from woo_assist.woo.connection import is_loopback
from woo_assist.woo.errors import StoreUnreachable

NO_SDK = "MCP servers need Woo Assist's `mcp` extra, which is not installed: pip install 'woo-assist[mcp]'."
_LONGEST_NAME = 24


def server_name(typed: str) -> str:
    name = re.sub(r"[\s_]+", "-", typed.strip().lower())
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]*", name) or len(name) > _LONGEST_NAME:
        raise InvalidInput(f"A server's name is up to {_LONGEST_NAME} letters, digits and hyphens, such as helpdesk.")
    return name


def typed_server(url: str, token: str) -> Server:
    token = re.sub(r"^bearer\s+", "", token.strip(), flags=re.IGNORECASE)
    if not re.fullmatch(r"[!-~]*", token):
        raise InvalidInput("The token holds a space or a character that cannot be sent. Copy it again.")
    return Server(_address(url.strip()), token)


def mcp_source(name: str, server: Server, tls: ssl.SSLContext, read_only: str | None) -> ToolSource:
    """The SDK takes over a second to import, so this is never first called on the event loop."""
    try:
        from woo_assist.extensions.mcp_client import McpServer
    except ImportError:
        raise StoreUnreachable(NO_SDK) from None
    return McpServer(name, server, tls, read_only)


def _address(text: str) -> str:
    try:
        url = httpx.URL(text if "://" in text else f"https://{text}")
        is_address = re.fullmatch(r"[\w.:-]+", url.host) and (url.port is None or 0 < url.port < 2**16)
    except (httpx.InvalidURL, UnicodeError):
        is_address = False
    if not is_address:
        raise InvalidInput("That is not a web address. Give the server's own, such as https://helpdesk.example/mcp.")
    if url.userinfo:
        raise InvalidInput("Leave the user name and password out of the address: a token is given separately.")
    if url.scheme != "https" and not (url.scheme == "http" and is_loopback(url.host)):
        raise InvalidInput(
            "The address must start with https://, or the token and customers' details would travel unencrypted. "
            "Plain http:// is only for a server on this computer."
        )
    return str(url.copy_with(fragment=None))
