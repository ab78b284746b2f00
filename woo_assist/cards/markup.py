"""The parts of a card's body, each made as HTML and as plain text at once, so that the two say the same.

A body is one HTML element on the page, since a widget for each fact is slow to draw. Text gets into the HTML only
through `tag`, which escapes it. No attribute is ever made from text.
"""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache


@dataclass(slots=True)
class Markup:
    html: str
    text: str


Content = Markup | str


def tag(selector: str, *children: Content) -> Markup:
    """`selector` is an element with its classes, as "div.facts". With nothing to hold it is left out.

    As text, each child is a line.
    """
    inner, texts = "", []
    for child in children:
        markup, text = (child.html, child.text) if isinstance(child, Markup) else (_escaped(child), child)
        inner += markup
        if text:
            texts.append(text)
    name, opening = _element(selector)
    return Markup(f"{opening}{inner}</{name}>" if inner or name in ("td", "th") else "", "\n".join(texts))


def phrase(selector: str, *children: Content) -> Markup:
    """A `tag` whose text is one line."""
    whole = tag(selector, *children)
    return Markup(whole.html, " ".join(whole.text.split()))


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
    return Markup(tag("div", tag("div.label", label), shown).html, f"{label}: {', '.join(shown.text.splitlines())}")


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
    return Markup(tag("tr", *cells).html, " | ".join(cell.text for cell in cells).strip())


@cache
def _element(selector: str) -> tuple[str, str]:
    """Its name and its opening tag."""
    name, *classes = selector.split(".")
    attribute = f' class="{" ".join(f"wa-{each}" for each in classes)}"' if classes else ""
    return name, f"<{name}{attribute}>"


def _escaped(text: str) -> str:
    return "<br>".join(html.escape(text).splitlines())
