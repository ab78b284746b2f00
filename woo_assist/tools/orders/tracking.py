"""`order_tracking_add`: a shipment, recorded where the store keeps them.

No road can be asked twice: each would make a second shipment or send a second mail.
"""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import Any
from urllib.parse import unquote

from pydantic import Field, field_validator

from woo_assist.agent.tools import ToolError
from woo_assist.cards.base import Card
from woo_assist.cards.forms import Form, FormField
from woo_assist.cards.order import OrderCard
from woo_assist.clock import Clock
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import units
from woo_assist.lookup.facts import left_to_ship
from woo_assist.lookup.orders import ORDERS, Wanted, find_order, look_up, read_notes
from woo_assist.lookup.remedies import requests_of
from woo_assist.lookup.statuses import store_statuses
from woo_assist.settings.tuning import WriteRule
from woo_assist.shop.delivery import may_need_shipping
from woo_assist.shop.effects.base import Effect, Sign, note_sign
from woo_assist.shop.effects.tracking import (
    CarrierGuessed,
    CarrierNotListed,
    NoTrackingLink,
    NumberNotEmailed,
    NumbersFulfillment,
    RecordsFulfillment,
    RecordsInTrackingPlugin,
    StatusStays,
    TrackingGoesInNote,
)
from woo_assist.shop.payment import PaymentState, payment_of
from woo_assist.shop.plan import NONE, Change, Plan, RecordPlan, Value, Values, text_value
from woo_assist.shop.plugins import shipment_tracking
from woo_assist.shop.plugins.fulfillments import shipment_of
from woo_assist.shop.status import COMPLETED, Stage, Statuses
from woo_assist.tools.commands import WrongUse, leading_order, propose
from woo_assist.tools.definition import Command, Script, WriteDefinition
from woo_assist.tools.operations import Receipt, TwoRequests, Verdict, judge_changes
from woo_assist.tools.orders.giving import sending_effects
from woo_assist.tools.orders.mail import customer_mail
from woo_assist.tools.orders.notes import OrderNotesAdd, as_markup
from woo_assist.tools.orders.stock import read_stock
from woo_assist.tools.orders.update import Edit, OrdersUpdate, OrderUpdate, add_edit_effects
from woo_assist.tools.orders.writing import call_for, check_target, order_draft, order_values, watch_notes
from woo_assist.values import JsonObject
from woo_assist.woo.carriers import CARRIERS, carrier_name
from woo_assist.woo.errors import StoreError, StoreRefused
from woo_assist.woo.links import tracking_url
from woo_assist.woo.orders import Note, Order
from woo_assist.woo.reader import Writer
from woo_assist.woo.setup import Capability
from woo_assist.woo.shipments import Fulfillment, Shipment, fetch_fulfillments

OPERATION = "order_tracking"
_NOTE_SAYS = "Tracking number:"


@dataclass(frozen=True)
class _Shipped:
    """An order's shipments, by where they are kept."""

    order: Order
    fulfillments: Sequence[Fulfillment]
    in_plugin: Sequence[Shipment]
    noted: Sequence[str]
    """The numbers that this tool has sent in notes."""
    numbers: Sequence[str]
    notes: Sequence[Note]

    @classmethod
    async def read(cls, order: Order, context: ToolContext) -> "_Shipped":
        zone = context.store.zone
        fulfillments, notes = await asyncio.gather(
            fetch_fulfillments(context.reader, order.id), read_notes(order.id, context)
        )
        said = " ".join(note.note for note in notes if note.customer_note)
        noted = re.findall(rf"{_NOTE_SAYS} (\S+)", said)
        shipments = [shipment_of(each, zone) for each in fulfillments if each.status == "fulfilled"]
        numbers = [_tidy(each.number) for each in (*shipments, *shipment_tracking.shipments(order, zone))]
        return cls(
            order, fulfillments, shipment_tracking.listed(order, zone), noted, sorted(set(numbers) - {""}), notes
        )

    def values(self, statuses: Statuses, context: ToolContext) -> Values:
        held = [f"{each.id}:{each.status}" for each in self.fulfillments]
        return order_values(self.order, statuses, context) | {
            "number": Value(raw=self.order.number, text=self.order.number),
            "shipments": Value(raw=[*self.numbers, *held], text=", ".join(self.numbers) or "none"),
            "noted": Value(raw=list(self.noted), text=", ".join(self.noted) or "none"),
        }


