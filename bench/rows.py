"""The rows by name. Each is imported in a process of its own, so that none inherits another's heap."""

from pkgutil import resolve_name

from bench.figures import Figure, ms
from bench.rig import Rig

ROWS = {
    "cpu": "bench.cpu:measure",
    "batch": "bench.waiting:batch",
    "command": "bench.staff:command",
    "crowd": "bench.waiting:crowd",
    "data": "bench.growth:data",
    "memory": "bench.growth:memory",
    "sessions": "bench.staff:sessions",
    "team": "bench.staff:team",
    "limits": "bench.limits:measure",
    "telemetry": "bench.rows:telemetry",
}


def run_row(name: str, rig: Rig) -> list[Figure]:
    return resolve_name(ROWS[name])(rig)


def telemetry(_: Rig) -> list[Figure]:
    seconds = resolve_name("bench.telemetry:measure")()
    return [Figure(f"Telemetry's queries over 1,000,000 events: {what}", ms(took)) for what, took in seconds.items()]
