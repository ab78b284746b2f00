"""The connection check of a mailbox. It signs in to both servers, and sends and changes nothing."""

import re
import smtplib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from imapclient import IMAPClient

from woo_assist.errors import InvalidInput
from woo_assist.mailboxes.login import Login
from woo_assist.mailboxes.servers import MailboxProblem, MailServers, server_words
from woo_assist.mailboxes.vouching import server_of
from woo_assist.tickets.message import Message, read_mail

INBOX = "INBOX"
_SAMPLED = 20


@dataclass(frozen=True)
class MailboxReport:
    uid_validity: int
    newest_uid: int
    sent_folder: str
    auth_server: str
    """The id that most of the newest mails have on top."""


def check_mailbox(servers: MailServers, login: Login, address: str) -> MailboxReport:
    """Raises `MailboxProblem`."""
    with servers.imap(login) as imap:
        folder = imap.select_folder(INBOX, readonly=True)
        newest = newest_uids(imap, folder[b"EXISTS"], _SAMPLED)
        ids = Counter(filter(None, map(server_of, headers_of(imap, newest, "Authentication-Results").values())))
        report = MailboxReport(
            uid_validity=folder[b"UIDVALIDITY"],
            newest_uid=max(newest, default=0),
            sent_folder=imap.find_special_folder(rb"\Sent") or "",
            auth_server=ids.most_common(1)[0][0] if ids else "",
        )
    with servers.smtp(login, address) as smtp:
        if (answer := smtp.mail(address))[0] != 250:
            raise MailboxProblem(
                f"{login.smtp} will not send from {address}: {server_words(smtplib.SMTPResponseException(*answer))}",
                f"Check the address, or let {login.user} send as it.",
            )
        smtp.rset()
    return report


def newest_uids(imap: IMAPClient, mails: int, count: int) -> list[int]:
    """`mails` is how many the selected folder holds."""
    return sorted(imap.search([f"{max(mails - count + 1, 1)}:{mails}"])) if mails else []


def headers_of(imap: IMAPClient, uids: list[int], *names: str) -> dict[int, Message]:
    """Mails that have only these headers."""
    found = {}
    for uid, items in imap.fetch(uids, [f"BODY.PEEK[HEADER.FIELDS ({' '.join(names)})]"]).items():
        # Servers write the list of names back in different ways.
        raw = next((value for item, value in items.items() if re.match(rb"BODY\[", item)), None)
        with suppress(InvalidInput):
            found[uid] = read_mail(raw or b"")
    return found
