import pytest

from tests.support.endpoint import ScriptedEndpoint


@pytest.fixture
def endpoint():
    with ScriptedEndpoint(models=("default-model", "big-model")) as endpoint:
        yield endpoint


@pytest.fixture
def environment(environment, endpoint):
    """The installation has a model, and a key for it."""
    more = {"chat_model": "default-model", "chat_url": endpoint.url, "chat_key": "chat-key-0123456789abcdef"}
    return type(environment)(_env_file=None, **environment.model_dump(exclude_unset=True) | more)


@pytest.fixture
def chat(team):
    return team.as_user("agent").chat
