"""Scores the configured model on model-written, model-labelled messages: `python -m tests.tickets.measure_reading`.

Those in `messages.tsv` were written after version 3 of the prompt was frozen. Do not fit a prompt to them.
"""

import csv
import sys
from datetime import date
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from sqlmodel import select

from woo_assist.console import Console
from woo_assist.db.tables.telemetry import EventRow
from woo_assist.errors import Unavailable
from woo_assist.settings.environment import Environment
from woo_assist.settings.tuning import Tuning
from woo_assist.telemetry.events import NO_STORE
from woo_assist.tickets.reading import read_requests
from woo_assist.woo.orders import Address, LineItem, Order

GOODS = {
    "MUG": "Enamel Camp Mug",
    "LAMP": "Rechargeable Headlamp",
    "TEE-M": "Trail Tee - M",
    "CAP-OLIVE": "Canvas Cap - Olive",
    "STOVE": "Pocket Stove",
    "SOCKS": "Merino Hiking Socks",
    "PACK": "Daypack 22 L",
    "ATLAS": "Trail Atlas (PDF)",
    "COFFEE": "Camp Coffee, monthly",
}
PATIENT = Tuning(read_timeout_seconds=3600, turn_deadline_seconds=3600)


def order_of(skus):
    lines = [
        LineItem.model_validate({"name": GOODS[sku], "sku": sku, "quantity": skus.count(sku), "total": "1"})
        for sku in dict.fromkeys(skus)
    ]
    return Order.model_construct(line_items=lines, shipping=Address(country="US")) if lines else None


def main(path):
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    right = 0
    with TemporaryDirectory() as home, Console(environment=Environment(home=home, database_url=None)) as console:
        services = console.services
        for row in rows:
            order, wanted = order_of(row["ordered"].split()), sorted(row["kinds"].split())
            try:
                read = read_requests(services.models, PATIENT, row["message"], order, date(2026, 3, 2), NO_STORE)
                said = services.background.run(read).reading
                kinds, shown = sorted(each.kind for each in said.requests), said.model_dump_json(exclude_defaults=True)
            except Unavailable as failure:
                kinds, shown = [], str(failure)
            right += kinds == wanted
            print("right" if kinds == wanted else "WRONG", *wanted, row["message"], shown, sep=" | ", flush=True)
        with services.db.read() as session:
            counts = sorted(filter(None, session.exec(select(EventRow.prompt_tokens))))
    print(f"The kinds were exactly right for {right} of {len(rows)}.")
    if counts:
        print(f"The endpoint counted {counts[0]} to {counts[-1]} prompt tokens, with a median of {median(counts):.0f}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("messages.tsv"))
