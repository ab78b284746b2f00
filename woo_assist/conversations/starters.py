"""First messages to suggest, made from the store's real orders."""

from dataclasses import dataclass

from woo_assist.shop.status import PROCESSING
from woo_assist.tools.orders.update import OrdersUpdate
from woo_assist.toolset import Toolset
from woo_assist.values import Frozen
from woo_assist.woo.errors import StoreError

SAMPLES = (
    "/order 1042",
    "/orders processing",
    "/orders last week",
    "/find ann@example.com",
    "/low-stock",
    "/sales last 30 days",
    "/top this month",
    "/order 99999",
)


@dataclass(frozen=True)
class Starter:
    label: str
    message: str
    """Plain words where a model will answer, else the command."""
    writes: bool = False


class _Open(Frozen):
    number: str


async def starters(toolset: Toolset, *, plain: bool) -> list[Starter]:
    def starter(words: str, command: str, writes: bool = False) -> Starter:
        return Starter(words, words if plain else command, writes)

    try:
        orders = await toolset.context.reader.rows(_Open, "wc/v3/orders", {"status": PROCESSING, "per_page": 2})
    except StoreError:
        orders = []  # The first turn will say what is wrong with the store.
    found = [starter(f"Where is order #{order.number}?", f"/order {order.number}") for order in orders[:1]]
    found += [
        starter("Which orders are on hold?", "/orders on hold"),
        starter("How were sales last week?", "/sales last week"),
        starter("What is low on stock?", "/low-stock"),
    ]
    # On a real store it would be one click from completing a customer's order.
    if orders and toolset.store.is_demo and any(tool.name == OrdersUpdate.tool for tool in toolset.tools()):
        number = orders[-1].number
        found.append(starter(f"Mark order #{number} as completed", f"/status {number} completed", writes=True))
    return found
