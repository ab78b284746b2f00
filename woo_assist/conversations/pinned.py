"""What the version pins cover."""

from dataclasses import replace

from woo_assist.agent.loop import HINTS, LAST_CALL
from woo_assist.agent.prompt import fixed_prompt, read_prompt
from woo_assist.conversations import summaries
from woo_assist.llm import oneshot, wire
from woo_assist.telemetry.pins import Content, as_pinned
from woo_assist.tickets import reading_prompt, writing
from woo_assist.tools.catalog import CATALOG
from woo_assist.tools.definition import spec_of


def pinned_content() -> Content:
    others = {
        "reading": reading_prompt.PINNED,
        "writing": writing.PINNED,
        "summaries": [summaries.INSTRUCTIONS, oneshot.AS_JSON, oneshot.CORRECTION, summaries.PREFACE],
        "nudges": [*HINTS.values(), LAST_CALL, wire.NO_ANSWER, wire.LEFT_OUT],
    }
    catalog = [spec_of(definition).as_function() for definition in CATALOG]
    return Content(fixed_prompt(), catalog, {name: as_pinned(texts) for name, texts in others.items()})


def content_on_disk() -> Content:
    """With the prompt that a restart would load."""
    return replace(pinned_content(), prompt=read_prompt())
