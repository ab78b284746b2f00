"""Sending an order's mail again. The answer is "sent" even when the template is switched off."""

from woo_assist.demo.rest.auth import ADMIN
from woo_assist.demo.rest.params import one_of
from woo_assist.demo.rest.routing import RestRequest, Routes
from woo_assist.demo.routes.orders import find_order
from woo_assist.demo.shop import mail
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import Json, StoredOrder, meta_value

routes = Routes("/wc/v3/orders/{id}/actions")


def _order(call: RestRequest) -> StoredOrder:
    return find_order(call, "woocommerce_rest_not_found", "Order not found")


def _template_of_status(order: StoredOrder) -> str:
    has_one = order.status in ("completed", "failed", "on-hold", "processing", "refunded")
    return f"customer_{order.status.replace('-', '_')}_order" if has_one else "customer_invoice"


def _templates(order: StoredOrder) -> list[str]:
    """The order details, the refund mail after a partial refund, and the template of the present status."""
    if not order.billing["email"] or order.status in ("auto-draft", "trash"):
        return []
    offered = {"customer_invoice", _template_of_status(order)}
    if 0 < order.refundable < order.total:
        offered.add("customer_refunded_order")
    return sorted(offered)


def _send(call: RestRequest, order: StoredOrder, template: str, what: str) -> Json:
    if not order.billing["email"]:
        raise RestError(400, "woocommerce_rest_missing_email", "Order does not have an email address.")
    mail.send_about_order(call.shop, order, template)
    message = f"{what} sent to {order.billing['email']}."
    call.shop.add_note(order, message, author=ADMIN)
    return {"message": message}


@routes.on("GET", "/email_templates")
def list_templates(call: RestRequest) -> list[Json]:
    titles = {name: mail.TEMPLATES[name].title for name in _templates(_order(call))}
    return [{"id": name, "title": title, "description": f"The “{title}” email."} for name, title in titles.items()]


@routes.on("POST", "/send_order_details")
def send_order_details(call: RestRequest) -> Json:
    order, shop = _order(call), call.shop
    if "numbering" in shop.extensions and order.billing["email"] and not meta_value(order.meta, "_order_number"):
        last = max(int(each.number) for each in shop.orders.values() if each.number.isdecimal())
        shop.set_meta(order.meta, "_order_number", str(last + 1))
    return _send(call, order, "customer_invoice", "Order details")


@routes.on("POST", "/send_email", {"template_id": one_of(*mail.TEMPLATES)})
def send_email(call: RestRequest) -> Json:
    order = _order(call)
    template = call.args.get("template_id", _template_of_status(order))
    if template not in _templates(order):
        message = f"{template} is not a valid template for this order."
        raise RestError(400, "woocommerce_rest_invalid_email_template", message)
    return _send(call, order, template, f"Email template &quot;{mail.TEMPLATES[template].title}&quot;")
