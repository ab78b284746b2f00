"""A pasted ticket, the next one in the queue, and the Inbox as tickets pile up."""

import time
from contextlib import ExitStack
from datetime import UTC, timedelta
from functools import partial

from sqlmodel import select

from bench.copying import copy_row
from bench.figures import Figure, Rounds, check, timed
from bench.rig import SHOP, STORE_SECONDS, USER, Rig
from bench.scripts import BUYER, TICKET
from bench.served import serve
from bench.servers import waits_in
from tests.support.browser import launch_chromium
from tests.support.tickets import arrives
from woo_assist.clock import to_ms, utc_now
from woo_assist.console import Console
from woo_assist.db.tables.inbox import TicketMessageRow, TicketRow
from woo_assist.db.tables.telemetry import AnswerRow
from woo_assist.telemetry.period import Period
from woo_assist.telemetry.selection import Selection
from woo_assist.tickets import understanding

ROUNDS = 7
FEW, MANY = 10_000, 100_000
TICKETS_A_DAY = 275
OPEN_TICKETS = 200
REPORT_DAYS = 30

# Timed inside the page, from the click to the first frame that has all the words.
_STOPWATCH = """words => {
  window.stopwatch = new Promise(resolve => addEventListener("click", ({timeStamp}) => {
    const look = () => words.every(each => document.body.innerText.includes(each))
      ? resolve((performance.now() - timeStamp) / 1000) : requestAnimationFrame(look);
    look();
    setTimeout(() => resolve(null), 120_000);
  }, {once: true, capture: true}));
}"""


def pasted(rig: Rig) -> Rounds:
    """As the page does it, with the order's card. The model answers at once."""
    with rig.console() as console:
        inbox = console.as_user(USER).inbox
        rig.take(store=STORE_SECONDS)
        for _ in range(ROUNDS + 1):
            start = time.perf_counter()
            opened = inbox.open(inbox.add(TICKET, sender=BUYER, prepare=False).id)
            seconds, reads = time.perf_counter() - start, rig.store.seen()
            check(opened.card and "1042" in opened.ticket.reply.text and not opened.ticket.proposals, opened.ticket)
            waits = waits_in(reads)
            yield [
                Figure(
                    "A pasted ticket that changes nothing, until its reply is ready: requests", len(reads), "count", 8
                ),
                Figure("Waits on the store for it", waits, "count", 2),
                Figure("The time apart from those waits", seconds - waits * STORE_SECONDS, limit=0.3),
            ]


def next_ticket(rig: Rig) -> Rounds:
    """Each has been matched and read on arrival, as a mailbox's is."""
    with rig.console() as console, serve(console) as served, launch_chromium() as browser:
        services = console.services
        for number in range(ROUNDS + 2):
            id = arrives(console, f"{TICKET} This is message {number}.", BUYER)
            services.background.run(understanding.find_order(services, id))
            services.background.run(understanding.read(services, id))
        page = served.page(browser, USER, "inbox")
        rig.take(store=STORE_SECONDS)
        page.get_by_role("button", name="Open the next").click()
        for number in range(1, ROUNDS + 2):
            page.locator(".st-key-part-order [class*=st-key-inside-]").wait_for()
            page.wait_for_timeout(700)
            page.get_by_role("button", name="More", exact=True).click()
            page.evaluate(_STOPWATCH, [f"This is message {number}.", "Order #1042", "Where is my order"])
            page.get_by_role("menuitem", name="Set aside").click()
            check(seconds := page.evaluate("stopwatch"), "the next ticket never appeared")
            work = "From finishing a ticket to the next one's message, order and request, in Chromium"
            yield [Figure(work, seconds, limit=0.3)]


def growth(rig: Rig) -> Rounds:
    """The same traffic, for ten times as long."""
    works = {"The Inbox": {}, f"Its report for {REPORT_DAYS} days": {}}
    with ExitStack() as stack:
        for size in (FEW, MANY):
            console = stack.enter_context(rig.console())
            fill(console, size)
            tab = stack.enter_context(stack.enter_context(serve(console)).tab(USER, "inbox"))
            check(f"{OPEN_TICKETS} open" in tab.text and tab.widget("inbox-more"), tab.text)
            for sizes, work in zip(works.values(), (tab.run, partial(_report, console, REPORT_DAYS)), strict=True):
                sizes[size] = work
        for _ in range(2 * ROUNDS + 1):
            figures = []
            for work, sizes in works.items():
                few, many = timed(sizes[FEW]), timed(sizes[MANY])
                figures += [
                    Figure(f"{work}, at {MANY:,} tickets", many, limit=1),
                    Figure(f"{work}, against {FEW:,}", many / few, "times", 1.2),
                ]
            yield [*figures, Figure(f"The report over all {MANY:,}", timed(partial(_report, console, 366)), limit=1)]


def _report(console: Console, days: int) -> None:
    report = console.as_user(USER).telemetry.tickets(Selection(Period.ending_today(days, UTC, utc_now())))
    check(report.total.tickets >= (days - 3) * TICKETS_A_DAY, report)


def fill(console: Console, tickets: int) -> None:
    """Answer a real ticket, and copy its rows."""
    inbox, now = console.as_user(USER).inbox, utc_now()
    real = inbox.approve(inbox.add(TICKET, store=SHOP, sender=BUYER).id).id
    times = {f"{number:012x}": now - timedelta(number / TICKETS_A_DAY) for number in range(tickets - 1)}
    with console.services.db.write() as session:
        message, answer = (
            session.exec(select(kind).filter_by(ticket_id=real)).one() for kind in (TicketMessageRow, AnswerRow)
        )
        changes = (
            {"id": id, "state": "open" if number < OPEN_TICKETS else "done", "subject": f"About parcel {number}"}
            | {"conversation_id": None, "queued_at": at, "updated_at": at}
            for number, (id, at) in enumerate(times.items())
        )
        copy_row(session, session.get_one(TicketRow, real), changes)
        copy_row(session, message, ({"id": id, "ticket_id": id, "received_at": at} for id, at in times.items()))
        copy_row(session, answer, ({"ticket_id": id, "at_ms": to_ms(at)} for id, at in times.items()))
