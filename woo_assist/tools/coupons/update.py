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
from woo_assist.shop.plan import Change, Expectation, Plan, RecordPlan, Value, Values, text_value
from woo_assist.tools.commands import WrongUse, propose, required
from woo_assist.tools.definition import Command, Script, WriteDefinition
from woo_assist.tools.operations import FieldUpdate
from woo_assist.tools.periods import read_period
from woo_assist.values import JsonObject
from woo_assist.woo.coupons import COUPONS, Coupon, fetch_coupon
from woo_assist.woo.reader import fields_of, parse

OPERATION = "coupon_update"
_LABELS = terms.LABELS | {"used": "Used", "per_customer": "Uses for each customer", "state": "State"}
_BLANKS = {"expires": "no end date", "usage_limit": "no limit on its uses"}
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
        "per_customer": text_value(str(per_customer or "any number")),
        "state": text_value(" and ".join(state for state, holds in states.items() if holds) or "usable"),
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
        asked, remarks = self._asked(context)
        coupon = await self._find(context)
        result = _changed(coupon, asked, context)
        before, after = _values(coupon, context), _values(result, context)
        # By their words: the start of one day and the end of the day before are the same expiry.
        fields = [name for name in asked if before[name].text != after[name].text]
        if not fields:
            now = f"valid {before['expires'].text}, and can be used {before['usage_limit'].text}"
            raise ToolError(" ".join([f"Coupon {coupon.code} is already {now}. Nothing was proposed.", *remarks]))
        effects, depended_on = _effects(result, after["state"].text, "usage_limit" in fields)
        record = RecordPlan(
            key=f"coupon:{coupon.code.lower()}",
            entity=f"coupon {coupon.code}",
            title=f"Coupon {coupon.code} · {before['amount'].text}",
            reference=reference_to(coupon.code),
            link=context.link("Open the coupon in wp-admin", "coupon", coupon.id),
            changes=tuple(
                Change(field=name, label=_LABELS[name], before=before[name], after=after[name], argument=name)
                for name in fields
            ),
            effects=effects,
            expects=tuple(
                Expectation(field=name, label=_LABELS[name], value=before[name])
                for name in (*fields, "code", "amount", *depended_on)
            ),
            operation=OPERATION,
            route=COUPONS,
            payload={"id": coupon.id, **_payload(result, fields, context)},
            call=self.call(code=coupon.code, **{name: _as_argument(asked[name]) for name in fields}),
            undo=self.call(code=coupon.code, **_restoring(coupon, fields)),
        )
        parts = (f"{'valid' if name == 'expires' else 'usable'} {after[name].text}" for name in fields)
        summary = f"Make coupon {coupon.code} {joined(parts)}"
        return Plan(tool=self.tool, summary=summary, records=(record,), remarks=remarks)

    def _asked(self, context: ToolContext) -> tuple[JsonObject, tuple[str, ...]]:
        """What to set, and a remark on what was left out."""
        asked = {name: value for name in _BLANKS if (value := getattr(self, name)) is not None}
        blanks = []
        if context.known:
            # A model fills in "" and 0 for what it means to leave alone, so they lift a limit only when sent alone.
            blanks = [name for name in asked if not asked[name] and len(asked) > 1]
            if isinstance(self.expires, datetime):
                asked["expires"] = self.expires.date()
        if len(asked) == len(blanks):
            raise ToolError("Say what to change: the last valid day, or the number of uses.", Failure.BAD_ARGUMENTS)
        remarks = (f"Taken for a blank and left out: {_BLANKS[name]}. If meant, ask for that alone." for name in blanks)
        return {name: asked[name] for name in asked if name not in blanks}, tuple(remarks)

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


def _effects(result: Coupon, state: str, sets_limit: bool) -> tuple[tuple[str, ...], list[str]]:
    """The sentences, and the values that they rest on. A use that alters no sentence must not make the plan stale."""
    if state != "usable":
        effects, depended_on = [f"The checkout will refuse it after this change: it is {state}."], ["state"]
    else:
        who = joined(result.email_restrictions) if result.email_restrictions else "Anyone with the code"
        effects, depended_on = [f"{who} can then use it, on its other terms."], ["state", "email", "per_customer"]
        if per_customer := result.usage_limit_per_user:
            effects.append(f"Each customer can still use it only {counted(per_customer, 'time')}, past uses included.")
    if sets_limit and result.usage_limit:
        left = max(result.usage_limit - result.usage_count, 0)
        effects.append(f"It has been used {counted(result.usage_count, 'time')}, which leaves {left}.")
        depended_on.append("used")
    return (*effects, "Nobody is emailed."), depended_on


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
