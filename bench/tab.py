"""A browser tab without the browser: it speaks Streamlit's protocol, so the server does all that it would for one."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

from bench.figures import check
from woo_assist.web.sign_in_page import COOKIE

PATIENCE = 120


class Tab:
    def __init__(self, url: str, token: str, page: str = "", query: str = "") -> None:
        self._address = f"{url.replace('http', 'ws', 1)}/_stcore/stream"
        self._cookie = {"Cookie": f"{COOKIE}={token}"}
        self._page, self._query = page, query
        self._elements, self._is_running, self._whole_runs = {}, False, 0
        self._fragments: dict[str, str] = {}
        """The fragment that holds each widget, by the widget's id."""
        self._timers: dict[str, tuple[float, float]] = {}
        """For each fragment that polls, when it is next due and its interval."""

    def __enter__(self) -> Self:
        self._socket = connect(
            self._address,
            subprotocols=["streamlit"],
            additional_headers=self._cookie,
            compression=None,
            ping_interval=None,
            max_queue=None,  # Or a tab that is not being read would stop answering the server's pings.
        ).__enter__()
        self.run()
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    @property
    def text(self) -> str:
        """All Markdown on the page, in order."""
        return "\n".join(element.markdown.body for _, element in sorted(self._elements.items()))

    def widget(self, key: str) -> str | None:
        """The id of the widget with this key, if it is on the page."""
        return next((id for id in map(_id_of, self._elements.values()) if id.endswith(key)), None)

    def click(self, key: str) -> None:
        check(self.widget(key), f"the page has no {key}")
        runs = self._whole_runs
        self.run(WidgetState(id=self.widget(key), trigger_value=True))
        self._poll(time.perf_counter() + PATIENCE, lambda: self._whole_runs > runs)  # That may have been a poll's end.

    def ask(self, question: str, last_words: str) -> float:
        """Send a message and follow its turn. Gives the seconds until the page shows it ended."""
        [box] = (element.chat_input for element in self._elements.values() if element.HasField("chat_input"))
        start, ended = time.perf_counter(), self._ended_turns()
        self.run(WidgetState(id=box.id, chat_input_value={"data": question}))
        self._poll(start + PATIENCE, lambda: self._ended_turns() - ended)
        seconds = time.perf_counter() - start
        check(self._ended_turns() - ended and last_words in self.text, self.text)
        return seconds

    def rest(self, seconds: float) -> None:
        self._poll(time.perf_counter() + seconds, lambda: False)

    def run(self, *widgets: WidgetState) -> None:
        """Have the server run the page, or the widget's fragment, and read all that it draws."""
        fragment = self._fragments.get(widgets[0].id, "") if widgets else ""
        self._send(widget_states={"widgets": widgets}, fragment_id=fragment)
        self._is_running = True
        while self._is_running:
            self._take(PATIENCE)

    def _ended_turns(self) -> set[str]:
        return {id for id in self._fragments if "-thumbs-" in id}

    def _send(self, **state: object) -> None:
        state |= {"page_name": self._page, "query_string": self._query}
        self._socket.send(BackMsg(rerun_script=state).SerializeToString())

    def _take(self, patience: float) -> None:
        message = ForwardMsg.FromString(self._socket.recv(patience))
        match message.WhichOneof("type"):
            case "new_session":
                self._is_running = True
                if not message.metadata.run.fragment_ids:
                    self._elements, self._fragments, self._timers = {}, {}, {}
                    self._whole_runs += 1
            case "delta" if message.delta.HasField("new_element"):
                element = self._elements[tuple(message.metadata.delta_path)] = message.delta.new_element
                check(not element.HasField("exception") and element.alert.format != element.alert.ERROR, element)
                self._fragments[_id_of(element)] = message.delta.fragment_id
            case "page_info_changed":
                self._query = message.page_info_changed.query_string
            case "auto_rerun":
                interval = message.auto_rerun.interval
                self._timers[message.auto_rerun.fragment_id] = time.perf_counter() + interval, interval
            case "stop_auto_rerun":
                for fragment in message.stop_auto_rerun.fragment_ids:
                    self._timers.pop(fragment, None)
            case "script_finished":
                self._is_running = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN

    def _poll(self, deadline: float, is_done: Callable[[], object]) -> None:
        """As in a browser, a poll need not be answered. None is sent during a run."""
        while self._is_running or (time.perf_counter() < deadline and not is_done()):
            if self._is_running:
                self._take(PATIENCE)
                continue
            fragment, (due, interval) = min(self._timers.items(), key=lambda timer: timer[1])
            if due <= (now := time.perf_counter()):
                self._timers[fragment] = now + interval, interval
                self._send(widget_states={}, fragment_id=fragment, is_auto_rerun=True)
            else:
                with suppress(TimeoutError):
                    self._take(min(due, deadline) - now)


def _id_of(element) -> str:
    return getattr(getattr(element, element.WhichOneof("type")), "id", "")
