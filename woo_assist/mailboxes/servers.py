"""Signed-in connections to a mailbox's servers. Each failure says what to fix."""

import base64
import imaplib
import smtplib
import socket
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timedelta
from functools import cached_property
from urllib.parse import urlsplit

import httpx
from imapclient import IMAPClient
from imapclient.exceptions import LoginError

from woo_assist.clock import Clock
from woo_assist.db.engine import storable
from woo_assist.errors import Unavailable
from woo_assist.mailboxes.login import Login, MailServer
from woo_assist.woo.connection import is_loopback

TIMEOUT_SECONDS = 30
_SCOPE = "https://outlook.office365.com/.default"
_PASSWORD_FIX = (
    "Type the user and the password again. Gmail needs an app password, and Microsoft 365 needs OAuth instead."
)
_OAUTH_FIX = (
    "Give the application the permissions IMAP.AccessAsApp and SMTP.SendAsApp, register it in Exchange, "
    "and give it access to this mailbox."
)


class MailboxProblem(Unavailable):
    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"{cause} {fix}")
        self.cause, self.fix = cause, fix


class SignInRefused(MailboxProblem):
    pass


class MailServers:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._tokens: dict[Login, tuple[str, datetime]] = {}

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        """Not the one for HTTP, which offers that protocol in the handshake. A mail server may then hang up."""
        return httpx.create_ssl_context()

    @contextmanager
    def imap(self, login: Login) -> Iterator[IMAPClient]:
        """Raises `MailboxProblem`, also for what fails inside the block."""
        server = login.imap
        with _explained(server):
            client = IMAPClient(
                server.host, server.port, ssl=server.starts_with_tls, ssl_context=self._tls, timeout=TIMEOUT_SECONDS
            )
            client.normalise_times = False
            try:
                if _needs_starttls(server, is_offered=client.has_capability("STARTTLS")):
                    client.starttls(self._tls)
                self._sign_in_to_imap(client, login)
                yield client
                with suppress(OSError, imaplib.IMAP4.error):
                    client.logout()
            finally:
                with suppress(OSError):
                    client.shutdown()

    @contextmanager
    def smtp(self, login: Login, address: str) -> Iterator[smtplib.SMTP]:
        """Raises `MailboxProblem`, also for what fails inside the block."""
        server, name = login.smtp, address.rpartition("@")[2]
        with _explained(server):
            client = (
                smtplib.SMTP_SSL(server.host, server.port, name, timeout=TIMEOUT_SECONDS, context=self._tls)
                if server.starts_with_tls
                else smtplib.SMTP(server.host, server.port, name, timeout=TIMEOUT_SECONDS)
            )
            with closing(client):
                client.ehlo_or_helo_if_needed()
                if _needs_starttls(server, is_offered=client.has_extn("starttls")):
                    client.starttls(context=self._tls)
                    client.ehlo()
                # A relay on this computer may ask for no sign-in.
                if client.has_extn("auth") or not is_loopback(server.host):
                    self._sign_in_to_smtp(client, login)
                yield client
                with suppress(OSError):
                    client.quit()

    def _sign_in_to_imap(self, client: IMAPClient, login: Login) -> None:
        try:
            if login.token_url:
                client.oauth2_login(login.user, self._token(login))
            elif (login.user + login.secret).isascii():
                client.login(login.user, login.secret)
            else:
                client.plain_login(login.user, login.secret)
        except LoginError as error:
            if isinstance(error.__context__, imaplib.IMAP4.abort):
                raise error.__context__ from None
            raise self._refusal(login, login.imap, error) from None

    def _sign_in_to_smtp(self, client: smtplib.SMTP, login: Login) -> None:
        try:
            if login.token_url:
                bearer = f"user={login.user}\1auth=Bearer {self._token(login)}\1\1"
                client.auth("XOAUTH2", lambda challenge=None: bearer if challenge is None else "")
            elif (login.user + login.secret).isascii():
                client.login(login.user, login.secret)
            else:
                plain = base64.b64encode(f"\0{login.user}\0{login.secret}".encode()).decode()
                if (answer := client.docmd("AUTH", f"PLAIN {plain}"))[0] != 235:
                    raise smtplib.SMTPAuthenticationError(*answer)
        except (smtplib.SMTPAuthenticationError, smtplib.SMTPNotSupportedError) as error:
            raise self._refusal(login, login.smtp, error) from None

    def _refusal(self, login: Login, server: MailServer, error: Exception) -> SignInRefused:
        self._tokens.pop(login, None)
        cause = f"{server} did not let {login.user} sign in: {server_words(error).replace(login.secret, '…')}"
        return SignInRefused(cause, _OAUTH_FIX if login.token_url else _PASSWORD_FIX)

    def _token(self, login: Login) -> str:
        now = self._clock()
        token, good_until = self._tokens.get(login, ("", now))
        if now < good_until:
            return token
        host = urlsplit(login.token_url).hostname or ""
        form = {"client_id": login.client_id, "client_secret": login.secret, "scope": _SCOPE}
        try:
            response = httpx.post(
                login.token_url,
                data={"grant_type": "client_credentials", **form},
                timeout=TIMEOUT_SECONDS,
                trust_env=not is_loopback(host),
                verify=httpx.create_ssl_context(),
            )
            answer = dict(response.json())
            if response.is_client_error:
                said = str(answer.get("error_description") or answer.get("error")).replace(login.secret, "…")
                fix = (
                    "Check the tenant, the client id and the secret's value. A secret expires after two years at most."
                )
                raise SignInRefused(f"{host} gave no token: {server_words(said)}", fix)
            token, lifetime = str(answer["access_token"]), timedelta(seconds=int(answer.get("expires_in", 0)))
        except (httpx.HTTPError, ValueError, TypeError, KeyError):
            raise MailboxProblem(f"{host} did not answer with a token.", "Check the tenant, and try again.") from None
        self._tokens[login] = token, now + lifetime / 2
        return token


