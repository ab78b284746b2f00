"""Creating a coupon, and checking it afterwards."""

from collections.abc import Sequence

from woo_assist.agent.plan import RecordPlan, Value
from woo_assist.tools.context import ToolContext
from woo_assist.tools.coupons.terms import discount_text, validity_text
from woo_assist.tools.operations.fields import judge_changes
from woo_assist.tools.operations.protocol import Receipt, Values, Verdict
from woo_assist.tools.phrases import counted
from woo_assist.tools.products.operation import NONE, text_value
from woo_assist.woo.coupons import Coupon, fetch_coupon
from woo_assist.woo.money import shortest
from woo_assist.woo.reader import Writer, parse

OPERATION = "coupon_create"

LABELS = {"code": "Code", "amount": "Discount", "email": "Only for", "expires": "Valid", "usage_limit": "Can be used"}


def values_of(coupon: Coupon | None, context: ToolContext) -> Values:
    """A code that is free has values too, all of them none, so that its being taken makes the proposal stale."""
    if coupon is None:
        return dict.fromkeys(LABELS, NONE)
    expires, limit, emails = coupon.date_expires_gmt, coupon.usage_limit, ", ".join(coupon.email_restrictions)
    discount = discount_text(coupon.discount_type, coupon.amount, context.store.currency)
    return {
        "code": text_value(coupon.code.lower()),
        "amount": Value(raw=f"{shortest(coupon.amount)} {coupon.discount_type}", text=discount),
        "email": Value(raw=emails, text=emails or "anyone with the code"),
        "expires": Value(raw=expires.timestamp() if expires else 0, text=validity_text(expires, context)),
        "usage_limit": Value(raw=limit or 0, text=counted(limit, "time") if limit else "any number of times"),
    }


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
