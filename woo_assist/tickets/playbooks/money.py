"""What a reply says of an order's payment, and of the refunds and returns that it already has."""

from collections.abc import Iterable
from datetime import date

from woo_assist.lookup.display import units
from woo_assist.shop.payment import BANK_TRANSFER, ON_DELIVERY, Basis, PaymentState, RefundState
from woo_assist.shop.remedies import ReturnTerms, Units
from woo_assist.shop.status import Stage
from woo_assist.tickets.playbooks.case import Case, business_days_after
from woo_assist.tickets.playbooks.resolution import Paragraph, say
from woo_assist.woo.money import Currency

_BANK_DAYS = 10
"""The working days that `refund_takes_days` speaks of."""


def payment_awaited(case: Case) -> Paragraph | None:
    """How to pay, if the order is waiting for that."""
    order, payment = case.order, case.order.payment
    if payment.basis is Basis.GATEWAY_PENDING:
        return say("payment_pending")
    if payment.state is not PaymentState.UNPAID or not order.stage.is_waiting or not payment.total:
        return None
    if order.stage is Stage.FAILED:
        return say("payment_failed")
    if payment.method == BANK_TRANSFER:
        return say("awaiting_transfer")
    if order.stage is Stage.AWAITING_PAYMENT:
        return say("awaiting_payment")
    return None if payment.is_online or payment.method in ("", ON_DELIVERY) else say("awaiting_other_payment")


def dispute(case: Case) -> list[Paragraph]:
    payment = case.order.payment
    if payment.state is PaymentState.CHARGED_BACK:
        return [say("charged_back", amount=case.money(payment.charged_back))]
    return [say("disputed")] if payment.state is PaymentState.DISPUTED else []


def refunds_made(case: Case) -> list[Paragraph]:
    """Oldest first. One that was only recorded has a gap, since nothing shows that the money moved."""
    wordings = {RefundState.SENT: "refund_sent", RefundState.PENDING: "refund_pending"}
    refunds = [each for each in reversed(case.order.payment.refunds) if each.state is not RefundState.CHARGEBACK]
    paragraphs = [
        say(
            wordings.get(each.state, "refund_recorded"),
            amount=case.money(each.amount),
            day=each.at and case.day_of(each.at),
        )
        for each in refunds
    ]
    if not (sent := [each for each in refunds if each.state in wordings]):
        return paragraphs
    is_overdue = all(
        each.state is RefundState.SENT
        and each.at
        and business_days_after(case.day_of(each.at), _BANK_DAYS) < case.today
        for each in sent
    )
    return [*paragraphs, say("refund_should_show" if is_overdue else "refund_takes_days")]


def unproven_refunds(case: Case) -> list[str]:
    """For staff."""
    return [
        f"The refund of {case.money(each.amount)} was only recorded, and nothing shows that the money was sent. "
        "Find out whether it was, and say so in the reply."
        for each in case.order.payment.refunds
        if each.state in (RefundState.RECORDED, RefundState.UNREAD)
    ]


def refunds_promised(case: Case) -> list[Paragraph]:
    wordings = {"ready": "refund_requested", "awaiting_return": "refund_after_return"}
    return [
        say(wordings[each.state], amount=case.money(each.amount)).of("request", case.order.order.id, each.number)
        for each in case.remedies.open_requests
    ]


def returns_awaited(case: Case, *, with_instructions: bool) -> list[Paragraph]:
    currency = case.facts.store.currency.for_code(case.order.order.currency)
    return [
        paragraph
        for each in case.remedies.open_returns
        if each.state == "awaited"
        for paragraph in (
            *[how_to_return(each.terms, each.last_day)] * with_instructions,
            *[after_return(each.terms, currency)] * (not each.has_outcome),
        )
    ]


def how_to_return(terms: ReturnTerms, last_day: date) -> Paragraph:
    return say("return_opened", returned_items=lines_of(terms.items), last_day=last_day)


def after_return(terms: ReturnTerms, currency: Currency) -> Paragraph:
    if terms.instead:
        return say("exchange_after_return", new_items=lines_of(terms.instead))
    return say("refund_after_return", amount=currency.text(terms.amount))


def lines_of(goods: Iterable[Units]) -> str:
    return "\n".join(units(each.quantity, each.name) for each in goods)
