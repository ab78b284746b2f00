"""Runs one of the standard library's servers in a thread."""

import selectors
import socket
import threading
from contextlib import contextmanager


@contextmanager
def serving(server):
    """Closes the server afterwards. `serve_forever` would have to wake many times a second to stop as promptly."""
    stop, stopped = socket.socketpair()

    def serve():
        while all(ready.fileobj is server for ready, _ in selector.select()):
            server.handle_request()

    with server, stopped, selectors.DefaultSelector() as selector:
        server.timeout = 0
        selector.register(server, selectors.EVENT_READ)
        selector.register(stopped, selectors.EVENT_READ)
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        try:
            yield server
        finally:
            stop.close()
            thread.join()
