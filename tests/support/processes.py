"""Woo Assist as real processes: commands, and servers whose output a test can read."""

import json
import socket
import subprocess
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import httpx
from sqlalchemy import make_url

from tests.support.browser import free_port
from tests.support.forks import PATIENCE, WOO_ASSIST
from tests.support.team import variables_of
from tests.support.toolbox import TLS
from tests.support.waiting import eventually


class Server:
    """`woo-assist serve`. Entering does not wait for it, so that several can start together."""

    def __init__(self, environment, **variables):
        self._variables = variables_of(environment, **variables)
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}"

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self._output = Path(self._folder.name, "output")
        command = [WOO_ASSIST, "serve", "--port", str(self._port), "--no-browser"]
        with self._output.open("w") as output:
            self.process = subprocess.Popen(command, env=self._variables, stdout=output, stderr=output)
        return self

    def __exit__(self, *_):
        self.kill()
        print(self.output)
        self._folder.cleanup()

    @property
    def output(self):
        """Standard output and standard error together."""
        return self._output.read_text()

    @property
    def log(self):
        return [json.loads(line) for line in self.output.splitlines() if not line.startswith("Woo Assist is at ")]

    def logged(self, message):
        return [line for line in self.log if line["message"].startswith(message)]

    def get(self, path):
        return httpx.get(self.url + path, trust_env=False, verify=TLS, timeout=PATIENCE)

    def wait_until_ready(self):
        def ready():
            assert self.process.poll() is None, "the server did not start"
            with suppress(httpx.TransportError):
                return self.get("/readyz").is_success

        eventually(ready, PATIENCE)

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0

    def kill(self):
        self.process.kill()
        self.process.wait()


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
