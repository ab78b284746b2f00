"""Every release's database opens whole."""

import json
import shutil

import pytest

from tests.support.releases import FOLDER, PASSWORD, SECRET_KEY, contents, frozen_at
from tests.support.team import make_environment
from woo_assist.console import Console


def as_far_as(then, now):
    """`now` without the keys that a later release has added."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: as_far_as(value, now[key]) for key, value in then.items() if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(as_far_as, then, now))
    return now


@pytest.mark.parametrize("release", ["0.1.0"])
def test_a_release_s_database_opens_whole_and_its_work_goes_on(release, tmp_path):
    record = json.loads((FOLDER / f"{release}.json").read_text(encoding="utf-8"))
    environment = make_environment(tmp_path, secret_key=SECRET_KEY)
    shutil.copy(FOLDER / f"{release}.sqlite", environment.sqlite_file)
    with Console(environment=environment, clock=frozen_at(record)) as console:
        assert as_far_as(record["contents"], contents(console)) == record["contents"]
        assert console.sign_ins.with_password("agent", PASSWORD, "127.0.0.1")

        agent, admin = console.as_user("agent"), console.as_user("admin")
        (price,) = (one for one in admin.approvals.list().proposals if one.state == "awaiting_review")
        assert admin.approvals.approve(price.id).state == "applied"
        for conversation in agent.chat.conversations("demo"):
            assert agent.chat.ask("demo", "/order 1043", conversation=conversation.id).cards
