"""The rows by name, each run for one version in a process of its own. Nothing of the product is imported here."""

import os
import pickle
import sys
import tarfile
from concurrent.futures import Future, ProcessPoolExecutor
from io import BytesIO
from multiprocessing import get_context
from pathlib import Path
from pkgutil import resolve_name
from subprocess import run

from bench.figures import Figure, Rounds, check

CHECKOUT = Path(__file__).parent.parent

ROWS = {
    "cpu": "bench.cpu:measure",
    "message": "bench.staff:message",
    "team": "bench.staff:team",
    "card": "bench.staff:card",
    "ticket": "bench.tickets:pasted",
    "next": "bench.tickets:next_ticket",
    "inbox": "bench.tickets:growth",
    "mail": "bench.mail:backlog",
    "start": "bench.start:measure",
    "data": "bench.growth:data",
    "features": "bench.features:measure",
    "memory": "bench.growth:memory",
    "attention": "bench.attention:measure",
    "finding": "bench.finding:cost",
    "hanging": "bench.finding:hanging",
    "limits": "bench.limits:measure",
    "telemetry": "bench.telemetry:measure",
    "store": "bench.real_store:measure",
}

_rounds: Rounds


def export(commit: str, folder: Path) -> bool:
    """All but its own benchmark. False if git does not have it, as in a shallow clone."""
    archive = run(["git", "archive", commit, "--", ".", ":!bench"], cwd=CHECKOUT, capture_output=True)
    if archive.returncode == 0:
        with tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
    return archive.returncode == 0


class RowProcess(ProcessPoolExecutor):
    """Today's row, on the product and the test support that are in `tree`."""

    def __init__(self, name: str, tree: Path, rig: tuple[object, ...]) -> None:
        # Unpickling imports the product, so it has to wait until the path is set.
        super().__init__(1, get_context("spawn"), _begin, (name, tree, pickle.dumps(rig)))

    def next_round(self) -> Future[list[Figure] | None]:
        """None after the last."""
        return self.submit(_next_round)

    def __exit__(self, *failure: object) -> None:
        """A row that is cut short stops its servers too."""
        self.submit(_end).result()
        super().__exit__(*failure)


def _begin(name: str, tree: Path, rig: bytes) -> None:
    global _rounds
    sys.path.insert(0, str(tree))
    os.environ["PYTHONPATH"] = str(tree)  # For the servers that the row starts.
    check(resolve_name("woo_assist.resources:app_root")() == tree, f"the product is not the one in {tree}")
    _rounds = resolve_name(ROWS[name])(resolve_name("bench.rig:Rig")(*pickle.loads(rig)))


def _next_round() -> list[Figure] | None:
    return next(_rounds, None)


def _end() -> None:
    _rounds.close()
