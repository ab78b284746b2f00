"""A backlog of mail from a real Dovecot: the server's memory, and staff's pages while it is taken in."""

import os
import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from random import Random

from sqlmodel import func, select

from bench.figures import Figure, Rounds, check, p95, timed
from bench.rig import SHOP, STORE_SECONDS, USER, Rig
from bench.scripts import BUYER, USUAL
from bench.served import Served, serve
from bench.tab import Tab
from tests.support.mail import ADDRESS, AUTH_SERVER, MailAccount, MailProvider, mail
from tests.support.team import add_account
from tests.support.waiting import eventually
from woo_assist.db.tables.inbox import TicketRow

BACKLOG = 5_000
FIRST = 30
"""Fills the Inbox page on both servers."""
ONE_PHOTO_IN = 20
PHOTO_BYTES = 300_000
PAUSE_SECONDS = 0.5
PATIENCE_SECONDS = 1200


def backlog(rig: Rig) -> Rounds:
    """Each page is drawn in turn on the busy server and on one that has no backlog, which gives its usual time."""
    with MailProvider() as provider, ExitStack() as stack:
        os.environ["SSL_CERT_FILE"] = str(provider.certificate)
        account = provider.account()
        busy, busy_tabs = stack.enter_context(_at_work(rig, account))
        _, usual_tabs = stack.enter_context(_at_work(rig, provider.account()))
        _deliver(account, range(FIRST, FIRST + BACKLOG))
        rig.take(store=STORE_SECONDS)
        busy.console.as_user("admin").mailboxes.check("help")  # Which makes a fetch due.
        eventually(lambda: _tickets(busy) > FIRST)
        start, cpu, sizes = time.perf_counter(), busy.cpu(), []
        times = {page: ([], []) for page in busy_tabs}
        while (taken := _tickets(busy) - FIRST) < BACKLOG:
            check(time.perf_counter() < start + PATIENCE_SECONDS, f"only {taken} mails were taken")
            sizes.append(busy.memory())
            for page, (during, usual) in times.items():
                during.append(timed(busy_tabs[page].run))
                usual.append(timed(usual_tabs[page].run))
            time.sleep(PAUSE_SECONDS)
        seconds, cpu = time.perf_counter() - start, busy.cpu() - cpu
        check(taken == BACKLOG, f"{taken} tickets were made")
    tenth = len(sizes) // 10
    early, last = statistics.median(sizes[2 * tenth : 3 * tenth]), statistics.median(sizes[-tenth:])
    yield []
    yield [
        Figure(f"Taking in a backlog of {BACKLOG:,} mails", seconds),
        Figure("The server's CPU meanwhile, with the pages below", cpu / seconds, "cores"),
        Figure("Its peak memory", max(sizes), "bytes"),
        Figure("Its memory at the end, against that after a quarter", last / early, "times", 1.05),
        *(
            Figure(f"{page} meanwhile, against its usual time: {name}", of(during) / of(usual), "times", 1.5)
            for page, (during, usual) in times.items()
            for name, of in (("median", statistics.median), ("p95", p95))
        ),
    ]


@contextmanager
def _at_work(rig: Rig, account: MailAccount) -> Iterator[tuple[Served, dict[str, Tab]]]:
    with rig.console() as console, ExitStack() as stack:
        admin, staff = add_account(console, "admin", "admin"), console.as_user(USER)
        admin.mailboxes.add("help", SHOP, ADDRESS, account.login(), auth_server=AUTH_SERVER)
        _deliver(account, range(FIRST))
        admin.mailboxes.fetch()
        ticket = staff.inbox.prepare(staff.inbox.lines()[1].id, order="1042", requests=["delivery"])
        served = stack.enter_context(serve(console))
        pages = {
            "The Inbox": ("inbox", ""),
            "A ticket": ("inbox", f"ticket={ticket.id}"),
            "The Chat page": ("", f"conversation={staff.chat.ask(SHOP, USUAL).conversation_id}"),
        }
        yield served, {page: stack.enter_context(served.tab(USER, *address)) for page, address in pages.items()}


def _deliver(account: MailAccount, numbers: range) -> None:
    """Each has its text and the same as HTML, and is from another sender."""

    def made(number: int) -> bytes:
        text = f"Where is order {1041 + number % 300}?\n" + "It was to be a present, and the day is near.\n" * 30
        letter = mail(text, f"buyer{number}@example.org" if number > 1 else BUYER)
        letter.add_alternative("".join(f"<p>{line}</p>" for line in text.splitlines()), "html")
        if number % ONE_PHOTO_IN == 0:
            letter.add_attachment(Random(number).randbytes(PHOTO_BYTES), "image", "jpeg", filename="parcel.jpg")
        return letter.as_bytes()

    for start in range(0, len(numbers), 500):
        with account.imap() as imap:
            imap.multiappend("INBOX", list(map(made, numbers[start : start + 500])))


def _tickets(served: Served) -> int:
    with served.console.services.db.read() as session:
        return session.exec(select(func.count()).where(TicketRow.channel == "mailbox")).one()
