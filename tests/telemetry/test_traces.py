"""Turns reach an OTLP collector, with nothing that anyone wrote, and no collector can hold up a turn."""

import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from unittest.mock import patch

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from tests.support.endpoint import ScriptedEndpoint, call, calls, fail, say
from tests.support.forks import Fork
from tests.support.serving import serving
from tests.support.team import variables_of
from woo_assist.console import Console


class Collector(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.asked.append((self.path, self.headers["authorization"]))
        self.server.exports.append(ExportTraceServiceRequest.FromString(body))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def traces_allowed(environment, monkeypatch):
    monkeypatch.delenv("OTEL_SDK_DISABLED")


@pytest.fixture
def collector():
    with serving(HTTPServer(("127.0.0.1", 0), Collector)) as server:
        server.asked, server.exports, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        yield server


@pytest.fixture
def started_with(console, environment, monkeypatch):
    """Another console on the installation, with these lines in `.env`."""
    monkeypatch.setattr("woo_assist.telemetry.spans.CLOSING_SECONDS", 60)

    def start(*lines, **settings):
        Path(".env").write_text("\n".join(lines))
        return Console(environment=environment.model_copy(update=settings))

    with patch.dict(os.environ):
        yield start


def spans_of(exports):
    scopes = [scope for export in exports for resource in export.resource_spans for scope in resource.scope_spans]
    return sorted((span for scope in scopes for span in scope.spans), key=lambda span: bool(span.parent_span_id))


def attributes(holder):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in holder.attributes}


def test_a_turn_is_one_trace_with_times_tokens_and_versions_and_no_text(started_with, collector):
    usage = {"prompt_tokens": 9000, "completion_tokens": 20, "prompt_tokens_details": {"cached_tokens": 600}}
    wanted = call("orders_get", order="1042"), call("zelda_private", email="zelda@example.com")
    lines = f"OTEL_EXPORTER_OTLP_ENDPOINT={collector.url}", "OTEL_EXPORTER_OTLP_HEADERS=authorization=Bearer%20abc"
    with ScriptedEndpoint(models=("small",)) as endpoint:
        endpoint.script(calls(*wanted, usage=usage), say("Tell Zelda to wait.", usage=usage))
        with started_with(*lines, chat_model="small", chat_url=endpoint.url) as console:
            before = time.time_ns()
            turn = console.as_user().chat.ask("demo", "Where is order 1042 of zelda@example.com?")
            after, pins = time.time_ns(), console.services.recorder.version

    root, *children = spans_of(collector.exports)
    assert set(collector.asked) == {("/v1/traces", "Bearer abc")}
    assert attributes(collector.exports[0].resource_spans[0].resource)["service.name"] == "woo-assist"
    assert (root.name, root.status.code) == ("invoke_agent woo-assist", Status.STATUS_CODE_UNSET)
    assert attributes(root) == {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": "woo-assist",
        "gen_ai.conversation.id": turn.conversation_id,
        "gen_ai.request.model": "small",
        "gen_ai.usage.input_tokens": 18_000,
        "gen_ai.usage.output_tokens": 40,
        "gen_ai.usage.cache_read.input_tokens": 1200,
        "woo_assist.prompt_version": pins.prompt,
        "woo_assist.catalog_version": pins.catalog,
        "woo_assist.stack": pins.stack,
        "woo_assist.turn_id": turn.id,
        "woo_assist.store": "demo",
        "woo_assist.source": "staff",
        "woo_assist.answerer": "model",
        "woo_assist.outcome": "completed",
    }
    assert "woo_assist.guard.unknown_tool" in [event.name for event in root.events]
    assert sorted((span.name, span.kind, attributes(span).get("error.type")) for span in children) == [
        ("chat small", Span.SPAN_KIND_CLIENT, None),
        ("chat small", Span.SPAN_KIND_CLIENT, None),
        ("execute_tool orders_get", Span.SPAN_KIND_INTERNAL, None),
        ("execute_tool unknown", Span.SPAN_KIND_INTERNAL, "unknown_tool"),
    ]
    assert {(span.trace_id, span.parent_span_id) for span in children} == {(root.trace_id, root.span_id)}
    asking, reading, answering = (span for span in children if "unknown" not in span.name)
    assert attributes(asking).items() >= {("gen_ai.provider.name", "openai"), ("gen_ai.usage.input_tokens", 9000)}
    inner = [at for span in (asking, reading, answering) for at in (span.start_time_unix_nano, span.end_time_unix_nano)]
    times = [before - 10**6, root.start_time_unix_nano, *inner, root.end_time_unix_nano, after]
    assert times == sorted(times)
    assert reading.end_time_unix_nano > reading.start_time_unix_nano
    texts = " ".join(str(value) for span in (root, *children) for value in attributes(span).values())
    assert "zelda" not in str(collector.exports).lower()
    assert "1042" not in texts.split()


