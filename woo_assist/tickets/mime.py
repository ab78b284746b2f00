"""Decodes a mail's source into its headers, its text and its attachments, at a cost in proportion to its size."""

import email
import email.errors
import email.header
import email.message
import email.policy
import mimetypes
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, cast

import charset_normalizer
import webencodings

from woo_assist.db.engine import storable
from woo_assist.errors import InvalidInput
from woo_assist.html_text import html_text

MAX_HEADER = 4000
MAX_PARTS = 200
MAX_NESTING = 20
MAX_LINES = 500_000
MAX_MARKUP = 500_000
"""Characters of HTML in all of a mail's parts, not counting pictures that are written into it."""
_MAX_HEADERS = 2000
# The time to parse a header's parameters grows with the square of its length.
_MAX_CONTENT_HEADER = 1000
_MAX_FILE_NAME = 200

_ADDRESS_HEADERS = "from", "reply-to", "to"
# The start of an address can be someone else's whole address, so these are dropped where others are cut.
_WHOLE_OR_NOTHING = *_ADDRESS_HEADERS, "authentication-results"
GUESSED = "[This text does not name its encoding, so some letters may be wrong.]"
# Windows' code pages. A short text fits many, and then the Western one is taken.
_LIKELY_ENCODINGS = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp932", "gb18030", "cp949"]
_ENCODED_WORDS = re.compile(r"(?:=\?[^?\s]+\?[bq]\?[^?]*\?=(?:\s+(?==\?))?)+", re.IGNORECASE)
_SOFT_BREAK = re.compile(r"(?<!^--) \r?\n(?![>\r\n])", re.MULTILINE)
_WRITTEN_IN = re.compile(r";base64,[\w+/=\r\n]{100,}")
# Exchange makes such a file of the text that follows a photo.
_TEXT_AS_FILE = re.compile(r"ATT\d{5}\.(?:txt|html?)")


@dataclass(frozen=True)
class Attachment:
    name: str
    content_type: str
    """As its sender labelled or named it."""
    content: bytes = field(repr=False)


class MailSource:
    """A mail as it travels."""

    def __init__(self, raw: bytes, *, was_text: bool = False) -> None:
        """`was_text` is for a source that was pasted, and then encoded as UTF-8. Raises `InvalidInput`."""
        if max(raw.count(b"\n"), raw.count(b"\r")) > MAX_LINES:
            raise InvalidInput(f"That mail has more than {MAX_LINES:,} lines. Paste its text instead.")
        self._was_text = was_text
        self._markup_left = MAX_MARKUP
        self._root = email.message_from_bytes(raw, _Part)

    def headers(self) -> dict[str, tuple[str, ...]]:
        """By their names in lower case, each with its values from the top down."""
        names = dict.fromkeys(name.lower() for name in self._root)
        return {name: tuple(self._values(self._root, name)) for name in names}

    def text(self) -> str:
        """The headers that a mail program shows, every part that it shows as text, and any mail that is attached."""
        return self._mail_text(self._root)

    def attachments(self) -> tuple[Attachment, ...]:
        return tuple(
            _attachment(self._file_name(part) or "attachment", storable(part.get_content_type())[:100], content)
            for part in self._root.walk()
            if not (part.is_multipart() or part.is_text()) and (content := part.content())
        )

    def _mail_text(self, mail: "_Part") -> str:
        # Without a From line of its own, one at the top of the body would pass for it.
        lines = [] if "From" in mail else ["From:"]
        for name in ("From", "Reply-To", "To", "Date", "Subject"):
            lines += [f"{name}: {value}" for value in self._values(mail, name.lower())]
        return "\n\n".join(["\n".join(lines), *self._texts(mail)])

    def _texts(self, part: "_Part") -> Iterator[str]:
        if part.is_text():
            yield from filter(None, [self._part_text(part).strip()])
        elif part.get_content_type() == "message/rfc822":
            yield from (f"--- Forwarded message ---\n{self._mail_text(mail)}" for mail in part.parts())
        elif part.get_content_type() == "multipart/alternative":
            plain_first = sorted(part.parts(), key=lambda each: each.get_content_type() != "text/plain")
            yield from next(filter(None, (list(self._texts(each)) for each in plain_first)), ())
        elif part.get_content_maintype() == "multipart":
            for each in part.parts():
                yield from self._texts(each)

    def _part_text(self, part: "_Part") -> str:
        if self._was_text and not part.as_sent().isascii():
            text = part.as_sent().decode(errors="replace")
        else:
            text = decoded(part.content(), part.parameter("charset"))
        if part.get_content_subtype() == "html":
            markup, room = _WRITTEN_IN.sub("", text), self._markup_left
            self._markup_left = max(room - len(markup), 0)
            return markup_text(markup, room)
        if part.parameter("format").lower() == "flowed":
            return _SOFT_BREAK.sub("" if part.parameter("delsp") == "yes" else " ", text)
        return text

    def _values(self, part: "_Part", name: str) -> Iterator[str]:
        for value in part.raw_headers.get(name, ()):
            if name == "subject" or name in _ADDRESS_HEADERS:
                yield self._header_text(part, value, is_address=name != "subject")
            else:
                # A server copies the sender's address into its own headers. Decoded, that could say anything.
                yield storable(" ".join(value.split()))

    def _header_text(self, part: "_Part", value: str, *, is_address: bool = False) -> str:
        def words(run: re.Match[str]) -> str:
            try:
                pieces = email.header.decode_header(run[0])
            except email.errors.HeaderParseError:
                return run[0]
            text = "".join(each if isinstance(each, str) else decoded(each, label or "ascii") for each, label in pieces)
            # Only a name is ever encoded, and it must not be able to pose as an address.
            return re.sub(r'[<>\[\]()"\\@]', " ", unicodedata.normalize("NFKC", text)) if is_address else text

        label = "" if self._was_text else part.parameter("charset")
        text = decoded(value.encode(errors="surrogateescape"), label, is_header=True)
        return storable(" ".join(_ENCODED_WORDS.sub(words, text).split()))

    def _file_name(self, part: "_Part") -> str:
        name = re.split(r"[/\\]", self._header_text(part, part.file_name()))[-1]
        return "".join(filter(str.isprintable, name))[-_MAX_FILE_NAME:]


