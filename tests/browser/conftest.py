import httpx
import pytest


@pytest.fixture
def api(shop):
    """A plain client of `shop`. The toolbox needs an event loop, and Playwright's is running."""
    with httpx.Client(base_url=f"{shop.url}/wp-json/", auth=(shop.key, shop.secret), timeout=60) as client:
        yield client
