"""Whether time stays level as the data grows, and memory as the server runs."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta
from functools import partial

from sqlmodel import select

from bench.copying import copy_row
from bench.figures import Figure, Rounds, check, timed
from bench.rig import SHOP, USER, Rig, check_usual
from bench.scripts import LAST_WORDS, USUAL
from bench.served import serve
from bench.tab import Tab
from woo_assist.console import Console
from woo_assist.db.engine import new_id
from woo_assist.db.tables.approvals import ProposalAskRow, ProposalRecordRow, ProposalRow
from woo_assist.db.tables.conversations import ConversationRow, TurnRow

SIZES = {"small": (200, 5_000), "large": (2_000, 50_000)}
"""Messages in the one conversation, and decided proposals."""
TURNS_TO_A_PROPOSAL = 5
ROUNDS = 9

TURNS = 300
TABS = 5
TURNS_TO_A_CONVERSATION = 4
LEVEL = 1.05


def data(rig: Rig) -> Rounds:
    works = {"The Chat page": {}, "The Approvals page": {}, "A turn": {}}
    with ExitStack() as stack:
        for size, (messages, proposals) in SIZES.items():
            console = stack.enter_context(rig.console())
            conversation = fill(console, messages // 2, proposals)
            served = stack.enter_context(serve(console))
            chat = stack.enter_context(served.tab(USER, query=f"conversation={conversation}"))
            check(chat.text.count(LAST_WORDS) > 1 and chat.widget("chat-earlier"), chat.text)
            works["The Chat page"][size] = partial(timed, chat.run)
            works["The Approvals page"][size] = partial(_open_approvals, served.url, served.sign_in(USER))
            works["A turn"][size] = partial(_ask, console, conversation)
        for _ in range(ROUNDS + 1):
            figures = []
            for work, sizes in works.items():
                small, large = sizes["small"](), sizes["large"]()
                figures += [
                    Figure(f"{work} with 2,000 messages and 50,000 decided proposals", large),
                    Figure(f"{work}, against a tenth of that data", large / small, "times", 1.5),
                ]
            yield figures


def memory(rig: Rig) -> Rounds:
    """Load does not change memory, so all of its turns are part of setting up."""

    def work(user: str) -> None:
        with served.tab(user) as tab:
            for number in range(1, TURNS // TABS + 1):
                tab.ask(USUAL, LAST_WORDS)
                sizes.append(served.memory())
                if number % TURNS_TO_A_CONVERSATION == 0:
                    tab.click("chat-new")

    users, sizes = [f"staff-{number}" for number in range(TABS)], []
    with rig.console(users) as console, serve(console) as served, ThreadPoolExecutor(TABS) as pool:
        list(pool.map(work, users))
        check(served.completed_turns() == TURNS, f"{served.completed_turns()} turns completed")
    yield []
    warm, last = (statistics.median(sizes[end - TURNS // 20 : end]) for end in (TURNS // 2, TURNS))
    yield [
        Figure(f"A server's peak memory in {TURNS:,} turns", max(sizes), "bytes", 400 * 2**20),
        Figure(f"Its memory at the end, against that after {TURNS // 2:,}", last / warm, "times", LEVEL),
    ]


def _open_approvals(url: str, token: str) -> float:
    start = time.perf_counter()
    with Tab(url, token, "approvals") as tab:
        seconds = time.perf_counter() - start
        check(tab.widget("queue-next"), tab.text)
    return seconds


def _ask(console: Console, conversation: str) -> float:
    start = time.perf_counter()
    turn = console.as_user(USER).chat.ask(SHOP, USUAL, conversation=conversation)
    seconds = time.perf_counter() - start
    check_usual(turn)
    return seconds


def fill(console: Console, turns: int, proposals: int) -> str:
    """Run a real turn and apply a real proposal, and copy their rows. Gives the conversation."""
    staff = console.as_user(USER)
    noting = staff.chat.ask(SHOP, "/note 1041 Called the customer")
    conversation_id = noting.conversation_id
    check(staff.approvals.approve(noting.proposals[0].id).state == "applied", "the note was not applied")
    usual = staff.chat.ask(SHOP, USUAL, conversation=conversation_id)
    with console.services.db.write() as session:
        proposal, record, ask = (
            session.exec(select(kind)).one() for kind in (ProposalRow, ProposalRecordRow, ProposalAskRow)
        )
        long_ago = usual.started_at - timedelta(days=1)
        turn_rows = [{"id": new_id(), "number": n, "started_at": long_ago} for n in range(3, turns + 1)]
        ids = sorted(new_id() for _ in range(proposals - 1))
        asks = [
            {"proposal_id": id, "turn_id": row["id"]}
            for row, id in zip(turn_rows[::TURNS_TO_A_PROPOSAL], ids, strict=False)
        ]
        copy_row(session, session.get_one(TurnRow, usual.id), turn_rows)
        copy_row(
            session, proposal, ({"id": id, "closed_at": long_ago - timedelta(minutes=n)} for n, id in enumerate(ids))
        )
        # The cards in view are of order 1042, and the rest are spread over other orders.
        copy_row(
            session, record, ({"proposal_id": id, "reference": f"order:{1041 + n % 5_000}"} for n, id in enumerate(ids))
        )
        copy_row(session, ask, asks)
        conversation = session.get_one(ConversationRow, conversation_id)
        conversation.turns = turns
        conversation.told = conversation.told | {row["proposal_id"]: "applied" for row in asks}
    return conversation_id
