"""What else happens when an order changes, as WooCommerce really behaves."""

import asyncio

from woo_assist.tools.context import ToolContext
from woo_assist.tools.orders.display import money
from woo_assist.tools.orders.mail import TITLES, customer_template, is_on, staff_template
from woo_assist.tools.orders.stock import Stock, stock_effects
from woo_assist.tools.orders.targets import Effect
from woo_assist.woo.orders import Order
from woo_assist.woo.tracking import parcels


async def status_effects(order: Order, status: str, email: str, stock: Stock, context: ToolContext) -> list[Effect]:
    """`email` is the billing email that the order will have by then."""
    to_customer, to_staff = await asyncio.gather(
        customer_mail(customer_template(order.status, status), email, context),
        _staff_mail(staff_template(order.status, status), context),
    )
    effects = [to_customer, *to_staff, *stock_effects(order, status, stock), _money(order, status, context)]
    if order.status == "refunded":
        effects.append(
            Effect(
                f"The order is Refunded. Its refund of {money(order, order.refunded, context)} stays on record, "
                "and nothing is charged again.",
                ("refunded",),
            )
        )
    if status not in ("pending", "on-hold", "processing", "completed", "cancelled", "failed"):
        effects.append(Effect("This status comes from a plugin, which may send emails or act on it in its own way."))
    return effects


async def customer_mail(template: str | None, email: str, context: ToolContext) -> Effect:
    if not template:
        return Effect("The customer is not emailed.")
    title, on = TITLES[template], await is_on(template, context)
    if on is False:
        return Effect(f"The customer is not emailed: the store's “{title}” email is switched off.")
    if not email:
        return Effect("The customer is not emailed: the order has no billing email.", ("billing_email",))
    unless = "" if on else ", unless the store has that email switched off"
    return Effect(
        f"Emails the customer at {email} (“{title}”){unless}.",
        ("billing_email",),
        f"The “{title}” email to {email} cannot be taken back.",
    )


async def _staff_mail(template: str | None, context: ToolContext) -> list[Effect]:
    if not template or (on := await is_on(template, context)) is False:
        return []
    once = ", if that was not sent for this order before" if template == "new_order" else ""
    return [Effect(f"{'Emails' if on else 'May email'} the store's staff (“{TITLES[template]}”){once}.")]


def _money(order: Order, status: str, context: ToolContext) -> Effect:
    # Cash on delivery, and an order of downloads alone, count as paid only once they are completed.
    paid_when_processing = order.needs_processing and order.payment_method != "cod"
    if not order.date_paid_gmt and (status == "completed" or (status == "processing" and paid_when_processing)):
        return Effect(
            f"Marks the order as paid. No money moves: the {money(order, order.total, context)} is not collected.",
            ("paid",),
            "The paid date stays, whatever the status becomes.",
        )
    if status in ("cancelled", "failed", "pending") and order.paid > order.refunded:
        kept = money(order, order.paid - order.refunded, context)
        then = "The customer can be asked to pay again." if status != "cancelled" else "Refund it in wp-admin."
        return Effect(f"No money moves: the {kept} paid is not refunded. {then}", ("paid", "refunded"))
    return Effect("No money moves.")


def address_effects(order: Order, changes: dict[str, str], context: ToolContext) -> list[Effect]:
    result = order.shipping.model_copy(update=changes)
    effects = [Effect(f"The shipping address becomes: {', '.join(result.lines)}.", ("shipping",))]
    if "address_1" in changes and "address_2" not in changes and result.address_2:
        effects.append(Effect(f"“{result.address_2}” stays from the old address."))
    if changes.keys() & {"city", "state", "postcode", "country"}:
        effects.append(Effect("Tax is not recalculated for the new region, nor is the shipping cost."))
    effects.append(Effect(f"The total stays {money(order, order.total, context)}."))
    if order.status == "completed" or parcels(order):
        effects.append(Effect("The order may have been shipped already. This does not redirect a parcel."))
    return effects


def email_effects(order: Order, email: str) -> list[Effect]:
    account = " The customer's account keeps its own email." if order.customer_id else ""
    return [Effect(f"Emails about this order go to {email} from now on; earlier ones are not sent again.{account}")]


def note_effects(order: Order) -> list[Effect]:
    if order.customer_note:
        return [Effect("Replaces the buyer's own message from checkout. The customer can see it, but is not sent it.")]
    return [Effect("Shows as the buyer's own message from checkout. The customer can see it, but is not sent it.")]
