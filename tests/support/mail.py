"""Real mail servers on loopback: Dovecot, an SMTP server, and an OAuth token endpoint that both believe."""

import asyncio
import base64
import grp
import ipaddress
import json
import os
import pwd
import secrets
import shutil
import socket
import ssl
import subprocess
from collections import defaultdict
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import parse_qsl

import pytest
from aiosmtpd.smtp import SMTP, AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from imapclient import IMAPClient

from tests.support.browser import free_port
from tests.support.forks import Fork
from tests.support.serving import serving
from tests.support.team import variables_of
from tests.support.waiting import eventually
from woo_assist.background import Background
from woo_assist.clock import utc_now
from woo_assist.mailboxes.login import Login

HOST = "127.0.0.1"
ADDRESS, PASSWORD, CLIENT_SECRET, AUTH_SERVER = "help@juniper.example", "pässword 1", "client-secret", "mx.test.example"

_DOVECOT = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
ssl_cert = <{certificate}
ssl_key = <{certificate}
default_internal_user = {user.pw_name}
default_internal_group = {group}
default_login_user = {user.pw_name}
first_valid_uid = 1
mail_location = maildir:{folder}/mail/%u
mail_fsync = never
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
namespace inbox {{
  inbox = yes
  mailbox Gesendet {{
    auto = create
    special_use = \\Sent
  }}
}}
passdb {{
  driver = oauth2
  mechanisms = xoauth2
  args = {folder}/oauth2.conf
}}
passdb {{
  driver = passwd-file
  mechanisms = plain
  args = username_format=%d {folder}/passwords
  override_fields = nodelay=y
}}
userdb {{
  driver = static
  args = uid={user.pw_uid} gid={user.pw_gid} home={folder}/mail/%u
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  service_count = 0
  inet_listener imap {{
    port = {imap}
  }}
  inet_listener imaps {{
    port = {imaps}
  }}
}}
"""


def self_signed(path, address=HOST, days_left=1):
    """Saves a certificate for `address` with its key, and gives a server's TLS context."""
    key, now = ec.generate_private_key(ec.SECP256R1()), utc_now()
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Test server")])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(9), now + timedelta(days_left))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


class MailProvider:
    """Its servers are shared by the tests of a process, each of which takes an `account` of its own."""

    def __enter__(self):
        program = _find_dovecot()
        with ExitStack() as closing:
            self.folder = Path(closing.enter_context(TemporaryDirectory()))
            self.certificate = self.folder / "certificate.pem"
            self._tls = self_signed(self.certificate)
            self.accounts = {}
            self._loop = Background()
            closing.callback(self._loop.close)
            self.ports = {"imap": free_port(), "imaps": free_port()}
            for name in ("smtp", "smtps", "plain smtp"):
                server = self._loop.run(self._listen(name))
                self.ports[name] = server.sockets[0].getsockname()[1]
            self.token_url = closing.enter_context(self._token_endpoint())
            closing.enter_context(self._dovecot(program))
            self._closing = closing.pop_all()
        return self

    def __exit__(self, *_):
        self._closing.close()

    def account(self):
        account = MailAccount(self, f"{secrets.token_hex(6)}@juniper.example")
        self.accounts[account.user] = account
        return account

    @contextmanager
    def _dovecot(self, program):
        user = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
        self.folder.chmod(0o755)
        (self.folder / "mail").mkdir()
        os.chown(self.folder / "mail", user.pw_uid, user.pw_gid)
        (self.folder / "passwords").write_text(
            f"juniper.example:{{PLAIN}}{PASSWORD}\nascii.example:{{PLAIN}}password\n", encoding="utf-8"
        )
        (self.folder / "oauth2.conf").write_text(
            f"introspection_mode = post\nintrospection_url = {self.token_url}\nusername_attribute = user\n"
        )
        group = grp.getgrgid(user.pw_gid).gr_name
        ports = {name: self.ports[name] for name in ("imap", "imaps")}
        settings = _DOVECOT.format(folder=self.folder, certificate=self.certificate, user=user, group=group, **ports)
        (self.folder / "dovecot.conf").write_text(settings)
        with subprocess.Popen([program, "-F", "-c", self.folder / "dovecot.conf"]) as process:

            def listens():
                assert process.poll() is None, "Dovecot did not start"
                with suppress(OSError), socket.create_connection((HOST, self.ports["imap"])):
                    return True

            try:
                eventually(listens)
                yield
            finally:
                process.terminate()

    @contextmanager
    def _token_endpoint(self):
        """A client's id is its user, and its token is that again. Dovecot asks here whose a token is."""
        accounts = self.accounts

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
                if "token" in form:
                    status, answer = 200, {"user": form["token"].removeprefix("token-").replace("~", "@")}
                elif (form["grant_type"], form["client_secret"]) == ("client_credentials", CLIENT_SECRET):
                    accounts[form["client_id"]].tokens_given += 1
                    status, answer = 200, {"access_token": _token_of(form["client_id"]), "expires_in": 3599}
                else:
                    status, answer = 401, {"error": "invalid_client", "error_description": "Invalid client secret."}
                body = json.dumps(answer).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        with serving(ThreadingHTTPServer((HOST, 0), Handler)) as server:
            yield f"http://{HOST}:{server.server_port}/token"

    async def _listen(self, name):
        def session():
            return SMTP(
                _Submission(self.accounts),
                hostname="smtp.test.example",
                tls_context=self._tls if name == "smtp" else None,
                auth_require_tls=name == "smtp",
                authenticator=_check_password,
                enable_SMTPUTF8=True,
            )

        return await asyncio.get_running_loop().create_server(
            session, HOST, 0, ssl=self._tls if name == "smtps" else None
        )


