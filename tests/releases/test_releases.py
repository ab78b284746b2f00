"""Every release's database opens whole, its waiting proposals can be approved, and its programs still run."""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
import tarfile
import time
from contextlib import closing

import pytest

from tests.releases.leave_waiting import REPLIES, store_api
from tests.support.approvals import propose
from tests.support.endpoint import ScriptedEndpoint, fail, say
from tests.support.plugins import Helpdesk
from tests.support.releases import FOLDER, PASSWORD, SECRET_KEY, contents, frozen_at, left_by_release
from tests.support.team import make_environment, variables_of
from woo_assist.console import Console
from woo_assist.settings.vault import Vault

RELEASES = "0.1.0", "0.2.0", "0.3.0"


def as_far_as(then, now):
    """`now` without the keys that a later release has added."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: as_far_as(value, now[key]) for key, value in then.items() if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(as_far_as, then, now))
    return now


def as_migrated(plan):
    """What a release kept in five lists is now with each effect, in the same words."""
    for name in ("release", "sender"):
        plan.pop(name, None)
    for record in plan["records"]:
        warnings, causes = record.pop("warnings", ()), record.pop("causes", {})
        signs = [(sign.pop("effect"), sign) for sign in record.pop("signs", ())]
        record["effects"] = [
            {
                "text": text,
                "severity": "warning" if text in warnings else "statement",
                "causes": causes.get(text, []),
                "signs": [sign for effect, sign in signs if effect == text],
            }
            for text in record["effects"]
        ]
        record["bookkeeping"] = [sign for effect, sign in signs if not effect]
        record["irreversible"] = " ".join(record["irreversible"])


def in_one_shape(then, now):
    """Both, less the differences that the migrations since 0.2.0 are meant to make."""
    # Which tool changes a product is now asked of the catalog, so a card's own word on it is no longer read.
    for card in then["cards"]:
        for item in (card, *card.get("variations", ())):
            item.pop("update", None)
        card.pop("reply_facts", None)
        if text := card.pop("status_text", "") or (card.get("reply") or {}).get("text"):
            card["reply"] = {"text": text}
    # A proposal that changed nothing no longer lists effects. Its plan, which is compared too, still holds them.
    for proposal in (proposal for turn in then["turns"] for proposal in turn["proposals"]):
        if proposal["state"] == "rejected":
            proposal["effects"] = []
    for plan in then["plans"].values():
        as_migrated(plan)
    # A card now says where it looked for a tracking number.
    now = json.loads(re.sub(" found in the order( or its notes)?", "", json.dumps(now)))
    for each in (each for plan in now["plans"].values() for each in plan["records"]):
        each["irreversible"] = " ".join(effect["lasting"] for effect in each["effects"]).strip()
    return then, now


@pytest.mark.parametrize("release", RELEASES)
def test_a_release_s_database_opens_whole_and_its_work_goes_on(release, tmp_path):
    record = json.loads((FOLDER / f"{release}.json").read_text(encoding="utf-8"))
    shutil.copy(FOLDER / f"{release}.sqlite", tmp_path / "woo-assist.sqlite")
    with left_by_release(tmp_path) as environment, Console(environment=environment, clock=frozen_at(record)) as console:
        then, now = record["contents"], contents(console)
        if release in ("0.1.0", "0.2.0"):
            then, now = in_one_shape(then, now)
        assert as_far_as(then, now) == then
        assert console.sign_ins.with_password("agent", PASSWORD, "127.0.0.1")
        assert console.as_user("admin").stores.get("demo").options.rules.return_days == 30

        agent, admin = console.as_user("agent"), console.as_user("admin")
        (price,) = (
            one
            for one in admin.approvals.list().proposals
            if one.tool == "products_update" and one.state == "awaiting_review"
        )
        assert admin.approvals.approve(price.id).state == "applied"
        for conversation in agent.chat.conversations("demo"):
            assert agent.chat.ask("demo", "/order 1043", conversation=conversation.id).cards


@pytest.mark.parametrize("release", RELEASES)
def test_a_write_that_a_release_left_unknown_is_settled_by_reading_the_store(release, tmp_path, shop, office):
    record = json.loads((FOLDER / f"{release}.json").read_text(encoding="utf-8"))
    file = shutil.copy(FOLDER / f"{release}.sqlite", tmp_path / "woo-assist.sqlite")
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE store SET url = ? WHERE slug = 'shop'", [shop.url])
        database.execute("UPDATE proposal SET store_url = ? WHERE store = 'shop'", [shop.url])
    with left_by_release(tmp_path) as environment, Console(environment=environment, clock=frozen_at(record)) as console:
        admin = console.as_user("admin").approvals
        (lost,) = (one for one in admin.list().proposals if one.state == "unknown")
        assert admin.look_again(lost.id).state == "unknown"
        office.put("orders/1043", status="on-hold")
        done = admin.look_again(lost.id)
        assert done.state == "applied" and "No money moves." in done.as_json()["effects"]


@pytest.mark.sqlite_is_enough
def test_what_0_1_0_spent_this_month_counts_toward_the_cap(tmp_path):
    environment = make_environment(tmp_path, secret_key=SECRET_KEY)
    shutil.copy(FOLDER / "0.1.0.sqlite", environment.sqlite_file)
    with closing(sqlite3.connect(environment.sqlite_file)) as database:
        with database:
            spent = "UPDATE telemetry_turn SET at_ms = ?, prompt_tokens = 700, completion_tokens = 30 WHERE model = 'm'"
            assert database.execute(spent, [int(time.time() * 1000)]).rowcount == 1
        with Console(environment=environment):
            found = database.execute("SELECT model, prompt_tokens, completion_tokens FROM monthly_usage").fetchall()
    assert found == [("m", 700, 30)]


def move_mcp_server(environment, old, new):
    """The port that it had then may be another program's now."""
    vault = Vault(SECRET_KEY)
    with closing(sqlite3.connect(environment.sqlite_file)) as database, database:
        (sealed,) = database.execute("SELECT server FROM tool_source WHERE name = 'helpdesk'").fetchone()
        moved = vault.seal(vault.open(sealed).replace(old, new))
        assert new in vault.open(moved)
        database.execute("UPDATE tool_source SET server = ? WHERE name = 'helpdesk'", [moved])


