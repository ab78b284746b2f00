"""Woo Assist as real processes: commands, and servers whose output a test can read."""

import json
import socket
import threading
from contextlib import suppress

import httpx
from sqlalchemy import make_url

from tests.support.browser import free_port
from tests.support.forks import PATIENCE, Fork
from tests.support.team import variables_of
from tests.support.toolbox import TLS
from tests.support.waiting import eventually

# A test holds a request at the store while a lease runs out, and a busy machine must not make that a timeout.
SERVE = """
from woo_assist.cli.main import main
from woo_assist.woo.connection import StoreConnection

StoreConnection.__init__.__defaults__ = (600,)
main()
"""


class Server(Fork):
    """`woo-assist serve`. Starting does not wait for it, so that several can start together."""

    def __init__(self, environment, **variables):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        super().__init__(
            "-c", SERVE, "serve", "--port", port, "--no-browser", env=variables_of(environment, **variables)
        )

    def __exit__(self, *_):
        print(self.errors)
        super().__exit__()

    @property
    def log(self):
        return [json.loads(line) for line in self.errors.splitlines()]

    def logged(self, message):
        return [line for line in self.log if line["message"].startswith(message)]

    def get(self, path):
        return httpx.get(self.url + path, trust_env=False, verify=TLS, timeout=PATIENCE)

    def wait_until_ready(self):
        def ready():
            assert self.process.is_alive(), "the server did not start"
            with suppress(httpx.TransportError):
                return self.get("/readyz").is_success

        eventually(ready, PATIENCE)

    def stop(self):
        self.process.terminate()
        assert self.wait() == 0

    def kill(self):
        self.process.kill()
        self.process.join()


class Cable:
    """The network between a console and PostgreSQL, which a test can pull out. `url` goes through it."""

    def __init__(self, database_url):
        self._target = make_url(database_url)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._ends = []
        self._connected = True
        through = self._target.set(host="127.0.0.1", port=self._listener.getsockname()[1])
        self.url = through.render_as_string(hide_password=False)

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._ends.append(self._listener)
        self.pull()
        for end in self._ends:
            end.close()

    def pull(self):
        self._connected = False
        for end in self._ends:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def plug(self):
        self._connected = True

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                far = socket.create_connection((self._target.host, self._target.port or 5432))
                self._ends += [near, far]
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink):
        with suppress(OSError):
            while self._connected and (data := source.recv(65536)):
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
