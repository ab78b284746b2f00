import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent


def test_the_lock_pins_every_dependency_and_names_no_host():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lock = (ROOT / "requirements.lock").read_text()
    pins = dict(line.split()[0].split("==") for line in lock.splitlines() if not line.startswith("#"))
    wanted = [
        *project["dependencies"],
        *(each for extra in project["optional-dependencies"].values() for each in extra),
    ]
    for each in map(Requirement, wanted):
        if each.name != project["name"]:
            assert pins.get(canonicalize_name(each.name), "0") in each.specifier, f"Run scripts/lock for {each}"
            assert canonicalize_name(each.name) in pins, f"Run scripts/lock for {each}"
    assert "://" not in lock
