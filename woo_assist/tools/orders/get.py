"""`orders_get`."""

import asyncio
from collections.abc import Sequence
from typing import Any

from pydantic import Field

from woo_assist.agent.tools import ToolResult
from woo_assist.cards.remedies import open_sentences
from woo_assist.clock import Clock
from woo_assist.lookup.concerns import concerns_of
from woo_assist.lookup.context import Fetch, ToolContext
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
    units,
)
from woo_assist.lookup.facts import read_own_facts
from woo_assist.lookup.linked import fetch_made_for
from woo_assist.lookup.orders import Wanted, fetch_notes, fetch_refunds, find_order
from woo_assist.lookup.regions import in_words
from woo_assist.lookup.remedies import remedies_from
from woo_assist.shop.order import OrderFacts
from woo_assist.shop.payment import RefundState
from woo_assist.shop.status import Stage
from woo_assist.tools.commands import BY_PERSON, MAX_CALLS, WrongUse, orders_and_words, present
from woo_assist.tools.definition import Command, ReadDefinition, Script
from woo_assist.values import JsonObject, Reference
from woo_assist.woo.orders import Address, LineItem, Note, Order
from woo_assist.woo.setup import Capability
from woo_assist.woo.shipments import Shipment, fetch_fulfillments
from woo_assist.woo.subscriptions import fetch_subscriptions_of

# Together these keep the largest order within what a model may be sent.
MAX_ITEMS = 30
MAX_NOTES = 8
MAX_NOTE_BYTES = 400
_READ_AHEAD = 3
"""Each request costs a store a full start of WordPress, which is too much for what most orders do not have."""
_REFUNDS = {
    **{state: state.value for state in RefundState},
    RefundState.RECORDED: "only recorded: nothing shows that money was sent",
}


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
        order = await find_order(self.order, context, in_one_request=context.in_turn, only_to_show=context.in_turn)
        facts, ship_to = await asyncio.gather(read_own_facts(order, context), in_words(order.shipping, context))
        delivery, concerns = facts.delivery, [each.sentence() for each in concerns_of(facts, context)]
        summary = (
            f"Order #{order.number} is {facts.status}: {order.buyer}, "
            f"{money(order, order.total, context)}, placed {day(order.date_created_gmt, context)}."
        )
        summary = " ".join([summary, *concerns])
        if facts.payment.refunded:
            summary += f" Refunded: {money(order, facts.payment.refunded, context)}."
        if delivery.numbers:
            summary += f" Tracking: {delivery.numbers}{'' if delivery.has_left else ', only a label so far'}."
        if still_to_ship(delivery):
            summary += f" Still to ship: {clip(', '.join(still_to_ship(delivery)), 300)}."
        structured = {"concerns": concerns} | _details(facts, ship_to, context) | _payment(facts, context)
        structured |= _notes(facts.notes or (), context)
        remedies = await remedies_from(order, facts.notes, facts.refunds, None, context)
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
    for fetch in fetches[:_READ_AHEAD]:
        context.read_ahead(fetch, wanted.id)


def _parcel(parcel: Shipment) -> JsonObject:
    return _filled(
        {
            "carrier": parcel.carrier,
            "tracking_number": parcel.number,
            "label_bought" if parcel.is_label else "shipped": str(parcel.shipped or "") or parcel.is_label,
            "carrier_status": parcel.status,
            "delivered": str(parcel.delivered or ""),
        }
    )


def _details(facts: OrderFacts, ship_to: Address, context: ToolContext) -> JsonObject:
    order, delivery = facts.order, facts.delivery
    return {
        "number": order.number,
        "status": order.status,
        "placed": stamp(order.date_created_gmt, context),
        "completed": facts.stage is Stage.COMPLETED
        and order.date_completed_gmt
        and stamp(order.date_completed_gmt, context),
        "customer": order.buyer,
        "customer_id": order.customer_id,
        "guest": not order.customer_id,
        "email": order.billing.email,
        "phone": order.billing.phone,
        "billing_address": ", ".join(order.billing.lines),
        "shipping": _filled(ship_to.model_dump() | {"added": [clip(str(each), 80) for each in ship_to.added[:5]]}),
        "shipping_method": ", ".join(line.method_title for line in order.shipping_lines),
        "delivery": delivery.state,
        "local_pickup": order.is_collected,
        "tracking": [_parcel(each) for each in delivery.shipments[-MAX_NOTES:]]
        or "none found in the order or its notes",
        "unconfirmed_numbers": [clip(str(each), 80) for each in delivery.mentions[:MAX_NOTES]],
        "backordered": [clip(units(count, item.name), 80) for item, count in delivery.backordered[:MAX_NOTES]],
        "still_to_ship": [clip(item, 80) for item in still_to_ship(delivery)[:MAX_NOTES]],
        "renewal_of_subscription": order.renews,
        "items": [_item(item, facts, context) for item in order.line_items[:MAX_ITEMS]],
        "items_left_out": max(len(order.line_items) - MAX_ITEMS, 0),
        "customer_note": clip(order.customer_note, 2 * MAX_NOTE_BYTES),
    }


def _item(item: LineItem, facts: OrderFacts, context: ToolContext) -> JsonObject:
    order, refunded = facts.order, item.refunded_in(facts.refunds.values())
    return _filled(
        {
            "name": clip(item.name, 80),
            "options": clip(item.options, 80),
            "sku": item.sku,
            "product_id": item.product_id,
            "variation_id": item.variation_id,
            "quantity": f"{item.quantity.normalize():f}",
            "refunded": refunded and f"{refunded.normalize():f}",
            "subtotal": figure(order, order.as_priced(item.subtotal, item.subtotal_tax), context),
        }
    )


def _payment(facts: OrderFacts, context: ToolContext) -> JsonObject:
    order, payment = facts.order, facts.payment
    refunds = [
        {"amount": figure(order, each.amount, context), "reason": clip(each.reason, 120), "state": _REFUNDS[each.state]}
        | _filled(
            {
                "date": each.at and stamp(each.at, context),
                "items": each.id in facts.refunds and clip(", ".join(refunded_items(facts.refunds[each.id])), 200),
            }
        )
        for each in payment.refunds
    ]
    return {
        "currency": order.currency,
        "amounts": [
            f"{clip(label, 80)}: {figure(order, amount, context)}" for label, amount in amounts_of(order, context)
        ],
        "tax_included": order.prices_include_tax and figure(order, order.total_tax, context),
        "total": figure(order, order.total, context),
        "payment": order.payment_method_title,
        "transaction_id": order.transaction_id,
        "payment_state": payment.state,
        "paid": payment.paid_at and stamp(payment.paid_at, context),
        "status_means": context.status_meanings.get(order.status),
        "refunded": figure(order, payment.refunded, context),
        "refunds": refunds,
    }


def _notes(notes: Sequence[Note], context: ToolContext) -> JsonObject:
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
