"""The catalog's orders and customers."""

from woo_assist.agent.values import Family
from woo_assist.tools.cards.base import Card, Resolver
from woo_assist.tools.customers.card import CustomerCard, resolve_customers
from woo_assist.tools.customers.listing import CustomersList
from woo_assist.tools.definition import ReadDefinition, WriteDefinition
from woo_assist.tools.operations.protocol import Operation
from woo_assist.tools.orders import notes, resend, update
from woo_assist.tools.orders.card import OrderCard, resolve_orders
from woo_assist.tools.orders.get import OrdersGet
from woo_assist.tools.orders.listing import OrdersList

READS: tuple[type[ReadDefinition], ...] = (OrdersList, OrdersGet, CustomersList)
WRITES: tuple[type[WriteDefinition], ...] = (
    update.OrdersUpdate,
    update.OrdersBulkUpdate,
    notes.OrderNotesAdd,
    resend.OrdersResendEmail,
)
OPERATIONS: dict[str, Operation] = {
    update.OPERATION: update.OrderUpdate(),
    notes.OPERATION: notes.NoteAdding(),
    resend.OPERATION: resend.EmailResending(),
}
RESOLVERS: dict[Family, Resolver] = {"order": resolve_orders, "customer": resolve_customers}
CARDS: dict[Family, type[Card]] = {"order": OrderCard, "customer": CustomerCard}
