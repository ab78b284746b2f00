"""The loop, on the real chat client and a scripted endpoint, with tools of the test's own behind the seam."""

import asyncio
import json
from dataclasses import dataclass

import pytest

from tests.support.endpoint import DROP, Hold, ScriptedEndpoint, call, calls, fail, say
from tests.support.protocols import APIS
from tests.support.sdk_types import check_request
from tests.support.toolbox import TLS
from woo_assist.agent.events import MessageAdded, Nudge, Nudged, StepFinished, TextReleased
from woo_assist.agent.loop import CUT_OFF, HINTS, OUT_OF_STEPS, AgentLoop, Bounds, Nudges
from woo_assist.agent.messages import UserMessage
from woo_assist.agent.output.gate import CheckedGate
from woo_assist.agent.tools import Failure, ReadTool, ToolError, ToolResult, ToolSpec, WriteTool
from woo_assist.llm.chat import ModelChat
from woo_assist.llm.endpoint import Endpoint, RequestOptions, StaticToken
from woo_assist.shop.plan import Plan
from woo_assist.values import Reference

API = None


@pytest.fixture(autouse=True, params=APIS)
def each_protocol(request, monkeypatch):
    monkeypatch.setitem(globals(), "API", request.param)


class Named:
    def __init__(self, name, aliases=(), answer=None):
        self.spec = ToolSpec(name, "A tool.", {"type": "object", "properties": {}})
        self.aliases = aliases
        self.answer = answer
        self.runs = []

    def describe(self, arguments):
        return f"Using {self.name}"


class Read(Named, ReadTool):
    async def run(self, arguments):
        self.runs.append(arguments)
        if self.answer:
            return await self.answer(arguments)
        return ToolResult(arguments, "Read.", {"screen": "SCREEN-ONLY"}, empty="empty" in arguments)


class Write(Named, WriteTool):
    async def plan(self, arguments):
        return Plan(tool=self.name, summary=json.dumps(arguments), records=())


class Seams:
    def __init__(self, tools):
        self._tools = tools
        self.filed = []

    def tools(self):
        return self._tools

    async def propose(self, plan):
        self.filed.append(plan)
        return ToolResult({"proposal": len(self.filed)}, "Proposed.")


@dataclass
class Ran:
    ending: object
    events: list
    requests: list
    filed: list

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def text(self):
        return "".join(event.text for event in self.of(TextReleased))

    @property
    def failures(self):
        return [step.result.failure for step in sorted(self.of(StepFinished), key=lambda step: step.number)]

    @property
    def results(self):
        return [json.loads(message["content"]) for message in self.requests[-1].messages if message["role"] == "tool"]


def run(tools, *steps, bounds=None, stop_at=None):
    events, seams = [], Seams(tools)

    async def turn(url):
        endpoint = Endpoint(url, StaticToken(None), TLS, API)
        chat, gate = ModelChat(endpoint, "m", RequestOptions()), CheckedGate([], "", [])
        loop = AgentLoop(chat, seams, seams, gate, events.append, bounds or Bounds(), Nudges())
        task = asyncio.create_task(loop.run([UserMessage("hello")]))
        if stop_at:
            await asyncio.to_thread(stop_at.wait_until_reached)
            task.cancel()
        try:
            return await task
        finally:
            await endpoint.aclose()

    with ScriptedEndpoint().script(*steps) as endpoint:
        ending = asyncio.run(turn(endpoint.url))
    check_request(API, endpoint.requests[-1].body)
    return Ran(ending, events, endpoint.requests, seams.filed)


def test_the_screens_channel_never_reaches_the_model():
    ran = run([Read("look")], call("look", q="Zoë"), say("Here."))
    assert (ran.ending.outcome, ran.text) == ("completed", "Here.")
    assert ran.requests[1].messages[-1]["content"] == '{"q":"Zoë"}'
    assert "SCREEN-ONLY" not in ran.requests[1].text
    assert ran.of(StepFinished)[0].result.ui_structured == {"screen": "SCREEN-ONLY"}


def test_reads_run_together_and_results_keep_call_order():
    second_ran = asyncio.Event()

    async def answer(arguments):
        await second_ran.wait() if arguments["n"] == 1 else second_ran.set()
        return ToolResult(arguments, "Read.")

    ran = run([Read("look", answer=answer)], calls(call("look", n=1), call("look", n=2)), say("Both."))
    assert [step.number for step in ran.of(StepFinished)] == [1, 0]
    assert ran.results == [{"n": 1}, {"n": 2}]


