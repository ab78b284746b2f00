"""Turns each way that an endpoint fails into an error kind and a message that says what to do."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import httpx

from woo_assist.agent.chat_service import ChatError, ErrorKind
from woo_assist.settings.environment import ChatApi

_MAX_QUOTED = 300
_AUTH = re.compile(
    r"rest_unauthorized|oauth2_invalid_token|rest_forbidden|invalid_api_key|authentication_error"
    r"|api[ _]key[ _](not valid|invalid|expired)|valid api key"  # Gemini answers a bad key with 400.
)
# Gemini words a per-minute limit as "exceeded your current quota" too, so that phrase proves nothing.
_QUOTA = re.compile(
    r"insufficient_quota|woo_mobile_ai_user_rate_limit|credit balance is too low|billing_hard_limit|api usage limits"
)
_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|prompt is too long|input is too long|input token count.*exceeds|max_model_len"
)
_NO_SUCH_MODEL = re.compile(
    r'model_not_found|deploymentnotfound|invalid[ _]model|not a valid model|"model: '
    r"|\bmodels?\b.{0,120}(not found|not exist)"
)
# An error inside a 200 may carry a type and no status.
_STATUS_OF_TYPE = {"rate_limit": 429, "overloaded": 529, "invalid_request": 400}


class Transient(ChatError):
    """A failure that may pass if the request is sent again."""

    def __init__(self, kind: ErrorKind, message: str, retry_after: str = "") -> None:
        super().__init__(kind, message)
        self.retry_after = retry_after


class MalformedCall(Transient):
    """The provider checks calls itself, as Groq and Gemini do. It is the model's slip, and no setting is wrong."""

    def __init__(self) -> None:
        message = "The model kept writing a look-up or a change wrongly. Word the request differently, or try again."
        super().__init__(ErrorKind.INVALID_STREAM, message, retry_after="0")


class NoSuchModel(ChatError):
    pass


class Refused(ChatError):
    """The endpoint did not accept the request, and gave no reason that is known here."""


class Quirk(StrEnum):
    """What only a refusal reveals of a model. The value is how the refusal names it."""

    REFUSES_USAGE_OPTION = "stream_options"  # Mistral
    REFUSES_ENCRYPTED_REASONING = "encrypted content is not supported"  # OpenAI's models that do not reason
    WANTS_REASONING_EVERYWHERE = "reasoning_content"  # DeepSeek, in thinking mode
    REFUSES_TEMPERATURE = "temperature"  # Models that reason
    REFUSES_SCHEMA = "json_schema"  # DeepSeek, and older models of most providers


class QuirkRevealed(ChatError):
    def __init__(self, quirk: Quirk, message: str) -> None:
        super().__init__(ErrorKind.VALIDATION_ERROR, message)
        self.quirk = quirk


def is_error(body: object) -> bool:
    """Whether a frame, or the body of a 200, is an error in one of the providers' envelopes."""
    if isinstance(body, list):
        return bool(body) and is_error(body[0])
    if not isinstance(body, dict):
        return False
    return bool(body.get("error") or body.get("type") == "response.failed" or ("code" in body and "message" in body))


def decode(body: str | bytes | bytearray) -> object:
    """The JSON value, or None if there is none."""
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


def invalid_stream(what: str) -> ChatError:
    advice = "Try again. If it keeps happening, check WOO_ASSIST_CHAT_URL and WOO_ASSIST_CHAT_API."
    return ChatError(ErrorKind.INVALID_STREAM, f"The model's reply {what}. {advice}")


