import pytest
from typer.testing import CliRunner

from tests.support.endpoint import ScriptedEndpoint
from tests.support.team import variables_of
from woo_assist.cli.main import app


@pytest.fixture
def endpoint():
    with ScriptedEndpoint() as endpoint:
        yield endpoint


@pytest.fixture
def environment(environment, endpoint):
    return environment.model_copy(update={"chat_url": endpoint.url, "chat_model": "test-model"})


@pytest.fixture
def written(tmp_path):
    def write(text, name="mine.toml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def smoke(environment):
    """Runs the command on the installation."""

    def run(*arguments, **variables):
        env = variables_of(environment, **variables)
        return CliRunner().invoke(app, ["smoke", *map(str, arguments)], env=env, catch_exceptions=False)

    return run
