import pytest

from tests.support.browser import launch_chromium


@pytest.fixture(scope="session")
def browser():
    with launch_chromium() as chromium:
        yield chromium
