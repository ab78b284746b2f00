import pytest

from tests.support.team import tune


@pytest.fixture
def environment(environment, endpoint):
    return environment.model_copy(update={"chat_url": endpoint.url, "chat_model": "m"})


@pytest.fixture
def agent(team):
    tune(team, turns_per_minute=600)
    return team.as_user("agent")


@pytest.fixture
def erasure(team):
    return team.as_user("admin").erasure
