"""A recorded turn as a trace, in OpenTelemetry's GenAI conventions. Only `tracing.py` imports this, when asked to."""

import logging
import threading
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from urllib.parse import urlsplit

from opentelemetry.context import Context
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter
from opentelemetry.trace import Span, SpanKind, StatusCode, set_span_in_context

from woo_assist.agent.events import Outcome
from woo_assist.clock import to_ms
from woo_assist.settings.environment import Environment
from woo_assist.telemetry.events import Answerer, Kind, TurnFacts
from woo_assist.telemetry.pins import Version
from woo_assist.telemetry.recorder import Entry, TurnSummary

log = logging.getLogger(__name__)

Attributes = Mapping[str, str | int | None]

NAME = "woo-assist"
CLOSING_SECONDS = 2.0
_NS_IN_MS = 1_000_000


class TraceSender:
    """Spans are made once a turn has ended, from what telemetry stores, and sent by the SDK's own thread."""

    def __init__(self, protocol: str, environment: Environment) -> None:
        # It warns of each retry, with the address. A batch that is lost is an error.
        logging.getLogger("opentelemetry.exporter").setLevel(logging.ERROR)
        own = Resource.create({"service.name": NAME, "service.version": version(NAME)})
        # Not the global provider: libraries would add spans of their own to it, with addresses and arguments.
        self._provider = TracerProvider(resource=own.merge(OTELResourceDetector().detect()), shutdown_on_exit=False)
        self._provider.add_span_processor(BatchSpanProcessor(_exporter(protocol)))
        self._tracer = self._provider.get_tracer("woo_assist", version(NAME))
        address = urlsplit(environment.chat_url)
        self._endpoint: Attributes = {
            "gen_ai.provider.name": {"messages": "anthropic", "ollama": "ollama"}.get(
                environment.chat_protocol, "openai"
            ),
            "server.address": address.hostname,
            "server.port": address.port or (443 if address.scheme == "https" else 80),
        }

    def send(self, facts: TurnFacts, summary: TurnSummary, entries: Sequence[Entry], pins: Version) -> None:
        began, scope = to_ms(facts.started_at), facts.scope
        model = facts.model if facts.answerer is Answerer.MODEL else None
        shared: Attributes = {
            "gen_ai.agent.name": NAME,
            "gen_ai.conversation.id": scope.conversation_id,
            "woo_assist.prompt_version": pins.prompt,
            "woo_assist.catalog_version": pins.catalog,
            "woo_assist.stack": pins.stack,
            "woo_assist.extra_tools_version": facts.extra_tools_version,
        }

        def start(operation: str, subject: str | None, parent: Context, at_ms: int, attributes: Attributes) -> Span:
            given = {"gen_ai.operation.name": operation, **shared, **attributes}
            span = self._tracer.start_span(
                f"{operation} {subject}",
                parent,
                SpanKind.CLIENT if operation == "chat" else SpanKind.INTERNAL,
                {name: value for name, value in given.items() if value is not None},
                start_time=(began + at_ms) * _NS_IN_MS,
            )
            if error := attributes.get("error.type"):
                span.set_status(StatusCode.ERROR, str(error))
            return span

        has_ended_well = summary.outcome in (Outcome.COMPLETED, Outcome.STOPPED)
        about_turn: Attributes = {
            "gen_ai.request.model": model,
            "error.type": None if has_ended_well else str(summary.error_kind or summary.outcome),
            "woo_assist.turn_id": scope.turn_id,
            "woo_assist.store": scope.store,
            "woo_assist.source": scope.source.value,
            "woo_assist.answerer": facts.answerer.value,
            "woo_assist.outcome": summary.outcome.value,
            **(_usage(summary) if model and not summary.usage_missing else {}),
        }
        turn = start("invoke_agent", NAME, Context(), 0, about_turn)
        within, length = set_span_in_context(turn, Context()), summary.total_ms or 0
        for entry in entries:
            at, detail = entry.offset_ms or 0, str(entry.detail) if entry.detail else None
            until = at + (entry.duration_ms or 0)
            length = max(length, until)
            if entry.kind is Kind.MODEL_CALL:
                call = {"gen_ai.request.model": model, **self._endpoint, **_usage(entry), "error.type": detail}
                start("chat", model, within, at, call).end((began + until) * _NS_IN_MS)
            elif entry.kind is Kind.TOOL_RESULT:
                step = {"gen_ai.tool.name": entry.tool, "gen_ai.tool.type": "function", "error.type": detail}
                start("execute_tool", entry.tool, within, at, step).end((began + until) * _NS_IN_MS)
            elif entry.kind in (Kind.GUARD, Kind.NUDGE, Kind.OUTPUT_REFUSED):
                turn.add_event(f"woo_assist.{entry.kind}.{detail}", timestamp=(began + at) * _NS_IN_MS)
        turn.end((began + length) * _NS_IN_MS)

    def close(self) -> None:
        """The SDK would wait half a minute for a collector that is down, and takes no shorter limit."""
        sending = threading.Thread(target=self._provider.shutdown, name="woo-assist-traces", daemon=True)
        sending.start()
        sending.join(CLOSING_SECONDS)
        if sending.is_alive():
            log.warning("The collector did not take the last traces in time")


def _exporter(protocol: str) -> SpanExporter:
    if protocol == "grpc":
        from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter as OverGrpc

        return OverGrpc()
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter as OverHttp

    return OverHttp()


def _usage(counted: Entry | TurnSummary) -> Attributes:
    return {
        "gen_ai.usage.input_tokens": counted.prompt_tokens,
        "gen_ai.usage.output_tokens": counted.completion_tokens,
        "gen_ai.usage.cache_read.input_tokens": counted.cached_tokens or None,
        "gen_ai.usage.cache_write.input_tokens": counted.cache_written_tokens or None,
        # Its name until lately, and the one that Phoenix reads.
        "gen_ai.usage.cache_creation.input_tokens": counted.cache_written_tokens or None,
    }
