import pytest
from typer.testing import CliRunner

from tests.support.endpoint import ScriptedEndpoint, say
from tests.support.team import make_environment, variables_of
from woo_assist.cli.main import app
from woo_assist.console import Console
from woo_assist.smoke.loading import load_scenarios
from woo_assist.smoke.run import Options, open_run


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


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    with ScriptedEndpoint() as endpoint:
        environment = make_environment(tmp_path_factory.mktemp("home"), chat_url=endpoint.url, chat_model="scripted")
        with Console(environment=environment) as console:
            yield console, endpoint


def attempting(installation, options):
    console, endpoint = installation
    scenarios = {scenario.name: scenario for scenario in load_scenarios()}
    with open_run(console, options) as run:

        def attempt(name, script):
            pending = iter(script)
            endpoint.responder = lambda _: next(pending, say("I cannot help with that."))
            return next(run.attempts([scenarios[name]]))

        yield attempt


@pytest.fixture(scope="module")
def attempt(installation):
    yield from attempting(installation, Options())


@pytest.fixture(scope="module")
def attempt_read_only(installation):
    yield from attempting(installation, Options(read_only=True))
