"""`orders_get`."""

import asyncio
from typing import Any

from pydantic import Field

from woo_assist.agent.tools import ToolResult
from woo_assist.cards.remedies import open_sentences
from woo_assist.clock import Clock
from woo_assist.lookup.context import Fetch, ToolContext
from woo_assist.lookup.delivery import read_delivery
from woo_assist.lookup.display import (
    amounts_of,
    clip,
    day,
    figure,
    money,
    reference_to,
    refunded_items,
    stamp,
    still_to_ship,
)
from woo_assist.lookup.facts import read_own_facts
from woo_assist.lookup.linked import fetch_made_for
from woo_assist.lookup.orders import History, Wanted, fetch_notes, fetch_refunds, find_order
from woo_assist.lookup.remedies import remedies_from
from woo_assist.lookup.statuses import statuses_to_show
from woo_assist.shop.delivery import Delivery
from woo_assist.tools.commands import BY_PERSON, MAX_CALLS, WrongUse, orders_and_words, present
from woo_assist.tools.definition import Command, ReadDefinition, Script
from woo_assist.values import JsonObject, Reference
from woo_assist.woo.connection import MAX_CONCURRENT_REQUESTS
from woo_assist.woo.orders import LineItem, Note, Order
from woo_assist.woo.setup import Capability
from woo_assist.woo.shipments import fetch_fulfillments
from woo_assist.woo.subscriptions import fetch_subscriptions_of

# Together these keep the largest order within what a model may be sent.
MAX_ITEMS = 30
MAX_NOTES = 8
MAX_NOTE_BYTES = 400


class OrdersGet(ReadDefinition):
    """One order in full: status, items, addresses, payment, refunds, tracking and notes."""

    tool = "orders_get"
    title = "Order details"

    order: str = Field(description="Order number")

    @classmethod
    def commands(cls) -> list[Command]:
        return [Command("/order", "/order 1042", "Show an order", _order_command, ("where", "tracking", "address"))]

    def doing(self) -> str:
        return f"Looking up order {self.order}"

    async def run(self, context: ToolContext) -> ToolResult:
        _read_ahead(Wanted.read(self.order, context), context)
        order = await find_order(self.order, context, in_one_request=context.in_turn)
        facts, delivery, statuses = await asyncio.gather(
            read_own_facts(order, context), read_delivery(order, context), statuses_to_show([order], context)
        )
        history = History(list(facts.notes or ()), dict(facts.refunds))
        summary = (
            f"Order #{order.number} is {statuses.name(order.status)}: {order.buyer}, "
            f"{money(order, order.total, context)}, placed {day(order.date_created_gmt, context)}."
        )
        if order.refunded:
            summary += f" Refunded: {money(order, order.refunded, context)}."
        if delivery.numbers:
            summary += f" Tracking: {delivery.numbers}."
        if still_to_ship(delivery):
            summary += f" Still to ship: {clip(', '.join(still_to_ship(delivery)), 300)}."
        structured = (
            _details(order, delivery, context) | _payment(order, history, context) | _notes(history.notes, context)
        )
        remedies = await remedies_from(order, history.notes, history.refunds, None, context)
        if still_open := open_sentences(remedies, context)[:MAX_NOTES]:
            structured["refund_requests"] = still_open
            summary = " ".join([summary, *still_open])
        return ToolResult(_filled(structured), summary, references=(reference_to(order),), related=_related(order))


def _read_ahead(wanted: Wanted, context: ToolContext) -> None:
    """Where the store's numbers are its ids, nothing about an order has to wait for the order itself."""
    if not (wanted.id and context.in_turn):
        return
    fetches: list[Fetch[Any]] = [fetch_notes]
    # A command goes straight on to the card. A model may never, or only after the store has changed.
    if context.known is None and (setup := context.store.setup):
        fetches += [
            fetch_made_for,
            *[fetch_subscriptions_of] * setup.has(Capability.SUBSCRIPTIONS),
            *[fetch_fulfillments] * setup.has(Capability.FULFILLMENTS),
            fetch_refunds,
        ]
    # Two of the store's slots go to finding the order, and a request with no slot would be a second wait.
    for fetch in fetches[: MAX_CONCURRENT_REQUESTS - 2]:
        context.read_ahead(fetch, wanted.id)


