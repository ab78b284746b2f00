"""Whether the mailbox's own server vouches for a mail's From address (RFC 8601).

Anyone can write an Authentication-Results header. The receiving server puts its own on top, so only that one counts.
"""

import re

from woo_assist.errors import InvalidInput
from woo_assist.tickets.message import Message

MICROSOFT = "microsoft-365"
"""Stands for the id, which that server leaves out."""
_ID = re.compile(r"[a-z0-9][a-z0-9._-]{0,252}")
# The header quotes the sender's envelope, where such characters could close a comment and start a result.
_HARMLESS = re.compile(r'(?:[^"\\]|"[^"\\;() ]*")*+')
_COMMENT = r'\([^()"\\]*+\)'
_NAME = rf'(?:"(?:\\.|[^"\\])*+"|{_COMMENT}|[^<>()"\\@])*+'


def server_of(message: Message) -> str:
    """The id in the topmost header. Empty if there is none."""
    first, *_ = results = _results(message)
    if first.startswith("spf=") and any(each.startswith("compauth=") for each in results):
        return MICROSOFT
    name = first.partition(" ")[0]
    return name if _ID.fullmatch(name) and name != MICROSOFT else ""


def is_vouched(message: Message, auth_server: str) -> bool:
    """DMARC has passed for the From domain. For a domain that has no DMARC, its own DKIM signature has."""
    if not (auth_server and server_of(message) == auth_server and _has_plain_author(message)):
        return False
    domain = re.escape(message.author.rpartition("@")[2])
    results = _results(message)
    dmarc = [each for each in results if each.startswith("dmarc=")]
    if len(dmarc) == 1 and re.fullmatch(rf"dmarc=pass (?:.* )?header\.from={domain}(?: .*)?", dmarc[0]):
        return True
    has_no_dmarc = all(re.match(r"dmarc=(?:none|bestguesspass)\b", each) for each in dmarc)
    signed = re.compile(rf"dkim=pass (?:.* )?header\.(?:d=|i=@){domain}(?: .*)?")
    return has_no_dmarc and any(map(signed.fullmatch, results))


def auth_server_id(typed: str) -> str:
    """Empty for an empty text."""
    name = typed.strip().lower().removesuffix(";")
    if name and not _ID.fullmatch(name):
        raise InvalidInput(f"“{name[:80]}” is not a server's id. Write it like mx.google.com, or {MICROSOFT}.")
    return name


def _has_plain_author(message: Message) -> bool:
    """DMARC covers only the domain. So in a From that can be read in two ways, its writer may be another user there."""
    written, author = message.headers.get("from", ()), re.escape(message.author)
    plain = rf"(?:{_NAME}<{author}>|{author}(?: ?<{author}>)?)(?: ?{_COMMENT})?"
    return bool(author and len(written) == 1 and re.fullmatch(plain, written[0].lower()))


def _results(message: Message) -> list[str]:
    """The id and each result, without comments."""
    value = message.header("authentication-results").lower()
    if not _HARMLESS.fullmatch(value):
        return [""]
    for _ in range(3):
        value = re.sub(r"\([^()]*\)", " ", value)
    return [""] if re.search(r"[()]", value) else [" ".join(each.split()) for each in value.split(";")]
