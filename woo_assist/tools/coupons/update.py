"""`coupons_update`: a new last day for a coupon, or a new limit on its uses."""

import re
from datetime import date, datetime, tzinfo
from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator, WithJsonSchema

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.cards.base import Card
from woo_assist.cards.coupon import CouponCard, reference_to
from woo_assist.cards.forms import Form, FormField
from woo_assist.clock import Clock
from woo_assist.lookup import coupon_terms as terms
from woo_assist.lookup.context import ToolContext
from woo_assist.phrases import counted, joined
from woo_assist.settings.tuning import WriteRule
from woo_assist.shop.draft import PlanDraft
from woo_assist.shop.effects.coupons import CouponStillRefused, CouponUsableBy, UsesLeft, UsesPerCustomerStay
from woo_assist.shop.effects.emails import NobodyEmailed
from woo_assist.shop.plan import Plan, RecordPlan, Value, Values
from woo_assist.tools.commands import WrongUse, propose, required
from woo_assist.tools.definition import Command, Script, WriteDefinition
from woo_assist.tools.operations import FieldUpdate
from woo_assist.tools.periods import read_period
from woo_assist.values import JsonObject
from woo_assist.woo.coupons import COUPONS, Coupon, fetch_coupon
from woo_assist.woo.reader import fields_of, parse

OPERATION = "coupon_update"
_LABELS = terms.LABELS | {"used": "Used", "per_customer": "Uses for each customer", "state": "State"}
_USES = re.compile(r",? (?:and |to )?(\d{1,9}|unlimited) (?:uses?|times?)\b,?", re.IGNORECASE)


class CouponUpdate(FieldUpdate):
    fields = fields_of(Coupon)

    def values(self, data: Any, context: ToolContext) -> Values:
        return _values(parse(Coupon, data), context)


def _values(coupon: Coupon, context: ToolContext) -> Values:
    states = {"expired": coupon.is_expired(context.now()), "used up": coupon.is_used_up}
    per_customer = coupon.usage_limit_per_user
    return terms.values_of(coupon, context) | {
        "used": Value(raw=coupon.usage_count, text=counted(coupon.usage_count, "time")),
        "per_customer": Value(raw=per_customer or 0, text=str(per_customer or "any number")),
        "state": Value(
            raw=list(states.values()), text=" and ".join(name for name in states if states[name]) or "usable"
        ),
    }


def _end(typed: Any) -> date | Literal[""]:
    """A last valid day, "" for none, or the exact moment that an undo puts back."""
    text = str(typed).strip()
    if not text:
        return ""
    try:
        return datetime.fromisoformat(text) if "T" in text else date.fromisoformat(text)
    except ValueError:
        raise ValueError(f"{text} is not a valid date; give it as YYYY-MM-DD") from None


_End = Annotated[datetime | date | Literal[""], PlainValidator(_end), WithJsonSchema({"type": "string"})]


