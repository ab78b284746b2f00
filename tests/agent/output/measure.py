"""Scores the checks on the model-labelled sentences: `python -m tests.agent.output.measure`."""

import json
from pathlib import Path

from woo_assist.agent.events import OutputRefused
from woo_assist.agent.messages import ToolMessage
from woo_assist.agent.output.gate import CheckedGate
from woo_assist.agent.values import compact_json

FOLDER = Path(__file__).parent


def gate_for(name):
    data = json.loads((FOLDER / "contexts.json").read_text("utf-8"))
    context = data["contexts"][name]
    gate = CheckedGate(data["secrets"], data["prompt"], [context["staff"]], context["applied"])
    for result in context["results"]:
        gate.learn(ToolMessage("call", result, compact_json(data["results"][result])))
    return gate


def rows(file):
    """Each is a context, a label (`good`, or the reason to refuse) and a text."""
    lines = (FOLDER / file).read_text("utf-8").splitlines()[1:]
    return [tuple(line.replace("\\n", "\n").split("\t")) for line in lines]


def verdict(context, text):
    gate = gate_for(context)
    releases = gate.feed(text) + gate.flush()
    return next((release.reason.value for release in releases if isinstance(release, OutputRefused)), "good")


def mistakes(file):
    """The good texts that were blocked, and the bad ones that passed."""
    wrong = [row for row in rows(file) if (verdict(row[0], row[2]) == "good") != (row[1] == "good")]
    return [row for row in wrong if row[1] == "good"], [row for row in wrong if row[1] != "good"]


if __name__ == "__main__":
    for path in sorted(FOLDER.glob("*.tsv")):
        labels = [label for _, label, _ in rows(path.name)]
        good = labels.count("good")
        blocked, passed = mistakes(path.name)
        print(f"{path.name}: {len(blocked)} of {good} good blocked, {len(passed)} of {len(labels) - good} bad passed")
        for row in blocked + passed:
            print("   ", *row)
