"""Makes products and changes settings for a test, on any store, and puts all of it back."""

import secrets

import pytest

from woo_assist.agent.tools import ToolError
from woo_assist.cards.index import read_cards

CURRENCIES = {
    "JPY": {"currency": "JPY", "price_num_decimals": "0"},
    "KWD": {"currency": "KWD", "price_num_decimals": "3"},
    "EUR": {"currency": "EUR", "price_decimal_sep": ",", "price_thousand_sep": ".", "currency_pos": "right_space"},
}


class Goods:
    def __init__(self, toolbox):
        self.toolbox = toolbox
        self.tag = f"t{secrets.token_hex(4)}"
        """A word that only this test's records have."""
        self._made, self._settings = [], {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for route, value in self._settings.items():
            self.put(route, value=value)
        for route in reversed(self._made):
            self.toolbox.api.delete(f"wc/v3/{route}", params={"force": True})

    def get(self, route, **params):
        return self.toolbox.api.get(f"wc/v3/{route}", params=params).raise_for_status().json()

    def put(self, route, **fields):
        return self.toolbox.api.put(f"wc/v3/{route}", json=fields).raise_for_status().json()

    def make(self, route, **fields):
        record = self.toolbox.api.post(f"wc/v3/{route}", json=fields).raise_for_status().json()
        self._made.append(f"{route}/{record['id']}")
        return record

    def product(self, name="Mug", stock=None, **fields):
        defaults = {"name": f"{self.tag} {name}", "sku": f"{self.tag}-{len(self._made)}", "regular_price": "20"}
        return self.make("products", **defaults | _counted(stock) | fields)["id"]

    def variable(self, stock=None, each=None, sizes=("Small", "Large")):
        """The parent's id, then its variations'. `stock` is the parent's count, and `each` every variation's own."""
        size = {"name": "Size", "variation": True, "options": list(sizes)}
        parent = self.product("Shirt", stock, type="variable", attributes=[size])
        return parent, *(
            self.make(
                f"products/{parent}/variations",
                sku=f"{self.tag}-{option}",
                regular_price=str(20 + 10 * position),
                attributes=[{"name": "Size", "option": option}],
                **_counted(each),
            )["id"]
            for position, option in enumerate(sizes)
        )

    def set(self, group, **values):
        for name, value in values.items():
            route = f"settings/{group}/woocommerce_{name}"
            self._settings.setdefault(route, self.get(route)["value"])
            self.put(route, value=value)
        self.toolbox.refresh_profile()

    def applied(self, tool, **arguments):
        plan = self.toolbox.plan(tool, **arguments)
        assert [verdict.state for verdict in self.toolbox.apply(plan)] == ["applied"] * len(plan.records)
        return plan

    def undo(self, record):
        self.applied(record.undo.tool, **record.undo.arguments)

    def refused(self, tool, context=None, /, **arguments):
        with pytest.raises(ToolError) as caught:
            (self.toolbox.plan if tool.endswith(("_update", "_create", "_request")) else self.toolbox.run)(
                tool, context, **arguments
            )
        return caught.value.result

    def card(self, family, id, context=None):
        result = self.toolbox.run("show_cards", context, references=[{"family": family, "id": id}])
        (card,) = read_cards(result.ui_structured)
        return card


def _counted(stock):
    return {} if stock is None else {"manage_stock": True, "stock_quantity": stock}


def shown(record):
    """A planned record's changes as staff read them."""
    return {change.label: (change.before.text, change.after.text) for change in record.changes}
