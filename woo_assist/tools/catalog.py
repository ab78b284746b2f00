"""The built-in tools, in the order that a model is sent them, and what is derived from that list."""

from collections import Counter
from collections.abc import Mapping, Sequence

from woo_assist.cards.base import Card
from woo_assist.cards.forms import Form
from woo_assist.settings.tuning import WriteRule
from woo_assist.shop.plan import Plan
from woo_assist.tools.analytics.reads import AnalyticsOrders, AnalyticsProducts
from woo_assist.tools.coupons.create import CouponsCreate
from woo_assist.tools.coupons.listing import CouponsList
from woo_assist.tools.coupons.update import CouponsUpdate
from woo_assist.tools.customers.listing import CustomersList
from woo_assist.tools.definition import Definition, ReadDefinition, WriteDefinition
from woo_assist.tools.orders.attention_list import OrdersAttention
from woo_assist.tools.orders.bulk_update import OrdersBulkUpdate
from woo_assist.tools.orders.create import OrdersCreate
from woo_assist.tools.orders.get import OrdersGet
from woo_assist.tools.orders.items_update import OrderItemsUpdate
from woo_assist.tools.orders.listing import OrdersList
from woo_assist.tools.orders.notes import OrderNotesAdd
from woo_assist.tools.orders.resend import OrdersResendEmail
from woo_assist.tools.orders.tracking import OrderTrackingAdd
from woo_assist.tools.orders.update import OrdersUpdate
from woo_assist.tools.policies.search import PoliciesSearch
from woo_assist.tools.products.get import ProductsGet
from woo_assist.tools.products.listing import ProductsList
from woo_assist.tools.products.update import (
    ProductsBulkUpdate,
    ProductsUpdate,
    ProductVariationsBulkUpdate,
    ProductVariationsUpdate,
)
from woo_assist.tools.products.variations import ProductVariationsList
from woo_assist.tools.refunds.listing import RefundsList
from woo_assist.tools.refunds.requesting import RefundsRequest
from woo_assist.tools.returns.update import ReturnsUpdate
from woo_assist.tools.shipping.rates import ShippingRates
from woo_assist.tools.show_cards import ShowCards
from woo_assist.tools.snapshots import SNAPSHOT_READERS
from woo_assist.tools.subscriptions.listing import SubscriptionsList
from woo_assist.tools.subscriptions.update import SubscriptionsUpdate

READS: tuple[type[ReadDefinition], ...] = (
    OrdersList,
    OrdersGet,
    OrdersAttention,
    CustomersList,
    ProductsList,
    ProductsGet,
    ProductVariationsList,
    CouponsList,
    RefundsList,
    SubscriptionsList,
    AnalyticsOrders,
    AnalyticsProducts,
    PoliciesSearch,
    ShippingRates,
    ShowCards,
)
WRITES: tuple[type[WriteDefinition], ...] = (
    OrdersUpdate,
    OrdersBulkUpdate,
    OrderNotesAdd,
    OrdersResendEmail,
    RefundsRequest,
    ReturnsUpdate,
    SubscriptionsUpdate,
    OrderTrackingAdd,
    OrderItemsUpdate,
    OrdersCreate,
    ProductsUpdate,
    ProductsBulkUpdate,
    ProductVariationsUpdate,
    ProductVariationsBulkUpdate,
    CouponsCreate,
    CouponsUpdate,
)


def check_catalog(definitions: Sequence[type[Definition]]) -> None:
    """Raises `TypeError` for a tool that lacks a part, and for a name that two things claim."""
    for definition in definitions:
        unset = {name for name in definition.__class_vars__ if not hasattr(definition, name)}
        empty = {name for name in ("__doc__", "operations", "graded") if not getattr(definition, name, True)}
        if lacking := sorted(unset | empty | definition.__abstractmethods__):
            raise TypeError(f"{definition.__name__} does not declare: {', '.join(lacking)}.")
    writes = [each for each in definitions if issubclass(each, WriteDefinition)]
    if unread := {kind for write in writes for kind in write.graded} - SNAPSHOT_READERS.keys():
        raise TypeError(f"tools/snapshots.py cannot read a whole {min(unread)}, so side effects would go unseen.")
    operations = {(name, type(operation)) for write in writes for name, operation in write.operations.items()}
    commands = [command for definition in definitions for command in definition.commands()]
    names = Counter(
        [
            *(f"the tool {definition.tool}" for definition in definitions),
            *(f"the operation {name}" for name, _ in operations),
            *(f"the command /{name}" for command in commands for name in (command.name[1:], *command.aliases)),
        ]
    )
    if twice := [name for name, count in names.items() if count > 1]:
        raise TypeError(f"Declared twice: {', '.join(twice)}.")


CATALOG = READS + WRITES
check_catalog(CATALOG)
OPERATIONS = {name: operation for write in WRITES for name, operation in write.operations.items()}
ONLY_TELLING = {write.tool for write in WRITES if write.only_tells}
_DEFAULT_RULES = {write.tool: write.default_rule for write in WRITES}


def forms_of(card: Card) -> list[Form]:
    return sorted((form for write in WRITES for form in write.forms(card)), key=lambda form: not form.prominent)


def also_under(plan: Plan) -> tuple[str, ...]:
    write = next((write for write in WRITES if write.tool == plan.tool), WriteDefinition)
    return tuple(sorted({tool for record in plan.records for tool in write.also_under(record)}))


def write_rule(tool: str, team: Mapping[str, WriteRule], store: Mapping[str, WriteRule] = {}) -> WriteRule:
    """The store's own rule, else the team's, else the tool's default. A plugin's write has none, and needs review."""
    return store.get(tool) or team.get(tool) or _DEFAULT_RULES.get(tool, WriteRule.REVIEW)