def _attachment(name: str, label: str, content: bytes) -> Attachment:
    """Contact forms and some mail programs label every file as plain bytes."""
    named = mimetypes.types_map.get(f".{name.rpartition('.')[2].lower()}", label)
    return Attachment(name, named if label == "application/octet-stream" else label, content)


def decoded(raw: bytes, label: str = "", *, is_header: bool = False) -> str:
    """Mail programs label UTF-8 as ASCII, and write it into the headers of a mail in any encoding."""
    encoding = webencodings.lookup(label.partition("*")[0])
    if encoding and encoding.name != "replacement" and "ascii" not in label.lower() and not is_header:
        return str(webencodings.decode(raw, encoding)[0])
    try:
        return str(webencodings.decode(raw, "utf-8", errors="strict")[0])
    except UnicodeDecodeError:
        if is_header or encoding:
            return str(webencodings.decode(raw, encoding or "windows-1252")[0])
    guesses = charset_normalizer.from_bytes(raw, cp_isolation=_LIKELY_ENCODINGS)
    best = min(guesses, key=lambda guess: (guess.chaos, "cp1252" not in guess.could_be_from_charset), default=None)
    text = str(best) if best else raw.decode(errors="replace")
    return f"{text.rstrip()}\n\n{GUESSED}"


def markup_text(markup: str, most: int = MAX_MARKUP) -> str:
    markup = _WRITTEN_IN.sub("", markup)
    cut = "\n\n[The rest of this HTML is too long, and was not read.]" if len(markup) > most else ""
    return html_text(markup[:most]) + cut


@dataclass
class _Tally:
    parts: int = 0
    headers: int = 0


class _Part(email.message.Message):
    """Stops the parser as soon as a limit is passed. The newer `EmailMessage` takes minutes over a hostile header."""

    def __init__(self, policy: Any = email.policy.compat32) -> None:
        super().__init__(policy)
        self.raw_headers: dict[str, list[str]] = {}
        self._nesting = 0
        self._tally = _Tally()

    def attach(self, payload: Any) -> None:
        payload._nesting, payload._tally = self._nesting + 1, self._tally
        self._tally.parts += 1
        if payload._nesting > MAX_NESTING:
            raise InvalidInput(f"That mail's parts are nested more than {MAX_NESTING} deep. Paste its text instead.")
        if self._tally.parts > MAX_PARTS:
            raise InvalidInput(f"That mail has more than {MAX_PARTS} parts. Paste its text instead.")
        super().attach(payload)

    def set_raw(self, name: str, value: str) -> None:
        self._tally.headers += 1
        if self._tally.headers > _MAX_HEADERS:
            raise InvalidInput(f"That mail has more than {_MAX_HEADERS:,} headers. Paste its text instead.")
        name = name.lower()[:100]
        if len(value) > MAX_HEADER and name in _WHOLE_OR_NOTHING:
            value = ""
        value = value[: _MAX_CONTENT_HEADER if name.startswith("content-") else MAX_HEADER]
        self.raw_headers.setdefault(name, []).append(value)
        if name == "content-transfer-encoding":
            value = value.partition("(")[0].strip("; \t\r\n")  # Or the standard library leaves the part undecoded.
        # As UTF-8, because the standard library reads a parameter with other bytes in it as question marks.
        super().set_raw(name, decoded(value.encode(errors="surrogateescape"), is_header=True))

    def get_boundary(self, failobj: Any = None) -> Any:
        return self.parameter("boundary").rstrip() or failobj

    def parameter(self, name: str, header: str = "content-type") -> str:
        try:
            value = self.get_param(name, "", header)
        except (TypeError, ValueError):  # It cannot sort the pieces of `name*=a; name*0=b`.
            return ""
        return value if isinstance(value, str) else decoded(value[2].encode("latin-1", "replace"), value[0] or "ascii")

    def file_name(self) -> str:
        return self.parameter("filename", "content-disposition") or self.parameter("name")

    def parts(self) -> list["_Part"]:
        return cast(list[_Part], self.get_payload()) if self.is_multipart() else []

    def as_sent(self) -> bytes:
        return str(self._payload).encode(errors="surrogateescape")  # type: ignore[attr-defined]

    def content(self) -> bytes:
        return cast(bytes, self.get_payload(decode=True) or b"")

    def is_text(self) -> bool:
        """Whether a mail program shows it as the message. A multipart whose boundary never comes is one text."""
        is_file = self.get_content_disposition() == "attachment" and not _TEXT_AS_FILE.fullmatch(self.file_name())
        can_be_read = (
            self.get_content_type() in ("text/plain", "text/html") or self.get_content_maintype() == "multipart"
        )
        return can_be_read and not is_file and not self.is_multipart()
