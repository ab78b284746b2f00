"""Staff at their screens: one command in Chromium, 20 sessions in Chromium, and a whole team's tabs."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from playwright.sync_api import Browser, Page

from bench.figures import Figure, Rounds, check, p95
from bench.moved import COOKIE
from bench.rig import MODEL_SECONDS, SHOP, STORE_SECONDS, USER, Rig
from bench.scripts import LAST_WORDS, USUAL
from bench.served import Served, serve
from bench.tab import Tab
from tests.support.browser import block_outside_requests, launch_chromium
from tests.support.pages import LAPTOP

COMMANDS = 9
SESSIONS = 20
TEAM = 50
TEAM_ROUNDS = 2
IDLE_SECONDS = 15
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


def command(rig: Rig) -> Rounds:
    with rig.console() as console, serve(console) as served, launch_chromium() as browser:
        page = _open(browser, served, USER)
        rig.take(store=STORE_SECONDS)
        for _ in range(COMMANDS + 1):
            _type(page, "/order 1042", "1042")
            page.keyboard.press("Enter")
            seconds, reads = _stopwatch(page), rig.store.seen()
            page.wait_for_timeout(500)
            store = max(read.ended for read in reads) - min(read.began for read in reads)
            yield [
                Figure("`/order 1042` on a store that takes 300 ms, from Enter to the card in Chromium", seconds),
                Figure("Of that, waiting for the store", store, limit=1.5 * STORE_SECONDS),
                Figure("Of that, the rest", seconds - store, limit=0.5),
            ]


def sessions(rig: Rig) -> Rounds:
    def send(senders: list[Page], gap: float) -> list[float]:
        for page in senders:
            _type(page, USUAL, LAST_WORDS)
        start = time.perf_counter()
        for number, page in enumerate(senders):
            time.sleep(max(0, start + number * gap - time.perf_counter()))
            page.keyboard.press("Enter")
        return [_stopwatch(page) for page in senders]

    users = [f"staff-{number}" for number in range(SESSIONS)]
    with rig.console(users) as console, serve(console) as served:
        yield []
        # Opened and closed within the round, since its pages would poll during the other version's.
        with launch_chromium() as browser:
            pages = [_open(browser, served, user) for user in users]
            rig.take(model=MODEL_SECONDS, store=STORE_SECONDS)
            paced = p95(send(pages, PACE_SECONDS / SESSIONS))
        check(served.completed_turns() == SESSIONS, f"{served.completed_turns()} turns completed")
    yield [Figure(f"{SESSIONS} Chromium sessions, each sending once in {PACE_SECONDS} s: p95", paced)]


def team(rig: Rig) -> Rounds:
    def work(tab: Tab, place: int) -> float:
        tab.rest(place * PACE_SECONDS / TEAM)
        seconds = tab.ask(USUAL, LAST_WORDS)
        tab.rest(start + PACE_SECONDS - time.perf_counter())
        return seconds

    users = [f"staff-{number}" for number in range(TEAM)]
    with rig.console(users) as console, serve(console) as served, ExitStack() as stack:
        pool, tabs = stack.enter_context(ThreadPoolExecutor(TEAM)), []
        for user in users:
            chat = console.as_user(user).chat
            conversation = chat.ask(SHOP, USUAL).conversation_id
            for _ in range(3):
                chat.ask(SHOP, USUAL, conversation=conversation)
            tabs.append(stack.enter_context(served.tab(user, query=f"conversation={conversation}")))
        tabs[0].ask(USUAL, LAST_WORDS)
        rig.take(model=MODEL_SECONDS, store=STORE_SECONDS)
        yield []
        for _ in range(TEAM_ROUNDS):
            start, cpu = time.perf_counter(), served.cpu()
            paced = p95(list(pool.map(work, tabs, range(TEAM))))
            load = (served.cpu() - cpu) / PACE_SECONDS
            yield [
                Figure(f"{TEAM} tabs, each sending once in {PACE_SECONDS} s: server CPU", load, "cores", None, 0.5),
                Figure("Their turns' p95, with a model that takes 1 s a call and a store 300 ms", paced),
                Figure("The server's memory with those tabs", served.memory(), "bytes"),
            ]
        turns = served.completed_turns()
        check(turns == (4 + TEAM_ROUNDS) * TEAM + 1, f"{turns} turns completed")
        cpu = served.cpu()
        list(pool.map(lambda tab: tab.rest(IDLE_SECONDS), tabs))
        yield [Figure(f"{TEAM} idle tabs: server CPU", (served.cpu() - cpu) / IDLE_SECONDS, "cores", 0.05, 0.5)]


def _open(browser: Browser, served: Served, user: str) -> Page:
    context = browser.new_context(viewport=LAPTOP)
    context.set_default_timeout(120_000)
    context.add_cookies([{"name": COOKIE, "value": served.sign_in(user), "url": served.url}])
    page = context.new_page()
    block_outside_requests(page, served.url)
    page.goto(served.url)
    page.get_by_test_id("stChatInputTextArea").wait_for()
    return page


def _type(page: Page, message: str, awaited_words: str) -> None:
    page.get_by_test_id("stChatInputTextArea").fill(message)
    page.evaluate(_STOPWATCH, awaited_words)


def _stopwatch(page: Page) -> float:
    seconds = page.evaluate("stopwatch")
    check(seconds, "the answer never appeared")
    return seconds
