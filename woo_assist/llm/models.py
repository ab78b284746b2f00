"""Which model answers, whether one may, and one-shot calls to it."""

import asyncio
import ssl
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from sqlmodel import Session

from woo_assist.agent.chat_service import ChatError, ErrorKind
from woo_assist.clock import Clock
from woo_assist.db.engine import Database
from woo_assist.errors import Unavailable
from woo_assist.llm.chat import ModelChat
from woo_assist.llm.endpoint import Endpoint, RequestOptions, StaticToken
from woo_assist.settings.environment import Environment
from woo_assist.settings.tuning import Feature, Tuning, load_tuning
from woo_assist.settings.vault import Vault
from woo_assist.telemetry.events import Purpose, Scope
from woo_assist.telemetry.recorder import Recorder
from woo_assist.telemetry.spending import CapLevel, Spending, spending_of

T = TypeVar("T")

NO_MODEL = "No model is connected, so only commands work. An admin can choose one in Settings, under Models."
LOCAL_SWITCH = "Models are switched off on this server, so only commands work. WOO_ASSIST_ENABLED sets that."
KILL_SWITCH = "An admin has switched models off in Settings, so only commands work."
CAP_REACHED = "This month's cap on model costs is reached, so only commands work. An admin can raise it in Settings."
NO_PRICE = (
    "The monthly cap cannot count what {models} would cost, so only commands work. An admin can give the price in "
    "Settings, or 0 if it is free."
)
SWITCH_POLL_SECONDS = 0.5


class ModelFailed(Unavailable):
    """A model was asked, and gave no answer that could be used."""

    def __init__(self, kind: ErrorKind, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class Models:
    def __init__(
        self,
        environment: Environment,
        db: Database,
        vault: Vault,
        tls: ssl.SSLContext,
        clock: Clock,
        recorder: Recorder,
    ) -> None:
        key = environment.chat_key.get_secret_value() if environment.chat_key else None
        self._environment = environment
        self._db = db
        self._vault = vault
        self._clock = clock
        self._recorder = recorder
        self._endpoint = Endpoint(environment.chat_url, StaticToken(key), tls, environment.chat_protocol)

    def default(self, tuning: Tuning) -> str | None:
        return tuning.default_model or self._environment.chat_model

    async def aclose(self) -> None:
        await self._endpoint.aclose()

    def why_off(self, session: Session, tuning: Tuning, model: str | None = None) -> str | None:
        """`model` is one that would be asked in place of the usual ones, such as a store's own."""
        return self.why_stopped(session, tuning, model) or (None if self.default(tuning) else NO_MODEL)

    def why_stopped(self, session: Session, tuning: Tuning, model: str | None = None) -> str | None:
        """Why the endpoint may not be asked at all. Models can be listed and checked before one is chosen."""
        if not self._environment.enabled:
            return LOCAL_SWITCH
        return self.why_capped(session, tuning, model) if tuning.models_enabled else KILL_SWITCH

    def why_capped(self, session: Session, tuning: Tuning, model: str | None = None) -> str | None:
        if unpriced := tuning.unpriced(self._environment.chat_model, model):
            return NO_PRICE.format(models=" and ".join(unpriced))
        is_reached = tuning.monthly_cap is not None and self.spending(session, tuning).level is CapLevel.REACHED
        return CAP_REACHED if is_reached else None

    def spending(self, session: Session, tuning: Tuning) -> Spending:
        return spending_of(session, tuning, self._clock())

    def choose(self, feature: Feature, tuning: Tuning, preferred: str | None = None) -> ModelChat:
        """The store's model, then the feature's, then the default."""
        names = preferred, tuning.feature_models.get(feature), self.default(tuning)
        best, *stand_ins = dict.fromkeys(filter(None, names))
        return ModelChat(self._endpoint, best, self._options(tuning), stand_ins=stand_ins)

    def chat(self, model: str, tuning: Tuning) -> ModelChat:
        return ModelChat(self._endpoint, model, self._options(tuning))

    async def offered(self, tuning: Tuning) -> list[str]:
        """Raises `ChatError`."""
        return await self._endpoint.list_models(self._options(tuning))

    def secrets(self, tuning: Tuning) -> list[str]:
        headers = self._options(tuning).extra_headers
        # Short header values, such as "true" or a version, are no secrets, and honest replies hold them.
        return [*self._environment.secrets(), *(value for value in headers.values() if len(value) >= 16)]

    async def once(
        self, feature: Feature, tuning: Tuning, call: Callable[[ModelChat], Awaitable[T]], scope: Scope
    ) -> T:
        """Make a one-shot call to the feature's model. Raises `Unavailable`."""
        if not self.default(tuning):
            raise Unavailable(await asyncio.to_thread(self._why_stopped_now) or NO_MODEL)
        try:
            async with asyncio.timeout(tuning.turn_deadline_seconds):
                return await self.counted(self.choose(feature, tuning), call, feature, scope)
        except TimeoutError:
            message = f"The model did not finish in {tuning.turn_deadline_seconds} seconds."
            raise ModelFailed(ErrorKind.TIMEOUT, message) from None

    async def counted(
        self, chat: ModelChat, call: Callable[[ModelChat], Awaitable[T]], purpose: Purpose, scope: Scope
    ) -> T:
        """Use a model outside a turn, and record its tokens however that ends. Raises `Unavailable`."""

        async def work() -> T:
            return await call(chat)

        try:
            return await self.while_on(work())
        finally:
            await asyncio.to_thread(self._recorder.record_one_shot, scope, purpose, chat.model, chat.usages)

    async def while_on(self, work: Coroutine[Any, Any, T]) -> T:
        """Do work that uses a model, unless or until models are switched off. Raises `Unavailable`."""
        if reason := await asyncio.to_thread(self._why_stopped_now):
            work.close()
            raise Unavailable(reason)
        task = asyncio.ensure_future(work)
        try:
            while not (await asyncio.wait([task], timeout=SWITCH_POLL_SECONDS))[0]:
                if reason := await asyncio.to_thread(self._why_stopped_now):
                    raise Unavailable(reason)
            return task.result()
        except ChatError as error:
            raise ModelFailed(error.kind, str(error)) from None
        finally:
            task.cancel()

    def _why_stopped_now(self) -> str | None:
        with self._db.read() as session:
            return self.why_stopped(session, load_tuning(session))

    def _options(self, tuning: Tuning) -> RequestOptions:
        headers = self._vault.open_all(tuning.extra_headers)
        return RequestOptions(tuning.extra_fields, headers, tuning.read_timeout_seconds)
