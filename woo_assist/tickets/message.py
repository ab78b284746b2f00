"""Reads a customer's message in any form that staff paste: who it is from, what they wrote, and what they quote."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, islice

import quotequail

from woo_assist.db.engine import storable
from woo_assist.errors import InvalidInput
from woo_assist.tickets.clues import addresses_in
from woo_assist.tickets.mime import MAX_HEADER, Attachment, MailSource, decoded, markup_text

MAX_PASTED_MB = 10
"""A saved mail holds its attachments."""
MAX_TEXT = 20_000
_LINES_OF_OWN_WORDS = 300
_LONGEST_ATTRIBUTION = 300
_LONGEST_ADDRESS = 254
_MAX_ACCENTS = 8

# What mail programs call the headers when they show or forward a message.
_LABELS = {
    "from": "from|von|de|da|van|från|fra|od|lähettäjä|feladó|kimden|от|від|από|差出人|发件人|寄件者|보낸 ?사람",
    "reply-to": "reply-to|antwort an|répondre à|responder a|rispondi a|antwoord aan",
    "to": "to|an|à|a|pour|para|aan|till|til|do|komu|кому|宛先|收件人|받는 ?사람",
    "subject": "subject|betreff|objet|sujet|asunto|oggetto|onderwerp|assunto|ämne|emne|temat"
    "|předmět|тема|件名|主题|제목",
    "date": "date|sent|datum|gesendet|envoyé|fecha|enviad[oa](?: el| em)?|data|inviato|verzonden|skickat|sendt|wysłano"
    "|дата|отправлено|日付|送信日時|日期|发送时间|날짜",
}
_HEADER = re.compile(r"\*{0,2}([^\W\d][\w -]{0,40}?) ?:\*{0,2}(.*)")
_FORWARD_MARK = re.compile(
    r"[-_=]{3,}(?:[^-_=@]{1,50}[-_=]{3,})?|begin forwarded message:|anfang der weitergeleiteten \S+:"
    r"|début du message \w+ ?:|inicio del mensaje reenviado:|inizio messaggio inoltrato:|begin doorgestuurd bericht:",
    re.IGNORECASE,
)
_PASSED_ON = re.compile(
    r"\s*(?:\[[^]]*\]\s*)*(?:fwd?|wg|tr|rv|i|enc|doorst|vs|vb|pd|re|aw|r|antw|sv|转发|転送) ?:", re.IGNORECASE
)
_ATTRIBUTION = re.compile(r"(?:@|\d:\d\d|\b20\d\d\b).*:\s*$")
_HEADER_BLOCK = re.compile(rb"(?:From [^\n]*\n)?(?:[!-9;-~]++:[^\n]*+\n?(?:[ \t][^\n]*+\n?)*+)++")
_TRANSPORT_HEADER = re.compile(rb"^(?:mime-version|content-type|message-id|received):|\AFrom ", re.I | re.M)
_MAIL_HEADER = re.compile(rb"^(?:from|mime-version):", re.I | re.M)
# A joiner after a letter that is not ASCII is part of a Persian word, or of an emoji.
_MAY_BE_UNSEEN = re.compile(r"[^\0-\x7f\u200c\u200d]|(?<![^\0-\x7f\u200b-\u200d])[\u200c\u200d]")
_MAIL_ID = re.compile(r"<[!-;=?-~]{1,250}>")
_HTML = re.compile(r"<(?:html|head|body|div|p|br|table|span)(?:\s[^<>]*+|/)?>", re.IGNORECASE)


@dataclass(frozen=True)
class Mail:
    """A text, and the headers at its very top. Anything further down is something that its writer could have typed."""

    headers: dict[str, str]
    body: str

    @classmethod
    def of(cls, text: str) -> "Mail":
        lines = text[: 2 * MAX_TEXT].splitlines()
        start = next((at for at, line in enumerate(lines) if _says_something(line)), 0)
        # Apple Mail quotes what it forwards.
        lines = [re.sub("^> ?", "", line) for line in lines[start:]] if _is_marked(lines[:start]) else lines[start:]
        headers, length = _headers(lines)
        return cls(headers, "\n".join(lines[length:]).strip()) if headers else cls({}, text)

    @property
    def author(self) -> str:
        """The one address in From."""
        return _one_address(self.headers.get("from", ""))

    @property
    def reply_to(self) -> str:
        """Who would receive a reply."""
        return _one_address(self.headers.get("reply-to", "")) or self.author

    @property
    def name(self) -> str:
        """The name beside the address that would receive a reply."""
        value = self.headers.get("from" if self.reply_to == self.author else "reply-to", "")
        name = re.split(r"[<\[]", value)[0].strip("\"' ")
        return "" if "@" in name else name[:100]

    def writer(self, own_addresses: Collection[str] = ()) -> str:
        """Who the mail says wrote it. A contact form or a group sends as the team, and has the writer in Reply-To."""
        is_passed_on = (
            is_among(self.author, own_addresses)
            or self.author in addresses_in(self.headers.get("to", ""))
            or re.search(r"' via \S", self.headers.get("from", ""))
        )
        return self.reply_to if is_passed_on else self.author

    def forwarded(self) -> "Mail | None":
        """The first mail within this one. What a visitor types in a contact form is never one.

        A form's mail has the visitor in Reply-To, or in a "From:" line with no date, and a subject of the form's own.
        """
        if not _PASSED_ON.match(self.headers.get("subject") or "Fwd:"):
            return None
        if set(addresses_in(self.headers.get("reply-to", ""))) - {self.author}:
            return None
        lines = [re.sub("^> ?", "", line) for line in self.body.splitlines()]
        for at, (line, as_pasted) in enumerate(zip(lines, self.body.splitlines(), strict=True)):
            if _label(line) and "from" in (headers := _headers(lines[at : at + 20])[0]):
                return Mail.of("\n".join(lines[at:])) if "date" in headers or _is_marked(lines[:at]) else None
            # From here on it is somebody's quoted words, and they could have typed any header.
            if _says_something(line) and (
                as_pasted.startswith(">") or _ATTRIBUTION.search(line[-_LONGEST_ATTRIBUTION:])
            ):
                return None
        return None

    def own_words(self) -> str:
        """The body without what it quotes."""
        # The parser's time grows with the square of the lines, and faster with their length. A long line is never
        # the "On Monday, Ann wrote:" that it looks for, so it sees a number in that line's place.
        lines = self.body.splitlines()[:_LINES_OF_OWN_WORDS]
        top = "\n".join(
            line if len(line) <= _LONGEST_ATTRIBUTION else f"{'>' * line.startswith('>')}\0{at}\0"
            for at, line in enumerate(lines)
        )
        parts = quotequail.unwrap(top) or {"text_top": top}
        words = "\n".join(parts[name] for name in ("text_top", "text_bottom") if name in parts)
        return re.sub(r">?\0(\d+)\0", lambda number: lines[int(number[1])], words)


@dataclass(frozen=True)
class Message:
    """A customer's message, read whole. Its sender chose all of it, so none of it proves who that is."""

    text: str
    """The From, Reply-To, To, Date and Subject lines that it has, and then its body."""
    attachments: tuple[Attachment, ...] = ()
    headers: Mapping[str, tuple[str, ...]] = field(default_factory=dict, repr=False)
    """All those of a mail's source. Empty for any other text."""

    @cached_property
    def _mail(self) -> Mail:
        return Mail.of(self.text)

    @property
    def body(self) -> str:
        return self._mail.body

    @property
    def subject(self) -> str:
        return self._mail.headers.get("subject", "")

    @property
    def author(self) -> str:
        return self._mail.author

    @property
    def reply_to(self) -> str:
        return self._mail.reply_to

    @property
    def name(self) -> str:
        return self._mail.name

    def writer(self, own_addresses: Collection[str] = ()) -> str:
        return self._mail.writer(own_addresses)

    def header(self, name: str) -> str:
        """The topmost one."""
        return self.headers.get(name, ("",))[0]

    @property
    def message_id(self) -> str:
        """With its angle brackets. Empty if it has none that could be sent back."""
        return next(iter(_MAIL_ID.findall(self.header("message-id"))), "")

    @property
    def thread(self) -> tuple[str, ...]:
        """The ids of the mails that it follows, its parent first."""
        earlier = reversed(_MAIL_ID.findall(self.header("references")))
        return tuple(dict.fromkeys([*_MAIL_ID.findall(self.header("in-reply-to")), *earlier]))


