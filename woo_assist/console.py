"""Builds the parts, for the pages, the command line and the smoke harness alike."""

import asyncio
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Self

import httpx

from woo_assist.access.account import AccountActions
from woo_assist.access.actor import DEMO, Who, load_actor
from woo_assist.access.admin import AdminActions
from woo_assist.access.sign_in import SignIns
from woo_assist.alerts.actions import WebhookActions
from woo_assist.alerts.announcer import Announcer
from woo_assist.approvals.actions import ApprovalActions, Approvals
from woo_assist.approvals.unattended import close_waiting, deal_with_due
from woo_assist.background import Background
from woo_assist.banner import BannerActions
from woo_assist.clock import Clock, utc_now
from woo_assist.conversations.actions import ChatActions
from woo_assist.conversations.pinned import content_on_disk, pinned_content
from woo_assist.conversations.turn import TurnRunner
from woo_assist.db.engine import BRIEF_SECONDS, Database
from woo_assist.db.migrate import migrate
from woo_assist.erasing.actions import ErasureActions
from woo_assist.erasing.retention import apply_retention
from woo_assist.errors import CannotSave, Unavailable
from woo_assist.extensions.actions import ToolActions
from woo_assist.extensions.discovery import Discovery
from woo_assist.llm.actions import ModelActions
from woo_assist.llm.models import Models
from woo_assist.logs import silence_request_log
from woo_assist.lookup.remedy_book import RemedyBook
from woo_assist.mailboxes.actions import MailboxActions
from woo_assist.mailboxes.delivery import SentReplyActions
from woo_assist.mailboxes.helpdesks import TokenActions
from woo_assist.mailboxes.mailroom import Mailroom
from woo_assist.mailboxes.samples import put_samples
from woo_assist.services import Services
from woo_assist.settings.environment import Environment, load_environment
from woo_assist.settings.vault import open_vault
from woo_assist.stores.actions import StoreActions
from woo_assist.stores.buyers import BuyerIndex
from woo_assist.stores.demo import connect_demo_store
from woo_assist.stores.directory import StoreDirectory
from woo_assist.stores.pacing import ROUND
from woo_assist.stores.routine_checks import refresh_profiles
from woo_assist.telemetry.actions import TelemetryActions
from woo_assist.telemetry.recorder import Recorder
from woo_assist.telemetry.retention import prune_events
from woo_assist.telemetry.tracing import open_traces
from woo_assist.tickets.actions import TicketActions
from woo_assist.tickets.attention import AttentionActions
from woo_assist.tickets.inbox import InboxActions
from woo_assist.tickets.policies import PolicyActions, import_policies
from woo_assist.tickets.replies import ReplyActions
from woo_assist.tickets.search import SearchActions
from woo_assist.tickets.texts import SavedTexts
from woo_assist.toolset import Toolsets
from woo_assist.woo.connection import Credentials

if TYPE_CHECKING:
    from woo_assist.demo.server import DemoStore

DEMO_DATA_FILE = "demo-store.sqlite"


@dataclass(frozen=True)
class Staff:
    """All that one user can do. Their authority is checked on every call."""

    chat: ChatActions
    inbox: InboxActions
    search: SearchActions
    tickets: TicketActions
    attention: AttentionActions
    replies: ReplyActions
    policies: PolicyActions
    approvals: ApprovalActions
    models: ModelActions
    stores: StoreActions
    mailboxes: MailboxActions
    replies_by_mail: SentReplyActions
    tokens: TokenActions
    tools: ToolActions
    telemetry: TelemetryActions
    erasure: ErasureActions
    webhook: WebhookActions
    admin: AdminActions
    account: AccountActions
    banner: BannerActions


