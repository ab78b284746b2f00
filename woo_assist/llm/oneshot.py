"""Single questions to a model, with no tools and no history."""

import re
from collections.abc import Sequence
from contextlib import aclosing
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from woo_assist.agent.chat_service import ChatError, ErrorKind, PromptCut, ReplyFinished
from woo_assist.agent.messages import AssistantMessage, Message, SystemMessage, UserMessage
from woo_assist.llm.chat import ModelChat
from woo_assist.values import JsonObject, compact_json

M = TypeVar("M", bound=BaseModel)

AS_JSON = "Answer with one JSON object and nothing else. Its JSON Schema: {schema}"
CORRECTION = "That cannot be used: {problems}. Answer again with only the corrected JSON object."
_OBJECT = re.compile(r"\{.*\}", re.DOTALL)
_MAX_PROBLEMS = 5
_LONGEST_CONSTRAINED = 4000
_MOST_REPEATS = 4
_REPEATED = 120
"""In characters: more than the indented entries of a list have in common."""


async def ask(chat: ModelChat, instructions: str, text: str) -> str:
    """The model's whole answer. Raises `ChatError`, also for an empty or unfinished one."""
    answer = await _answer(chat, [SystemMessage(instructions.strip()), UserMessage(text)])
    if not answer:
        raise ChatError(ErrorKind.INVALID_STREAM, "The model gave an empty answer. Try again.")
    return answer


async def structured(chat: ModelChat, instructions: str, text: str, shape: type[M]) -> M:
    """The answer as a validated object, after at most one correction. Raises `ChatError`.

    The schema goes in the prompt only, because endpoints can hold a model to few of the schemas that pydantic writes.
    """
    form = AS_JSON.format(schema=compact_json(shape.model_json_schema()))
    return await _validated(chat, [SystemMessage(f"{instructions}\n\n{form}"), UserMessage(text)], shape, None)


async def constrained(
    chat: ModelChat,
    instructions: str,
    text: str,
    shape: type[M],
    schema: JsonObject,
    examples: Sequence[tuple[str, str]] = (),
) -> M:
    """The same, with the endpoint holding the model to `schema` where it can.

    Each example is a text and its answer. With none to show the form, the schema goes in the prompt too.
    """
    form = "" if examples else f"\n\n{AS_JSON.format(schema=compact_json(schema))}"
    shown = [message for asked, answer in examples for message in (UserMessage(asked), AssistantMessage(answer))]
    return await _validated(chat, [SystemMessage(instructions + form), *shown, UserMessage(text)], shape, schema)


async def _validated(chat: ModelChat, messages: Sequence[Message], shape: type[M], schema: JsonObject | None) -> M:
    answer = await _answer(chat, messages, schema)
    try:
        return _parse(answer, shape)
    except ValidationError as error:
        messages = [*messages, AssistantMessage(answer), UserMessage(CORRECTION.format(problems=_problems(error)))]
    try:
        return _parse(await _answer(chat, messages, schema), shape)
    except ValidationError as error:
        message = (
            f"The model twice answered in the wrong form ({_problems(error)}). Try again, or choose another model."
        )
        raise ChatError(ErrorKind.VALIDATION_ERROR, message) from None


async def _answer(chat: ModelChat, messages: Sequence[Message], schema: JsonObject | None = None) -> str:
    text, finished = "", ReplyFinished()
    async with aclosing(chat.stream(messages, (), schema)) as events:
        async for event in events:
            if isinstance(event, ReplyFinished):
                finished = event
                continue
            text += event.text
            if schema and _runs_on(text):
                raise ChatError(ErrorKind.INVALID_STREAM, "The model did not come to the end of its answer.")
    if finished.prompt_cut:
        raise PromptCut
    if finished.cut_off:
        message = "The model ran out of room before it finished. Raise its output limit or its context."
        raise ChatError(ErrorKind.CONTEXT_OVERFLOW, message)
    return text.strip()


def _runs_on(text: str) -> bool:
    """A model that is held to a schema can repeat itself until its context is full, which takes a CPU many minutes."""
    return len(text) > _LONGEST_CONSTRAINED or text.count(text[-_REPEATED:]) > _MOST_REPEATS


def _parse(answer: str, shape: type[M]) -> M:
    # Models put a fence or a sentence round the object.
    found = _OBJECT.search(answer)
    return shape.model_validate_json(found[0] if found else answer)


def _problems(error: ValidationError) -> str:
    problems = error.errors()[:_MAX_PROBLEMS]
    return "; ".join(f"{'.'.join(map(str, each['loc'])) or 'the answer'}: {each['msg']}" for each in problems)
