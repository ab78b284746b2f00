"""The demo store as a server on loopback, in a background thread."""

import asyncio
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Self

import uvicorn
from starlette.types import ASGIApp

from woo_assist.clock import Clock, utc_now
from woo_assist.demo.app import build_app
from woo_assist.demo.rest import auth
from woo_assist.demo.shop.extensions import Extension
from woo_assist.demo.shop.records import Email
from woo_assist.demo.shop.state import Shop
from woo_assist.demo.storage import ShopFile


def reset(data_file: Path, clock: Clock = utc_now) -> None:
    """Seed the data file again. Every process that serves it sees the new shop on its next request."""
    with closing(ShopFile(data_file, clock)) as shop_file:
        shop_file.reset()


class DemoStore:
    """Serves the shop in `data_file`, seeding it if it is missing. `wrap` puts other ASGI code in front of it.

    `url` is known once it has started. Started again after a stop, it comes back at the same address.

    Keys go as Basic or in the query. `no_role_key` gets a 403, and only `user` reaches abilities and `wp/v2/settings`.

    To make it another kind of shop, PUT a `value` under `wc/v3/settings/`:

        general/woocommerce_currency, woocommerce_price_num_decimals, woocommerce_price_decimal_sep
        tax/woocommerce_prices_include_tax                  yes
        email_customer_completed_order/enabled, and others  no
        advanced/woocommerce_analytics_enabled              no
        wc_admin/woocommerce_analytics_scheduled_import     yes: it lags until a POST to wc-analytics/imports/trigger

    `wp/v2/settings` takes `timezone` and `start_of_week`. An order with `_order_number` in its `meta_data` is
    renumbered as by a plugin, and search misses that number.
    """

    url: str
    key, secret = auth.READ_WRITE_KEY.name, auth.READ_WRITE_KEY.secret
    read_key, read_secret = auth.READ_KEY.name, auth.READ_KEY.secret
    no_role_key, no_role_secret = auth.NO_ROLE_KEY.name, auth.NO_ROLE_KEY.secret
    user, application_password = auth.APPLICATION_PASSWORD.name, auth.APPLICATION_PASSWORD.secret

    def __init__(
        self,
        data_file: Path,
        *,
        port: int = 0,
        clock: Clock = utc_now,
        wrap: Callable[[ASGIApp], ASGIApp] | None = None,
    ) -> None:
        self.data_file = data_file
        self.port = port
        self._clock = clock
        self._wrap = wrap
        self._running = ExitStack()
        self._served: ShopFile | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        """Returns once requests are taken. Raises `OSError` if the port is in use."""
        with ExitStack() as stack:
            listener = stack.enter_context(socket.create_server(("127.0.0.1", self.port)))
            # asyncio sets this only on sockets that it made, and without it every reply waits 40 ms for an ACK.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.port = listener.getsockname()[1]
            self.url = f"http://127.0.0.1:{self.port}"
            shop_file = stack.enter_context(closing(ShopFile(self.data_file, self._clock)))
            shop_file.seed_if_empty()
            app = build_app(shop_file)
            stack.enter_context(closing(_BackgroundServer(self._wrap(app) if self._wrap else app, listener)))
            self._running, self._served = stack.pop_all(), shop_file

    def stop(self) -> None:
        self._served = None
        self._running.close()

    def reset(self) -> None:
        reset(self.data_file, self._clock)

    def switch(self, *extensions: Extension, on: bool) -> None:
        """Switch plugins and features on or off. What they have recorded stays. Only `numbering` starts off."""
        with self._file() as shop_file, shop_file.writing() as shop:
            shop.extensions = shop.extensions.union(extensions) if on else shop.extensions.difference(extensions)

    def emails(self) -> list[Email]:
        """The mail that the shop has sent since it was seeded, oldest first."""
        with self.reading() as shop:
            return list(shop.emails)

    @contextmanager
    def reading(self) -> Iterator[Shop]:
        """The shop itself, only to look at. Requests wait meanwhile, and change it afterwards, so copy what is kept."""
        with self._file() as shop_file, shop_file.reading() as shop:
            yield shop

    @contextmanager
    def writing(self) -> Iterator[Shop]:
        """The shop itself, to change as a plugin would."""
        with self._file() as shop_file, shop_file.writing() as shop:
            yield shop

    def _file(self) -> AbstractContextManager[ShopFile]:
        """The server's own while it runs, which has the shop in memory."""
        return nullcontext(self._served) if self._served else closing(ShopFile(self.data_file, self._clock))


class _BackgroundServer(uvicorn.Server):
    """uvicorn in a thread, without the two 100 ms pauses of its own way to stop."""

    def __init__(self, app: ASGIApp, listener: socket.socket) -> None:
        super().__init__(
            uvicorn.Config(
                app,
                log_config=None,
                access_log=False,
                lifespan="off",
                ws="none",
                proxy_headers=False,
                interface="asgi3",
                timeout_keep_alive=75,
            )
        )
        self._stopper: Future[Callable[[], object]] = Future()
        self._thread = threading.Thread(target=self._run, args=(listener,), name="demo-store", daemon=True)
        self._thread.start()
        self._stopper.result()

    def _run(self, listener: socket.socket) -> None:
        try:
            self.run([listener])
        except Exception as error:
            self._stopper.set_exception(error)

    def close(self) -> None:
        self._stopper.result()()
        self._thread.join()

    async def main_loop(self) -> None:
        stopped = asyncio.Event()
        self._stopper.set_result(partial(asyncio.get_running_loop().call_soon_threadsafe, stopped.set))
        await stopped.wait()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for server in self.servers:
            server.close()
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await asyncio.sleep(0)
