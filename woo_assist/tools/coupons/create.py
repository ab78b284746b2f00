"""Creating a coupon, and checking it afterwards."""

import re
from collections.abc import Sequence
from datetime import date, tzinfo
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.cards.base import Card
from woo_assist.cards.coupon import reference_to
from woo_assist.cards.customer import CustomerCard
from woo_assist.cards.forms import Form, FormField
from woo_assist.cards.order import OrderCard
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.coupon_terms import (
    LABELS,
    check_last_day,
    end_of,
    offer_text,
    planned_terms,
    refuse_if_coupons_are_off,
    values_of,
)
from woo_assist.lookup.matching import email_in
from woo_assist.lookup.orders import find_order
from woo_assist.lookup.remedies import read_remedies
from woo_assist.settings.tuning import WriteRule
from woo_assist.shop.draft import PlanDraft
from woo_assist.shop.effects.coupons import CouponMakesGoodsFree, CouponWorksAtOnce
from woo_assist.shop.plan import NONE, Call, Giveaway, Plan, RecordPlan, Values
from woo_assist.shop.remedies import coupon_remedy
from woo_assist.tools.arguments import Amount, Keyword, too_precise
from woo_assist.tools.definition import Command, WriteDefinition
from woo_assist.tools.operations import Receipt, Verdict, judge_changes
from woo_assist.tools.orders.giving import given_effects
from woo_assist.tools.orders.writing import check_target
from woo_assist.values import JsonObject
from woo_assist.woo.coupons import COUPONS, Coupon, fetch_coupon
from woo_assist.woo.money import Currency
from woo_assist.woo.orders import MADE_FOR
from woo_assist.woo.reader import Writer, parse

OPERATION = "coupon_create"

_CODE = re.compile(r"\w[\w .+-]{1,99}")
_DROPPABLE = ("email", "expires")
PLAIN_COUPON = {"kind": "fixed_cart", "usage_limit": "1"}
"""What a smoke scenario need not say of a new coupon."""


class CouponCreate:
    async def observe(self, records: Sequence[RecordPlan], context: ToolContext) -> list[Values | None]:
        return [values_of(await fetch_coupon(context.reader, record.payload["code"]), context) for record in records]

    async def send(self, records: Sequence[RecordPlan], context: ToolContext, writer: Writer) -> list[Receipt]:
        (record,) = records
        reply = await writer.send("POST", record.route, record.payload)
        return [Receipt(values_of(parse(Coupon, reply.data), context))]

    def judge(self, record: RecordPlan, before: Values, receipt: Receipt | None, after: Values | None) -> Verdict:
        if after is None or after["code"] == NONE:
            return Verdict("failed", f"The store has no coupon with the code {record.payload['code']}.")
        verdict = judge_changes(record.changes, after)
        if verdict.state == "applied":
            return verdict
        # A request cut short has left a coupon published with no usage limit and no email.
        missed = [change for change in record.changes if after[change.field].raw != change.after.raw]
        faults = "; ".join(f"{c.label.lower()}: {after[c.field].text}, not {c.after.text}" for c in missed)
        return Verdict(
            "partly_applied", f"The coupon is live, but not as proposed ({faults}). Correct or delete it in wp-admin."
        )


