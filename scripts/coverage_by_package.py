"""Prints SlipCover's JSON report as a line for each package, then the files with the most lines that no test ran."""

import json
import sys
from collections import Counter
from pathlib import Path


def main(report: Path) -> None:
    files = json.loads(report.read_text(encoding="utf-8"))["files"]
    run: Counter[str] = Counter()
    missed: Counter[str] = Counter()
    for name, file in sorted(files.items()):
        for package in (Path(name).parts[1] if len(Path(name).parts) > 2 else "(top level)", "total"):
            run[package] += len(file["executed_lines"])
            missed[package] += len(file["missing_lines"])
    print(f"\nLines run by the tests' own processes. Each file's missed lines are in {report}.")
    for package in sorted(run, key=lambda name: name == "total"):
        lines = run[package] + missed[package]
        print(f"  {package:<14} {run[package] / lines:6.1%} of {lines:,}")
    print("Most missed:")
    for name, count in Counter({name: len(file["missing_lines"]) for name, file in files.items()}).most_common(10):
        print(f"  {count:4} {name}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
