"""Input past each limit: how soon the answer comes, and the most memory that the console allocates meanwhile."""

import json
import tracemalloc
from collections.abc import Callable

from bench import scripts
from bench.figures import Figure, Rounds, check, timed
from bench.rig import SHOP, USER, Rig
from woo_assist.agent.output.gate import MAX_REPLY, TOO_LONG_NOTICE
from woo_assist.agent.tools import MAX_RESULT_BYTES, model_text
from woo_assist.errors import InvalidInput

ROUNDS = 3
QUICK_SECONDS = 1
SMALL_BYTES = 32 * 2**20


def measure(rig: Rig) -> Rounds:
    def message() -> None:
        try:
            chat.ask(SHOP, long_message)
        except InvalidInput as refusal:
            check("20,000" in str(refusal), refusal)
        else:
            check(False, "the message was accepted")

    def reply() -> None:
        text = chat.ask(SHOP, scripts.LONG_REPLY).text
        check(text.endswith(TOO_LONG_NOTICE) and len(text) < MAX_REPLY + 100, text[-200:])

    def stream() -> None:
        turn = chat.ask(SHOP, scripts.LONG_STREAM)
        check("4 MB" in turn.notice, turn)

    def refused_step(question: str, naming: str) -> None:
        [step] = chat.ask(SHOP, question).steps
        check(step.status == "failure" and naming in step.summary, step.summary)

    def response() -> None:
        rig.store.flood(True)
        refused_step(scripts.ONE_READ, "20 MB")
        rig.store.flood(False)

    def page() -> None:
        [step] = chat.ask(SHOP, scripts.LARGE_PAGE).steps
        check(len(step.references) == 50, step)

    def result() -> None:
        text = model_text(large_result)
        check(len(text) <= MAX_RESULT_BYTES and json.loads(text)["rows_left_out_for_size"], text[-200:])

    long_message = "x" * scripts.OFFERED_BYTES
    large_result = {"rows": [{"id": number, "name": "x" * 100} for number in range(10_000)]}
    attempts = {
        "Refusing a message of 200 MB (limit 20,000 characters)": message,
        "Cutting a reply of 20,000 characters (limit 8,000)": reply,
        "Refusing a chat stream of 200 MB (limit 4 MB)": stream,
        "Refusing a store response of 200 MB (limit 20 MB)": response,
        "Clamping a `per_page` of 1,000,000 (limit 50)": page,
        "Refusing a bulk write of 10,000 records (limit 100)": lambda: refused_step(scripts.LARGE_BULK, "100"),
        "Refusing 10,000 cards in a call (limit 10)": lambda: refused_step(scripts.MANY_CARDS, "at most 10 "),
        "Cutting a result of 10,000 rows (limit 16 KB)": result,
    }
    with rig.console() as console:
        chat = console.as_user(USER).chat
        for _ in range(ROUNDS + 1):
            yield [Figure(work, timed(attempt), limit=QUICK_SECONDS) for work, attempt in attempts.items()]
        peak = max(map(_peak, attempts.values()))
        yield [Figure("The most memory that any of those allocates", peak, "bytes", SMALL_BYTES)]


def _peak(attempt: Callable[[], None]) -> int:
    """Tracing slows everything, so memory has a run of its own."""
    tracemalloc.start()
    attempt()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
