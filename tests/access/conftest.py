import pytest

from tests.support.pages import give_password


@pytest.fixture
def admin(team):
    return team.as_user("admin").admin


@pytest.fixture
def sign_ins(team):
    """With a password on the agent's account."""
    give_password(team, "agent")
    return team.sign_ins