class TrackingAdd(TwoRequests):
    """The payload's `shipment` is sent first. Only once that is taken is `order` sent, which may complete it."""

    def sent_second(self, record: RecordPlan) -> list[Change]:
        return [change for change in record.changes if change.field == "status"]

    async def observe(self, records: Sequence[RecordPlan], context: ToolContext) -> list[Values | None]:
        (record,) = records
        order = await context.reader.one(Order, f"{ORDERS}/{record.payload['id']}")
        if not order or not order.is_live:
            return [None]
        shipped, statuses = await asyncio.gather(_Shipped.read(order, context), store_statuses(context))
        wanted = record.changes[0].after
        is_there = wanted.raw in (shipped.noted[:1] if _is_note(record) else shipped.numbers)
        return [shipped.values(statuses, context) | {"tracking": wanted if is_there else NONE}]

    async def send(self, records: Sequence[RecordPlan], context: ToolContext, writer: Writer) -> list[Receipt]:
        (record,) = records
        payload = record.payload
        reply = await writer.send(payload["method"], record.route, payload["shipment"])
        if (landed := _landed_on(reply.data)) not in (None, payload["id"]):
            return [Receipt({"landed": Value(raw=landed, text=str(landed))})]
        if not payload["order"]:
            return [Receipt({})]
        try:
            reply = await writer.send("PUT", f"{ORDERS}/{payload['id']}", payload["order"])
        except StoreError as error:
            if error.may_have_written:
                raise
            return [Receipt({"rest": Value(raw=None, text=str(error))})]
        return [Receipt({"status": OrderUpdate().values(reply.data, context)["status"]})]

    def judge(self, record: RecordPlan, before: Values, receipt: Receipt | None, after: Values | None) -> Verdict:
        answer = receipt.values if receipt else {}
        if "landed" in answer:
            wrong = f"The store put the number on another order, with the id {answer['landed'].text}."
            return Verdict("partly_applied", f"{wrong} Remove it there in wp-admin.", written=())
        verdict = judge_changes(record.changes, after, receipt)
        if "rest" in answer:
            return replace(verdict, detail=f"{verdict.detail} The order itself was not changed. {answer['rest'].text}")
        return verdict


def _is_note(record: RecordPlan) -> bool:
    return record.route.endswith("/notes")


def _landed_on(reply: Any) -> int | None:
    with suppress(LookupError, TypeError):
        if found := re.search(r"orders(?:/|%2F)(\d+)", reply["_links"]["up"][0]["href"]):
            return int(found[1])
    return None


@dataclass(frozen=True)
class _Road:
    route: str
    body: JsonObject
    effects: list[Effect]
    signs: Sequence[Sign]
    method: str = "POST"
    meta: JsonObject | None = None
    """Set on the order afterwards."""


