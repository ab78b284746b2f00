"""Holds requests and events to the types of OpenAI's and Anthropic's own SDKs."""

from functools import cache
from importlib import import_module

from jsonschema import Draft202012Validator
from pydantic import TypeAdapter

_REQUESTS = {
    "chat": "openai.types.chat.completion_create_params:CompletionCreateParamsStreaming",
    "responses": "openai.types.responses.response_create_params:ResponseCreateParamsStreaming",
    "messages": "anthropic.types.message_create_params:MessageCreateParamsStreaming",
}
_EVENTS = {
    "responses": "openai.types.responses:ResponseStreamEvent",
    "messages": "anthropic.types:RawMessageStreamEvent",
}


def check_request(api, body):
    _validator(api).validate(body)


def check_event(api, event):
    _adapter(_EVENTS[api]).validate_python(event)


@cache
def _adapter(path):
    module, name = path.split(":")
    return TypeAdapter(getattr(import_module(module), name))


@cache
def _validator(api):
    """Through a schema, since pydantic would check an `Iterable` only as it is read, and ignore an unknown field."""
    schema = _adapter(_REQUESTS[api]).json_schema()
    for shape in (schema, *schema["$defs"].values()):
        if "properties" in shape:
            shape.setdefault("additionalProperties", False)
    return Draft202012Validator(schema)
