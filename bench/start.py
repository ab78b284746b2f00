"""How long a command takes to start, against loading the libraries that no command can do without."""

import resource
import subprocess
import sys

from bench.figures import Figure, Rounds, check
from bench.rig import SHOP, USER, Rig
from bench.served import WOO_ASSIST
from tests.support.team import variables_of
from woo_assist.resources import app_root

ROUNDS = 9


def measure(rig: Rig) -> Rounds:
    def cpu_of(*command: str, printing: str = "") -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        done = subprocess.run(command, env=variables, cwd=app_root(), capture_output=True, text=True)
        check(done.returncode == 0 and printing in done.stdout, done)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    with rig.console() as console:
        [proposal] = console.as_user(USER).chat.ask(SHOP, "/note 1041 Called the customer").proposals
        variables = variables_of(console.services.environment)
    for _ in range(ROUNDS + 1):
        libraries = cpu_of(sys.executable, "-c", "import sqlmodel, httpx, typer")
        listing = cpu_of(*WOO_ASSIST, "proposals", "list", "--as", USER, printing=proposal.id)
        yield [
            Figure("CPU for importing sqlmodel, httpx and typer", libraries),
            Figure("CPU for `woo-assist proposals list`", listing),
            Figure("The command against the imports", listing / libraries, "times", 2),
        ]