def test_a_failed_turn_has_its_error_type_and_claims_no_tokens(started_with, collector):
    lines = (
        "OTEL_EXPORTER_OTLP_ENDPOINT=not used",
        f"otel_exporter_otlp_traces_endpoint = ' {collector.url}/own '",
        "OTEL_EXPORTER_OTLP_PROTOCOL=",
        "OTEL_SERVICE_NAME=support",
    )
    with ScriptedEndpoint(models=("small",)) as endpoint:
        endpoint.script(fail(401, {"error": {"message": "No key for Zelda"}}))
        with started_with(*lines, chat_model="small", chat_url=endpoint.url) as console:
            console.as_user().chat.ask("demo", "Hello")
    spans = spans_of(collector.exports)
    assert [(attributes(span)["error.type"], span.status.code) for span in spans] == [
        ("auth", Status.STATUS_CODE_ERROR)
    ] * 2
    assert collector.asked == [("/own", None)]
    assert attributes(collector.exports[0].resource_spans[0].resource)["service.name"] == "support"
    assert not any(word in str(collector.exports) for word in ("Zelda", "gen_ai.usage"))


@pytest.mark.sqlite_is_enough
def test_a_command_is_traced_over_grpc(started_with):
    import grpc
    from opentelemetry.proto.collector.trace.v1 import trace_service_pb2_grpc as service

    exports = []

    class Receiver(service.TraceServiceServicer):
        def Export(self, request, _):
            exports.append(request)
            return ExportTraceServiceResponse()

    server = grpc.server(ThreadPoolExecutor(1))
    service.add_TraceServiceServicer_to_server(Receiver(), server)
    endpoint = f"OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    with started_with(endpoint, "OTEL_EXPORTER_OTLP_PROTOCOL=gRPC") as console:
        console.as_user().chat.ask("demo", "/order 1042")
    server.stop(None).wait()
    assert [span.name for span in spans_of(exports)][:2] == ["invoke_agent woo-assist", "execute_tool orders_get"]


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        ("OTEL_SDK_DISABLED=True", None),
        ("OTEL_TRACES_EXPORTER=none", None),
        ("OTEL_EXPORTER_OTLP_PROTOCOL=thrift", "OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf or grpc."),
        ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=127.0.0.1:1", "TRACES_ENDPOINT must be an address that starts with http"),
        ("OTEL_EXPORTER_OTLP_HEADERS=Authorization: Bearer hush", "HEADERS must be written as name=value"),
        ("OTEL_EXPORTER_OTLP_HEADERS=Authorization: Basic hush==", "HEADERS must be written as name=value"),
    ],
)
def test_traces_that_are_off_or_set_wrongly_stop_nothing(started_with, collector, caplog, line, warning):
    with started_with(f"OTEL_EXPORTER_OTLP_ENDPOINT={collector.url}", line) as console:
        assert console.as_user().chat.ask("demo", "/help").outcome == "completed"
    assert collector.asked == []
    assert warning in caplog.text if warning else "WARNING" not in caplog.text and "ERROR" not in caplog.text
    assert "hush" not in caplog.text


def test_a_collector_that_hangs_holds_up_neither_turns_nor_closing(started_with, monkeypatch, caplog):
    monkeypatch.setattr("woo_assist.telemetry.spans.CLOSING_SECONDS", 0.01)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        endpoint = f"OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:{silent.getsockname()[1]}"
        with started_with(endpoint, "OTEL_BSP_SCHEDULE_DELAY=1", "OTEL_EXPORTER_OTLP_TIMEOUT=3") as console:
            console.as_user().chat.ask("demo", "/help")
            held, _ = silent.accept()
            assert console.as_user().chat.ask("demo", "/help").outcome == "completed"
        held.close()
    assert "did not take the last traces" in caplog.text


@pytest.mark.sqlite_is_enough
def test_nothing_is_imported_until_asked_for_and_a_missing_extra_is_named(console, environment):
    program = """
import os, sys
from woo_assist import Console
with Console() as console:
    console.as_user().chat.ask("demo", "/help")
assert not [name for name in sys.modules if name.startswith(("opentelemetry.sdk", "opentelemetry.exporter", "grpc"))]
sys.modules["opentelemetry.sdk"] = None
os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"] = "http://127.0.0.1:1"
with Console() as console:
    print(console.as_user().chat.ask("demo", "/help").outcome)
"""
    with Fork("-c", program, env=variables_of(environment), cwd=Path.cwd()) as run:
        assert (run.wait(), run.output) == (0, "completed\n"), run.errors
        assert "`otel` extra is not installed" in run.errors