def _find_dovecot():
    """Skips the test where there is none, except in CI, where a skip would pass unseen."""
    program = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")
    if program and subprocess.check_output([program, "--version"]).startswith(b"2.3."):
        return program
    reason = "The tests of mailboxes need Dovecot 2.3 (Debian's dovecot-imapd)."
    return pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)


def _token_of(user):
    return f"token-{user.replace('@', '~')}"


def _check_password(server, session, envelope, mechanism, given):
    is_right = given.password.decode() == ("password" if given.login.endswith(b"@ascii.example") else PASSWORD)
    return AuthResult(success=is_right, handled=False, auth_data=given.login.decode())


class _Submission:
    def __init__(self, accounts):
        self._accounts = accounts

    async def auth_XOAUTH2(self, server, arguments):
        user, bearer = base64.b64decode(arguments[1]).decode().removeprefix("user=").split("\1")[:2]
        return AuthResult(success=bearer == f"auth=Bearer {_token_of(user)}", handled=False, auth_data=user)

    async def _step(self, name, server, session):
        """The answer that a test has set for this step. It may also stop there, or hang up."""
        if not session.authenticated:
            return "530 Sign in first"
        answer = await asyncio.to_thread(self._accounts[session.auth_data].smtp_steps[name])
        if answer == "hang up":
            server.transport.abort()
        return answer

    async def handle_MAIL(self, server, session, envelope, address, options):
        envelope.mail_from = address
        return await self._step("sender", server, session) or "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return await self._step("recipient", server, session) or "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if refusal := await self._step("before queueing", server, session):
            return refusal
        mail = message_from_bytes(envelope.content, policy=policy.default)
        self._accounts[session.auth_data].sent.append((envelope.rcpt_tos, mail))
        return await self._step("after queueing", server, session) or "250 Queued"


class MailAccount:
    def __init__(self, provider, user):
        self.provider, self.user = provider, user
        self.sent = []
        """What the SMTP server has accepted: each mail with its envelope's recipients."""
        self.smtp_steps = defaultdict(lambda: lambda: None)
        self.tokens_given = 0

    def url(self, name):
        return f"{name.split()[-1]}://{HOST}:{self.provider.ports[name]}"

    def login(self, **changes):
        usual = {"imap": self.url("imaps"), "smtp": self.url("smtps"), "user": self.user, "secret": PASSWORD}
        return Login.read(**usual | changes)

    @contextmanager
    def imap(self, folder="INBOX"):
        with IMAPClient(HOST, self.provider.ports["imap"], ssl=False) as client:
            client.plain_login(self.user, PASSWORD)
            client.select_folder(folder)
            yield client

    def deliver(self, *mails, folder="INBOX", flags=(), arrived=None):
        with self.imap(folder) as client:
            for mail in mails:
                client.append(folder, mail if isinstance(mail, bytes) else mail.as_bytes(), flags, arrived)

    def stored(self, folder="INBOX"):
        """Each mail's flags and source."""
        with self.imap(folder) as client:
            found = client.fetch(client.search(), ["FLAGS", "BODY.PEEK[]"]).values()
            return [(set(each[b"FLAGS"]) - {b"\\Recent"}, each[b"BODY[]"]) for each in found]

    def renumber(self):
        """As when a provider rebuilds the mailbox: a new UIDVALIDITY."""
        for file in (self.provider.folder / "mail" / self.user).glob("dovecot*"):
            if file.name == "dovecot-uidlist" or ".index" in file.name:
                file.unlink()


_KILLED = """
import itertools, os, sys
from sqlalchemy import Engine, event
from woo_assist.console import Console

with Console() as console:
    commits = itertools.count(1)
    event.listen(Engine, "commit", lambda _: next(commits) == int(sys.argv[1]) and os.kill(os.getpid(), 9))
    exec(sys.argv[2])
"""


def killed_at_commit(number, code, environment):
    """Runs the code on a `console` in a process that dies just before that commit. False if it ended first."""
    with Fork("-c", _KILLED, number, code, env=variables_of(environment)) as process:
        assert process.wait() in (0, -9), process.errors
        return process.wait() == -9


def mail(text="Where is order 1042?", sender="Ann Lee <ann@example.com>", *, vouched=True, **headers):
    """A customer's mail. Headers are named with underscores, and None leaves one out."""
    made = EmailMessage()
    domain = sender.rstrip(">").rpartition("@")[2]
    result = f"{AUTH_SERVER}; dmarc={'pass' if vouched else 'fail'} header.from={domain}"
    usual = {"Authentication_Results": result, "From": sender, "To": ADDRESS, "Subject": "My order"}
    usual |= {"Date": format_datetime(utc_now()), "Message_ID": f"<{secrets.token_hex(8)}@{domain}>"}
    for name, value in (usual | headers).items():
        if value is not None:
            made[name.replace("_", "-")] = value
    made.set_content(text)
    return made
