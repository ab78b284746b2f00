"""Staff at their screens: one command in Chromium, 20 sessions in Chromium, and a whole team's tabs."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from playwright.sync_api import Browser, Page

from bench.figures import Figure, against_alone, check, mb, ms, p95
from bench.rig import MODEL_SECONDS, SHOP, STORE_SECONDS, USER, Rig
from bench.scripts import LAST_WORDS, USUAL
from bench.served import Served, serve
from bench.tab import Tab
from tests.support.browser import block_outside_requests, launch_chromium
from tests.support.pages import LAPTOP
from woo_assist.web.sign_in_page import COOKIE

COMMANDS = 9
SESSIONS = 20
TEAM = 50
PACE_SECONDS = 30
"""Each member of staff sends a message this often."""

# Timed inside the page, from the key to the frame in which the new turn has its open card, its words and its thumbs.
_STOPWATCH = """words => {
  const latest = () => [...document.querySelectorAll('[class*="st-key-turn-"]')].at(-1);
  const key = turn => turn?.className.match(/st-key-turn-\\w+/)[0], before = key(latest());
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


def command(rig: Rig) -> list[Figure]:
    def once() -> tuple[float, float]:
        _type(page, "/order 1042", "1042")
        page.keyboard.press("Enter")
        seconds, reads = _stopwatch(page), rig.store.seen()
        page.wait_for_timeout(500)
        return seconds, max(read.ended for read in reads) - min(read.began for read in reads)

    with rig.console() as console, serve(console) as served, launch_chromium() as browser:
        page = _open(browser, served, USER)
        rig.take(store=STORE_SECONDS)
        _, *taken = (once() for _ in range(COMMANDS + 1))
    extra = statistics.median(seconds - store for seconds, store in taken)
    return [
        Figure(
            "`/order 1042`, from Enter to the card in Chromium",
            f"The store's {ms(statistics.median(store for _, store in taken))} plus {ms(extra)}",
            "The store's time plus at most 500 ms",
            extra <= 0.5,
        )
    ]


def sessions(rig: Rig) -> list[Figure]:
    def send(senders: list[Page], gap: float) -> list[float]:
        for page in senders:
            _type(page, USUAL, LAST_WORDS)
        start = time.perf_counter()
        for number, page in enumerate(senders):
            time.sleep(max(0, start + number * gap - time.perf_counter()))
            page.keyboard.press("Enter")
        return [_stopwatch(page) for page in senders]

    users = [f"staff-{number}" for number in range(SESSIONS)]
    with rig.console(users) as console, serve(console) as served, launch_chromium() as browser:
        pages = [_open(browser, served, user) for user in users]
        rig.take(model=MODEL_SECONDS, store=STORE_SECONDS)
        paced = p95(send(pages, PACE_SECONDS / SESSIONS))
        [alone] = send(pages[:1], 0)
        together = p95(send(pages, 0))
        check(served.completed_turns() == 2 * SESSIONS + 1, f"{served.completed_turns()} turns completed")
        memory = served.memory()
    return [
        Figure(f"{SESSIONS} Chromium sessions, each sending once in {PACE_SECONDS} s", against_alone(paced, alone)),
        Figure("The same, all sending together", f"{against_alone(together, alone)}; server {mb(memory)}"),
    ]


def team(rig: Rig) -> list[Figure]:
    def work(tab: Tab, place: int) -> float:
        tab.rest(place * PACE_SECONDS / TEAM)
        seconds = tab.ask(USUAL, LAST_WORDS)
        tab.rest(start + PACE_SECONDS - time.perf_counter())
        return seconds

    users = [f"staff-{number}" for number in range(TEAM)]
    with rig.console(users) as console, serve(console) as served, ExitStack() as stack:
        tabs = []
        for user in users:
            chat = console.as_user(user).chat
            conversation = chat.ask(SHOP, USUAL).conversation_id
            for _ in range(3):
                chat.ask(SHOP, USUAL, conversation=conversation)
            tabs.append(stack.enter_context(served.tab(user, query=f"conversation={conversation}")))
        tabs[0].ask(USUAL, LAST_WORDS)
        rig.take(model=MODEL_SECONDS, store=STORE_SECONDS)
        alone = tabs[0].ask(USUAL, LAST_WORDS)
        with ThreadPoolExecutor(TEAM) as pool:
            start, cpu = time.perf_counter(), served.cpu()
            paced = p95(list(pool.map(work, tabs, range(TEAM))))
        load, memory = (served.cpu() - cpu) / PACE_SECONDS, served.memory()
        check(served.completed_turns() == 5 * TEAM + 2, f"{served.completed_turns()} turns completed")
    measured = f"{against_alone(paced, alone)}; server {load:.0%} of a core and {mb(memory)}"
    return [Figure(f"{TEAM} tabs without a browser, each sending once in {PACE_SECONDS} s", measured)]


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