def test_a_repeat_runs_once_in_a_batch_and_later_whatever_the_key_order():
    look = Read("look")
    batch = calls(("look", '{"a":1,"b":2}'), ("look", '{"b": 2, "a": 1}'))
    ran = run([look], batch, call("look", a=1, b=2), say("Same."))
    assert len(look.runs) == 1
    assert ran.results == [{"a": 1, "b": 2}] * 3
    assert [step.repeated for step in ran.of(StepFinished)] == [False, True, True]


def test_a_repeated_failure_stays_a_failure():
    async def refuse(_):
        raise ToolError("No such order.", Failure.NOT_FOUND)

    ran = run([Read("look", answer=refuse)], call("look"), call("look"), say("None."))
    assert ran.failures == [Failure.NOT_FOUND] * 2
    assert ran.results == [{"error": "No such order."}] * 2


def test_a_repeated_write_is_one_proposal():
    ran = run([Write("change")], calls(call("change", n=1), call("change", n=1)), call("change", n=1), say("Proposed."))
    assert len(ran.filed) == 1


def test_each_nudge_is_given_once_and_not_saved():
    a, b = call("look", empty=1), call("look", empty=2)
    ran = run([Read("look")], say("Calling look."), a, b, a, b, a, b, say("Nothing."))
    assert sorted(event.nudge for event in ran.of(Nudged)) == sorted(Nudge)
    assert all(ran.requests[-1].text.count(hint) == 1 for hint in HINTS.values())
    assert {event.message.role for event in ran.of(MessageAdded)} == {"assistant", "tool"}


@pytest.mark.parametrize(
    "first",
    [
        "Calling tool look_up with id:1042",
        "Sure, here it is:",
        "It is order 9999.",
        "[Console] The coupon expired in May.",
    ],
)
def test_a_call_that_was_described_or_made_up_is_asked_for_once(first):
    ran = run([Read("look_up")], say(first), call("look_up"), say("Found it with look_up."))
    assert ([event.nudge for event in ran.of(Nudged)], ran.failures) == ([Nudge.NO_CALL], [None])
    again = run([Read("look_up")], say(first), say("Sorry."))
    assert again.ending.outcome == "completed"
    assert again.text.endswith("\n\nSorry.")


def test_signed_reasoning_holds_through_a_nudge_and_the_last_call():
    reasoning = "" if API == "chat" else "Hm"
    steps = (calls(call("look", empty=n), text="Looking.", reasoning=reasoning) for n in range(2))
    ran = run([Read("look")], *steps, say("Nothing."), bounds=Bounds(model_calls=3))
    assert (ran.ending.outcome, ran.requests[-1].text.count('"Hm"')) == ("max_iterations", 2 * bool(reasoning))


def test_a_plain_reply_with_no_call_is_left_alone():
    assert run([Read("look_up")], say("Which order should I look up?")).of(Nudged) == []


def test_the_last_model_call_has_no_tools_and_its_calls_do_not_run():
    look = Read("look")
    last = calls(call("look", n=3), text="So far, two.")
    ran = run([look], call("look", n=1), call("look", n=2), last, bounds=Bounds(model_calls=3))
    assert [request.tool_names for request in ran.requests] == [["look"], ["look"], []]
    assert (ran.ending.outcome, len(look.runs)) == ("max_iterations", 2)
    assert ran.text == f"So far, two.\n\n{OUT_OF_STEPS}"


@pytest.mark.parametrize("arguments", ['{"id": 104', "[1]", "nonsense", "[" * 5000])
def test_malformed_arguments_never_run(arguments):
    look = Read("look")
    ran = run([look], calls(("look", arguments)), say("Sorry."))
    assert (look.runs, ran.failures, ran.ending.outcome) == ([], [Failure.BAD_ARGUMENTS], "completed")


def test_an_unknown_tool_is_told_the_known_ones():
    assert run([Read("look")], call("peek"), say("Sorry.")).results[0]["tools"] == "look"


def test_an_alias_works_only_if_one_tool_has_it_and_shadows_nothing():
    tools = [Read("look"), Read("a__find", ["find", "shared", "look"]), Read("b__shared", ["shared"])]
    ran = run(tools, calls(call("find"), call("shared"), call("look")), say("Found."))
    assert ran.failures == [None, Failure.UNKNOWN_TOOL, None]
    assert [len(tool.runs) for tool in tools] == [1, 1, 0]
    assert ran.requests[1].messages[1]["tool_calls"][0]["function"]["name"] == "find"


