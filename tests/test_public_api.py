"""The programs in docs/python-api.md, run as they stand. They must keep working in every release."""

import re
import subprocess
import sys

import woo_assist
from tests.support.endpoint import ScriptedEndpoint, say
from tests.support.team import variables_of
from woo_assist.resources import app_root

PAGE = (app_root() / "docs" / "python-api.md").read_text(encoding="utf-8")
DECIDING, ONE_SHOT = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def output(program, variables):
    return subprocess.check_output([sys.executable, "-c", program], env=variables, text=True)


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
