import pytest


@pytest.fixture
def tabs(browser):
    """One browser. Cookies ignore the port, so it is one site to it however many servers it visits."""
    with browser.new_context(viewport={"width": 1366, "height": 1400}) as context:
        context.set_default_timeout(90_000)
        yield context
