from hypothesis import given
from hypothesis import strategies as st

from tests.support.endpoint import objection
from woo_assist.agent.messages import AssistantMessage, ConsoleMessage, ToolCall, ToolMessage, UserMessage
from woo_assist.conversations.memory import window
from woo_assist.llm.apis.base import ModelRequest
from woo_assist.llm.apis.completions import COMPLETIONS
from woo_assist.llm.wire import for_the_wire

IDS = st.sampled_from(["a", "b", ""])


def asking(*ids):
    return AssistantMessage(calls=tuple(ToolCall(id, "look", "{}") for id in ids))


def answer(id):
    return ToolMessage(id, "look", "{}")


WHOLE = st.lists(IDS, min_size=1, max_size=3).map(lambda ids: [asking(*ids), *map(answer, ids)])
LOOSE = st.one_of(
    st.sampled_from([UserMessage("q"), AssistantMessage("a"), ConsoleMessage("c")]),
    IDS.map(answer),
    st.lists(IDS, min_size=1, max_size=3).map(lambda ids: asking(*ids)),
).map(lambda message: [message])


@given(st.lists(WHOLE | LOOSE, max_size=12), st.integers(0, 25))
def test_no_transcript_and_size_yields_an_unpaired_message_or_roles_out_of_turn(groups, size):
    kept = window([message for group in groups for message in group], size)
    assert len(kept) <= size
    body = COMPLETIONS.body(ModelRequest("m", *for_the_wire([*kept, UserMessage("next")]), (), False, {}, ()))
    assert objection({"model": "m", "messages": body["messages"]}) is None


def test_a_group_that_does_not_fit_goes_whole():
    messages = [UserMessage("q"), asking("a", "b"), answer("a"), answer("b"), AssistantMessage("done")]
    assert window(messages, 3) == messages[4:]
    assert window(messages, 4) == messages[1:]
    assert window(messages, 0) == []


def test_a_broken_group_in_the_middle_costs_only_itself():
    first, last = UserMessage("first"), UserMessage("last")
    assert window([first, asking("a", "b"), answer("a"), last], 20) == [first, last]
