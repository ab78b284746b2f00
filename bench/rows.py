"""The rows by name. Each is imported in a process of its own, so that none inherits another's heap."""

from pkgutil import resolve_name

from bench.figures import Figure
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
    "attention": "bench.attention:measure",
    "finding": "bench.finding:cost",
    "hanging": "bench.finding:hanging",
    "limits": "bench.limits:measure",
    "telemetry": "bench.telemetry:measure",
}


def run_row(name: str, rig: Rig) -> list[Figure]:
    return resolve_name(ROWS[name])(rig)