class OrderTrackingAdd(WriteDefinition):
    """Propose recording a shipment's tracking number."""

    tool = "order_tracking_add"
    title = "Tracking numbers"
    default_rule = WriteRule.STRAIGHT_THROUGH
    reads_items = True
    operations = {OPERATION: TrackingAdd()}
    graded = {"order": ("tracking", "status")}

    order: str = Field(description="Order number")
    number: str
    carrier: str = Field("", max_length=60, pattern=r"^[^<>\\]*$")
    complete: bool = Field(False, description="Also complete the order")
    replaces: str | None = Field(None, description="A wrong number to correct")

    @field_validator("number", "replaces")
    @classmethod
    def _tracking_number(cls, typed: str) -> str:
        page = next((each.page for each in CARRIERS if typed.startswith(each.page)), "")
        number = _tidy(unquote(typed.removeprefix(page).partition("&")[0]) if page else typed)
        if not re.fullmatch(r"(?=.*\d)[A-Z0-9][A-Z0-9/_-]{2,49}", number):
            raise ValueError(f"“{typed[:80]}” is not a tracking number; give the number alone")
        return number

    @classmethod
    def also_under(cls, record: RecordPlan) -> list[str]:
        completes = any(change.field == "status" for change in record.changes)
        return [OrdersUpdate.tool] * completes + [OrderNotesAdd.tool] * _is_note(record)

    @classmethod
    def commands(cls) -> list[Command]:
        about = "Propose a tracking number for an order"
        return [Command("/track", "/track 1042 UPS NUMBER [complete]", about, _track_command, ("shipped", "carrier"))]

    @classmethod
    def forms(cls, card: Card) -> list[Form]:
        if not (isinstance(card, OrderCard) and card.editable):
            return []
        numbers = {each.number: each.number for each in card.tracking if each.number}
        if card.stage.sends_nothing and not numbers:
            return []
        fields = (
            FormField("number", "Tracking number", needed=True),
            FormField("carrier", "Carrier", hint="UPS"),
            *([FormField("replaces", "Corrects a wrong number", "choice", choices=numbers)] if numbers else []),
            *([FormField("complete", "Complete the order", "tick")] if card.stage is not Stage.COMPLETED else []),
        )
        is_due = card.stage.gives_goods and bool(card.to_ship or not card.tracking)
        return [Form("tracking", "Tracking", cls.call(order=f"id:{card.id}"), fields, prominent=is_due)]

    def doing(self) -> str:
        return f"Preparing tracking for order {self.order}"

    @classmethod
    def graded_values(cls, record: RecordPlan, zone: tzinfo) -> dict[str, str]:
        return {change.field: str(change.after.raw) for change in record.changes}

    async def plan(self, context: ToolContext) -> Plan:
        order, statuses = await asyncio.gather(find_order(self.order, context), store_statuses(context))
        check_target(order, self.order, context)
        shipped = await _Shipped.read(order, context)
        completes = self.complete and statuses.stage(order.status) is not Stage.COMPLETED
        self._check(shipped, completes, statuses, context)
        shipment, guessed = await self._shipment(shipped, context)
        road = await self._road(shipment, shipped, context)

        draft = order_draft(order, context, shipped.values(statuses, context))
        draft.expect("status", "billing_email", "items", "refunded", "number", "shipments", "noted")
        after = Value(raw=self.number, text=str(shipment))
        draft.change("tracking", after, before=text_value(self.replaces or ""), label="Tracking")
        draft.add(*road.effects, *guessed, *([] if completes else [StatusStays()]), causes=["tracking"])
        if not (completes or self.replaces or context.statuses.stage(order.status).is_done):
            draft.add(*sending_effects(order, await requests_of(order, context), context), causes=["tracking"])
        draft.bookkeeping += road.signs
        watch_notes(draft, shipped.notes, context, goes_out=completes)
        meta = [{"key": key, "value": value} for key, value in (road.meta or {}).items()]
        second: JsonObject = {"meta_data": meta} if meta else {}
        undo = call_for(order, self.tool, {"number": self.replaces, "replaces": self.number}) if self.replaces else None
        if completes:
            edit, stock = Edit(COMPLETED), await read_stock([order], COMPLETED, context)
            alone = call_for(order, OrdersUpdate.tool, edit.arguments)
            draft.change("status", Value(raw=COMPLETED, text=statuses.name(COMPLETED)), alone=alone)
            reopen = await add_edit_effects(draft, order, edit, statuses, stock, context, ships_the_rest=True)
            second, undo = second | edit.payload, undo or reopen
        record = draft.finish(
            operation=OPERATION,
            route=road.route,
            payload={"id": order.id, "method": road.method, "shipment": road.body, "order": second},
            call=call_for(order, self.tool, self.model_dump(exclude={"order"}, exclude_defaults=True)),
            undo=undo,
            is_message=True,
        )
        summary = f"Add tracking {shipment} to order #{order.number}"
        if self.replaces:
            summary = f"Correct the tracking of order #{order.number} to {shipment}"
        summary += ", and complete it" * completes
        return Plan(tool=self.tool, summary=summary, records=(record,))

    def _check(self, shipped: _Shipped, completes: bool, statuses: Statuses, context: ToolContext) -> None:
        order, name = shipped.order, f"Order #{shipped.order.number}"
        if self.number in shipped.numbers or self.number in shipped.noted[: 1 if self.replaces else None]:
            rest = " To complete it, change its status." if completes else ""
            raise ToolError(f"{name} already has the tracking number {self.number}. Nothing was proposed.{rest}")
        if self.replaces and self.replaces not in (*shipped.numbers, *shipped.noted):
            has = ", ".join(dict.fromkeys((*shipped.numbers, *shipped.noted))) or "none"
            raise ToolError(f"{name} has no tracking number {self.replaces} to correct. It has: {has}.")
        stage = statuses.stage(order.status)
        if stage.sends_nothing and (completes or not self.replaces):
            raise ToolError(f"{name} is {statuses.name(order.status)}. If it has shipped, change its status first.")
        state = payment_of(order, statuses).state
        if completes and stage is Stage.ON_HOLD and state in (PaymentState.UNPAID, PaymentState.UNKNOWN):
            raise ToolError(f"{name} is on hold with no payment recorded, and completing it would mark it as paid.")
        if not (may_need_shipping(order) or self.replaces):
            raise ToolError(f"{name} has nothing to ship.")

    async def _shipment(self, shipped: _Shipped, context: ToolContext) -> tuple[Shipment, list[Effect]]:
        """With no carrier given it is that of the number corrected, or else the store's guess."""
        zone, carrier, effects = context.store.zone, self.carrier, list[Effect]()
        if not carrier and self.replaces:
            known = (
                *(shipment_of(each, zone) for each in shipped.fulfillments),
                *shipment_tracking.shipments(shipped.order, zone),
            )
            carrier = next((each.carrier for each in known if _tidy(each.number) == self.replaces), "")
        if not carrier:
            with suppress(StoreRefused):
                route = f"{ORDERS}/{shipped.order.id}/fulfillments/lookup"
                guess = (await context.reader.get(route, {"tracking_number": self.number})).data
                carrier = str(guess.get("shipping_provider") or "") if isinstance(guess, dict) else ""
            if carrier:
                effects.append(CarrierGuessed(carrier=carrier_name(carrier)))
        shipment = Shipment(carrier_name(carrier), self.number)
        if not (url := tracking_url(context.store, shipment)):
            effects.append(NoTrackingLink(has_carrier=bool(carrier)))
        return replace(shipment, address=url or ""), effects

    async def _road(self, shipment: Shipment, shipped: _Shipped, context: ToolContext) -> _Road:
        setup, order, zone = await context.setup(), shipped.order, context.store.zone
        if self.replaces:
            wrong = [each for each in shipped.fulfillments if _tidy(shipment_of(each, zone).number) == self.replaces]
            if wrong:
                return await _change_fulfillment(wrong[0], shipment, order, context)
            if self.replaces in shipped.noted:
                return await _note(shipment, order, self.replaces, context)
            in_plugin = [_tidy(each.number) for each in shipped.in_plugin]
            if setup.has(Capability.TRACKING) and in_plugin == [self.replaces]:
                return await _plugin_entry(shipment, order, context, replacing=True)
            why = (
                "would wipe the order's other shipments"
                if in_plugin[1:]
                else "is not possible where the store keeps it"
            )
            link = context.link(f"Open order #{order.number} in wp-admin", "order", order.id)
            raise ToolError(f"Correcting {self.replaces} from here {why}. Do it in wp-admin.", link=link)
        # An order's shipments stay together, where the store has both.
        fulfils = setup.has(Capability.FULFILLMENTS) and not (shipped.in_plugin and setup.has(Capability.TRACKING))
        if fulfils and (road := await _fulfillment(shipment, shipped, context)):
            return road
        if setup.has(Capability.TRACKING):
            return await _plugin_entry(shipment, order, context)
        return await _note(shipment, order, None, context)