@dataclass(frozen=True)
class Failures:
    """Words the failures of one request."""

    host: str
    api: ChatApi
    secrets: Sequence[str]
    read_timeout: float

    def of_transport(self, error: httpx.HTTPError) -> ChatError:
        # The exception's own text is never quoted: httpx repeats header values in it.
        if isinstance(error, httpx.ReadTimeout | httpx.WriteTimeout | httpx.PoolTimeout):
            return ChatError(
                ErrorKind.TIMEOUT,
                f"The model at {self.host} sent nothing for {self.read_timeout:g} seconds. "
                "Try again, or raise the model's timeout in Settings.",
            )
        if isinstance(error, httpx.DecodingError):
            return invalid_stream("could not be read")
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return ChatError(
                ErrorKind.NETWORK,
                f"The certificate of {self.host} is not trusted. Check WOO_ASSIST_CHAT_URL, "
                "or name your own authority in SSL_CERT_FILE.",
            )
        unreachable = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
        what = "could not be reached" if unreachable else "dropped the connection"
        return Transient(
            ErrorKind.NETWORK,
            f"The model at {self.host} {what}. Check that it is running and that WOO_ASSIST_CHAT_URL is right.",
        )

    def of_body(self, body: object, response: httpx.Response) -> ChatError:
        """For an error status, or for an error that came inside a 200."""
        envelope = _envelope(body)
        words = json.dumps(envelope).lower()
        status = _inner_status(envelope, words) if response.is_success else response.status_code
        said = self._quote(envelope)
        if "tool_use_failed" in words:
            return MalformedCall()
        kind, message = self._classify(status, words, said)
        if kind is ErrorKind.VALIDATION_ERROR:
            if quirk := next((quirk for quirk in Quirk if quirk in words), None):
                return QuirkRevealed(quirk, message)
            if _NO_SUCH_MODEL.search(words):
                return NoSuchModel(kind, message)
        # As OpenAI's and Anthropic's own SDKs do.
        if status == 409 or kind in (ErrorKind.RATE_LIMITED, ErrorKind.SERVER_ERROR, ErrorKind.TIMEOUT):
            return Transient(kind, message, response.headers.get("retry-after", ""))
        return (Refused if kind is ErrorKind.VALIDATION_ERROR else ChatError)(kind, message)

    def _classify(self, status: int, words: str, said: str) -> tuple[ErrorKind, str]:
        if status == 402 or _QUOTA.search(words):
            advice = "Add credit with the provider, or wait until the quota renews."
            return ErrorKind.QUOTA, f"The model's quota is used up.{said} {advice}"
        if status in (401, 403) or _AUTH.search(words):
            # A refusal of the key tends to repeat part of it.
            reason = said if status == 403 else ""
            advice = "Check WOO_ASSIST_CHAT_KEY, and that the key may use this model."
            return ErrorKind.AUTH, f"{self.host} refused the model's key.{reason} {advice}"
        if status == 429:
            return ErrorKind.RATE_LIMITED, f"The model is getting too many requests.{said} Wait a little and try again."
        if status == 413 or _OVERFLOW.search(words):
            advice = "Start a new conversation, keep less history in Settings, or give the model a larger context."
            return ErrorKind.CONTEXT_OVERFLOW, f"The conversation is too long for the model.{said} {advice}"
        if status in (408, 504):
            return ErrorKind.TIMEOUT, f"The model at {self.host} took too long to answer (HTTP {status}). Try again."
        if status >= 500:
            return ErrorKind.SERVER_ERROR, f"The model's endpoint failed (HTTP {status}).{said} Try again in a minute."
        if status in (400, 404, 405, 422):
            advice = _advice_on_refusal(status, words, self.api)
            return ErrorKind.VALIDATION_ERROR, f"The model's endpoint refused the request.{said} {advice}"
        advice = "Set WOO_ASSIST_CHAT_URL to the address that it redirects to." if status < 400 else "Try again."
        return ErrorKind.UNKNOWN, f"{self.host} answered HTTP {status}.{said} {advice}"

    def _quote(self, envelope: dict[str, object]) -> str:
        message = envelope.get("message") or envelope.get("detail")
        if not message:
            return ""
        text = message if isinstance(message, str) else json.dumps(message)
        for secret in self.secrets:
            text = text.replace(secret, "[hidden]")
        text = " ".join(text.encode(errors="replace").decode().split())
        return f" It said: “{text[:_MAX_QUOTED]}{'…' if len(text) > _MAX_QUOTED else ''}”"


def _envelope(body: object) -> dict[str, object]:
    if isinstance(body, list) and body:
        body = body[0]
    if not isinstance(body, dict):
        return {}
    if isinstance(body.get("response"), dict):
        return _envelope({"error": body["response"].get("error")})
    inner = body.get("error")
    if isinstance(inner, dict):
        return inner
    return {"message": inner, **body}


def _inner_status(envelope: dict[str, object], words: str) -> int:
    data = envelope.get("data")
    for status in (data.get("status") if isinstance(data, dict) else None, envelope.get("code")):
        if re.fullmatch(r"[45]\d\d", str(status)):
            return int(str(status))
    return next((status for name, status in _STATUS_OF_TYPE.items() if name in words), 500)


def _advice_on_refusal(status: int, words: str, api: ChatApi) -> str:
    # OpenAI's newest models take tools only through Responses, and refuse the effort "none" that older ones need here.
    if api == "chat" and re.search(r"v1/responses|responses api|reasoning_effort.*\bnone\b", words):
        return "Set WOO_ASSIST_CHAT_API=responses and restart. Remove any reasoning_effort from the extra fields."
    if "not support tools" in words or "tool-call-parser" in words or "--jinja" in words:
        return "Choose a model that can call tools, or turn tool calling on in its server."
    if "tools" in words and re.search(r"array too long|array_above_max_length", words):
        return "An admin can turn some of the store's plugin tools off."
    if status in (404, 405) and not _NO_SUCH_MODEL.search(words):
        return (
            "Check that WOO_ASSIST_CHAT_URL is the base address (it often ends in /v1), and that the endpoint speaks "
            f"the protocol in WOO_ASSIST_CHAT_API, which is now {api}."
        )
    return "Check the model's name and the extra request fields in Settings."