class Console:
    """Woo Assist for the length of a `with` block, set up by the `WOO_ASSIST_*` environment."""

    def __init__(
        self, *, environment: Environment | None = None, clock: Clock = utc_now, recorder: Recorder | None = None
    ) -> None:
        """`recorder` sends this console's telemetry to another's database."""
        self._recorder = recorder
        self._environment = environment or load_environment()
        self._clock = clock
        self._closing = ExitStack()
        self._demo: DemoStore | None = None

    def __enter__(self) -> Self:
        try:
            self._build()
        except BaseException:
            self._closing.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    def as_user(self, name: str = DEMO) -> Staff:
        """Act as this user, with no password: whoever can run this can read the database."""
        return self.staff(partial(load_actor, name=name))

    def staff(self, who: Who) -> Staff:
        services = self.services
        db, clock = services.db, services.clock
        approvals = ApprovalActions(self.approvals, who)
        return Staff(
            chat=ChatActions(self._runner, who),
            inbox=InboxActions(services, who, approvals, send=self.mailroom.send),
            search=SearchActions(services, who),
            tickets=TicketActions(services, who),
            attention=AttentionActions(services, who),
            replies=ReplyActions(services, who),
            policies=PolicyActions(services, who),
            approvals=approvals,
            models=ModelActions(db, services.models, services.background, who),
            stores=StoreActions(
                db,
                services.directory,
                services.background,
                clock,
                who,
                self._reset_demo,
                partial(close_waiting, services),
            ),
            mailboxes=MailboxActions(services, self.mailroom.servers, who),
            replies_by_mail=SentReplyActions(services, who),
            tokens=TokenActions(services, who),
            tools=ToolActions(db, self._discovery, services.background, clock, who),
            telemetry=TelemetryActions(db, clock, who, content_on_disk, services.recorder),
            erasure=ErasureActions(services, who, self._runner.recover),
            webhook=WebhookActions(services, who),
            admin=AdminActions(
                db,
                services.vault,
                clock,
                who,
                single_sign_on=bool(services.environment.oidc_issuer),
                chat_model=services.environment.chat_model,
            ),
            account=AccountActions(db, clock, who),
            banner=BannerActions(services, who),
        )

    def recover(self) -> None:
        """Deal once with work whose time or lease has run out, unless nothing can be saved now."""
        with suppress(CannotSave):
            with self.services.db.waiting(BRIEF_SECONDS):
                self._runner.recover()
                deal_with_due(self.services)
            self.services.background.run(self.approvals.sweep())

    def keep_house(self) -> None:
        """Start the chores of a process that stays up."""
        background, db, clock = self.services.background, self.services.db, self._clock
        self.services.recorder.version  # noqa: B018  Fixed now, before the prompt or the pins can be edited.
        background.every(2, self.approvals.sweep, overlap=True)
        background.every(2, partial(asyncio.to_thread, self._runner.recover))
        background.every(3600, partial(asyncio.to_thread, apply_retention, self.services))
        for check in (partial(refresh_profiles, db, self.services.directory, clock), self._discovery.look_at_due):
            background.every(ROUND.total_seconds(), check, overlap=True)
        background.every(2, partial(asyncio.to_thread, db.recheck))
        background.every(3600, partial(asyncio.to_thread, prune_events, db, clock))
        background.every(3600, partial(asyncio.to_thread, self.sign_ins.sweep))
        self.announcer.keep_watch()
        self.mailroom.keep_house()

    def demo_store(self) -> "DemoStore":
        """This process's demo store, started when first needed."""
        if self._demo is None:
            from woo_assist.demo.server import DemoStore  # With its web server, which most commands never need.

            demo = DemoStore(self._environment.home / DEMO_DATA_FILE, clock=self._clock)
            with _demo_failures():
                demo.start()
            self._demo = demo
        return self._demo

    def _build(self) -> None:
        """What is built first is closed last, so that turns and applies finish with everything still open."""
        environment, clock, closing = self._environment, self._clock, self._closing
        silence_request_log()
        environment.make_home()
        db = Database(environment.database)
        closing.callback(db.close)
        migrate(db)
        vault = open_vault(environment, db)
        closing.callback(self._stop_demo_store)
        background = Background()
        closing.callback(background.close)

        tls = httpx.create_ssl_context()
        directory = StoreDirectory(vault, tls, self._demo_address, BuyerIndex(db, vault))
        closing.callback(lambda: background.run(directory.aclose()))
        is_first_start = connect_demo_store(db, directory, background, clock)

        self._discovery = Discovery(
            db, directory, vault, clock, lambda gone: close_waiting(self.services, gone.store, gone.reason, gone.name)
        )
        toolsets = Toolsets(db, directory, self._discovery, clock, partial(SavedTexts, db, clock))
        recorder = self._recorder or Recorder(
            db, clock, pinned_content, closing.enter_context(open_traces(environment))
        )
        models = Models(environment, db, vault, tls, clock, recorder)
        closing.callback(lambda: background.run(models.aclose()))
        closing.callback(background.cancel_all)  # Or chores and searches would go on with closed connections.
        self.services = Services(environment, db, background, clock, tls, directory, toolsets, models, recorder, vault)
        if is_first_start:
            import_policies(self.services, DEMO)
            put_samples(self.services)
        self.sign_ins = SignIns(db, clock)
        self.announcer = Announcer(self.services)
        closing.callback(lambda: background.run(self.announcer.aclose()))
        self.approvals = Approvals(self.services)
        closing.callback(lambda: background.run(self.approvals.drain()))
        self._runner = TurnRunner(self.services)
        closing.callback(lambda: background.run(self._runner.drain()))
        self.mailroom = Mailroom(self.services)
        closing.callback(self.mailroom.close)

    def _stop_demo_store(self) -> None:
        if self._demo:
            self._demo.stop()

    def _reset_demo(self) -> None:
        with _demo_failures():
            self.demo_store().reset()
        RemedyBook(self.services.db, DEMO).clear()
        put_samples(self.services)

    def _demo_address(self) -> tuple[str, Credentials]:
        demo = self.demo_store()
        return demo.url, Credentials(demo.user, demo.application_password)


@contextmanager
def _demo_failures() -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise Unavailable(f"The demo store cannot be used: {error}.") from None
