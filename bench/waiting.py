"""Waiting side by side: reads in one batch, and many turns at once."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from bench.figures import Figure, Rounds, check, p95
from bench.rig import MODEL_SECONDS, SHOP, STORE_SECONDS, USER, Rig, check_usual
from bench.scripts import FOUR_READS, ONE_READ, USUAL

AT_ONCE = 50
BATCH_ROUNDS = 7
CROWD_ROUNDS = 3


def batch(rig: Rig) -> Rounds:
    def seconds_of(question: str, reads: int) -> float:
        start = time.perf_counter()
        turn = chat.ask(SHOP, question)
        seconds = time.perf_counter() - start
        check([step.status for step in turn.steps] == ["success"] * reads and len(rig.store.seen()) == reads, turn)
        return seconds

    with rig.console() as console:
        chat = console.as_user(USER).chat
        rig.take(store=STORE_SECONDS)
        for _ in range(BATCH_ROUNDS + 1):
            one, four = seconds_of(ONE_READ, 1), seconds_of(FOUR_READS, 4)
            yield [
                Figure("A turn with four reads in one batch, on a store that takes 300 ms", four),
                Figure("The same against a turn with one read", four / one, "times", 1.3, None),
            ]


def crowd(rig: Rig) -> Rounds:
    users = [f"staff-{number}" for number in range(AT_ONCE)]
    with rig.console(users) as console:
        staff = [console.as_user(user).chat for user in users]
        _together(staff)
        yield []
        rig.take(model=MODEL_SECONDS)
        alone = _together(staff[:1])
        for _ in range(CROWD_ROUNDS):
            start = time.process_time()
            seconds = _together(staff)
            yield [
                Figure(f"{AT_ONCE} turns at once, with a model that takes 1 s a call: p95", seconds),
                Figure("The same against a turn alone", seconds / alone, "times", 1.25, None),
                Figure("CPU for each of those turns", (time.process_time() - start) / AT_ONCE),
            ]
        rig.take(model=MODEL_SECONDS, store=STORE_SECONDS)
        yield [Figure(f"{AT_ONCE} turns at once, all on one store that takes 300 ms: p95", _together(staff))]


def _together(staff: list) -> float:
    """The p95 of the seconds from a common start to each stored outcome. A turn that is lost ends the benchmark."""
    began = []
    start = threading.Barrier(len(staff), lambda: began.append(time.perf_counter()))

    def ask(chat):
        start.wait()
        return chat.ask(SHOP, USUAL), time.perf_counter() - began[0]

    with ThreadPoolExecutor(len(staff)) as pool:
        turns, seconds = zip(*pool.map(ask, staff), strict=True)
    for turn in turns:
        check_usual(turn)
    return p95(seconds) if len(seconds) > 1 else seconds[0]
