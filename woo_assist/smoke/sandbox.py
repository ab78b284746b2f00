"""A throwaway console with the installation's model and telemetry, and nothing else of its own to harm."""

import asyncio
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
from pydantic import SecretStr
from sqlmodel import delete, select

from woo_assist.access.actor import DEMO
from woo_assist.console import Console
from woo_assist.db.tables.inbox import TicketRow
from woo_assist.db.tables.stores import StoreRow
from woo_assist.db.tables.tickets import StorePolicyRow
from woo_assist.errors import InvalidInput, Unavailable
from woo_assist.llm.models import SWITCH_POLL_SECONDS
from woo_assist.lookup.remedy_book import RemedyBook
from woo_assist.settings.tuning import load_tuning, save_tuning
from woo_assist.smoke.figures import StoreFigures
from woo_assist.smoke.scenario import Scenario, SetupRequest
from woo_assist.smoke.state import StoreState
from woo_assist.stores.directory import find_row
from woo_assist.stores.store import Store
from woo_assist.telemetry.events import Source
from woo_assist.tickets import understanding
from woo_assist.tickets.ticket import Ticket

_MODEL_SETTINGS = {
    "models_enabled",
    "default_model",
    "feature_models",
    "extra_fields",
    "extra_headers",
    "read_timeout_seconds",
    "turn_deadline_seconds",
    "history_messages",
    "summaries",
    "summary_threshold",
}


class Sandbox:
    def __init__(self, console: Console, store: str, read_only: bool) -> None:
        self.store = store
        self.read_only = read_only
        self.staff = console.as_user()
        self._console = console
        self._set_up_before = False
        self._last_state: StoreState | None = None

    @property
    def model(self) -> str | None:
        """The store's own model, or else the one that the run was given."""
        services = self._console.services
        with services.db.read() as session:
            own = Store.of(find_row(session, self.store)).options.preferred_model
            return own or services.models.default(load_tuning(session))

    def prepare(self, scenario: Scenario) -> None:
        """A fresh demo store, as the scenario wants it. A real store is left as it is."""
        with self._console.services.db.write() as session:
            session.exec(delete(TicketRow))  # Who wrote about an order decides what needs review.
        if self.store != DEMO:
            return
        self._console.demo_store().reset()
        RemedyBook(self._console.services.db, DEMO).clear()
        for number, request in enumerate(scenario.setup, 1):
            self._send(request, f"Scenario {scenario.name}: setup {number}")
        # A set-up can change what the console keeps about a store, such as its currency.
        if scenario.setup or self._set_up_before:
            self.staff.stores.check(DEMO)
        self._set_up_before = bool(scenario.setup)

    def paste(self, scenario: Scenario) -> Ticket:
        """Add its ticket, which nothing reads or works out yet."""
        text, sender = scenario.ticket, scenario.sender
        return self.staff.inbox.add(text, store=self.store, sender=sender, prepare=False, source=Source.SMOKE)

    def read(self, ticket: Ticket) -> None:
        """Raises `ModelFailed`, or `Unavailable` if the model was not asked."""
        services = self._console.services
        services.background.run(understanding.read(services, ticket.id))

    def state(self) -> StoreState | None:
        if self.store != DEMO:
            return None
        with self._console.demo_store().reading() as shop:
            self._last_state = StoreState.of(shop, self._last_state)
        return self._last_state

    def figure(self, name: str) -> str:
        services = self._console.services
        with services.db.read() as session:
            context = services.toolsets.context(session, self.store, DEMO)
        figures = StoreFigures(context.reader, context.today(), context.store.first_weekday)
        return services.background.run(figures.value(name))

    def require_model(self) -> None:
        services = self._console.services
        with services.db.read() as session:
            reason = services.models.why_off(session, load_tuning(session))
        if reason:
            raise Unavailable(f"A smoke run needs a model. {reason}")

    def _send(self, request: SetupRequest, where: str) -> None:
        demo = self._console.demo_store()
        login = demo.user, demo.application_password
        with httpx.Client(auth=login, trust_env=False, verify=self._console.services.tls, timeout=60) as client:
            response = client.request(request.method, f"{demo.url}/wp-json/{request.route}", json=request.body)
        if not response.is_success:
            raise InvalidInput(f"{where}: the demo store refused {request.route}: {response.json()['message']}")


@contextmanager
def open_sandbox(installation: Console, store: str, model: str | None, read_only: bool) -> Iterator[Sandbox]:
    services, store = installation.services, store.strip().lower()
    read_only = read_only or store != DEMO
    with TemporaryDirectory(prefix="woo-assist-smoke-") as home:
        # The key is never stored, so a run that is killed leaves no readable credentials behind.
        own = {"home": Path(home), "database_url": None, "secret_key": SecretStr(secrets.token_urlsafe(32))}
        environment = services.environment.model_copy(update=own | {"webhook_url": None})
        with Console(environment=environment, clock=services.clock, recorder=services.recorder) as console:
            with console.services.db.write() as session:
                save_tuning(session, {"writes_paused": read_only})
            follow = partial(_follow_model_settings, installation, console, model)
            follow()
            console.services.background.every(SWITCH_POLL_SECONDS, partial(asyncio.to_thread, follow))
            if store != DEMO:
                _copy_store(installation, console, store, model)
            yield Sandbox(console, store, read_only)


def _follow_model_settings(installation: Console, sandbox: Console, model: str | None) -> None:
    """Done all through a run, so that the kill switch stops it as it does any other use of a model."""
    wanted = _model_settings(installation)
    if model:
        wanted["default_model"] = model
        wanted["feature_models"].pop("chat", None)
        wanted["feature_models"].pop("reading", None)
    if _model_settings(sandbox) != wanted:
        headers = {name: sandbox.services.vault.seal(value) for name, value in wanted["extra_headers"].items()}
        with sandbox.services.db.write() as session:
            save_tuning(session, wanted | {"extra_headers": headers})


def _model_settings(console: Console) -> dict[str, Any]:
    with console.services.db.read() as session:
        tuning = load_tuning(session)
    headers = console.services.vault.open_all(tuning.extra_headers)
    return tuning.model_dump(include=_MODEL_SETTINGS) | {"extra_headers": headers}


def _copy_store(installation: Console, sandbox: Console, slug: str, model: str | None) -> None:
    with installation.services.db.read() as session:
        row = StoreRow(**find_row(session, slug).model_dump())
        policies = session.exec(select(StorePolicyRow).where(StorePolicyRow.store == slug)).all()
    if row.credentials:
        row.credentials = sandbox.services.directory.seal(installation.services.directory.unseal(row.credentials))
    if model:
        row.options = row.options | {"preferred_model": None}
    with sandbox.services.db.write() as session:
        session.add(row)
        session.flush()
        session.add_all(StorePolicyRow(**policy.model_dump()) for policy in policies)
    if reason := sandbox.as_user().stores.why_ineligible(slug):
        raise Unavailable(reason)
