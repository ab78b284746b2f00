"""The other features, by the page, the command line and the Python API, on a new installation and on a large one."""

import resource
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import partial
from itertools import count

from sqlmodel import insert

from bench import growth, tickets
from bench.figures import Figure, Rounds, check, timed
from bench.rig import SHOP, USER, Rig
from bench.scripts import BUYER, TICKET
from bench.served import WOO_ASSIST, serve
from tests.support.team import add_account, variables_of
from woo_assist.access.audit_log import AuditFilter
from woo_assist.approvals.queries import Filters
from woo_assist.backups import back_up
from woo_assist.clock import utc_now
from woo_assist.console import Console
from woo_assist.db.tables.access import AuditRow
from woo_assist.db.tables.stores import StoreRow
from woo_assist.erasing.retention import apply_retention
from woo_assist.resources import app_root

Works = dict[str, Callable[[], float]]

ROUNDS = 1
LARGE = {"tickets": 100_000, "turns": 3_000, "proposals": 50_000, "entries": 200_000, "stores": 100, "users": 150}
SMALL = {"tickets": 10, "turns": 10, "proposals": 10, "entries": 10, "stores": 1, "users": 1}
PAGES = {
    "Chat": ("", ""),
    "Inbox": ("inbox", ""),
    "Search": ("search", ""),
    "Approvals": ("approvals", ""),
    "Stores": ("stores", ""),
    "Settings, Users": ("settings", "tab=Users"),
    "Settings, Policy": ("settings", "tab=Policy"),
    "Audit log": ("audit", ""),
}
COMMANDS = "inbox list --as boss", "proposals list --as boss", "store list"


def measure(rig: Rig) -> Rounds:
    """CPU, and what is done only once counts too."""
    with _works(rig, **SMALL) as small, _works(rig, **LARGE) as large:
        yield []
        for _ in range(ROUNDS):
            yield [
                Figure(f"{name}, {size}", works[name]())
                for name in large
                for size, works in (("new", small), ("large", large))
            ]


@contextmanager
def _works(rig: Rig, **sizes: int) -> Iterator[Works]:
    with rig.console() as console, ExitStack() as stack:
        conversation = _fill(console, **sizes)
        staff, boss = console.as_user(USER), add_account(console, "boss", "admin", None)
        copies = (console.services.environment.home / f"backup-{number}" for number in count())
        long_message = TICKET + "\n> An earlier line, from 12 March, about 2 mugs." * min(sizes["turns"], 400)
        calls: dict[str, Callable[[], object]] = {
            "Finding a ticket by its subject": lambda: staff.inbox.lines(search="nothing like it"),
            "Adding a long ticket": lambda: staff.inbox.add(long_message, store=SHOP, sender=BUYER),
            "Searching conversations": lambda: staff.chat.conversations(SHOP, search="Ann Lee"),
            "Exporting a conversation": lambda: staff.chat.export(conversation),
            "Searching proposals": lambda: boss.approvals.list(filters=Filters(search="nothing like it")),
            "Searching the audit log": lambda: boss.admin.audit_page(AuditFilter(words="nothing like it")),
            "Exporting the audit log": lambda: boss.admin.audit_csv(AuditFilter(actor=USER)),
            "Finding what to erase": lambda: boss.erasure.find("nobody@example.com"),
            "The hourly retention": lambda: apply_retention(console.services),
            "A backup": lambda: back_up(console.services.db, next(copies)),
        }
        works: Works = {name: partial(timed, call, time.process_time) for name, call in calls.items()}
        served = stack.enter_context(serve(console))
        for name, (page, query) in PAGES.items():
            tab = stack.enter_context(served.tab("boss", page, query))
            works[f"The page {name}"] = partial(timed, tab.run, served.cpu)
        for command in COMMANDS:
            works[f"`woo-assist {command}`"] = partial(timed, partial(_run, console, command), _children_cpu)
        yield works


def _fill(console: Console, *, turns: int, proposals: int, entries: int, stores: int, users: int, **rest: int) -> str:
    conversation, now = growth.fill(console, turns, proposals), utc_now()
    tickets.fill(console, rest["tickets"])
    slugs = [f"shop-{number}" for number in range(stores)]
    with console.services.db.write() as session:
        shop = session.get_one(StoreRow, SHOP).model_dump()
        session.add_all(StoreRow(**shop | {"slug": slug}) for slug in slugs)
        entry = {"action": "proposal.applied", "detail": "Applied, and read back from the store."}
        rows = [
            entry
            | {"at": now - timedelta(minutes=entries - n), "actor": f"user-{n % users}" if n % 10 else USER}
            | {"store": slugs[n % stores], "subject": f"{n:012x}"}
            for n in range(entries)
        ]
        session.connection().execute(insert(AuditRow), rows)
    for number in range(users):
        add_account(console, f"user-{number}", "agent", slugs[:5])
    return conversation


def _run(console: Console, command: str) -> None:
    variables = variables_of(console.services.environment)
    done = subprocess.run([*WOO_ASSIST, *command.split()], env=variables, cwd=app_root(), capture_output=True)
    check(done.returncode == 0 and done.stdout, done)


def _children_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
