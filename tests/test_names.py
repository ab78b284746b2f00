import ast
from collections import Counter
from pathlib import Path

import pytest

import woo_assist
from woo_assist.shop import status, subscriptions
from woo_assist.woo.orders import CORE_STATUSES, DRAFT_STATUSES

SOURCE = Path(woo_assist.__file__).parent


def test_a_class_name_means_one_thing():
    modules = [ast.parse(path.read_bytes()) for path in SOURCE.rglob("*.py")]
    names = Counter(
        node.name.lstrip("_") for module in modules for node in module.body if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []


def compared_statuses(source):
    """The lines on which an order's or a subscription's status is compared with a name."""
    # Proposals, refund requests and replies have states of these names too.
    shared = {"pending", "failed", "refunded", "cancelled", "active"}
    literals = {*CORE_STATUSES, *DRAFT_STATUSES, "pending-cancel", "active"} - {"draft"}
    constants = {
        name
        for module in (status, subscriptions)
        for name, value in vars(module).items()
        if name.isupper() and isinstance(value, str)
    }
    constants |= {"CORE_STATUSES", "DRAFT_STATUSES"}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Compare):
            parts = [node]
        elif isinstance(node, ast.Match):
            parts = [node.subject, *(case.pattern for case in node.cases)]
        else:
            continue
        inner = [each for part in parts for each in ast.walk(part)]
        named = {each.value for each in inner if isinstance(each, ast.Constant)} & literals
        if (
            named - shared
            or (named and any("status" in ast.unparse(part) for part in parts))
            or any(isinstance(each, ast.Name) and each.id in constants for each in inner)
        ):
            yield node.lineno


@pytest.mark.parametrize(
    "source",
    ['x == "on-hold"', 'order.status in ("failed",)', "x != COMPLETED", 'match x.status:\n case "pending": ...'],
)
def test_a_comparison_of_statuses_is_noticed(source):
    assert list(compared_statuses(source)) == [1]


def test_statuses_are_compared_only_in_shop():
    """The demo store is a store. `woo` is below `shop`, and says only that a draft or a trashed record is no order."""
    found = [
        f"{path.relative_to(SOURCE)}: {lines[number - 1].strip()}"
        for path in SOURCE.rglob("*.py")
        if path.relative_to(SOURCE).parts[0] not in ("shop", "demo")
        for lines in [path.read_text(encoding="utf-8").splitlines()]
        for number in compared_statuses("\n".join(lines))
    ]
    assert found == ['woo/orders.py: return self.status != "trash" and self.status not in DRAFT_STATUSES']
