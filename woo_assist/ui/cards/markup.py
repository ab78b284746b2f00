"""The parts of a card's body. A body is one HTML element on the page, since a widget for each fact is slow to draw.

Text gets into `Html` only through `tag`, which escapes it. No attribute is ever made from text.
"""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Html:
    source: str


Content = Html | str


def tag(selector: str, *children: Content) -> Html:
    """`selector` is an element with its classes, as "div.facts". With nothing to hold it is left out."""
    inner = "".join(child.source if isinstance(child, Html) else _escaped(child) for child in children)
    name, *classes = selector.split(".")
    if not inner and name not in ("td", "th"):
        return Html("")
    attribute = f' class="{" ".join(f"wa-{each}" for each in classes)}"' if classes else ""
    return Html(f"<{name}{attribute}>{inner}</{name}>")


def quiet(*texts: str) -> Html:
    return tag("div.quiet", joined(*texts))


def joined(*texts: str) -> str:
    return " · ".join(filter(None, texts))


def lines(texts: Iterable[str]) -> Html:
    return tag("div", *(tag("div", text) for text in texts))


def fact(label: str, *values: Content) -> Html:
    """Left out if it has no value."""
    shown = tag("div", *(tag("div", value) for value in values))
    return tag("div", tag("div.label", label), shown) if shown.source else shown


def facts(*each: Html) -> Html:
    return tag("div.facts", *each)


def table(heads: Sequence[str], rows: Iterable[Sequence[Content]]) -> Html:
    """The last column holds amounts."""
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    head = tag("thead", tag("tr", *(tag("th.label", text) for text in heads)))
    return tag("div.scroll", tag("table", head, body)) if body.source else body


def warning(text: str) -> Html:
    return tag("div.warning", text)


def _escaped(text: str) -> str:
    return "<br>".join(html.escape(line) for line in text.splitlines())