def server_words(said: Exception | str) -> str:
    """What a server said, as the end of a sentence."""
    if isinstance(said, smtplib.SMTPResponseException):
        text = said.smtp_error
        said = f"{said.smtp_code} {text.decode(errors='replace') if isinstance(text, bytes) else text}"
    words = " ".join(storable(str(said)).removeprefix("b'").removesuffix("'").split())
    return f"{words[:200].rstrip('.')}."


def _needs_starttls(server: MailServer, *, is_offered: bool) -> bool:
    if not (server.starts_with_tls or is_offered or is_loopback(server.host)):
        raise MailboxProblem(
            f"{server} does not offer STARTTLS, so the password was not sent to it.",
            f"Use the server's {server.scheme}s:// address.",
        )
    return is_offered and not server.starts_with_tls


@contextmanager
def _explained(server: MailServer) -> Iterator[None]:
    protocol = server.scheme.removesuffix("s")
    other = f"{protocol}:// and its STARTTLS port" if server.starts_with_tls else f"{protocol}s:// and its TLS port"
    try:
        yield
    except socket.gaierror:
        raise MailboxProblem(f"No server named {server.host} was found.", "Check how the name is spelled.") from None
    except ssl.SSLCertVerificationError as error:
        raise MailboxProblem(
            f"The certificate of {server} cannot be trusted: {server_words(error.verify_message)}",
            "Use the name that the certificate is for, or have the provider renew it. "
            "For a private authority, set SSL_CERT_FILE for the console.",
        ) from None
    except ssl.SSLError as error:
        raise MailboxProblem(f"TLS failed with {server}: {error.reason}.", f"Check the port, or try {other}.") from None
    except ConnectionRefusedError:
        fix = "Check the name and the port, and that the server is running."
        raise MailboxProblem(f"{server} refused the connection.", fix) from None
    except (OSError, imaplib.IMAP4.error) as error:
        if isinstance(error, TimeoutError) or isinstance(error.__context__, TimeoutError):
            fix = f"Check the port, and that no firewall blocks it, or try {other}."
            raise MailboxProblem(f"{server} did not answer within {TIMEOUT_SECONDS} seconds.", fix) from None
        fix = f"Check that this is the provider's {protocol.upper()} server, and that it is working."
        raise MailboxProblem(f"{server} failed: {server_words(error)}", fix) from None