def holds(found, wanted):
    if isinstance(wanted, dict):
        return all(holds(found[key], value) for key, value in wanted.items())
    if isinstance(wanted, list):
        return all(any(holds(item, each) for item in found) for each in wanted)
    if isinstance(wanted, str) and wanted.endswith("…"):
        return found.startswith(wanted[:-1])
    return found == wanted


@pytest.mark.sqlite_is_enough
@pytest.mark.parametrize(("release", "count"), [("0.1.0", 26), ("0.2.0", 38), ("0.3.0", 40)])
def test_a_proposal_of_every_kind_that_a_release_left_waiting_lands_in_the_store(release, count, tmp_path):
    with tarfile.open(FOLDER / f"{release}-waiting.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    record = json.loads((tmp_path / "waiting.json").read_text())
    environment = make_environment(tmp_path, secret_key=SECRET_KEY)
    with Helpdesk() as helpdesk:
        move_mcp_server(environment, record["helpdesk"], helpdesk.url)
        with (
            left_by_release(tmp_path) as environment,
            Console(environment=environment, clock=frozen_at(record)) as console,
            store_api(console) as api,
        ):
            agent, admin = console.as_user("agent").approvals, console.as_user("admin").approvals

            def landed(one):
                return {
                    holds(helpdesk.replies if route == REPLIES else api.get(route).raise_for_status().json(), wanted)
                    for route, wanted in one["lands"].items()
                }

            def decided(proposal):
                if proposal.state == "pending":
                    proposal = agent.approve(proposal.id)
                return admin.approve(proposal.id) if proposal.state == "awaiting_review" else proposal

            assert len(record["proposals"]) == count
            for one in record["proposals"]:
                proposal = admin.get(one["id"])
                assert (proposal.state, landed(one)) == (one["state"], {False}), one
                proposal = decided(proposal)
                if proposal.state == "stale":
                    assert "was upgraded" in proposal.detail and landed(one) == {False}
                    proposal = decided(agent.propose_again(proposal.id))
                assert (proposal.state, landed(one)) == ("applied", {True}), (one, proposal.detail)


@pytest.mark.sqlite_is_enough
def test_a_program_written_for_0_1_0_runs_unchanged(environment, shop, host):
    host.on("WRITE", "/orders/1043").reply(502)
    ticket = '{"order_number": "1042", "wants_refund": true}'
    replies = say("Hello."), fail(401), say("On its way."), say('{"order_number": 1042}'), say(ticket), fail(401)
    with ScriptedEndpoint().script(*replies) as endpoint:
        printed = subprocess.check_output(
            [sys.executable, FOLDER / "program_for_0_1_0.py", shop.url, shop.key, shop.secret],
            env=variables_of(environment, chat_model="a-model", chat_url=endpoint.url),
            text=True,
        )
    assert printed == "It all still works.\n"


@pytest.mark.sqlite_is_enough
def test_a_stranger_s_ticket_from_0_2_0_joins_the_inbox_and_guards_its_order(tmp_path):
    record = json.loads((FOLDER / "0.2.0.json").read_text(encoding="utf-8"))
    environment = make_environment(tmp_path, secret_key=SECRET_KEY)
    shutil.copy(FOLDER / "0.2.0.sqlite", environment.sqlite_file)
    with closing(sqlite3.connect(environment.sqlite_file)) as database, database:
        # On a store that renumbers, only the turn that showed the order has its id.
        database.execute(
            """UPDATE ticket SET sender = 'kit@example.net', "order" = 'JT-7', buyer = 'ann@example.com'"""
        )
        first = "number = 1 AND conversation_id IN (SELECT conversation_id FROM ticket)"
        database.execute(f"""UPDATE turn SET question = '/order JT-7', records = '[["order", "1042"]]' WHERE {first}""")
    with Console(environment=environment, clock=frozen_at(record)) as console:
        agent = console.as_user("agent")
        [ticket] = agent.inbox.list(store="demo")
        assert (ticket.state, ticket.subject, ticket.order_id, ticket.sender) == ("done", "Order 1049", 1042, "other")
        assert agent.chat.turns(ticket.conversation_id)
        moving = propose(agent.approvals, "orders_update", "demo", order="1042", billing_email="kit@example.net")
        assert "not the buyer wrote about this order" in moving.guard
