"""The programs in docs/python-api.md, run as they stand. They must keep working in every release."""

import inspect
import re

import woo_assist
from tests.support.endpoint import ScriptedEndpoint, say
from tests.support.forks import Fork
from tests.support.team import variables_of
from woo_assist.resources import app_root

PAGE = (app_root() / "docs" / "python-api.md").read_text(encoding="utf-8")
DECIDING, ONE_SHOT = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def output(program, variables):
    with Fork("-c", program, env=variables) as fork:
        assert fork.wait() == 0, fork.errors
        return fork.output


def test_every_public_name_exists_and_is_documented():
    assert all(getattr(woo_assist, name) and f"`{name}" in PAGE for name in woo_assist.__all__)


def test_a_script_runs_a_turn_and_decides_its_proposal(environment):
    first, second = output(DECIDING, variables_of(environment)).splitlines()
    assert first.startswith("completed Proposed")
    assert second == "applied"


def test_a_script_gets_a_validated_object(environment):
    with ScriptedEndpoint().script(say('{"order_number": "1042", "wants_refund": true}')) as endpoint:
        printed = output(ONE_SHOT, variables_of(environment, chat_model="m", chat_url=endpoint.url))
    assert printed == "order_number='1042' wants_refund=True\n"


def test_every_call_takes_its_arguments_by_position_as_the_page_shows_them(console):
    shown = re.findall(r"^\| `(chat|approvals|models)\.(\w+)\(([\w=\", ]*)\)`", PAGE, re.MULTILINE)
    assert len(shown) >= 8
    for part, method, arguments in shown:
        parameters = inspect.signature(getattr(getattr(console.as_user(), part), method)).parameters.values()
        by_position = [parameter.name for parameter in parameters if parameter.kind is parameter.POSITIONAL_OR_KEYWORD]
        names = [argument.partition("=")[0] for argument in arguments.split(", ")]
        assert by_position == [name.replace('"applied" or "failed"', "outcome") for name in names]


def test_a_conversation_given_by_position_goes_on(console):
    chat = console.as_user().chat
    first = chat.ask("demo", "/help")
    second = chat.ask("demo", "/help", first.conversation_id)
    assert (second.conversation_id, second.number) == (first.conversation_id, 2)
