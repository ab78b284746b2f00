"""Reads a customer's message in any form that staff paste: who it is from, what they wrote, and what they quote."""

import email
import email.policy
import re
import unicodedata
from dataclasses import dataclass
from email.message import EmailMessage

import quotequail

from woo_assist.db.engine import storable
from woo_assist.errors import InvalidInput
from woo_assist.html_text import html_text
from woo_assist.tickets.clues import emails_in

MAX_PASTED_MB = 10
"""A saved mail holds its attachments."""
MAX_TEXT = 20_000
_LINES_OF_OWN_WORDS = 300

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
_MIME = re.compile(rb"(?:[^\r\n]+\r?\n)*?(?:mime-version|content-type):", re.IGNORECASE)
_HTML = re.compile(r"<(?:html|body|div|p|br|table|span)(?:\s[^<>]*)?/?>", re.IGNORECASE)


@dataclass(frozen=True)
class Mail:
    """A text, and the headers at its very top. Anything further down is something that its writer could have typed."""

    headers: dict[str, str]
    body: str

    @classmethod
    def of(cls, text: str) -> "Mail":
        lines = text.splitlines()
        start = next((at for at, line in enumerate(lines) if _says_something(line)), 0)
        # Apple Mail quotes what it forwards.
        lines = [re.sub("^> ?", "", line) for line in lines[start:]] if _is_marked(lines[:start]) else lines[start:]
        headers, length = _headers(lines)
        return cls(headers, "\n".join(lines[length:]).strip()) if headers else cls({}, text)

    @property
    def author(self) -> str:
        """The one address in From. A name can be made to look like an address, so names are taken out first."""
        value = re.sub(r'"(?:\\.|[^"\\])*"|\([^()]*\)', " ", self.headers.get("from", ""))
        addresses = emails_in(" ".join(re.findall(r"[<\[]([^<>\[\]]*)", value)) or value)
        return addresses[0] if len(addresses) == 1 else ""

    def forwarded(self) -> "Mail | None":
        """The first mail within this one. What a visitor types in a contact form is never one.

        A form's mail has the visitor in Reply-To, or in a "From:" line with no date, and a subject of the form's own.
        """
        if not _PASSED_ON.match(self.headers.get("subject") or "Fwd:"):
            return None
        if set(emails_in(self.headers.get("reply-to", ""))) - {self.author}:
            return None
        lines = [re.sub("^> ?", "", line) for line in self.body.splitlines()]
        for at, (line, as_pasted) in enumerate(zip(lines, self.body.splitlines(), strict=True)):
            if _label(line) and "from" in (headers := _headers(lines[at : at + 20])[0]):
                return Mail.of("\n".join(lines[at:])) if "date" in headers or _is_marked(lines[:at]) else None
            # From here on it is somebody's quoted words, and they could have typed any header.
            if _says_something(line) and (as_pasted.startswith(">") or _ATTRIBUTION.search(line)):
                return None
        return None

    def own_words(self) -> str:
        """The body without what it quotes."""
        # The parser's time grows with the square of the lines.
        top = "\n".join(self.body.splitlines()[:_LINES_OF_OWN_WORDS])
        parts = quotequail.unwrap(top) or {"text_top": top}
        return "\n".join(parts[name] for name in ("text_top", "text_bottom") if name in parts)


def has_mail_headers(text: str) -> bool:
    headers = Mail.of(text.strip()).headers
    return "from" in headers and (len(headers) > 1 or "@" in headers["from"])


def readable_text(pasted: str | bytes) -> str:
    """The message as plain text, without its encodings, markup and attachments."""
    raw = storable(pasted).encode() if isinstance(pasted, str) else pasted
    if len(raw) > MAX_PASTED_MB * 2**20:
        raise InvalidInput(f"That message is over {MAX_PASTED_MB} MB. Paste its text, without the attachments.")
    raw = raw.removeprefix(b"\xef\xbb\xbf").lstrip()
    if _MIME.match(raw):
        text = _mime_text(email.message_from_bytes(raw, policy=email.policy.default))
    elif b"\0" in raw:
        raise InvalidInput("That file is not a mail saved as .eml or as UTF-8 text. Paste the message's text instead.")
    else:
        text = _without_html(raw.decode(errors="replace"))
    # This makes plain digits and spaces of full-width and no-break ones, and drops marks that cannot be seen.
    text = unicodedata.normalize("NFKC", storable("\n".join(text.splitlines())))
    text = "".join(letter for letter in text[: 2 * MAX_TEXT] if unicodedata.category(letter) != "Cf").strip()
    if not text:
        raise InvalidInput("The message is empty.")
    return (
        text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}\n\n[Only the first {MAX_TEXT:,} characters were read.]"
    )


def _mime_text(mail: EmailMessage) -> str:
    try:
        lines = [
            f"{name}: {' '.join(str(value).split())}"
            for name in ("From", "Reply-To", "To", "Date", "Subject")
            for value in mail.get_all(name, ())
        ]
        part = mail.get_body(("plain", "html"))
        body = part.get_content() if part else ""
    except (LookupError, ValueError, AttributeError, TypeError):
        raise InvalidInput("That mail's headers or encoding cannot be read. Paste its text instead.") from None
    body = html_text(body) if part and part.get_content_subtype() == "html" else body
    attached = [each.get_content() for each in mail.iter_attachments() if each.get_content_type() == "message/rfc822"]
    # Without a From line of its own, one at the top of the body would pass for it.
    heading = "\n".join(lines if "From" in mail else ["From:", *lines])
    return "\n\n".join([heading, body.strip(), *(f"--- Forwarded message ---\n{_mime_text(one)}" for one in attached)])


def _without_html(text: str) -> str:
    """What comes before the markup is kept as it is: in `From: Ann <ann@example.com>` the address is no tag."""
    start = _HTML.search(text)
    if not start:
        return text
    return re.sub(r"(?i)<!doctype[^>]*>\s*", "", text[: start.start()]) + html_text(text[start.start() :])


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