def read_message(pasted: str | bytes) -> Message:
    """Text, HTML or a mail's source, typed or in a file. Raises `InvalidInput`."""
    if len(pasted) > MAX_PASTED_MB * 2**20:
        raise InvalidInput(f"That message is over {MAX_PASTED_MB} MB. Paste its text, without the attachments.")
    raw = storable(pasted).encode() if isinstance(pasted, str) else pasted
    raw = raw.removeprefix(b"\xef\xbb\xbf").lstrip()
    raw = raw if b"\n" in raw else raw.replace(b"\r", b"\n")
    if (top := _HEADER_BLOCK.match(raw)) and _TRANSPORT_HEADER.search(top[0]) and _MAIL_HEADER.search(top[0]):
        return read_mail(raw, was_text=isinstance(pasted, str))
    if isinstance(pasted, str):
        return Message(_tidy(_without_html(raw.decode())))
    if "\0" in (text := decoded(pasted)):
        raise InvalidInput("That file is not a mail saved as .eml, HTML or text. Paste the message's text instead.")
    return read_message(text)


def read_mail(raw: bytes, *, was_text: bool = False) -> Message:
    """A mail's source. Raises `InvalidInput`."""
    source = MailSource(raw, was_text=was_text)
    return Message(_tidy(source.text()), source.attachments(), source.headers())


