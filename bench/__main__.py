"""Runs the rows that are named, or all of them, and prints a Markdown table as they finish."""

import argparse
import os
import sys
import tempfile
import time
import traceback
from contextlib import ExitStack
from pathlib import Path

from bench.figures import head, line, medians
from bench.rows import CHECKOUT, ROWS, RowProcess, export
from bench.servers import start_servers


def main() -> int:
    """Gives 1 if a row's work did not happen. A missed target is in the table, and is no failure."""
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    parser.add_argument("rows", nargs="*", type=str.lower, metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--against", metavar="COMMIT", help="run the rows on this commit too, in turns")
    arguments = parser.parse_args()
    names = arguments.rows or [name for name in ROWS if name != "store" or "WOO_CONTRACT_URL" in os.environ]
    if unknown := [name for name in names if name not in ROWS]:
        parser.error(f"there is no row named {unknown[0]}. The rows are {', '.join(ROWS)}.")
    # Nothing may reach the developer's own database, model, collector or proxy.
    for name in list(os.environ):
        is_setting = name.startswith(("WOO_ASSIST_", "OPENAI_", "OTEL_")) and "_TEST_" not in name
        if is_setting or name.upper().endswith("_PROXY"):
            del os.environ[name]
    os.environ["OTEL_SDK_DISABLED"] = "true"  # The checkout's `.env` may name a collector too.

    status = 0
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        trees = [CHECKOUT, scratch / "other"] if arguments.against else [CHECKOUT]
        if arguments.against and not export(arguments.against, trees[1]):
            parser.error(f"git has no commit {arguments.against}. In a shallow clone, fetch the history first.")
        folders = {tree: Path(tempfile.mkdtemp(dir=scratch)) for tree in trees}
        rigs = {tree: (folder, *stack.enter_context(start_servers(folder))) for tree, folder in folders.items()}
        print(head(arguments.against), flush=True)
        for name in names:
            start = time.perf_counter()
            try:
                lines = measure(name, rigs)
            except Exception:
                traceback.print_exc()
                lines, status = [f"| `{name}` | Failed | | **No** |"], 1
            print(*lines, sep="\n", flush=True)
            print(f"{name}: {time.perf_counter() - start:.0f} s", file=sys.stderr)
    return status


def measure(name: str, rigs: dict[Path, tuple[object, ...]]) -> list[str]:
    """The versions set up side by side, and then take turns at the rounds."""
    with ExitStack() as stack:
        rounds = {stack.enter_context(RowProcess(name, tree, rig)): [] for tree, rig in rigs.items()}
        for setting_up in [process.next_round() for process in rounds]:
            setting_up.result()
        order = list(rounds)
        while any(taken := [process.next_round().result() for process in order]):
            for process, figures in zip(order, taken, strict=True):
                rounds[process].append(figures)
            order.reverse()
    now, *other = map(medians, rounds.values())
    return [line(figure, other[0].get(work) if other else None) for work, figure in now.items()]


if __name__ == "__main__":
    sys.exit(main())
