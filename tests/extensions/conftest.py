import pytest

from tests.support.plugins import TOKEN, Helpdesk
from tests.support.team import add_store
from woo_assist.woo.connection import Credentials


@pytest.fixture
def environment(environment, endpoint):
    more = {"chat_model": "a-model", "chat_url": endpoint.url}
    return type(environment)(_env_file=None, **environment.model_dump(exclude_unset=True) | more)


@pytest.fixture
def tools(team, shop):
    """The admin's actions, with "shop" connected by application password."""
    add_store(team, "shop", shop, credentials=Credentials(shop.user, shop.application_password))
    return team.as_user("admin").tools


@pytest.fixture
def helpdesk(tools):
    with Helpdesk() as server:
        tools.add_server(["shop"], "helpdesk", server.url, TOKEN)
        yield server
