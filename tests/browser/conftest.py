import httpx
import pytest

from tests.support.browser import launch_chromium


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright is open its event loop runs, and later tests cannot start their own."""
    with launch_chromium() as chromium:
        yield chromium


@pytest.fixture
def api(shop):
    """A plain client of `shop`. The toolbox needs an event loop, and Playwright's is running."""
    with httpx.Client(base_url=f"{shop.url}/wp-json/", auth=(shop.key, shop.secret), timeout=60) as client:
        yield client
