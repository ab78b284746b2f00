import shutil

import pytest
from sqlalchemy import select

from tests.support.installations import blank_installation
from tests.support.team import POSTGRES, add_account, add_store, make_environment, tune
from woo_assist.backups import back_up, move_to_postgres, restore
from woo_assist.console import Console
from woo_assist.db.schema import METADATA
from woo_assist.demo.server import DemoStore
from woo_assist.errors import CannotStart, Conflict, InvalidInput
from woo_assist.ui.approvals.words import status


def work(console):
    """Gives a conversation with an applied proposal, and a proposal that waits."""
    agent = console.as_user("agent")
    done = agent.chat.ask("shop", "/status 1042 completed")
    agent.approvals.approve(done.proposals[0].id)
    agent.chat.ask("shop", "/order 1042", conversation=done.conversation_id)
    tune(console, confirm_minutes=45)
    return done.conversation_id, agent.chat.ask("shop", "/note 1043 Zoë rang").proposals[0].id


def rows(console, *leave_out):
    with console.services.db.engine.connect() as connection:
        return {
            table.name: sorted(map(repr, connection.execute(select(table))))
            for table in METADATA.sorted_tables
            if table.name not in leave_out
        }


@pytest.fixture
def elsewhere(tmp_path, environment, console):
    """A new installation with the same key."""
    (home := tmp_path / "elsewhere").mkdir()
    shutil.copy(environment.home / "secret.key", home)
    with blank_installation(home) as other:
        yield other


def test_a_backup_of_a_running_console_restores_whole_and_works(team, elsewhere, tmp_path):
    conversation, _ = work(team)
    back_up(team.services.db, tmp_path / "backup")
    with Console(environment=elsewhere):
        pass
    restore(elsewhere, tmp_path / "backup")
    with Console(environment=elsewhere) as restored:
        assert rows(restored, "audit", "proposal") == rows(team, "audit", "proposal")
        assert set(rows(team)["audit"]) < set(rows(restored)["audit"])
        turn = restored.as_user("agent").chat.ask("shop", "/order 1042", conversation=conversation)
        assert turn.cards[0].status.value == "completed"
    assert DemoStore.secret.encode() not in (tmp_path / "backup").read_bytes()


def test_a_proposal_applied_after_the_backup_is_never_applied_again(team, elsewhere, tmp_path, host):
    _, waiting = work(team)
    back_up(team.services.db, tmp_path / "backup")
    team.as_user("agent").approvals.approve(waiting)
    writes = len(host.writes)
    assert restore(elsewhere, tmp_path / "backup").doubted_proposals == 1
    with Console(environment=elsewhere) as restored:
        restored.recover()
        approvals = restored.as_user("agent").approvals
        with pytest.raises(Conflict):
            approvals.approve(waiting)
        assert approvals.look_again(waiting).state == "unknown"
        assert approvals.settle(waiting, "applied").state == "applied"
    assert len(host.writes) == writes


def test_a_record_is_held_back_until_every_doubt_about_it_is_settled(team, elsewhere, tmp_path):
    notes = [team.as_user("agent").chat.ask("shop", f"/note 1043 {text}").proposals[0].id for text in ("One", "Two")]
    back_up(team.services.db, tmp_path / "backup")
    restore(elsewhere, tmp_path / "backup")
    with Console(environment=elsewhere) as restored:
        agent = restored.as_user("agent")
        new = agent.chat.ask("shop", "/note 1043 Three").proposals[0].id
        for id in notes:
            doubted = agent.approvals.get(id)
            assert doubted.state_sentence().startswith("is in doubt")
            assert status(doubted) == "In doubt since a backup was restored"
            assert "must be settled first" in agent.approvals.approve(new).detail
            settled = agent.approvals.settle(id, "failed")
            assert "settled as failed" in settled.state_sentence() and status(settled).startswith("Settled")
        assert agent.approvals.approve(new).state == "applied"


def test_nothing_is_overwritten(team, environment, tmp_path):
    work(team)
    back_up(team.services.db, tmp_path / "backup")
    before = rows(team)
    with pytest.raises(Conflict, match="exists already"):
        back_up(team.services.db, tmp_path / "backup")
    with pytest.raises(Conflict, match="has been used"):
        restore(environment, tmp_path / "backup")
    assert rows(team) == before


def test_a_restore_needs_the_original_key(team, tmp_path):
    back_up(team.services.db, tmp_path / "backup")
    with pytest.raises(CannotStart, match=r"secret\.key is missing"):
        restore(make_environment(tmp_path / "keyless"), tmp_path / "backup")
    assert not (tmp_path / "keyless" / "secret.key").exists()
    with pytest.raises(CannotStart, match="is not the key"):
        restore(make_environment(tmp_path / "keyless", secret_key="another key"), tmp_path / "backup")


def test_a_backup_is_private_counts_its_rows_and_holds_no_deleted_text(team, tmp_path):
    chat = team.as_user("agent").chat
    chat.delete(chat.ask("shop", "/find Quentin Marmalade").conversation_id)
    count = back_up(team.services.db, file := tmp_path / "backup")
    assert count == sum(map(len, rows(team).values()))
    assert b"Marmalade" not in file.read_bytes() and file.stat().st_mode & 0o077 == 0
    assert list(tmp_path.glob("backup*")) == [file]


@pytest.mark.parametrize("content", [b"", b"notes " * 100], ids=["empty", "text"])
def test_a_file_that_is_no_backup_is_refused(environment, tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InvalidInput, match="not a Woo Assist backup"):
        restore(environment, tmp_path / "file")


if POSTGRES:

    def test_a_sqlite_installation_moves_to_postgres_once_it_is_stopped(environment, shop):
        with Console(environment=make_environment(environment.home)) as on_sqlite:
            add_store(on_sqlite, "shop", shop)
            add_account(on_sqlite, "agent", "agent")
            _, waiting = work(on_sqlite)
            before = rows(on_sqlite, "audit")
            with pytest.raises(Conflict, match="still running"):
                move_to_postgres(environment)
        move_to_postgres(environment)
        assert not environment.sqlite_file.exists()
        with Console(environment=environment) as moved:
            assert rows(moved, "audit") == before
            assert moved.as_user("agent").approvals.approve(waiting).state == "applied"
