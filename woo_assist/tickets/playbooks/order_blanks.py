"""The values of an order that any wording can use. `wording.PLACEHOLDERS` says what each is. None is a private note."""

from woo_assist.shop.payment import RefundState
from woo_assist.shop.subscriptions import is_paused
from woo_assist.tickets.playbooks.case import Case
from woo_assist.tickets.playbooks.goods import listed
from woo_assist.tickets.playbooks.parcels import shipped_day, tracking_lines
from woo_assist.tickets.playbooks.resolution import Blanks
from woo_assist.woo.links import pay_url


def order_blanks(case: Case) -> Blanks:
    facts, order, delivery, payment = case.order, case.order.order, case.order.delivery, case.order.payment
    kept = [(line, line.quantity - line.refunded_in(facts.refunds.values())) for line in order.line_items]
    refund_days = [case.day_of(x.at) for x in payment.refunds if x.at and x.state is not RefundState.CHARGEBACK]
    note = facts.last_note_to_buyer
    return Blanks.of(
        first_name=order.billing.first_name,
        full_name=order.billing.name,
        order_number=order.number,
        order_date=case.day_of(order.date_created_gmt),
        status=facts.status,
        items=listed(each for each in kept if each[1] > 0) or listed((x, x.quantity) for x in order.line_items),
        total=case.money(order.total),
        payment_method=order.payment_method_title,
        pay_link=None if payment.is_paid else pay_url(case.facts.store, order),
        shipping_method=", ".join(line.method_title for line in order.shipping_lines),
        shipping_address="\n".join(facts.ship_to.lines)
        if order.shipping.address_1 and not order.is_collected
        else None,
        tracking=tracking_lines(delivery.shipments),
        shipped_date=shipped_day(facts, case),
        items_to_ship=listed(delivery.to_ship) if delivery.has_left else None,
        backordered_items=listed(delivery.backordered),
        last_note=note.note if note else None,
        refund_amount=case.money(payment.refunded) if payment.refunded else None,
        refund_date=max(refund_days, default=None),
        refund_due=case.money(case.remedies.requested) if case.remedies.requested else None,
        replacement_number=next((each.order.number for each in reversed(facts.replacements)), None),
        paused_subscription=next((str(each.id) for each in facts.subscriptions if is_paused(each.status)), None),
    )