class CouponsUpdate(WriteDefinition):
    """Propose extending a coupon, or allowing more uses. Give only what changes."""

    tool = "coupons_update"
    title = "Changes to a coupon"
    default_rule = WriteRule.REVIEW
    operations = {OPERATION: CouponUpdate()}
    graded = {"coupon": ("expires", "usage_limit")}
    clearable = frozenset({"expires"})
    takes_zero = frozenset({"usage_limit"})

    code: str = Field(max_length=200)
    expires: _End | None = Field(None, description="Last valid day, YYYY-MM-DD")
    # The store would take -3 for 3.
    usage_limit: int | None = Field(None, ge=0, le=1_000_000, description="Uses in all, past ones too; 0 is no limit")

    @classmethod
    def commands(cls) -> list[Command]:
        about = "Propose a coupon's last valid day, or how often it can be used in all"
        return [Command("/extend", "/extend CODE 2027-01-31 or 5 uses", about, _extend_command, ("expired", "renew"))]

    @classmethod
    def forms(cls, card: Card) -> list[Form]:
        if not isinstance(card, CouponCard):
            return []
        day = FormField("expires", "New last valid day", "day")
        uses = FormField("usage_limit", "Uses in all (0 is no limit)", "count")
        return [Form("extend", "Extend", cls.call(code=card.id), (day, uses))]

    @classmethod
    def graded_values(cls, record: RecordPlan, zone: tzinfo) -> dict[str, str]:
        return terms.planned_terms(record, zone)

    def doing(self) -> str:
        return f"Preparing a change to the coupon {self.code}"

    async def plan(self, context: ToolContext) -> Plan:
        asked = {name: value for name in ("expires", "usage_limit") if (value := getattr(self, name)) is not None}
        if not asked:
            raise ToolError("Say what to change: the last valid day, or the number of uses.", Failure.BAD_ARGUMENTS)
        if context.known and isinstance(self.expires, datetime):
            asked["expires"] = self.expires.date()  # Only an undo means an exact moment.
        coupon = await self._find(context)
        result = _changed(coupon, asked, context)
        before, after = _values(coupon, context), _values(result, context)
        draft = PlanDraft(
            key=f"coupon:{coupon.code.lower()}",
            entity=f"coupon {coupon.code}",
            title=f"Coupon {coupon.code} · {before['amount'].text}",
            reference=reference_to(coupon.code),
            link=context.link("Open the coupon in wp-admin", "coupon", coupon.id),
            now=before,
            labels=_LABELS,
        )
        remarks = draft.blank_remarks(self.left_out)
        fields = [name for name in asked if not _is_same(name, before[name], after[name])]
        if not fields:
            now = f"valid {before['expires'].text}, and can be used {before['usage_limit'].text}"
            raise ToolError(" ".join([f"Coupon {coupon.code} is already {now}. Nothing was proposed.", *remarks]))
        for name in fields:
            draft.change(name, after[name], argument=name)
        draft.expect(*fields, "code", "amount")
        # A use that alters no effect must not make the plan stale.
        if result.is_expired(context.now()) or result.is_used_up:
            draft.add(CouponStillRefused(state=after["state"].text))
        else:
            draft.add(CouponUsableBy(emails=result.email_restrictions))
            if result.usage_limit_per_user:
                draft.add(UsesPerCustomerStay(limit=result.usage_limit_per_user))
        if "usage_limit" in fields and result.usage_limit:
            draft.add(UsesLeft(used=result.usage_count, limit=result.usage_limit))
        draft.add(NobodyEmailed())
        record = draft.finish(
            operation=OPERATION,
            route=COUPONS,
            payload={"id": coupon.id, **_payload(result, fields, context)},
            call=self.call(code=coupon.code, **{name: _as_argument(asked[name]) for name in fields}),
            undo=self.call(code=coupon.code, **_restoring(coupon, fields)),
        )
        parts = (f"{'valid' if name == 'expires' else 'usable'} {after[name].text}" for name in fields)
        summary = f"Make coupon {coupon.code} {joined(parts)}"
        return Plan(tool=self.tool, summary=summary, records=(record,), remarks=remarks)

    async def _find(self, context: ToolContext) -> Coupon:
        context.require_known(reference_to(self.code), f"the coupon {self.code}", self.code)
        await terms.refuse_if_coupons_are_off(context)
        if coupon := await fetch_coupon(context.reader, self.code):
            return coupon
        raise ToolError(f"There is no published coupon with the code {self.code}.", Failure.NOT_FOUND)


def _changed(coupon: Coupon, asked: JsonObject, context: ToolContext) -> Coupon:
    end = asked.get("expires", coupon.date_expires_gmt) or None
    if isinstance(end, datetime):
        end = end if end.tzinfo else end.replace(tzinfo=context.store.zone)
    elif end:
        terms.check_last_day(end, context)
        end = terms.end_of(end, context)
    return coupon.model_copy(
        update={"date_expires_gmt": end, "usage_limit": asked.get("usage_limit", coupon.usage_limit)}
    )


def _is_same(name: str, before: Value, after: Value) -> bool:
    """The start of one day and the end of the day before, a second apart, are the same expiry."""
    return abs(float(str(before.raw)) - float(str(after.raw))) <= (1 if name == "expires" else 0)


def _payload(result: Coupon, fields: list[str], context: ToolContext) -> JsonObject:
    # The store ignores `date_expires_gmt`, and null for no end.
    end = f"{context.store.local(result.date_expires_gmt):%Y-%m-%dT%H:%M:%S}" if result.date_expires_gmt else ""
    sent: JsonObject = {"date_expires": end} if "expires" in fields else {}
    return sent | ({"usage_limit": result.usage_limit} if "usage_limit" in fields else {})


def _restoring(coupon: Coupon, fields: list[str]) -> JsonObject:
    was = {"expires": coupon.date_expires_gmt or "", "usage_limit": coupon.usage_limit or 0}
    return {name: _as_argument(was[name]) for name in fields}


def _as_argument(value: object) -> object:
    return value.isoformat() if isinstance(value, date) else value


def _extend_command(typed: str, clock: Clock) -> Script:
    text, changes = required(typed), dict[str, object]()
    if uses := _USES.search(text):
        if uses[1].isdecimal() and not int(uses[1]):
            raise WrongUse("The store takes 0 uses for no limit. If you mean that, type: unlimited uses.")
        changes["usage_limit"] = int(uses[1]) if uses[1].isdecimal() else 0
        text = text[: uses.start()] + text[uses.end() :]
    # A code can hold spaces, so the day is the longest ending that reads as one.
    for gap in re.finditer(r" (?:(?:to|until|through|and) )?", text, re.IGNORECASE):
        ending = text[gap.end() :]
        if (days := read_period(ending, clock)) is None:
            continue
        if "before" not in days or days["after"] != days["before"] or not re.search(r"\d{4}", ending):
            raise WrongUse("Give the last valid day with its year.")
        text, changes["expires"] = text[: gap.start()], days["before"]
        break
    if not changes:
        raise WrongUse
    return propose(CouponsUpdate.call(code=required(text), **changes))