def test_a_fault_in_a_tool_is_a_result_without_its_text():
    async def crash(_):
        raise KeyError("ann@example.com")

    ran = run([Read("look", answer=crash)], call("look"), say("Sorry."))
    assert (ran.failures, ran.ending.outcome) == ([Failure.INTERNAL], "completed")
    assert "ann@" not in ran.requests[1].text


@pytest.mark.parametrize(("step", "kind"), [(fail(401), "auth"), (fail(402), "quota"), (say(""), "invalid_stream")])
def test_a_failed_model_call_ends_the_turn_with_its_kind(step, kind):
    ending = run([], step).ending
    assert (ending.outcome, ending.error_kind) == ("failed", kind)
    assert ending.message


def test_an_unfinished_sentence_of_a_broken_stream_is_never_shown():
    ran = run([], say("One is fine. Two is un", DROP))
    assert (ran.ending.outcome, ran.text.strip()) == ("failed", "One is fine.")


def test_a_reply_that_hit_the_output_limit_says_so():
    assert run([], say("It was", finish="length")).text == f"It was\n\n{CUT_OFF}"


def test_the_deadline_fails_the_turn_even_inside_a_tool(monkeypatch):
    deadline, usual = asyncio.Timeout(None), asyncio.timeout
    monkeypatch.setattr(asyncio, "timeout", lambda seconds: deadline if seconds == 777 else usual(seconds))

    async def never(_):
        deadline.reschedule(0)
        await asyncio.Event().wait()

    ending = run([Read("look", answer=never)], call("look"), bounds=Bounds(seconds=777)).ending
    assert (ending.outcome, ending.error_kind) == ("failed", "timeout")


def test_cancelling_stops_the_turn():
    hold = Hold()
    assert run([], say("One. ", hold, "Two."), stop_at=hold).ending.outcome == "stopped"


def test_history_keeps_only_checked_text():
    ran = run([], say("It is order 9999."))
    assert "9999" not in ran.text + ran.of(MessageAdded)[0].message.text


def test_a_call_past_a_cap_gets_an_error_and_the_turn_goes_on():
    writes = calls(*(call("change", n=n) for n in range(6)))
    reads = calls(*(call("look", n=n) for n in range(25)))
    ran = run([Read("look"), Write("change")], writes, reads, say("Enough."))
    assert ran.failures == [None] * 5 + [Failure.OVER_CAP] + [None] * 24 + [Failure.OVER_CAP]
    assert (len(ran.filed), ran.ending.outcome) == (5, "completed")


@pytest.mark.parametrize(
    ("result", "runs"),
    [
        (lambda n: ToolResult({}, "", references=(Reference("order", str(n)),)), 6),
        (lambda n: ToolError("No such order.", Failure.NOT_FOUND).result, 6),
        (lambda n: ToolResult({}, "", references=(Reference("order", "1"),)), 5),
        (lambda n: ToolResult({}, "", empty=True), 4),
        (lambda n: ToolError("No.").result, 4),
    ],
    ids=["other records", "other missing records", "the same record", "nothing", "refusals"],
)
def test_a_tool_is_stopped_only_once_four_tries_brought_nothing_new(result, runs):
    async def answer(arguments):
        return result(arguments["n"])

    look = Read("look", answer=answer)
    ran = run([look], *(call("look", n=n) for n in range(6)), say("Enough."))
    assert (len(look.runs), ran.failures.count(Failure.OVER_CAP)) == (runs, 6 - runs)


@pytest.mark.parametrize("preamble", ["The other:", "Chwileczkę…", "Ich schaue nach..."])
def test_a_turn_does_not_end_on_a_preamble_even_after_a_call(preamble):
    ran = run([Read("look")], call("look", n=1), say(f"That is one. {preamble}"), say("Both are paid."))
    assert ran.text.endswith("Both are paid.")


@pytest.mark.parametrize(
    "offer", ["Let me know.", "I'll look it up if you give me the number.", "I will check. Which?"]
)
def test_an_offer_is_no_preamble(offer):
    assert run([Read("find_it")], say(offer)).of(Nudged) == []


def test_a_preamble_and_then_silence_is_no_answer():
    ending = run([Read("look")], calls(call("look"), text="One moment."), say("")).ending
    assert (ending.outcome, ending.error_kind) == ("failed", "invalid_stream")
