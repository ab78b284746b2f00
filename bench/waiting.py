"""Waiting side by side: reads in one batch, and many turns at once."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from bench.figures import Figure, against_alone, check, medians, ms, p95
from bench.rig import MODEL_SECONDS, SHOP, STORE_SECONDS, USER, Rig, check_usual
from bench.scripts import FOUR_READS, ONE_READ, USUAL
from woo_assist.conversations.actions import ChatActions

AT_ONCE = 50
ROUNDS = 3


def batch(rig: Rig) -> list[Figure]:
    def seconds_of(question: str, reads: int) -> float:
        start = time.perf_counter()
        turn = chat.ask(SHOP, question)
        seconds = time.perf_counter() - start
        check([step.status for step in turn.steps] == ["success"] * reads and len(rig.store.seen()) == reads, turn)
        return seconds

    with rig.console() as console:
        chat = console.as_user(USER).chat
        rig.take(store=STORE_SECONDS)
        took = medians({"one": partial(seconds_of, ONE_READ, 1), "four": partial(seconds_of, FOUR_READS, 4)}, 7)
    ratio = took["four"] / took["one"]
    measured = f"{ratio:.2f}× one read ({ms(took['four'])} against {ms(took['one'])})"
    return [Figure("Four reads in one batch, on a store that takes 300 ms", measured, "At most 1.3×", ratio <= 1.3)]


def crowd(rig: Rig) -> list[Figure]:
    users = [f"staff-{number}" for number in range(AT_ONCE)]
    with rig.console(users) as console:
        staff = [console.as_user(user).chat for user in users]
        rig.take(model=MODEL_SECONDS)
        start = time.process_time()
        took = medians({"alone": partial(_together, staff[:1]), "crowd": partial(_together, staff)}, ROUNDS)
        cpu = (time.process_time() - start) / (ROUNDS + 1) / (AT_ONCE + 1)
        rig.take(model=MODEL_SECONDS, store=STORE_SECONDS)
        slow_alone, slow_crowd = _together(staff[:1]), _together(staff)

    return [
        Figure(
            f"{AT_ONCE} turns at once, with a model that takes 1 s a call",
            f"{against_alone(took['crowd'], took['alone'])}; {ms(cpu)} of CPU each",
            "p95 at most 1.25×; none lost",
            took["crowd"] <= 1.25 * took["alone"],
        ),
        Figure("The same, all on one store that takes 300 ms", against_alone(slow_crowd, slow_alone)),
    ]


def _together(staff: list[ChatActions]) -> float:
    """The p95 of the seconds from a common start to each stored outcome. A turn that is lost ends the benchmark."""
    began = []
    start = threading.Barrier(len(staff), lambda: began.append(time.perf_counter()))

    def ask(chat: ChatActions):
        start.wait()
        return chat.ask(SHOP, USUAL), time.perf_counter() - began[0]

    with ThreadPoolExecutor(len(staff)) as pool:
        turns, seconds = zip(*pool.map(ask, staff), strict=True)
    for turn in turns:
        check_usual(turn)
    return p95(seconds) if len(seconds) > 1 else seconds[0]
