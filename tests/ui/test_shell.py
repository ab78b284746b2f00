import logging

from tests.support.pages import open_page, run_as
from tests.support.team import tune
from woo_assist.console import Console
from woo_assist.errors import NotFound
from woo_assist.ui.session import UNEXPECTED, notify
from woo_assist.ui.text import literal


def failing_page(error):
    from woo_assist.ui.session import guarded

    @guarded
    def body():
        raise error

    body()


def page_with_a_callback(action):
    import streamlit as st

    from woo_assist.ui.session import guarded, is_signed_out

    if is_signed_out():
        st.info("Signed out")
    else:
        guarded(st.button)("Act", on_click=guarded(action))


def test_a_refusal_is_shown_as_typed(console):
    at = run_as(console, "demo", failing_page, NotFound("No ![x](y) for 5$/10$"))
    assert [error.value for error in at.error] == [literal("No ![x](y) for 5$/10$")]


def test_any_other_failure_is_logged_and_not_shown(console, caplog):
    with caplog.at_level(logging.ERROR):
        at = run_as(console, "demo", failing_page, KeyError("internal"))
    assert ([error.value for error in at.error], list(at.exception)) == ([literal(UNEXPECTED)], [])
    assert "internal" in caplog.text


def test_someone_elses_closed_account_does_not_end_the_tab(team):
    at = run_as(team, "agent", page_with_a_callback, lambda: team.as_user("nobody").account.me())
    at.button[0].click().run()
    assert ([toast.value for toast in at.toast], list(at.info)) == (["There is no user named nobody."], [])


def test_a_callback_that_runs_twice_gives_one_notice(team):
    at = run_as(team, "agent", page_with_a_callback, lambda: [notify("Still unknown.") for _ in range(2)])
    assert [toast.value for toast in at.button[0].click().run().toast] == ["Still unknown."]


def test_a_callback_does_not_run_for_a_disabled_user(team):
    ran = []
    at = run_as(team, "agent", page_with_a_callback, lambda: ran.append(True))
    team.as_user("admin").admin.set_enabled("agent", False)
    at.button[0].click().run()
    assert (ran, at.info[0].value) == ([], "Signed out")


def test_the_banner_says_which_switches_are_in_force(team, environment):
    assert not open_page(team, "settings", "admin").warning
    tune(team, models_enabled=False, writes_paused=True)
    with Console(environment=environment.model_copy(update={"enabled": False})) as switched_off:
        banner = " ".join(warning.value for warning in open_page(switched_off, "approvals", "viewer").warning)
    for words in "kill switch", "local switch", "paused** for all stores":
        assert words in banner
