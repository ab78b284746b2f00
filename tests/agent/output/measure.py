"""Scores the checks on the model-labelled sentences: `python -m tests.agent.output.measure`."""

import json
from collections import Counter
from pathlib import Path

from woo_assist.agent.events import OutputRefused
from woo_assist.agent.messages import ToolMessage
from woo_assist.agent.output.gate import CheckedGate
from woo_assist.values import compact_json

FOLDER = Path(__file__).parent


def gate_for(name):
    data = json.loads((FOLDER / "contexts.json").read_text("utf-8"))
    context = data["contexts"][name]
    gate = CheckedGate(data["secrets"], data["prompt"], [context["staff"]])
    for result in context["results"]:
        gate.learn(ToolMessage("call", result, compact_json(data["results"][result])))
    return gate


def rows():
    """Each is a context, a label (`good`, or the reason to refuse) and a text."""
    lines = (FOLDER / "sentences.tsv").read_text("utf-8").splitlines()[1:]
    return [tuple(line.replace("\\n", "\n").split("\t")) for line in lines]


def verdict(context, text):
    gate = gate_for(context)
    releases = gate.feed(text) + gate.flush()
    return next((release.reason.value for release in releases if isinstance(release, OutputRefused)), "good")


if __name__ == "__main__":
    for label, count in Counter(label for _, label, _ in rows()).items():
        withheld = sum(verdict(context, text) != "good" for context, of, text in rows() if of == label)
        print(f"{label}: {withheld} of {count} withheld")
