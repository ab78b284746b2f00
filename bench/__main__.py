"""Runs the rows that are named, or all of them, and prints a Markdown table."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from bench import cpu, growth, limits, staff, telemetry, waiting
from bench.figures import Figure, ms, table
from bench.rig import Rig
from bench.servers import start_servers


def _telemetry(_: Rig) -> list[Figure]:
    return [Figure(f"Telemetry over 1,000,000 events: {what}", ms(took)) for what, took in telemetry.measure().items()]


ROWS = {
    "cpu": cpu.measure,
    "batch": waiting.batch,
    "command": staff.command,
    "crowd": waiting.crowd,
    "data": growth.data,
    "memory": growth.memory,
    "sessions": staff.sessions,
    "team": staff.team,
    "limits": limits.measure,
    "telemetry": _telemetry,
}


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    parser.add_argument("rows", nargs="*", type=str.lower, metavar="ROW", help=", ".join(ROWS))
    names = parser.parse_args().rows or list(ROWS)
    if unknown := [name for name in names if name not in ROWS]:
        parser.error(f"there is no row named {unknown[0]}. The rows are {', '.join(ROWS)}.")
    # Nothing may reach the developer's own database, model or proxy.
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or (name.startswith(("WOO_ASSIST_", "OPENAI_")) and "_TEST_" not in name):
            del os.environ[name]

    figures = []
    with tempfile.TemporaryDirectory() as folder, start_servers(Path(folder)) as servers:
        for name in names:
            start = time.perf_counter()
            figures += ROWS[name](Rig(Path(folder), *servers))
            print(f"{name}: {time.perf_counter() - start:.0f} s", file=sys.stderr)
    print(table(figures))


main()
