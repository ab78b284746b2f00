from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.fixture
def agent(team):
    return team.as_user("agent").approvals


@pytest.fixture
def approver(team):
    return team.as_user("approver").approvals


@pytest.fixture
def admin(team):
    return team.as_user("admin").approvals


@pytest.fixture
def meanwhile(team):
    """Starts a call in another thread, as another tab would."""
    with ThreadPoolExecutor(8) as pool:
        yield pool.submit
