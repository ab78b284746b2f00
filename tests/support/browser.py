"""Finds and launches Chromium, and runs a server for it to visit."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager

import httpx
import pytest

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def find_chromium():
    """Skips the test where there is none, except in CI, where a skip would pass unseen."""
    wanted = os.environ.get("WOO_ASSIST_TEST_CHROMIUM")
    if path := shutil.which(wanted or "chromium"):
        return path
    if wanted:
        pytest.fail(f"WOO_ASSIST_TEST_CHROMIUM is {wanted}, which is not a program.")
    reason = "Browser tests need `chromium` on PATH, or its path in WOO_ASSIST_TEST_CHROMIUM."
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@contextmanager
def launch_chromium():
    path = find_chromium()
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=FLAGS) as browser:
        yield browser


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@contextmanager
def serve(command, *, env=None, cwd=None, port=None, ready_path="/_stcore/health", timeout=90):
    """Run `command`, with "{port}" in it replaced, and give its address once it answers. `env` adds to ours."""
    port = port or free_port()
    url = f"http://127.0.0.1:{port}"
    arguments = [str(part).replace("{port}", str(port)) for part in command]
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(arguments, env={**os.environ, **(env or {})}, cwd=cwd, stdout=log, stderr=log)
        try:
            if not _wait_until_up(process, url + ready_path, timeout):
                log.seek(0)
                pytest.fail(f"{' '.join(arguments)} did not start:\n{log.read()}")
            yield url
        finally:
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def block_outside_requests(page, url):
    """Abort each request that is not for the server at `url`, and give the list in which they are recorded."""
    outside = []

    def block(route):
        outside.append(route.request.url)
        route.abort()

    page.route(lambda address: not address.startswith(f"{url}/"), block)
    return outside


def _wait_until_up(process, url, timeout):
    deadline = time.monotonic() + timeout
    with httpx.Client(trust_env=False) as client:
        while process.poll() is None and time.monotonic() < deadline:
            try:
                client.get(url)
            except httpx.TransportError:
                time.sleep(0.1)
            else:
                return True
    return False
