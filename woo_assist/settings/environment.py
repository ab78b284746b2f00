"""Addresses and keys, from `WOO_ASSIST_*` variables and from `.env`."""

from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict
from sqlalchemy import URL

from woo_assist.errors import CannotStart


def _web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("it must be an address that starts with http:// or https://")
    return url


def _lower(typed: object) -> object:
    return typed.lower() if isinstance(typed, str) else typed


WebAddress = Annotated[str, AfterValidator(_web_address)]
ChatApi = Literal["chat", "responses", "messages", "ollama"]


class Environment(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="WOO_ASSIST_", env_file=".env", env_file_encoding="utf-8-sig", env_ignore_empty=True, extra="ignore"
    )

    home: Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())] = Field(
        default_factory=lambda: user_data_path("woo-assist", appauthor=False),
        description="Folder for the SQLite file, the key file and the demo store's data. Default: your data folder.",
    )
    database_url: SecretStr | None = Field(None, description="A PostgreSQL URL, in place of SQLite.")
    secret_key: SecretStr | None = Field(None, description="Encrypts store credentials. Default: a generated key file.")
    chat_model: str | None = Field(None, description="The default model, unless one is chosen in Settings.")
    chat_url: WebAddress = Field(
        "http://127.0.0.1:11434/v1", description="The model's base URL. The default is a local Ollama's."
    )
    chat_api: Annotated[ChatApi | None, BeforeValidator(_lower)] = Field(
        None,
        description="The model's protocol: `chat` (chat completions), `responses`, `messages` or `ollama`. "
        "Default: `chat` if the address is set, else `ollama`.",
    )
    chat_key: SecretStr | None = Field(None, description="The model's key.")
    enabled: bool = Field(True, description="The local switch: `false` stops every use of a model in this process.")
    public_url: WebAddress | None = Field(None, description="The address at which staff open the console.")
    webhook_url: WebAddress | None = Field(
        None, repr=False, description="A Slack, Teams or Discord webhook that announces waiting reviews and trouble."
    )
    oidc_issuer: WebAddress | None = Field(None, description="An OpenID Connect provider, for single sign-on.")
    oidc_client_id: str | None = Field(None, description="The console's client id at that provider.")
    oidc_client_secret: SecretStr | None = Field(None, description="The console's client secret at that provider.")

    @model_validator(mode="before")
    @classmethod
    def _trimmed(cls, given: dict[str, Any]) -> dict[str, Any]:
        trimmed = {name: value.strip() if isinstance(value, str) else value for name, value in given.items()}
        return {name: value for name, value in trimmed.items() if value != ""}

    @property
    def chat_protocol(self) -> ChatApi:
        return self.chat_api or ("chat" if "chat_url" in self.model_fields_set else "ollama")

    @property
    def database(self) -> str | URL:
        if self.database_url:
            return self.database_url.get_secret_value()
        return URL.create("sqlite", database=str(self.sqlite_file))

    @property
    def sqlite_file(self) -> Path:
        return self.home / "woo-assist.sqlite"

    def make_home(self) -> None:
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise CannotStart(f"The folder {self.home} cannot be used: {error.strerror}.") from None

    def secrets(self) -> list[str]:
        """What a reply must never hold."""
        keys = [value.get_secret_value() for _, value in self if isinstance(value, SecretStr)]
        return [*keys, self.webhook_url] if self.webhook_url else keys


def load_environment() -> Environment:
    try:
        return Environment()
    except ValidationError as error:
        problems = (
            f"WOO_ASSIST_{str(problem['loc'][0]).upper()}: {problem['msg'].removeprefix('Value error, ')}."
            for problem in error.errors()
        )
        raise CannotStart(" ".join(problems)) from None
    except UnicodeDecodeError:
        raise CannotStart("The .env file is not UTF-8 text. Save it again as UTF-8.") from None
