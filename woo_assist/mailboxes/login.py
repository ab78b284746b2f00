"""Where a mailbox's servers are and how to sign in to them, from what an admin types."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from woo_assist.db.tables.mailboxes import MailboxRow
from woo_assist.errors import InvalidInput
from woo_assist.lookup.matching import email_in
from woo_assist.settings.vault import Vault
from woo_assist.woo.connection import is_loopback

MailProtocol = Literal["imap", "smtp"]
_PORTS = {"imaps": 993, "imap": 143, "smtps": 465, "smtp": 587}
_STARTTLS_PORTS = 143, 25, 587
_LONGEST = 300


@dataclass(frozen=True)
class MailServer:
    scheme: str
    host: str
    port: int

    @classmethod
    def read(cls, typed: str, protocol: MailProtocol) -> Self:
        """Without a scheme, the port says whether TLS starts at once or with STARTTLS."""
        text = typed.strip().lower()
        wrong = InvalidInput(
            f"“{text.rpartition('@')[2][:80]}” is not the address of an {protocol.upper()} server. "
            f"Write it like {protocol}s://mail.example.com, with no user in it."
        )
        try:
            url = urlsplit(text if "://" in text else f"//{text}")
            host, port = (url.hostname or "").encode("idna").decode(), url.port
        except ValueError:
            raise wrong from None
        scheme = url.scheme or (protocol if port in _STARTTLS_PORTS else f"{protocol}s")
        if scheme not in (protocol, f"{protocol}s") or url.username or url.path.strip("/") or port == 0:
            raise wrong
        if not re.fullmatch(r"[\w.:-]{1,253}", host):
            raise wrong
        return cls(scheme, host, port or _PORTS[scheme])

    @property
    def starts_with_tls(self) -> bool:
        return self.scheme.endswith("s")

    def __str__(self) -> str:
        return f"{self.scheme}://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"


@dataclass(frozen=True)
class Login:
    imap: MailServer
    smtp: MailServer
    user: str
    secret: str = field(repr=False)
    """A password, or the secret of the OAuth client."""
    token_url: str = ""
    client_id: str = ""

    @classmethod
    def read(cls, imap: str, smtp: str, user: str, secret: str, tenant: str = "", client_id: str = "") -> Self:
        """`tenant` is a Microsoft 365 tenant's id or domain, or the whole address of a token endpoint."""
        user, secret, tenant, client_id = user.strip(), secret.strip("\r\n"), tenant.strip(), client_id.strip()
        if bool(tenant) != bool(client_id):
            raise InvalidInput("OAuth needs both the tenant and the client id.")
        for label, value in (("user", user), ("client secret" if tenant else "password", secret)):
            if not value.strip():
                raise InvalidInput(f"The {label} is empty.")
            if len(value) > _LONGEST or not value.isprintable():
                raise InvalidInput(f"The {label} must be one line of at most {_LONGEST} characters.")
        servers = MailServer.read(imap, "imap"), MailServer.read(smtp, "smtp")
        return cls(*servers, user, secret, tenant and _token_url(tenant), client_id[:_LONGEST])

    @classmethod
    def of(cls, row: MailboxRow, vault: Vault) -> Self:
        servers = MailServer.read(row.imap_url, "imap"), MailServer.read(row.smtp_url, "smtp")
        return cls(*servers, row.user, vault.open_stored(row.secret), row.token_url, row.client_id)

    def columns(self, vault: Vault) -> dict[str, Any]:
        return {
            "imap_url": str(self.imap),
            "smtp_url": str(self.smtp),
            "user": self.user,
            "secret": vault.seal(self.secret),
            "token_url": self.token_url,
            "client_id": self.client_id,
        }


def mail_address(typed: str) -> str:
    if address := email_in(typed.strip()[:_LONGEST]):
        return address
    raise InvalidInput(f"“{typed.strip()[:80]}” is not an email address.")


def short_name(typed: str, of: str) -> str:
    name = typed.strip().lower()
    if not re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,59}", name):
        raise InvalidInput(f"The name of a {of} has up to 60 letters, digits, dots and dashes, such as north-shop.")
    return name


def _token_url(tenant: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9.-]{1,253}", tenant):
        return f"https://login.microsoftonline.com/{tenant}/oauth2/v2.0/token"
    url = re.fullmatch(r"(https?)://([A-Za-z0-9.-]+)(?::\d{1,5})?/[!-~]{1,300}", tenant)
    if not url or (url[1] == "http" and not is_loopback(url[2])):
        raise InvalidInput("The tenant is its id, its domain, or the https:// address of its token endpoint.")
    return tenant
