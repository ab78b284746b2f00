"""Runs the rows that are named, or all of them, and prints a Markdown table."""

import argparse
import os
import sys
import tempfile
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from bench.figures import Figure, table
from bench.rig import Rig
from bench.rows import ROWS, run_row
from bench.servers import start_servers


def main() -> int:
    """Gives 1 if a row's work did not happen. A missed target is in the table, and is no failure."""
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    parser.add_argument("rows", nargs="*", type=str.lower, metavar="ROW", help=", ".join(ROWS))
    names = parser.parse_args().rows or list(ROWS)
    if unknown := [name for name in names if name not in ROWS]:
        parser.error(f"there is no row named {unknown[0]}. The rows are {', '.join(ROWS)}.")
    # Nothing may reach the developer's own database, model or proxy.
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or (name.startswith(("WOO_ASSIST_", "OPENAI_")) and "_TEST_" not in name):
            del os.environ[name]

    figures, status = [], 0
    with tempfile.TemporaryDirectory() as folder, start_servers(Path(folder)) as servers:
        for name in names:
            start = time.perf_counter()
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                row = process.submit(run_row, name, Rig(Path(folder), *servers))
            if failure := row.exception():
                traceback.print_exception(failure)
                status = 1
            figures += [Figure(name, "Failed", holds=False)] if failure else row.result()
            print(f"{name}: {time.perf_counter() - start:.0f} s", file=sys.stderr)
    print(table(figures))
    return status


if __name__ == "__main__":
    sys.exit(main())
