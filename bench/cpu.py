"""CPU for one turn with tool calls: ours, stored, beside bare httpx and two agent frameworks."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager

import httpx
from openai import AsyncOpenAI

from bench import rivals
from bench.figures import Figure, Rounds, check
from bench.rig import SHOP, USER, Rig, check_usual
from bench.scripts import ANSWER, STAFF_PREFIX, USUAL
from woo_assist.console import Console
from woo_assist.db.tables.telemetry import TurnSummaryRow
from woo_assist.demo.server import DemoStore

ROUNDS = 7
TURNS = 10


def measure(rig: Rig) -> Rounds:
    with rig.console() as console, contenders(rig, console) as turns:
        rig.take()
        turns["ours"]()
        sizes, reads = rig.model.seen(), Counter(read.url for read in rig.store.seen())
        for _ in range(ROUNDS + 1):
            cpu = {name: _cpu_of(turn, rig, sizes, reads) for name, turn in turns.items()}
            yield [
                Figure(f"Store reads in a turn of {len(sizes)} model calls", reads.total(), "count"),
                Figure("Sent to the model in that turn", sum(sizes), "bytes"),
                Figure("CPU for that turn in bare httpx", cpu["bare"]),
                Figure("The same in openai-agents, with no storage", cpu["openai-agents"]),
                Figure("The same in pydantic-ai, with no storage", cpu["pydantic-ai"]),
                Figure("The same in Woo Assist, with storage and telemetry", cpu["ours"]),
                Figure("Woo Assist against openai-agents", cpu["ours"] / cpu["openai-agents"], "times", 0.6),
            ]
        with console.services.db.read() as session:
            recorded = session.query(TurnSummaryRow).count()
        check(recorded > ROUNDS * TURNS, f"telemetry has {recorded} turns")


@contextmanager
def contenders(rig: Rig, console: Console) -> Iterator[dict[str, Callable[[], str]]]:
    """Each runs the usual turn once, on connections that stay open, and gives its text."""
    chat, tls, clients = console.as_user(USER).chat, console.services.tls, AsyncExitStack()
    turn = _record(rig, console)
    auth = DemoStore.key, DemoStore.secret
    store = httpx.AsyncClient(base_url=rig.store.url(), auth=auth, verify=tls, trust_env=False)
    model = httpx.AsyncClient(verify=tls, trust_env=False)
    openai = AsyncOpenAI(base_url=turn.model_url, api_key="unused")
    for close in (store.aclose, model.aclose, openai.close):
        clients.push_async_callback(close)
    on_a_loop = {
        "bare": rivals.bare_httpx(turn, store, model),
        "openai-agents": rivals.openai_agents(turn, store, openai),
        "pydantic-ai": rivals.pydantic_agent(turn, store, openai),
    }
    with asyncio.Runner() as runner:
        turns = {name: lambda run=run: runner.run(run()) for name, run in on_a_loop.items()}
        yield turns | {"ours": lambda: chat.ask(SHOP, USUAL).text}
        runner.run(clients.aclose())


def _cpu_of(turn: Callable[[], str], rig: Rig, sizes: list[int], reads: Counter[str]) -> float:
    """Seconds a turn, in all of this process's threads."""
    start = time.process_time()
    texts = [turn() for _ in range(TURNS)]
    seconds = time.process_time() - start
    check(set(texts) == {ANSWER}, texts)
    sent, read = rig.model.seen(), Counter(read.url for read in rig.store.seen())
    check(len(sent) == len(sizes) * TURNS and 0.9 < sum(sent) / TURNS / sum(sizes) < 1.1, f"model requests of {sent}")
    check(read == {url: count * TURNS for url, count in reads.items()}, read)
    return seconds / TURNS


def _record(rig: Rig, console: Console) -> rivals.Recording:
    rig.take()
    check_usual(console.as_user(USER).chat.ask(SHOP, USUAL))
    request, urls = rig.model.last_request(), [read.url for read in rig.store.seen()]
    prompt, *rest = request["messages"]
    asked = [message["content"] for message in rest if message["role"] == "user"]
    briefing, question = asked[0].split(f"\n\n{STAFF_PREFIX}")
    names = {call["id"]: call["function"]["name"] for message in rest for call in message.get("tool_calls", ())}
    return rivals.Recording(
        model_url=rig.model.url(),
        prompt=prompt["content"],
        briefing=briefing,
        question=question,
        catalog=request["tools"],
        reads={
            "orders_get": [url for url in urls if "/products" not in url],
            "products_list": [url for url in urls if "/products" in url],
            "show_cards": [],
        },
        results={names[message["tool_call_id"]]: message["content"] for message in rest if message["role"] == "tool"},
    )