def message_of(sender: str, subject: str, body: str, *, is_html: bool = False) -> Message:
    """From a helpdesk's fields. A header at the top of the body stays one of the customer's words."""
    lines = [
        f"{name}: {' '.join(value[:MAX_HEADER].split())}" for name, value in (("From", sender), ("Subject", subject))
    ]
    return Message(_tidy("\n".join([*lines, "", markup_text(body) if is_html else body.strip()])))


def has_mail_headers(text: str) -> bool:
    headers = Mail.of(text.strip()).headers
    return "from" in headers and (len(headers) > 1 or "@" in headers["from"])


def is_among(email: str, addresses: Collection[str]) -> bool:
    """`addresses` are whole ones, and domains as `@example.com`."""
    return bool(email) and (email in addresses or f"@{email.rpartition('@')[2]}" in addresses)


def _one_address(value: str) -> str:
    """A name can be made to look like an address, so names are taken out first."""
    if len(value) > MAX_HEADER:
        return ""
    value = re.sub(r'"(?:\\.|[^"\\])*+"|\([^()]*+\)', " ", value)
    addresses = addresses_in(" ".join(re.findall(r"[<\[]([^<>\[\]]*)", value)) or value)
    return addresses[0] if len(addresses) == 1 and len(addresses[0]) <= _LONGEST_ADDRESS else ""


def _tidy(whole: str) -> str:
    """Makes plain digits and spaces of full-width and no-break ones, and drops marks that cannot be seen."""
    whole = whole.strip()
    letters = storable("\n".join(whole[: 2 * MAX_TEXT].splitlines()))
    # Normalising takes time by the square of the accents on one letter.
    runs = groupby(_MAY_BE_UNSEEN.sub(lambda one: one[0] * (unicodedata.category(one[0]) != "Cf"), letters), _is_accent)
    text = "".join("".join(islice(run, _MAX_ACCENTS if is_accent else None)) for is_accent, run in runs)
    text = unicodedata.normalize("NFKC", text).strip()
    if not text:
        raise InvalidInput("The message is empty.")
    if len(text) > MAX_TEXT or len(whole) > 2 * MAX_TEXT:
        return f"{text[:MAX_TEXT]}\n\n[Only the first {MAX_TEXT:,} characters were read.]"
    return text


def _is_accent(letter: str) -> bool:
    return bool(unicodedata.combining(unicodedata.normalize("NFKD", letter)[0]))


def _without_html(text: str) -> str:
    """What comes before the markup is kept as it is: in `From: Ann <ann@example.com>` the address is no tag."""
    start = _HTML.search(text)
    if not start:
        return text
    return re.sub(r"(?i)<[!?](?:doctype|xml)[^<>]*>\s*", "", text[: start.start()]) + markup_text(text[start.start() :])


def _says_something(line: str) -> bool:
    line = line.strip("> \t")
    return bool(line) and not _FORWARD_MARK.fullmatch(line)


def _is_marked(lines_above: list[str]) -> bool:
    """Whether they end in a line that announces a forwarded mail."""
    return bool(_FORWARD_MARK.fullmatch("\n".join(lines_above).rstrip("> \n").rpartition("\n")[2].strip()))


def _label(line: str) -> str | None:
    header = _HEADER.fullmatch(line.strip())
    return next((name for name, words in _LABELS.items() if header and re.fullmatch(words, header[1].lower())), None)


def _headers(lines: list[str]) -> tuple[dict[str, str], int]:
    """The known headers that the lines begin with, and how many lines all headers take. A repeated one is joined."""
    headers: dict[str, str] = {}
    name = None
    for at, line in enumerate(lines):
        if header := _HEADER.fullmatch(line.strip()):
            name, value = _label(line), header[2]
            # "Order: 1042" is the body's, even with no empty line before it.
            if not name and not re.fullmatch(r"(?i)b?cc|received|sender|importance|\w+(?:-\w+)+", header[1]):
                return headers, at
        elif at and line[:1].isspace() and line.strip():
            value = line
        else:
            return headers, at
        if name:
            headers[name] = f"{headers.get(name, '')} {value.strip()}".strip()
    return headers, len(lines)
