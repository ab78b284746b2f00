import pytest

from tests.support.browser import launch_chromium


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright is open its event loop runs, and later tests cannot start their own."""
    with launch_chromium() as chromium:
        yield chromium
