"""Which model answers, whether one may, and one-shot calls to it."""

import asyncio
import ssl
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, TypeVar

from woo_assist.agent.chat_service import ChatError
from woo_assist.agent.protocols import ChatService
from woo_assist.clock import Clock
from woo_assist.db.engine import Database
from woo_assist.errors import Unavailable
from woo_assist.llm.completions import CompletionsChat
from woo_assist.llm.endpoint import Endpoint, RequestOptions, StaticToken
from woo_assist.settings.environment import Environment
from woo_assist.settings.tuning import Feature, Tuning, load_tuning
from woo_assist.settings.vault import Vault

T = TypeVar("T")

NO_MODEL = (
    "No model is connected, so only commands work. Whoever runs the console can connect one: set WOO_ASSIST_CHAT_MODEL "
    "(and for a hosted model WOO_ASSIST_CHAT_URL and WOO_ASSIST_CHAT_KEY) in the environment or in .env, and restart."
)
LOCAL_SWITCH = "Models are switched off on this server (WOO_ASSIST_ENABLED), so only commands work."
KILL_SWITCH = "An admin has switched models off in Settings, so only commands work."
SWITCH_POLL_SECONDS = 0.5
_LISTING_LIFE = timedelta(minutes=5)


@dataclass(frozen=True)
class ChosenModel:
    model: str
    chat: CompletionsChat
    fell_back: bool
    """The endpoint does not offer the model that was asked for."""


class Models:
    def __init__(self, environment: Environment, db: Database, vault: Vault, tls: ssl.SSLContext, clock: Clock) -> None:
        key = environment.chat_key.get_secret_value() if environment.chat_key else None
        self._environment = environment
        self._db = db
        self._vault = vault
        self._clock = clock
        self._endpoint = Endpoint(environment.chat_url, StaticToken(key), tls)
        self._listing: tuple[datetime, list[str]] | None = None

    @property
    def default(self) -> str | None:
        return self._environment.chat_model

    async def aclose(self) -> None:
        await self._endpoint.aclose()

    def why_off(self, tuning: Tuning) -> str | None:
        if not self._environment.enabled:
            return LOCAL_SWITCH
        if not tuning.models_enabled:
            return KILL_SWITCH
        return None if self._environment.chat_model else NO_MODEL

    def candidates(self, feature: Feature, tuning: Tuning, preferred: str | None = None) -> list[str]:
        """The store's model, the feature's and the default, best first."""
        names = preferred, tuning.feature_models.get(feature), self._environment.chat_model
        return list(dict.fromkeys(filter(None, names)))

    async def choose(self, feature: Feature, tuning: Tuning, preferred: str | None = None) -> ChosenModel:
        *wishes, default = candidates = self.candidates(feature, tuning, preferred)
        listed = await self._listed(tuning) if wishes else []
        # An endpoint that lists nothing may still serve the model. Ollama lists "name" as "name:latest".
        model = next((name for name in wishes if not listed or {name, f"{name}:latest"} & set(listed)), default)
        return ChosenModel(model, self.chat(model, tuning), model != candidates[0])

    def chat(self, model: str, tuning: Tuning) -> CompletionsChat:
        return CompletionsChat(self._endpoint, model, self._options(tuning))

    async def offered(self, tuning: Tuning) -> list[str]:
        """Raises `ChatError`."""
        self._listing = self._clock(), await self._endpoint.list_models(self._options(tuning))
        return self._listing[1]

    def secrets(self, tuning: Tuning) -> list[str]:
        headers = self._options(tuning).extra_headers
        # Short header values, such as "true" or a version, are no secrets, and honest replies hold them.
        return [*self._environment.secrets(), *(value for value in headers.values() if len(value) >= 16)]

    async def once(self, feature: Feature, tuning: Tuning, call: Callable[[ChatService], Awaitable[T]]) -> T:
        """Make a one-shot call to the feature's model. Raises `Unavailable`."""

        async def work() -> T:
            return await call((await self.choose(feature, tuning)).chat)

        return await self.while_on(work())

    async def while_on(self, work: Coroutine[Any, Any, T]) -> T:
        """Do work that uses a model, unless or until models are switched off. Raises `Unavailable`."""
        if reason := await asyncio.to_thread(self._why_off_now):
            work.close()
            raise Unavailable(reason)
        task = asyncio.ensure_future(work)
        try:
            while not (await asyncio.wait([task], timeout=SWITCH_POLL_SECONDS))[0]:
                if reason := await asyncio.to_thread(self._why_off_now):
                    raise Unavailable(reason)
            return task.result()
        except ChatError as error:
            raise Unavailable(str(error)) from None
        finally:
            task.cancel()

    def _why_off_now(self) -> str | None:
        with self._db.read() as session:
            return self.why_off(load_tuning(session))

    async def _listed(self, tuning: Tuning) -> list[str]:
        if self._listing is None or self._clock() - self._listing[0] > _LISTING_LIFE:
            try:
                return await self.offered(tuning)
            except ChatError:
                self._listing = self._clock(), []
        return self._listing[1]

    def _options(self, tuning: Tuning) -> RequestOptions:
        headers = self._vault.open_all(tuning.extra_headers)
        return RequestOptions(tuning.extra_fields, headers, tuning.read_timeout_seconds)
