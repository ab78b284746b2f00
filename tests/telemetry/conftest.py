import pytest

from tests.support.telemetry import NEWER, NOW, record_three_days
from woo_assist.access.actor import Actor, Role
from woo_assist.db.engine import Database
from woo_assist.db.migrate import migrate
from woo_assist.telemetry.desk import TelemetryDesk


@pytest.fixture
def db(environment):
    environment.home.mkdir()
    database = Database(environment.database)
    migrate(database)
    yield database
    database.close()


@pytest.fixture
def desk_for(db):
    """A viewer's desk over the three days, with all stores or the named ones."""
    record_three_days(db)
    return lambda stores=None: TelemetryDesk(db, lambda: NOW, lambda _: Actor("vi", Role.VIEWER, stores), lambda: NEWER)


@pytest.fixture
def desk(desk_for):
    return desk_for()
