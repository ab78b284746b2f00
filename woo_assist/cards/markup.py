"""The parts of a card's body, each made as HTML and as plain text at once, so that the two say the same.

A body is one HTML element on the page, since a widget for each fact is slow to draw. Text gets into the HTML only
through `tag`, which escapes it. No attribute is ever made from text.
"""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Markup:
    html: str
    text: str


Content = Markup | str


def tag(selector: str, *children: Content) -> Markup:
    """`selector` is an element with its classes, as "div.facts". With nothing to hold it is left out.

    As text, each child is a line.
    """
    parts = [child if isinstance(child, Markup) else Markup(_escaped(child), child) for child in children]
    inner, text = "".join(part.html for part in parts), "\n".join(part.text for part in parts if part.text)
    name, *classes = selector.split(".")
    if not inner and name not in ("td", "th"):
        return Markup("", text)
    attribute = f' class="{" ".join(f"wa-{each}" for each in classes)}"' if classes else ""
    return Markup(f"<{name}{attribute}>{inner}</{name}>", text)


def phrase(selector: str, *children: Content) -> Markup:
    """A `tag` whose text is one line."""
    whole = tag(selector, *children)
    return replace(whole, text=" ".join(whole.text.split()))


def text_only(*texts: str) -> Markup:
    """What the page shows by other means, such as a chart."""
    return Markup("", "\n".join(texts))


def quiet(*texts: str) -> Markup:
    return tag("div.quiet", dotted(*texts))


def dotted(*texts: str) -> str:
    return " · ".join(filter(None, texts))


def lines(texts: Iterable[str]) -> Markup:
    return tag("div", *(tag("div", text) for text in texts))


def fact(label: str, *values: Content) -> Markup:
    """Left out if it has no value."""
    shown = tag("div", *(tag("div", value) for value in values))
    if not shown.html:
        return shown
    return replace(tag("div", tag("div.label", label), shown), text=f"{label}: {', '.join(shown.text.splitlines())}")


def facts(*each: Markup) -> Markup:
    return tag("div.facts", *each)


def table(heads: Sequence[str], rows: Iterable[Sequence[Content]]) -> Markup:
    """The last column holds amounts."""
    body = tag("tbody", *(_row("td", row) for row in rows))
    return tag("div.scroll", tag("table", tag("thead", _row("th.label", heads)), body)) if body.html else body


def warning(text: str) -> Markup:
    return tag("div.warning", text)


def _row(selector: str, contents: Sequence[Content]) -> Markup:
    cells = [phrase(selector, content) for content in contents]
    return replace(tag("tr", *cells), text=" | ".join(cell.text for cell in cells).strip())


def _escaped(text: str) -> str:
    return "<br>".join(html.escape(line) for line in text.splitlines())
