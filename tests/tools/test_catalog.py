"""A tool declares all of its parts, and every other list is derived from the catalog."""

import ast
import inspect
import re
from pathlib import Path

import pytest

import woo_assist
from woo_assist.settings.tuning import WriteRule
from woo_assist.shop.effects import coupons
from woo_assist.tools.catalog import CATALOG, check_catalog, forms_of, write_rule
from woo_assist.tools.coupons import update
from woo_assist.tools.definition import BuiltinTools, WriteDefinition, spec_of
from woo_assist.tools.orders.notes import OrderNotesAdd
from woo_assist.tools.orders.resend import EmailResending
from woo_assist.values import compact_json

PARTS = "__doc__", "tool", "title", "default_rule", "operations", "graded", "commands", "forms", "doing", "plan"


@pytest.mark.parametrize("lacking", PARTS)
def test_a_write_that_lacks_a_part_fails_when_the_catalog_is_built(lacking):
    parts = {part: vars(OrderNotesAdd)[part] for part in PARTS if part != lacking}
    with pytest.raises(TypeError, match=rf"Incomplete does not declare: {lacking}\.$"):
        check_catalog([type("Incomplete", (WriteDefinition,), {"__module__": __name__, **parts})])


@pytest.mark.parametrize(
    ("hollow", "refusal"),
    [({"operations": {}}, "does not declare: operations"), ({"graded": {"review": ()}}, "cannot read a whole review")],
)
def test_a_write_that_could_not_be_applied_or_compared_fails_when_the_catalog_is_built(hollow, refusal):
    with pytest.raises(TypeError, match=refusal):
        check_catalog([type("Hollow", (OrderNotesAdd,), {"__module__": __name__, "__doc__": "Notes.", **hollow})])


def test_a_name_that_is_taken_fails_when_the_catalog_is_built():
    class Copy(OrderNotesAdd):
        """Notes."""

        operations = dict.fromkeys(OrderNotesAdd.operations, EmailResending())

    with pytest.raises(TypeError, match="the tool order_notes_add, the operation order_note, the command /note"):
        check_catalog([*CATALOG, Copy])


def test_the_catalog_stays_under_5000_tokens():
    """As it is sent, SmolLM3's tokenizer makes a token of every 4 of these characters."""
    specs = [spec_of(definition) for definition in CATALOG]
    assert len(compact_json([[spec.name, spec.description, spec.parameters] for spec in specs])) < 4 * 5000


def test_a_plan_that_could_not_be_applied_is_never_made(toolbox):
    class Misdeclared(OrderNotesAdd):
        operations = dict.fromkeys(["another"], EmailResending())

    (tool,) = BuiltinTools(toolbox.context(), [Misdeclared]).tools()
    with pytest.raises(TypeError, match="does not declare order_note"):
        toolbox.wait(tool.plan({"order": "1042", "note": "Rang her"}))


def test_a_tools_name_is_written_once():
    # The REST client knows no tools, and a plugin's field may share a name with one.
    paths = [
        path for path in Path(woo_assist.__file__).parent.rglob("*.py") if path.parent.name not in ("woo", "plugins")
    ]
    modules = [ast.parse(path.read_bytes()) for path in paths]
    names = {definition.tool for definition in CATALOG}
    texts = [node.value for module in modules for node in ast.walk(module) if isinstance(node, ast.Constant)]
    assert sorted(text for text in texts if text in names) == sorted(names)


def test_a_stores_rule_beats_the_teams_which_beats_the_default():
    note, off, review = OrderNotesAdd.tool, WriteRule.OFF, WriteRule.REVIEW
    assert write_rule(note, {}) is WriteRule.STRAIGHT_THROUGH
    assert write_rule(note, {note: off}) is off
    assert write_rule(note, {note: off}, {note: review}) is review
    assert write_rule("plugin/add-points", {}) is review


def test_a_card_has_the_forms_of_every_write_with_the_prominent_ones_first(goods):
    forms = forms_of(goods.card("order", "1042"))
    assert {"status", "note", "address", "email", "resend", "coupon"} <= {form.name for form in forms}
    assert [form.prominent for form in forms] == sorted((form.prominent for form in forms), reverse=True)
    assert (forms[0].prominent, forms[-1].prominent) == (True, False)


def test_the_manual_quotes_the_write_as_it_is():
    page = (Path(__file__).parents[2] / "docs/adding-a-write.md").read_text(encoding="utf-8")
    quoted = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert quoted
    assert [code for code in quoted if code not in inspect.getsource(update) + inspect.getsource(coupons)] == []
