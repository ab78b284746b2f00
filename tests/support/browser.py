"""Finds and launches Chromium, and runs a server for it to visit."""

import os
import shutil
import socket
from contextlib import ExitStack, contextmanager, suppress

import httpx
import pytest

from tests.support.forks import PATIENCE, Fork
from tests.support.waiting import eventually

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# A page is closed before optimising its code has paid.
JS_FLAGS = "--no-turbofan --no-maglev --min-semi-space-size=32"
# Beside other tests, no core is free for V8's helper threads, and a page is closed before its garbage matters.
CROWDED_JS_FLAGS = f"{JS_FLAGS} --single-threaded --initial-old-space-size=512"


def find_chromium():
    """Skips the test where there is none, except in CI, where a skip would pass unseen.

    The headless shell is the same engine without the browser's own windows, which cost more than most pages do.
    """
    wanted = os.environ.get("WOO_ASSIST_TEST_CHROMIUM")
    if path := shutil.which(wanted or "chromium-headless-shell") or shutil.which(wanted or "chromium"):
        return path
    if wanted:
        pytest.fail(f"WOO_ASSIST_TEST_CHROMIUM is {wanted}, which is not a program.")
    reason = "Browser tests need `chromium` on PATH, or its path in WOO_ASSIST_TEST_CHROMIUM."
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@contextmanager
def launch_chromium(js_flags=JS_FLAGS):
    path, flags = find_chromium(), [*FLAGS, f"--js-flags={js_flags}"]
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=flags) as browser:
        yield browser


class SharedChromium:
    """Stays open from one browser test to the next."""

    def __init__(self):
        self._closing, self._browser = ExitStack(), None

    def open(self):
        self._browser = self._browser or self._closing.enter_context(launch_chromium(CROWDED_JS_FLAGS))
        return self._browser

    def close(self):
        self._browser = None
        self._closing.close()


def free_port():
    """It is left in TIME_WAIT, so for a minute no other test is given it, though a server can ask for it."""
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()):
        listener.accept()[0].close()
        return listener.getsockname()[1]


@contextmanager
def serve(arguments, *, env=None, cwd=None, port=None, ready_path="/_stcore/health"):
    """Run Python with these arguments, "{port}" in them replaced, and give its address once it answers."""
    port = port or free_port()
    url = f"http://127.0.0.1:{port}"
    arguments = [str(part).replace("{port}", str(port)) for part in arguments]
    with Fork(*arguments, env=env or dict(os.environ), cwd=cwd) as server, httpx.Client(trust_env=False) as client:

        def answers():
            assert server.process.is_alive(), f"{' '.join(arguments)} did not start:\n{server.output}{server.errors}"
            with suppress(httpx.TransportError):
                return client.get(url + ready_path)

        eventually(answers, PATIENCE)
        yield url
        server.process.terminate()
        server.wait()


def block_outside_requests(page, url):
    """Abort each request that is not for the server at `url`, and give the list in which they are recorded."""
    outside = []

    def block(route):
        outside.append(route.request.url)
        route.abort()

    page.route(lambda address: not address.startswith(f"{url}/"), block)
    return outside