# The three roads


async def _fulfillment(shipment: Shipment, shipped: _Shipped, context: ToolContext) -> _Road | None:
    """None if all of the order is in shipments that have their numbers: a fulfillment needs items of its own."""
    order, zone = shipped.order, context.store.zone
    held = [shipment_of(each, zone) for each in shipped.fulfillments]
    physical = {line.id for line, _ in await left_to_ship(order, (), context)}
    for fulfillment, parcel in zip(shipped.fulfillments, held, strict=True):
        if physical & parcel.items.keys() and (not parcel.number or _tidy(parcel.number) == shipment.number):
            return await _change_fulfillment(fulfillment, shipment, order, context)
    if not (left := await left_to_ship(order, held, context)):
        return None
    items = [{"item_id": line.id, "qty": int(count)} for line, count in left]
    effects = [
        RecordsFulfillment(items=[units(count, line.name) for line, count in left]),
        await customer_mail("customer_fulfillment_created", order.billing.email, context),
    ]
    return _Road(f"{ORDERS}/{order.id}/fulfillments", _fulfilled({"_items": items}, shipment), effects, _FULFILLED)


async def _change_fulfillment(old: Fulfillment, shipment: Shipment, order: Order, context: ToolContext) -> _Road:
    """What is sent replaces every key, so the others go back with it."""
    held = shipment_of(old, context.store.zone).items
    what = [units(held[line.id], line.name) for line in order.line_items if line.id in held]
    is_draft = old.status != "fulfilled"
    effects = [
        NumbersFulfillment(items=what, marks_shipped=is_draft),
        await customer_mail(
            f"customer_fulfillment_{'created' if is_draft else 'updated'}", order.billing.email, context
        ),
    ]
    route = f"{ORDERS}/{order.id}/fulfillments/{old.id}"
    return _Road(route, _fulfilled(old.meta, shipment), effects, _FULFILLED, "PUT")