class CouponsCreate(WriteDefinition):
    """Propose a goodwill coupon."""

    tool = "coupons_create"
    title = "New coupons"
    default_rule = WriteRule.REVIEW
    operations = {OPERATION: CouponCreate()}
    graded = {"coupon": ("amount", "kind", "email", "expires", "usage_limit")}
    takes_zero = frozenset({"usage_limit"})

    code: str
    amount: Amount
    kind: Annotated[Literal["fixed_cart", "percent", "fixed_product"], Keyword] = Field(
        "fixed_cart", description="Default fixed_cart: money off the order"
    )
    email: str | None = Field(None, description="Only this buyer may use it")
    expires: date | None = Field(None, description="Last valid day, YYYY-MM-DD")
    usage_limit: int = Field(1, ge=1, le=1_000_000, description="Default 1")
    order: str | None = Field(None, description="The order that it makes up for")

    @model_validator(mode="before")
    @classmethod
    def _read_sign(cls, given: Any) -> Any:
        """An amount of "10%" names its own kind, and "$10" is not a percentage."""
        if not isinstance(given, dict):
            return given
        amount, kind = str(given.get("amount", "")).strip(), str(given.get("kind") or "").strip().lower()
        kind = {"fixed": "fixed_cart", "percentage": "percent"}.get(kind, kind)
        if amount.endswith("%") and kind in ("", "percent"):
            return given | {"amount": amount.removesuffix("%"), "kind": "percent"}
        if amount.endswith("%") or (kind == "percent" and re.search(r"[^\d.,\s-]", amount)):
            is_one, chosen = ("a percentage", "money off") if amount.endswith("%") else ("money", "percent off")
            raise ValueError(f"{amount} is {is_one}, but the kind of discount is {chosen}; change one of them")
        return given | {"kind": kind} if kind else given

    @field_validator("code")
    @classmethod
    def _plain_code(cls, typed: str) -> str:
        code = " ".join(typed.lower().split())
        if not _CODE.fullmatch(code):
            raise ValueError("a code takes 2 to 100 letters, digits, spaces, dots or dashes")
        return code

    @field_validator("email")
    @classmethod
    def _one_address(cls, typed: str) -> str:
        # The store would take a * as a wildcard.
        if "*" in typed or not (email := email_in(typed)):
            raise ValueError(f"{typed} is not an email address")
        return email

    @model_validator(mode="after")
    def _worth_something(self) -> Self:
        if self.amount == 0:
            raise ValueError("the amount must be above zero")
        if self.kind == "percent" and self.amount > 100:
            raise ValueError("a discount cannot be over 100 percent")
        return self

    @classmethod
    def commands(cls) -> list[Command]:
        return []  # It has too many parts for one line.

    @classmethod
    def forms(cls, card: Card) -> list[Form]:
        if isinstance(card, OrderCard) and card.editable:
            code, call = f"sorry-{card.number}".lower(), cls.call(order=f"id:{card.id}")
        elif isinstance(card, CustomerCard):
            code, call = "", cls.call()
        else:
            return []
        kinds = {"fixed_cart": "Money off the order", "percent": "Percent off"}
        fields = (
            FormField("code", "Code", suggested=code, needed=True),
            FormField("amount", "Amount", needed=True),
            FormField("kind", "Kind", "choice", suggested="fixed_cart", choices=kinds),
            FormField("email", "Only for", suggested=card.email, hint="Anyone"),
            FormField("expires", "Last valid day", "day"),
        )
        return [Form("coupon", "Goodwill coupon", call, fields, _as_typed)]

    @classmethod
    def graded_values(cls, record: RecordPlan, zone: tzinfo) -> dict[str, str]:
        terms = planned_terms(record, zone)
        return {name: value for name, value in terms.items() if value and value != PLAIN_COUPON.get(name)}

    def doing(self) -> str:
        return f"Preparing the coupon {self.code}"

    async def plan(self, context: ToolContext) -> Plan:
        await self._refuse_what_cannot_work(context)
        order = await find_order(self.order, context) if self.order else None
        if order and self.order:
            check_target(order, self.order, context)
        after = values_of(self._as_coupon(context), context)
        made_for = f" · for order #{order.number}" if order else ""
        draft = PlanDraft(
            key=f"coupon:{self.code}",
            entity=f"coupon {self.code}",
            title=f"New coupon {self.code} · {after['amount'].text}{made_for}",
            reference=reference_to(self.code),
            now=values_of(None, context),
            labels={"code": "A coupon with this code"},
            note_on=order.id if order else None,
        )
        draft.expect("code")
        for name, label in LABELS.items():
            argument = name if name in _DROPPABLE and getattr(self, name) else None
            draft.change(name, after[name], label=label, argument=argument)
        payload = self._payload(context.store.currency)
        if order:
            draft.gives = coupon_remedy(self._as_coupon(context))
            draft.add(*given_effects(await read_remedies(order, context), draft.gives, context))
            # The store can search a coupon's description, and not its custom fields.
            payload["description"] = f"For order #{order.number}"
            payload["meta_data"] = [{"key": MADE_FOR, "value": order.number}]
        draft.add(CouponWorksAtOnce())
        if self.kind == "percent" and self.amount == 100:
            draft.add(CouponMakesGoodsFree())
        draft.giveaway = (
            Giveaway(kind="percent_coupon")
            if self.kind == "percent"
            else Giveaway(kind="coupon", amount=self.amount, currency=context.store.currency.code)
        )
        record = draft.finish(
            operation=OPERATION,
            route=COUPONS,
            payload=payload,
            call=Call(
                tool=self.tool,
                arguments=self._arguments(context.store.currency) | ({"order": f"id:{order.id}"} if order else {}),
            ),
        )
        return Plan(tool=self.tool, summary=f"Create coupon {self.code}: {after['amount'].text}", records=(record,))

    async def _refuse_what_cannot_work(self, context: ToolContext) -> None:
        currency = context.store.currency
        # The store rounds a percentage to the currency's decimals too, when it reports it.
        if not currency.fits(self.amount):
            raise ToolError(too_precise(self.amount, currency), Failure.BAD_ARGUMENTS)
        if self.expires:
            check_last_day(self.expires, context)
        await refuse_if_coupons_are_off(context)
        if taken := await fetch_coupon(context.reader, self.code):
            context.fetched[reference_to(taken.code)] = taken
            raise ToolError(
                f"There is already a coupon {taken.code} ({offer_text(taken, context)}). Choose another code.",
                link=context.link("Open the coupon in wp-admin", "coupon", taken.id),
                references=[reference_to(taken.code)],
            )

    def _as_coupon(self, context: ToolContext) -> Coupon:
        return Coupon(
            id=0,
            code=self.code,
            discount_type=self.kind,
            amount=self.amount,
            date_expires_gmt=end_of(self.expires, context) if self.expires else None,
            usage_limit=self.usage_limit,
            email_restrictions=(self.email,) if self.email else (),
        )

    def _payload(self, currency: Currency) -> JsonObject:
        payload: JsonObject = {
            "code": self.code,
            "discount_type": self.kind,
            "amount": currency.plain(self.amount),
            "usage_limit": self.usage_limit,
        }
        if self.email:
            payload["email_restrictions"] = [self.email]
        if self.expires:
            # A date alone would mean the start of that day.
            payload["date_expires"] = f"{self.expires}T23:59:59"
        return payload

    def _arguments(self, currency: Currency) -> JsonObject:
        return self.model_dump(mode="json", exclude_defaults=True) | {"amount": currency.typeable(self.amount)}


def _as_typed(fields: JsonObject) -> JsonObject:
    """The form starts on money off, so a typed % says more than the choice does."""
    return fields | {"kind": "percent"} if str(fields.get("amount", "")).strip().endswith("%") else fields
