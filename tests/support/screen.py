"""Driving the Chat and Search pages under AppTest."""

import html
import re

from tests.support.waiting import eventually

AWKWARD = "5$/10$ SKU:abc[12] :green-badge[Approved] ![x](http://127.0.0.1:9/x.png) **b** www.example.com a@example.com"
"""Text that Markdown would fetch, link, style or swallow."""


def with_model(environment, endpoint):
    more = {"chat_model": "test-model", "chat_url": endpoint.url}
    return type(environment)(_env_file=None, **environment.model_dump(exclude_unset=True) | more)


def words(at):
    """All the text on the page, near enough as it is read."""
    kinds = ("title", "markdown", "caption", "text", "code", "info", "warning", "error", "success", "toast")
    texts = [element.value for kind in kinds for element in at.get(kind)]
    texts += [element.label for element in (*at.button, *rows(at))]
    texts += [re.sub("<[^>]+>", " ", element.proto.body) for element in at.get("html") if "<div" in element.proto.body]
    return " ".join(html.unescape(" | ".join(texts)).replace(":red[]", "").split())


def rows(at):
    """AppTest takes an expander that has an icon for a status."""
    return [row for row in (*at.expander, *at.status) if "card-" in row.proto.id]


def send(at, text):
    at.chat_input[0].set_value(text).run()
    return settled(at)


def settled(at):
    """AppTest runs no timers, so this runs the page until nothing is being followed."""
    eventually(lambda: ":shimmer[" not in words(at) or not at.run())
    assert not at.exception
    return at


def press(at, label):
    [button for button in at.button if html.unescape(button.label).startswith(label)][-1].click().run()
    return settled(at)


def labelled(widgets, label):
    return [widget for widget in widgets if html.unescape(widget.label).startswith(label)][-1]


def panes(at):
    """With the folded forms among them."""
    while unfold := [button for button in at.button if button.label.startswith("More actions")]:
        unfold[0].click().run()
    return [pills for pills in at.pills if pills.label == "More"][-1]


def open_row(at, index=0):
    at.session_state[rows(at)[index].proto.id.split("-", 2)[2] + "-open"] = True
    return at.run()
