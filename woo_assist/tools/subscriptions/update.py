"""`subscriptions_update`: pausing, resuming, ending with the paid period, and moving a payment or the address."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Annotated, Any, Literal

from pydantic import Field

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.cards.base import Card
from woo_assist.cards.forms import Form, FormField
from woo_assist.cards.subscription import ACTIONS, SubscriptionCard
from woo_assist.clock import Clock
from woo_assist.lookup.as_if import subscription_as_if
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import LABELS, day, when
from woo_assist.lookup.regions import in_words
from woo_assist.lookup.subscriptions import find_subscription, orders_of, price, read_moves, reference_to
from woo_assist.phrases import joined
from woo_assist.settings.tuning import WriteRule
from woo_assist.shop.draft import PlanDraft
from woo_assist.shop.effects.base import CannotUndo, Effect, Sign
from woo_assist.shop.effects.emails import NobodyEmailed
from woo_assist.shop.effects.subscriptions import (
    BillingResumes,
    BillingResumesOnNewDay,
    NothingMovesNow,
    OpenOrdersKeepAddress,
    OrdersKeepAddress,
    PaymentsMove,
    RenewalPriceStays,
    RenewalsGoTo,
    RenewalsPaused,
    RunsToEndOfPeriod,
    StaffToldOfCancellation,
    SubscriptionGatewayMayAct,
    UnpaidOrderNotCollected,
)
from woo_assist.shop.plan import NONE, Plan, RecordPlan, Redirect, Value, Values
from woo_assist.shop.status import Stage
from woo_assist.shop.subscriptions import BECOMES, Moves, changed, is_active, is_ending, is_paused, status_name
from woo_assist.tools.arguments import Keyword
from woo_assist.tools.commands import WrongUse, leading_order, propose
from woo_assist.tools.definition import Command, Script, WriteDefinition
from woo_assist.tools.operations import FieldUpdate, Receipt, Verdict
from woo_assist.tools.orders.address import Shipping, address_changes, address_fields, cleared_meta, left_over, way_back
from woo_assist.tools.orders.mail import is_on
from woo_assist.tools.orders.writing import FIELD_LABELS, text_or_blank
from woo_assist.values import JsonObject
from woo_assist.woo.orders import OrderBrief
from woo_assist.woo.products import PRODUCTS, only
from woo_assist.woo.reader import fields_of, parse
from woo_assist.woo.records import Record
from woo_assist.woo.setup import Capability
from woo_assist.woo.subscriptions import SUBSCRIPTIONS, Subscription

OPERATION = "subscription_update"
_DUE, _END = "next_payment_date", "end_date"
_LABELS = FIELD_LABELS | {_DUE: "Next payment", _END: "Ends"}
_TOO_SOON = timedelta(hours=2)
"""On resuming, the store replaces a payment date that is nearer than this."""
# What the store records of any change of status.
_BOOKKEEPING = (
    "notes.*",
    "suspension_count",
    "cancelled_date",
    "trial_end_date",
    "meta.*_pre_cancellation",
    "meta.*email_sent",
)


class SubscriptionUpdate(FieldUpdate):
    fields = fields_of(Subscription)

    def values(self, data: Any, context: ToolContext) -> Values:
        return _values(parse(Subscription, data), context)

    def judge(self, record: RecordPlan, before: Values, receipt: Receipt | None, after: Values | None) -> Verdict:
        verdict = super().judge(record, before, receipt, after)
        if verdict.state != "applied" or not after or not is_active(after["status"].raw):
            return verdict
        if after[_DUE].raw is None and after[_END].raw is None and not is_active(before["status"].raw):
            return replace(verdict, state="partly_applied", detail="It is active, but no payment is scheduled.")
        return replace(verdict, detail=f"The next payment is on {after[_DUE].text}." if after[_DUE].raw else "")


class SubscriptionsUpdate(WriteDefinition):
    """Propose a change to a subscription. Ending one at once is done in wp-admin."""

    tool = "subscriptions_update"
    title = "Changes to a subscription"
    needs = Capability.SUBSCRIPTIONS
    default_rule = WriteRule.REVIEW
    operations = {OPERATION: SubscriptionUpdate()}
    graded = {"subscription": ("status", "next_payment", *(f"shipping.{name}" for name in LABELS))}

    id: str
    action: Annotated[Literal["pause", "resume", "cancel_at_period_end"] | None, Keyword] = None
    next_payment: date | None = Field(None, description="YYYY-MM-DD")
    shipping: Shipping | None = None

    @classmethod
    def commands(cls) -> list[Command]:
        def command(action: str) -> Command:
            def script(typed: str, _: Clock) -> Script:
                id, rest = leading_order(typed.lower().removeprefix("subscription").strip())
                if rest:
                    raise WrongUse
                return propose(cls.call(id=id, action=action))

            return Command(f"/{action}", f"/{action} 401", f"Propose to {action} a subscription", script)

        return [command("pause"), command("resume")]

    @classmethod
    def forms(cls, card: Card) -> list[Form]:
        if not isinstance(card, SubscriptionCard):
            return []
        target = cls.call(id=card.id)
        forms = [
            Form(action, ACTIONS[action], cls.call(id=card.id, action=action), (), prominent=True)
            for action in card.action_choices
        ]
        if card.takes_date:
            due = FormField("next_payment", "Next payment", "day", needed=True)
            forms.append(Form("date", "Next payment", target, (due,)))
        if address := address_fields(card.shipping_fields):
            forms.append(Form("address", "Address", target, address, lambda changed: {"shipping": changed}))
        return forms

    @classmethod
    def graded_values(cls, record: RecordPlan, zone: tzinfo) -> dict[str, str]:
        values = super().graded_values(record, zone)
        if (due := values.pop(_DUE, None)) is not None:
            values["next_payment"] = due and str(datetime.fromisoformat(due).astimezone(zone).date())
        return {name: value for name, value in values.items() if name != _END}

    def doing(self) -> str:
        return f"Preparing a change to subscription {self.id}"

    async def plan(self, context: ToolContext) -> Plan:
        found = subscription_as_if(await find_subscription(self.id, context), context)
        name = f"subscription #{found.id}"
        context.require_known(reference_to(found), name, str(found.id))
        orders = await orders_of(found, context)
        moves = await read_moves(found, orders, context)
        address = await address_changes(self.shipping, found.shipping, context, self.left_out)
        action = self.action if self.action and BECOMES[self.action] != found.status else None
        due = self._new_date(found, context)
        if not (action or due or address):
            already = f"Subscription #{found.id} is {status_name(found.status).lower()}, and already as asked."
            raise ToolError(
                f"{already} Nothing was proposed." if len(self.model_fields_set) > 1 else "Say what to change."
            )
        if refusal := await _why_not(moves, action, due, address, context):
            link = context.link(f"Open {name} in wp-admin", "subscription", found.id)
            raise ToolError(f"{refusal} Nothing was proposed for {name}.", link=link)

        draft = PlanDraft(
            key=f"subscription:{found.id}",
            entity=name,
            title=f"Subscription #{found.id} · {found.billing.name} · {price(found, context)}",
            reference=reference_to(found),
            link=context.link("Open in wp-admin", "subscription", found.id),
            now=_values(found, context),
            labels=_LABELS,
            note_on=found.parent_id or None,
            redirect=Redirect(buyer=found.billing.email) if address else None,
        )
        draft.expect("status")
        new, arguments = (
            changed(found, action, due, address),
            {"status": "action", _DUE: "next_payment" if due else None, _END: None},
        )
        for field, after in _values(new, context).items():
            if after.raw != draft.now[field].raw:
                draft.change(field, after, argument=arguments.get(field, field))
                draft.expect(field)
        if action:
            draft.add(*_status_effects(moves, new, action, context))
            draft.bookkeeping += [Sign(field=field) for field in _BOOKKEEPING]
        if due:
            draft.add(PaymentsMove(price=price(new, context), is_paused=is_paused(new.status)))
        if address:
            draft.add(*await _address_effects(found, address, orders, context))
        draft.add(await _mail(action, context), NothingMovesNow())

        back = await _way_back(moves, new, action, due, address, context)
        asked = {"action": action, "next_payment": due and str(self.next_payment), "shipping": address}
        asked = {argument: value for argument, value in asked.items() if value}
        for argument, field in (("action", "status"), ("next_payment", _DUE), ("shipping", "shipping")):
            if argument in asked and argument not in back:
                was = draft.now[field].text if field in draft.now else ", ".join(found.shipping.lines) or "none"
                draft.add(CannotUndo(field=field, label=_LABELS[field], was=was))
        record = draft.finish(
            operation=OPERATION,
            route=SUBSCRIPTIONS,
            payload={"id": found.id, **_payload(action, due, address, found)},
            call=self.call(id=str(found.id), **asked),
            undo=self.call(id=str(found.id), **back) if back else None,
        )
        summary = _summary(name, action, due, address)
        return Plan(tool=self.tool, summary=summary, records=(record,), remarks=draft.blank_remarks(self.left_out))

    def _new_date(self, subscription: Subscription, context: ToolContext) -> datetime | None:
        """At the present time of day. The store takes a past date too, and then never renews."""
        present = subscription.next_payment_date_gmt and context.store.local(subscription.next_payment_date_gmt)
        if not self.next_payment or (present and present.date() == self.next_payment):
            return None
        if not context.today() < self.next_payment < date(2200, 1, 1):
            raise ToolError(f"The next payment must be after today, which is {context.today()}.", Failure.BAD_ARGUMENTS)
        clock = present.time() if present else time(12)
        return datetime.combine(self.next_payment, clock, context.now().tzinfo).astimezone(UTC)


def _values(subscription: Subscription, context: ToolContext) -> Values:
    def moment(at: datetime | None) -> Value:
        return Value(raw=at.isoformat(), text=when(at, context)) if at else NONE

    return {
        "status": Value(raw=subscription.status, text=status_name(subscription.status)),
        _DUE: moment(subscription.next_payment_date_gmt),
        _END: moment(subscription.end_date_gmt),
        **{f"shipping.{name}": text_or_blank(getattr(subscription.shipping, name)) for name in LABELS},
    }


class _Offered(Record):
    id: int
    status: str


async def _why_not(
    moves: Moves, action: str | None, due: datetime | None, address: dict[str, str], context: ToolContext
) -> str | None:
    found = moves.subscription
    if action and (reason := moves.why_not(action)):
        return reason
    if address and (reason := moves.why_no_address()):
        return reason
    if due:
        if reason := moves.why_no_date():
            return reason
        if action == "cancel_at_period_end":
            return "A subscription that is to end has no next payment. Ask for one or the other."
        if found.end_date_gmt and due >= found.end_date_gmt:
            return f"It ends on {day(found.end_date_gmt, context)}, and its next payment must come before that."
        if found.trial_end_date_gmt and due < found.trial_end_date_gmt:
            return f"Its trial runs until {day(found.trial_end_date_gmt, context)}, and no payment can come earlier."
    if action == "resume" and found.line_items:
        offered = await context.reader.rows(_Offered, PRODUCTS, only([item.product_id for item in found.line_items]))
        for item in found.line_items:
            if not any(product.id == item.product_id and product.status == "publish" for product in offered):
                return f"{item.name} is no longer on sale, so the store lets only wp-admin resume it."
    return None


def _payload(action: str | None, due: datetime | None, address: dict[str, str], found: Subscription) -> JsonObject:
    # `status` would skip the rules and set no dates, and `shipping` would tax the renewals again.
    payload = {
        "transition_status": action and BECOMES[action],
        "next_payment_date": due and f"{due:%Y-%m-%d %H:%M:%S}",
        "meta_data": [
            *({"key": f"_shipping_{name}", "value": value} for name, value in address.items()),
            *cleared_meta(address, found.shipping),
        ],
    }
    return {name: value for name, value in payload.items() if value}


async def _way_back(
    moves: Moves,
    new: Subscription,
    action: str | None,
    due: datetime | None,
    address: dict[str, str],
    context: ToolContext,
) -> JsonObject:
    """The arguments that restore it, as far as the tool would then accept them."""
    old, then = moves.subscription, replace(moves, subscription=new)
    reverse = next((each for each, status in BECOMES.items() if status == old.status), None) if action else None
    was_due = old.next_payment_date_gmt and context.store.local(old.next_payment_date_gmt).date()
    back = {
        "action": reverse if reverse and not then.why_not(reverse) else None,
        "next_payment": str(was_due) if due and was_due and was_due > context.today() else None,
        "shipping": await way_back(address, old.shipping, context),
    }
    return {name: value for name, value in back.items() if value}


def _status_effects(moves: Moves, new: Subscription, action: str, context: ToolContext) -> Iterator[Effect]:
    due = new.next_payment_date_gmt
    if action == "pause":
        yield RenewalsPaused()
    elif action == "cancel_at_period_end":
        yield RunsToEndOfPeriod()
    elif due and (due > moves.now + _TOO_SOON or is_ending(moves.subscription.status)):
        yield BillingResumes(day=day(due, context), price=price(new, context))
    else:
        yield BillingResumesOnNewDay(price=price(new, context))
    if action == "resume" and moves.unpaid:
        yield UnpaidOrderNotCollected(number=moves.unpaid.number)
    if moves.gateway:
        yield SubscriptionGatewayMayAct(gateway=moves.gateway.title or moves.gateway.id)


async def _address_effects(
    found: Subscription, address: dict[str, str], orders: list[OrderBrief], context: ToolContext
) -> list[Effect]:
    result = await in_words(found.shipping.changed(address), context)
    unsent = Stage.AWAITING_PAYMENT, Stage.ON_HOLD, Stage.PREPARING
    waiting = [f"#{order.number}" for order in orders if context.statuses.stage(order.status) in unsent]
    return [
        RenewalsGoTo(address=", ".join(result.lines)),
        *left_over(address, found.shipping),
        RenewalPriceStays(price=price(found, context), new_region=bool(address.keys() & {"state", "country"})),
        OpenOrdersKeepAddress(orders=waiting[:5]) if waiting else OrdersKeepAddress(),
    ]


async def _mail(action: str | None, context: ToolContext) -> Effect:
    if action == "cancel_at_period_end" and (on := await is_on("cancelled_subscription", context)) is not False:
        return StaffToldOfCancellation(certain=bool(on))
    return NobodyEmailed()


def _summary(name: str, action: str | None, due: datetime | None, address: dict[str, str]) -> str:
    parts = joined(["next payment"] * bool(due) + ["address"] * bool(address) or [""])
    if not action:
        return f"Change the {parts} of {name}"
    lead = (
        f"Cancel {name} at the end of its period" if action == "cancel_at_period_end" else f"{ACTIONS[action]} {name}"
    )
    return f"{lead}, and change its {parts}" if parts else lead
