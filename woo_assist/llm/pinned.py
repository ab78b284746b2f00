"""What the version pins cover."""

from woo_assist.agent.prompt import fixed_prompt
from woo_assist.telemetry.pins import Content
from woo_assist.tools.catalog import CATALOG
from woo_assist.tools.definition import spec_of


def pinned_content() -> Content:
    return Content(fixed_prompt(), [spec_of(definition).as_function() for definition in CATALOG])
