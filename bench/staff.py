"""Staff at their screens: one message, a whole team's tabs, and an order's card in Chromium."""

import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import cycle

from bench.figures import Figure, Rounds, check, p95
from bench.rig import MODEL_SECONDS, STORE_SECONDS, USER, Rig
from bench.scripts import LAST_WORDS, USUAL
from bench.served import Served, serve
from bench.servers import waits_in
from bench.tab import Tab
from tests.support.browser import launch_chromium

COMMANDS = 7
SENDERS = 6
MESSAGE_ROUNDS = 2
CYCLE = 4
"""One message in so many ends with a run of the whole page, so every figure covers all of a cycle."""
TEAM = 150
SMALLER_TEAM = 100
TEAM_STORES = 10
TURNS_IN_VIEW = 5
IDLE_SECONDS = 10
PACE_SECONDS = 30
"""Each member of staff sends a message this often."""

# Timed inside the page, from the key to the frame in which the new turn has its open card, its words and its thumbs.
_STOPWATCH = """words => {
  const key = turn => turn?.className.match(/st-key-turn-\\w+(?= |$)/)?.[0];
  const latest = () => [...document.querySelectorAll('[class*="st-key-turn-"]')].findLast(key);
  const before = key(latest());
  window.stopwatch = new Promise(resolve => addEventListener("keydown", ({timeStamp}) => {
    const watcher = new MutationObserver(() => {
      const turn = latest(), card = turn?.querySelector('[class*="st-key-inside-"]');
      if (key(turn) === before || !card?.textContent || !turn.textContent.includes(words)) return;
      if (!turn.querySelector('[class*="st-key-thumbs-"]')) return;
      watcher.disconnect();
      requestAnimationFrame(() => resolve((performance.now() - timeStamp) / 1000));
    });
    watcher.observe(document.body, {childList: true, subtree: true, characterData: true});
    setTimeout(() => resolve(null), 120_000);
  }, {once: true, capture: true}));
}"""


def message(rig: Rig) -> Rounds:
    """A few tabs send in each round, so that what the server does when idle hardly counts."""
    with _team_at_work(rig, SENDERS) as (served, tabs):
        yield []
        for _ in range(MESSAGE_ROUNDS):
            cpu = served.cpu()
            _send_in_turn(tabs, within=SENDERS * 0.6, times=CYCLE)
            seconds = (served.cpu() - cpu) / (SENDERS * CYCLE)
            yield [Figure("Server CPU for a message in the browser, with drawing", seconds)]


def team(rig: Rig) -> Rounds:
    with _team_at_work(rig, TEAM) as (served, tabs):
        yield []
        alone = statistics.median(tab.ask(USUAL, LAST_WORDS) for tab in tabs[-3:])
        figures = [Figure("A message alone, with a model that takes 1 s a call and a store 300 ms", alone)]
        for size in SMALLER_TEAM, TEAM:
            cpu = served.cpu()
            paced = p95(_send_in_turn(tabs[:size], within=PACE_SECONDS, then_rest=True))
            figures += [
                Figure(f"The same with {size} staff, each sending once in {PACE_SECONDS} s: p95", paced),
                Figure(f"That of {size} against the one alone", paced / alone, "times", 1.5),
                Figure(f"The server's CPU with {size}", (served.cpu() - cpu) / PACE_SECONDS, "cores"),
            ]
        cpu = served.cpu()
        with ThreadPoolExecutor(TEAM) as pool:
            list(pool.map(lambda tab: tab.rest(IDLE_SECONDS), tabs))
        yield [
            *figures,
            Figure("Its memory", served.memory(), "bytes", 500 * 2**20),
            Figure(f"Its CPU with {TEAM} idle tabs", (served.cpu() - cpu) / IDLE_SECONDS, "cores"),
        ]


def card(rig: Rig) -> Rounds:
    with rig.console() as console, serve(console) as served, launch_chromium() as browser:
        page = served.page(browser, USER)
        rig.take(store=STORE_SECONDS)
        for _ in range(COMMANDS + 1):
            page.get_by_test_id("stChatInputTextArea").fill("/order 1042")
            page.evaluate(_STOPWATCH, "1042")
            page.keyboard.press("Enter")
            seconds, reads = page.evaluate("stopwatch"), rig.store.seen()
            check(seconds, "the card never appeared")
            page.wait_for_timeout(500)
            yield [
                Figure("A plain order's card: requests to the store", len(reads), "count", 4),
                Figure("Waits on the store for it", waits_in(reads), "count", 1),
                Figure("From Enter to the card in Chromium, on a store that takes 300 ms", seconds),
            ]


@contextmanager
def _team_at_work(rig: Rig, size: int) -> Iterator[tuple[Served, list[Tab]]]:
    """Each has a tab open on a conversation that fills the page. They are spread evenly over the cycle."""
    users, stores = [f"staff-{number}" for number in range(size)], [f"shop-{n}" for n in range(min(size, TEAM_STORES))]
    with rig.console(users, stores) as console, serve(console) as served, ExitStack() as stack:
        tabs = []
        for user, store in zip(users, cycle(stores)):
            chat = console.as_user(user).chat
            conversation = chat.ask(store, USUAL).conversation_id
            for _ in range(TURNS_IN_VIEW - 1):
                chat.ask(store, USUAL, conversation=conversation)
            tabs.append(stack.enter_context(served.tab(user, query=f"conversation={conversation}")))
        for place in range(1, CYCLE):
            _send_in_turn([tab for number, tab in enumerate(tabs) if number % CYCLE >= place], within=size / 30)
        rig.take(model=MODEL_SECONDS, store=STORE_SECONDS)
        yield served, tabs


def _send_in_turn(tabs: list[Tab], *, within: float, times: int = 1, then_rest: bool = False) -> list[float]:
    """Their first messages are evenly spread over the time. Gives the seconds that each waited, at most."""

    def work(tab: Tab, place: int) -> float:
        tab.rest(start + place * within / len(tabs) - time.perf_counter())
        seconds = max(tab.ask(USUAL, LAST_WORDS) for _ in range(times))
        tab.rest(start + within * then_rest - time.perf_counter())
        return seconds

    start = time.perf_counter()
    with ThreadPoolExecutor(len(tabs)) as pool:
        return list(pool.map(work, tabs, range(len(tabs))))