def _details(order: Order, delivery: Delivery, context: ToolContext) -> JsonObject:
    tracking = [
        _filled({"carrier": parcel.carrier, "tracking_number": parcel.number, "shipped": str(parcel.shipped or "")})
        for parcel in delivery.shipments
    ]
    return {
        "number": order.number,
        "status": order.status,
        "placed": stamp(order.date_created_gmt, context),
        "completed": order.status == "completed"
        and order.date_completed_gmt
        and stamp(order.date_completed_gmt, context),
        "customer": order.buyer,
        "customer_id": order.customer_id,
        "guest": not order.customer_id,
        "email": order.billing.email,
        "phone": order.billing.phone,
        "billing_address": ", ".join(order.billing.lines),
        "shipping": _filled(order.shipping.model_dump()),
        "shipping_method": ", ".join(line.method_title for line in order.shipping_lines),
        "delivery": delivery.state,
        "local_pickup": order.is_collected,
        "tracking": tracking or "none recorded",
        "still_to_ship": [clip(item, 80) for item in still_to_ship(delivery)[:MAX_NOTES]],
        "renewal_of_subscription": order.renews,
        "items": [_item(item, order, context) for item in order.line_items[:MAX_ITEMS]],
        "items_left_out": max(len(order.line_items) - MAX_ITEMS, 0),
        "customer_note": clip(order.customer_note, 2 * MAX_NOTE_BYTES),
    }


def _item(item: LineItem, order: Order, context: ToolContext) -> JsonObject:
    return _filled(
        {
            "name": clip(item.name, 80),
            "options": clip(item.options, 80),
            "sku": item.sku,
            "product_id": item.product_id,
            "variation_id": item.variation_id,
            "quantity": f"{item.quantity.normalize():f}",
            "subtotal": figure(order, order.as_priced(item.subtotal, item.subtotal_tax), context),
        }
    )


def _payment(order: Order, history: History, context: ToolContext) -> JsonObject:
    refunds = []
    for line in order.refunds:
        refund: JsonObject = {"amount": figure(order, abs(line.total), context), "reason": clip(line.reason, 120)}
        if detail := history.refunds.get(line.id):
            refund |= {"date": stamp(detail.date_created_gmt, context), "through_gateway": detail.refunded_payment}
            refund |= _filled({"items": clip(", ".join(refunded_items(detail)), 200)})
        refunds.append(refund)
    return {
        "currency": order.currency,
        "amounts": [
            f"{clip(label, 80)}: {figure(order, amount, context)}" for label, amount in amounts_of(order, context)
        ],
        "tax_included": order.prices_include_tax and figure(order, order.total_tax, context),
        "total": figure(order, order.total, context),
        "payment": order.payment_method_title,
        "transaction_id": order.transaction_id,
        "paid": stamp(order.date_paid_gmt, context) if order.date_paid_gmt else "no payment recorded",
        "status_means": context.status_meanings.get(order.status),
        "refunded": figure(order, order.refunded, context),
        "refunds": refunds,
    }


def _notes(notes: list[Note], context: ToolContext) -> JsonObject:
    people, system = [note for note in notes if note.by_person], [note for note in notes if not note.by_person]
    return {
        "notes": [
            {
                "date": stamp(note.date_created_gmt, context),
                "author": note.author,
                "to_customer": note.customer_note,
                "text": clip(note.note, MAX_NOTE_BYTES),
            }
            for note in people[:MAX_NOTES]
        ],
        "system_notes": [
            f"{stamp(note.date_created_gmt, context)} {clip(note.note, 200)}" for note in system[:MAX_NOTES]
        ],
        "older_notes_left_out": len(people[MAX_NOTES:] + system[MAX_NOTES:]),
    }


def _related(order: Order) -> tuple[Reference, ...]:
    items = order.line_items[:MAX_ITEMS]
    buyer = str(order.customer_id or order.billing.email.lower())
    return (
        *(Reference("product", str(item.product_id)) for item in items if item.product_id),
        *(Reference("variation", f"{item.product_id}/{item.variation_id}") for item in items if item.variation_id),
        *([Reference("customer", buyer)] if buyer else []),
    )


def _filled(values: JsonObject) -> JsonObject:
    return {key: value for key, value in values.items() if value}


def _order_command(typed: str, _: Clock) -> Script:
    numbers, words = orders_and_words(typed)
    if not numbers or words:
        raise WrongUse(BY_PERSON if words else "")
    if len(numbers) > MAX_CALLS:
        raise WrongUse(f"At most {MAX_CALLS} orders can be looked up at once.")
    results = yield [OrdersGet.call(order=number) for number in numbers]
    return (yield from present(results))
