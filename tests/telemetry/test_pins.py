import hashlib
import json
from dataclasses import replace
from datetime import timedelta

import pytest
from typer.testing import CliRunner

from tests.support.telemetry import NOW, ended, record_turn
from woo_assist.access.actor import Actor, Role
from woo_assist.cli.main import app
from woo_assist.conversations.pinned import pinned_content
from woo_assist.errors import Conflict, InvalidInput
from woo_assist.telemetry.inventory import take_inventory
from woo_assist.telemetry.pins import (
    Content,
    Version,
    bump_pins,
    check_pins,
    compare_pins,
    load_pins,
    pins_path,
    version_of,
)
from woo_assist.telemetry.selection import TURNS

FIRST = Content("Be brief.\nBe kind.", [{"name": "orders_get", "description": "One order."}])
SECOND = replace(FIRST, prompt="Be brief.\nBe exact.")


@pytest.fixture
def path(tmp_path):
    assert bump_pins(FIRST, tmp_path / "pins.json") == {"prompt": 1, "catalog": 1}
    return tmp_path / "pins.json"


def edit(path, change):
    pins = json.loads(path.read_text())
    change(pins)
    path.write_text(json.dumps(pins))


def test_the_prompt_and_the_catalog_match_their_pins():
    problems = check_pins(pinned_content())
    assert not problems, "\n".join(f"{problem.message}\n{problem.diff}" for problem in problems)


def test_a_changed_prompt_fails_with_its_diff(path):
    assert check_pins(FIRST, path) == []
    [problem] = check_pins(SECOND, path)
    assert "prompt has changed since version 1" in problem.message
    assert "-Be kind.\n+Be exact." in problem.diff


def test_even_the_order_of_a_tools_keys_is_pinned(path):
    [problem] = check_pins(replace(FIRST, catalog=[{"description": "One order.", "name": "orders_get"}]), path)
    assert "tool catalog has changed" in problem.message


def test_a_bump_moves_both_and_keeps_the_released(path):
    assert bump_pins(SECOND, path) == {"prompt": 2, "catalog": 2}
    pins = load_pins(path)
    assert [pin.version for pin in pins.prompt] == [pin.version for pin in pins.catalog] == [1, 2]
    assert pins.prompt[1].sha256 == hashlib.sha256(b"Be brief.\nBe exact.").hexdigest()
    assert check_pins(SECOND, path) == []
    with pytest.raises(Conflict, match="Nothing has changed"):
        bump_pins(SECOND, path)


def test_one_may_not_move_without_the_other(path):
    edit(path, lambda pins: pins["prompt"].append(pins["prompt"][0] | {"version": 2}))
    [problem] = check_pins(FIRST, path)
    assert "prompt is at version 2 and the tool catalog at 1" in problem.message
    assert bump_pins(FIRST, path) == {"prompt": 3, "catalog": 3}
    assert check_pins(FIRST, path) == []


def test_a_hash_edited_in_place_is_caught(path):
    edit(path, lambda pins: pins["prompt"][0].update(sha256=SECOND.sha256("prompt")))
    [problem] = check_pins(SECOND, path)
    assert "edited by hand" in problem.message


def test_a_damaged_file_is_reported_and_never_overwritten(path):
    path.write_text('{"prompt": [')
    assert "is not a pins file" in check_pins(FIRST, path)[0].message
    with pytest.raises(InvalidInput):
        bump_pins(SECOND, path)
    assert path.read_text() == '{"prompt": ['


def test_drifted_content_is_never_stamped_as_the_release(path):
    assert version_of(FIRST, path) == Version("1", "1")
    assert version_of(SECOND, path) == Version(f"unpinned-{SECOND.sha256('prompt')[:6]}", "1")


def test_two_clients_in_lockstep(path, tmp_path):
    (tmp_path / "other").mkdir()
    other = tmp_path / "other" / "pins.json"
    bump_pins(SECOND, other)
    assert compare_pins(load_pins(path), load_pins(path)) == []
    [problem] = compare_pins(load_pins(path), load_pins(other))
    assert problem.message == "Version 1 of the prompt has other content in the other client."
    bump_pins(FIRST, other)
    assert "version 1 here and 2 in the other" in compare_pins(load_pins(path), load_pins(other))[0].message


def test_another_prompt_has_versions_of_its_own_which_another_client_need_not_share(path):
    before = load_pins(path)
    drafting, reworded = (replace(FIRST, others={"drafts": text}) for text in ("Be warm.", "Be short."))
    assert "wording of drafts has no pin" in check_pins(drafting, path)[0].message
    assert bump_pins(drafting, path) == {"drafts": 1}
    [problem] = check_pins(reworded, path)
    assert "-Be warm.\n+Be short." in problem.diff
    assert bump_pins(reworded, path) == {"drafts": 2}
    assert (check_pins(reworded, path), version_of(reworded, path)) == ([], Version("1", "1"))
    assert compare_pins(load_pins(path), before) == compare_pins(before, load_pins(path)) == []


def test_the_command_compares_with_another_file(path):
    def check(*arguments):
        return CliRunner().invoke(app, ["pins", "check", *map(str, arguments)])

    assert check("--against", pins_path()).exit_code == check().exit_code
    differing = check("--against", path, "--json")
    assert differing.exit_code == 1
    assert "other client" in json.loads(differing.stdout)["problems"][-1]["message"]
    missing = check("--against", path.with_name("none.json"))
    assert (missing.exit_code, "none.json cannot be read" in missing.stderr) == (1, True)


@pytest.mark.parametrize(
    ("version", "hours_ago", "flagged"),
    [("1", 6, []), ("1", 1, ["outdated"]), ("3", 6, ["unknown"]), ("3", 25, [])],
    ids=["before the upgrade", "a replica left behind", "not in the pins", "long gone"],
)
def test_stray_versions_are_flagged(db, path, version, hours_ago, flagged):
    bump_pins(SECOND, path)
    for number, ago in (("2", 5), (version, hours_ago)):
        record_turn(db, number, (NOW - timedelta(hours=ago)).isoformat(), "north", None, ended(1))
    with db.write() as session:
        session.exec(TURNS.update().values(prompt_version=TURNS.c.id, catalog_version=TURNS.c.id))
        inventory = take_inventory(
            session, Actor("vi", Role.VIEWER), Version("2", "2"), Version("2", "2"), load_pins(path), NOW
        )
    assert [seen.state for seen in inventory.strays] == flagged
