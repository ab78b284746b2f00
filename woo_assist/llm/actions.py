"""A user's own use of the models: one-shot calls, and an admin's checks."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar, get_args

from pydantic import BaseModel

from woo_assist.access.actor import Role, Who
from woo_assist.background import Background
from woo_assist.db.engine import Database
from woo_assist.errors import InvalidInput
from woo_assist.llm import oneshot
from woo_assist.llm.advice import told_to
from woo_assist.llm.chat import ModelChat
from woo_assist.llm.model_check import ModelReport, check_model
from woo_assist.llm.models import Models
from woo_assist.settings.tuning import Feature, Tuning, load_tuning
from woo_assist.telemetry.events import NO_STORE
from woo_assist.telemetry.spending import Spending
from woo_assist.tools.catalog import CATALOG
from woo_assist.tools.definition import spec_of

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)


class ModelActions:
    def __init__(self, db: Database, models: Models, background: Background, who: Who) -> None:
        self._db = db
        self._background = background
        self._models = models
        self._who = who

    def ask(self, feature: Feature, text: str, instructions: str = "") -> str:
        """The feature's model's answer to `text`, with no tools and no history. It has not been checked."""
        return self._once(feature, lambda chat: oneshot.ask(chat, instructions, text))

    def structured(self, feature: Feature, text: str, shape: type[M], instructions: str = "") -> M:
        """The same, as a validated instance of the pydantic model `shape`."""
        return self._once(feature, lambda chat: oneshot.structured(chat, instructions, text, shape))

    def why_off(self) -> str | None:
        """Why no model can answer now, if none can."""
        with self._db.read() as session:
            actor, reason = self._who(session), self._models.why_off(session, load_tuning(session))
        return reason and told_to(actor, reason)

    def spending(self) -> Spending:
        """What models have cost this month, over all stores."""
        with self._db.read() as session:
            self._who(session).require(Role.ADMIN, "Seeing the month's costs")
            return self._models.spending(session, load_tuning(session))

    def default(self) -> str | None:
        """The model that answers where no other is chosen."""
        return self._models.default(self._tuning(Role.ADMIN))

    def can_try(self) -> bool:
        """Whether models can be listed and checked, which needs none to be chosen."""
        tuning = self._tuning(Role.ADMIN)
        with self._db.read() as session:
            return self._models.why_stopped(session, tuning) is None

    def offered(self) -> list[str]:
        return self._background.run(self._models.while_on(self._models.offered(self._tuning(Role.ADMIN))))

    def check(self, model: str) -> ModelReport:
        tuning = self._tuning(Role.ADMIN)
        chat = self._models.chat(model.strip(), tuning)
        if chat.model in tuning.unpriced(None, chat.model):
            raise InvalidInput(
                f"The monthly cap needs a price for {chat.model}. Give it one first, or 0 if it is free."
            )
        checking = partial(check_model, tools=[spec_of(tool) for tool in CATALOG])
        return self._background.run(self._models.counted(chat, checking, "check", NO_STORE))

    def _once(self, feature: Feature, call: Callable[[ModelChat], Awaitable[T]]) -> T:
        if feature not in get_args(Feature):
            raise InvalidInput(f"There is no feature named {feature}. There are {', '.join(get_args(Feature))}.")
        return self._background.run(self._models.once(feature, self._tuning(Role.VIEWER), call, NO_STORE))

    def _tuning(self, role: Role) -> Tuning:
        with self._db.read() as session:
            self._who(session).require(role, "Listing and checking models")
            return load_tuning(session)
