"""The history window."""

from collections.abc import Iterator, Sequence

from woo_assist.agent.messages import AssistantMessage, Message, ToolMessage


def window(messages: Sequence[Message], size: int) -> list[Message]:
    """At most the last `size` messages, cut only between whole groups: endpoints refuse an unpaired call or result."""
    kept: list[Message] = []
    for group in reversed(list(_whole_groups(messages))):
        if len(kept) + len(group) > size:
            break
        kept[:0] = group
    return kept


def _whole_groups(messages: Sequence[Message]) -> Iterator[Sequence[Message]]:
    for index, message in enumerate(messages):
        if isinstance(message, AssistantMessage) and message.calls:
            results = messages[index + 1 : index + 1 + len(message.calls)]
            answered = [result.call_id for result in results if isinstance(result, ToolMessage)]
            if answered == [call.id for call in message.calls]:
                yield [message, *results]
        elif not isinstance(message, ToolMessage):
            yield [message]