_FULFILLED = (
    Sign(field="meta._fulfillment_status"),
    note_sign(r"Fulfillment #\d+ .*"),
    note_sign("Order fulfillment status changed .*"),
)


def _fulfilled(meta: JsonObject, shipment: Shipment) -> JsonObject:
    # The mail prints the carrier as it is sent, so that is its name and not its slug.
    tracking = {
        "_tracking_number": shipment.number,
        "_shipment_provider": shipment.carrier,
        "_tracking_url": shipment.address,
    }
    entries = [{"key": key, "value": value} for key, value in (meta | tracking).items()]
    return {"status": "fulfilled", "notify_customer": True, "meta_data": entries}


async def _plugin_entry(shipment: Shipment, order: Order, context: ToolContext, *, replacing: bool = False) -> _Road:
    """`status_shipped` is never sent: it would complete even a cancelled order."""
    listed = (await context.reader.get(f"{ORDERS}/{order.id}/shipment-trackings/providers")).data
    countries = listed.values() if isinstance(listed, dict) else ()
    names = {name.casefold(): name for each in countries if isinstance(each, dict) for name in each}
    known = names.get(shipment.carrier.casefold())
    body: JsonObject = {"tracking_provider": known or shipment.carrier, "tracking_number": shipment.number}
    effects = [RecordsInTrackingPlugin(), NumberNotEmailed()]
    if not known and shipment.carrier:
        body["custom_tracking_link"] = shipment.address
        effects.append(CarrierNotListed(carrier=shipment.carrier))
    signs = Sign(field="meta._wc_shipment_tracking_items"), note_sign(f".*{re.escape(shipment.number)}.*")
    route = f"{ORDERS}/{await _name_for_plugin(order, context)}/shipment-trackings"
    return _Road(route, body | ({"replace_tracking": 1} if replacing else {}), effects, signs)


async def _name_for_plugin(order: Order, context: ToolContext) -> str:
    """The plugin tries what is in the path as an order's number first, and only then as an id."""
    reads_numbers = (await context.setup()).has_sequential_numbers
    names = [order.number] if reads_numbers and order.number.isdecimal() else []
    for name in (*names, str(order.id)):
        ((numbered, _),) = await look_up([Wanted(name, int(name))], context)
        if all(each.id == order.id for each in numbered):
            return name
    raise ToolError(
        f"The tracking plugin could put this on another order, whose number is {order.id}. Add it in wp-admin.",
        link=context.link(f"Open order #{order.number} in wp-admin", "order", order.id),
    )


async def _note(shipment: Shipment, order: Order, wrong: str | None, context: ToolContext) -> _Road:
    lead = f"{wrong} was wrong." if wrong else "Your order has shipped."
    carrier = f"Carrier: {shipment.carrier}" if shipment.carrier else ""
    lines = list(filter(None, (lead, carrier, f"{_NOTE_SAYS} {shipment.number}", shipment.address)))
    effects = [
        TrackingGoesInNote(note=" ".join(lines)),
        await customer_mail("customer_note", order.billing.email, context),
    ]
    # Nothing reads a note as a shipment, so the order keeps the number too, under a key that holds only one.
    is_free = _tidy(str(order.meta.get("_tracking_number") or "")) in ("", wrong)
    meta = {"_tracking_number": shipment.number, "_tracking_provider": shipment.carrier} if is_free else None
    signs = Sign(field="meta._tracking_*"), note_sign(f".*{_NOTE_SAYS} {re.escape(shipment.number)}.*")
    body = {"note": as_markup("\n".join(lines)), "customer_note": True, "added_by_user": True}
    return _Road(f"{ORDERS}/{order.id}/notes", body, effects, signs, meta=meta)


def _tidy(number: str) -> str:
    return "".join(number.split()).upper().strip("#.,")


def _track_command(typed: str, _: Clock) -> Script:
    order, rest = leading_order(typed)
    # The number starts at the first word with a digit, or at the capitals that lead one of the post's: "RR 123".
    found = re.fullmatch(r"(.*?)\s*((?<!\S)(?:[A-Z]{2} (?=\d))?\S*\d.*?)((?i:,?\s+(?:and )?complete))?", rest.strip())
    if not found:
        raise WrongUse
    return propose(
        OrderTrackingAdd.call(order=order, carrier=found[1].strip(",:"), number=found[2], complete=bool(found[3]))
    )
