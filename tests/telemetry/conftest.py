import pytest

from tests.support.telemetry import NEWER, NOW, record_three_days
from woo_assist.access.actor import Actor, Role
from woo_assist.telemetry.actions import TelemetryActions


@pytest.fixture
def db(console):
    return console.services.db


@pytest.fixture
def actions_for(db):
    """A viewer's actions over the three days, with all stores or the named ones."""
    record_three_days(db)
    return lambda stores=None: TelemetryActions(
        db, lambda: NOW, lambda _: Actor("vi", Role.VIEWER, stores), lambda: NEWER
    )


@pytest.fixture
def actions(actions_for):
    return actions_for()
