"""A reply as a mail. No text of a customer's or of staff can add a header or a recipient."""

import re
import secrets
from collections.abc import Sequence
from datetime import datetime
from email.message import EmailMessage
from email.policy import SMTP, SMTPUTF8
from email.utils import format_datetime, formataddr

from woo_assist.errors import InvalidInput
from woo_assist.tickets.clues import addresses_in

REPLY_ID = re.compile(rb"<woo-assist\.[0-9a-f]{24}@[!-;=?-~]{1,200}>")
_LONGEST_NAME = 100


def new_mail_id(address: str) -> str:
    return f"<woo-assist.{secrets.token_hex(12)}@{address.rpartition('@')[2]}>"


def envelope_address(recipient: str) -> str:
    """With its domain in ASCII. Raises `InvalidInput`."""
    if addresses_in(recipient) != (recipient,):
        raise InvalidInput("The recipient is not one email address.")
    local, _, domain = recipient.rpartition("@")
    # The standard library's IDNA would make "ss" of "ß", which is another domain.
    labels = (each if each.isascii() else f"xn--{each.encode('punycode').decode()}" for each in domain.split("."))
    return f"{local}@{'.'.join(labels)}"


def compose(
    *,
    address: str,
    name: str,
    recipient: str,
    subject: str,
    text: str,
    mail_id: str,
    thread: Sequence[str],
    now: datetime,
) -> bytes:
    """`thread` holds the ids of the mails that it follows, the oldest first."""
    recipient = envelope_address(recipient)
    policy = SMTP if recipient.isascii() else SMTPUTF8
    # The library's folding drops the quotes of a long name, and encodes a long Message-ID, which breaks the thread.
    mail = EmailMessage(policy.clone(refold_source="none"))
    mail.set_raw("From", formataddr((_one_line(name)[:_LONGEST_NAME], address)))
    mail.set_raw("To", recipient)
    subject = _one_line(subject) or "Your message"
    mail["Subject"] = subject if re.match(r"(?i)re:", subject) else f"Re: {subject}"
    mail["Date"] = format_datetime(now)
    mail.set_raw("Message-ID", mail_id)
    if thread:
        mail.set_raw("In-Reply-To", thread[-1])
        mail.set_raw("References", "\n ".join(thread))
    mail.set_content(text, cte="quoted-printable")
    return mail.as_bytes()


def _one_line(text: str) -> str:
    """The mail library would decode an encoded word in it, and write the line break that this can hold."""
    return " ".join("".join(each if each.isprintable() else " " for each in text).replace("=?", "= ?").split())
