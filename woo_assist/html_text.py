"""A web page or an HTML mail as plain text, with `#` before headings, `-` before items and `>` before quotes."""

import re

from lxml import etree

from woo_assist.errors import InvalidInput

MAX_DEPTH = 1000
"""The parser searches all open elements for each end tag."""
_CHUNK = 16_384
_MAX_QUOTE_MARKS = 5

_HIDDEN = {"script", "style", "template", "title"}
_HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}
_PARAGRAPHS = {"p", "blockquote", "pre", "ul", "ol", "dl", "hr", "section", "article", "figure", "details", *_HEADINGS}
# Mail is laid out in tables, so a row is a line and no more.
_LINES = {"div", "li", "table", "tr", "dt", "dd", "address", "center", "header", "footer", "summary", "caption"}


def html_text(markup: str) -> str:
    """Raises `InvalidInput`."""
    writer = _TextWriter()
    parser = etree.HTMLParser(target=writer, encoding="utf-8")
    encoded = markup.encode(errors="replace") or b" "
    for start in range(0, len(encoded), _CHUNK):
        parser.feed(encoded[start : start + _CHUNK])
    parser.close()
    lines = (line.rstrip() for line in "".join(writer.written).splitlines())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


class _TextWriter:
    """Takes the parser's events. No tree is built, so tags that are never closed cost nothing."""

    def __init__(self) -> None:
        self.written: list[str] = []
        self._depth = self._hidden = self._quotes = self._preformatted = 0
        self._lists: list[int | None] = []
        """For each open list, its last item's number, or None if it has bullets."""
        self._breaks = 1
        """How many line breaks come before the next text."""
        self._marker = ""

    def start(self, tag: str, attributes: object) -> None:
        self._pass(tag, +1)
        if self._depth > MAX_DEPTH:
            raise InvalidInput(f"That HTML is nested more than {MAX_DEPTH:,} levels deep. Paste its text instead.")
        if tag == "br":
            self._breaks += 1
        elif tag in ("ul", "ol"):
            self._lists.append(0 if tag == "ol" else None)
        elif tag == "li" and self._lists and self._lists[-1] is not None:
            self._lists[-1] += 1
            self._marker = f"{self._lists[-1]}. "
        elif tag == "li" or tag in _HEADINGS:
            self._marker = _HEADINGS.get(tag, "- ")

    def end(self, tag: str) -> None:
        self._pass(tag, -1)
        if tag in ("td", "th"):
            self.data(" ")
        elif tag in ("ul", "ol"):
            self._lists.pop()
        elif tag == "li" or tag in _HEADINGS:
            self._marker = ""

    def data(self, text: str) -> None:
        if self._hidden:
            return
        if not self._preformatted:
            text = re.sub(r"[ \t\r\n\f]+", " ", text)
            text = text.lstrip(" ") if self._breaks or self.written[-1].endswith(" ") else text
        if not text:
            return
        quote_marks = "> " * min(self._quotes, _MAX_QUOTE_MARKS)
        if self._breaks:
            self.written.append("\n" * self._breaks + quote_marks + self._marker)
            self._breaks, self._marker = 0, ""
        self.written.append(text.replace("\n", f"\n{quote_marks}"))

    def close(self) -> None:
        pass

    def _pass(self, tag: str, step: int) -> None:
        self._depth += step
        self._hidden += step * (tag in _HIDDEN)
        self._quotes += step * (tag == "blockquote")
        self._preformatted += step * (tag == "pre")
        self._breaks = max(self._breaks, 2 if tag in _PARAGRAPHS else tag in _LINES)
