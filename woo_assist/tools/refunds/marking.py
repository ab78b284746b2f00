"""What staff say of an open refund request: that a smaller refund counts toward it, or that it is over."""

from collections.abc import Sequence

from woo_assist.agent.tools import ToolError
from woo_assist.cards.forms import Form, FormField, choice_field
from woo_assist.cards.remedies import RequestRow, request_sentence
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.remedy_book import RequestMark, RequestStep
from woo_assist.shop.effects.remedies import RequestMarked
from woo_assist.shop.plan import Call, Change, Plan, text_value
from woo_assist.shop.remedies import Counting, RefundRequest, Remedies, note_tag, sum_of
from woo_assist.tools.refunds.due import Refundable
from woo_assist.tools.refunds.noting import step_record
from woo_assist.woo.setup import Setup


def marking_forms(target: Call, rows: Sequence[RequestRow]) -> list[Form]:
    def form(mark: RequestMark, label: str, fitting: Sequence[RequestRow], usual: str = "") -> list[Form]:
        which = choice_field("request", "Refund request", {str(row.number): row.label for row in fitting})
        why = FormField("reason", "Remark" if usual else "Reason", needed=True, suggested=usual)
        refunds = {str(id): label for row in fitting for id, label in row.undecided.items()}
        fields = (which, choice_field("refund", "Refund", refunds), why) if mark.endswith("counted") else (which, why)
        marking = Call(tool=target.tool, arguments=target.arguments | {"mark": mark})
        return [Form(f"refund-{mark}", label, marking, fields, prominent=bool(usual))] if fitting else []

    waiting, unsure = [row for row in rows if row.state == "awaiting_return"], [row for row in rows if row.undecided]
    return [
        *form("received", "Goods received", waiting, "Returned in good order"),
        *form("counted", "Count the refund", unsure, "Part of this request"),
        *form("not_counted", "Do not count it", unsure, "It was for something else"),
        *form("closed", "Close request as settled", rows),
        *form("withdrawn", "Withdraw request", rows),
    ]


def marked_request(
    remedies: Remedies, mark: RequestMark, number: int | None, refund_id: int | None, context: ToolContext
) -> RefundRequest:
    def fits(request: RefundRequest) -> bool:
        if mark in ("counted", "not_counted"):
            return any(refund_id in (None, part.refund_id) for part in request.undecided)
        return request.state == "awaiting_return" if mark == "received" else request.is_open

    named = [each for each in remedies.requests if number in (None, each.number)]
    fitting = list(filter(fits, named))
    if len(fitting) == 1:
        return fitting[0]
    problem = "several requests, so say which" if fitting else f"no such request to mark as {mark.replace('_', ' ')}"
    found = (request_sentence(each, remedies.order, context) for each in fitting or named)
    raise ToolError(" ".join([f"Order #{remedies.order.number} has {problem}.", *found]))


def marking_plan(
    request: RefundRequest,
    mark: RequestMark,
    refund_id: int | None,
    reason: str,
    left: Refundable,
    setup: Setup,
    call: Call,
    context: ToolContext,
) -> Plan:
    order, number, text = left.order, request.number, left.currency.text
    due, tag, counting = text(request.amount), note_tag("Refund request", number), None
    before = "Ready to be made" if request.ready_at else "Waiting for the return"
    parts = [part for part in request.undecided if refund_id in (None, part.refund_id)]
    counts = request.counting.counts | {part.refund_id: mark != "not_counted" for part in parts}
    match mark:
        case "received":
            summary = f"Mark the goods for the refund of {due} on order #{order.number} as received"
            after, lead = "Ready to be made", f"{tag} received. The goods are back, and {due} is ready to be refunded."
        case "withdrawn":
            summary = f"Withdraw the request for a refund of {due} on order #{order.number}"
            after, lead = "Withdrawn", f"{note_tag('Refund request', number, mark)} The {due} is not to be refunded."
        case "closed":
            summary = f"Close the request for a refund of {due} on order #{order.number} as settled"
            after, lead = "Closed", f"{note_tag('Refund request', number, mark)} Nothing more is to be refunded for it."
            counting = Counting(counts=counts)
        case "counted" | "not_counted":
            rest = min(request.unpaid - sum_of(parts) * (mark == "counted"), request.amount)
            shares = left.rest_of(request, [id for id in counts if counts[id]], rest)
            figures = left.figures(shares, rest, setup)
            counting = Counting(counts=counts, rest=rest, shares=tuple(shares), figures=figures)
            made, due, verb = text(sum_of(parts)), text(rest), "Count" if mark == "counted" else "Do not count"
            summary = f"{verb} the refund of {made} toward refund request {number} on order #{order.number}"
            before, after = f"Open, with {made} refunded since", f"{due} still to refund"
            lead = f"{tag} {made} {mark.replace('_', ' ')}. That leaves {due} to refund."
    label = f"Refund request {number}, for {text(request.terms.amount)}"
    record = step_record(
        order,
        RequestStep(order_id=order.id, number=number, note=f"{lead} {reason}", mark=mark, counting=counting),
        context,
        changes=[Change(field="request", label=label, before=text_value(before), after=text_value(after))],
        effects=[RequestMarked(mark=mark, still_due=due)],
        # With the number, so that it cannot come to mean another request.
        call=Call(tool=call.tool, arguments=call.arguments | {"request": number}),
    )
    return Plan(tool=call.tool, summary=summary, records=(record,))
