"""Customer accounts. Guests are not among them, and editing one leaves its orders alone."""

from woo_assist.demo.rest.dates import date_fields
from woo_assist.demo.rest.params import BOOLEAN, EMAIL, OBJECTS, STRING, address, one_of
from woo_assist.demo.rest.replies import LISTING, created, links, meta_shape, page_of, require_force, select, write_meta
from woo_assist.demo.rest.routing import EDIT, RestReply, RestRequest, Routes
from woo_assist.demo.shop import mail
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import BILLING_FIELDS, SHIPPING_FIELDS, Customer, Email, Json
from woo_assist.demo.shop.state import Shop
from woo_assist.demo.shop.text import filter_html, fold

routes = Routes("/wc/v3/customers")
_ROLES = ("administrator", "editor", "author", "contributor", "subscriber", "customer", "shop_manager")
_FILTERS = LISTING | {
    "email": EMAIL,
    "role": one_of("all", *_ROLES, default="customer"),
    "order": one_of("asc", "desc", default="asc"),
    "orderby": one_of("id", "include", "name", "registered_date", default="name"),
}
_FIELDS = {
    "email": EMAIL,
    "billing": address(BILLING_FIELDS),
    "shipping": address(SHIPPING_FIELDS),
    "meta_data": OBJECTS,
    **dict.fromkeys(("first_name", "last_name", "username", "password"), STRING),
}


def find_customer(call: RestRequest) -> Customer:
    if call.args["id"] not in call.shop.customers:
        raise RestError(404, "wc_user_invalid_id", "Invalid user ID.")
    return call.shop.customers[call.args["id"]]


def _owner_of(shop: Shop, email: str) -> Customer | None:
    return next((customer for customer in shop.customers.values() if customer.email.lower() == email.lower()), None)


def _shape(call: RestRequest, customer: Customer) -> Json:
    return {
        "id": customer.id,
        **date_fields(call.shop, created=customer.created, modified=customer.modified),
        "email": customer.email,
        "first_name": customer.first_name,
        "last_name": customer.last_name,
        "role": customer.role,
        "username": customer.username,
        "billing": dict(customer.billing),
        "shipping": dict(customer.shipping),
        "is_paying_customer": customer.paying,
        "avatar_url": "",
        "meta_data": meta_shape(customer.meta),
        **links(call, "customers", customer.id),
    }


def _write(call: RestRequest, customer: Customer) -> Json:
    for name in call.args.keys() & {"first_name", "last_name"}:
        setattr(customer, name, filter_html(call.args[name]))
    for kind, fields in (("billing", customer.billing), ("shipping", customer.shipping)):
        fields.update({name: value for name, value in call.args.get(kind, {}).items() if name in fields})
    write_meta(call, customer.meta)
    customer.modified = call.shop.now
    call.shop.customers[customer.id] = customer
    return _shape(call, customer)


@routes.on("GET", args=_FILTERS)
def list_customers(call: RestRequest) -> RestReply:
    """`search` reaches the login, the email and the display name, but not the first or last name."""
    args = call.args
    term = fold(args.get("search", "").strip())
    customers = [
        customer
        for customer in call.shop.customers.values()
        if args["role"] in ("all", customer.role)
        and args.get("email", customer.email).lower() == customer.email.lower()
        and any(term in fold(text) for text in (customer.username, customer.email, customer.display_name))
    ]
    return page_of(call, select(call, customers, {"name": lambda customer: fold(customer.display_name)}), _shape)


@routes.on("POST", args=_FIELDS | {"email": EMAIL | {"required": True}})
def create_customer(call: RestRequest) -> RestReply:
    shop, email = call.shop, call.args["email"]
    if _owner_of(shop, email):
        message = f"An account is already registered with {email}. Please log in or use a different email address."
        raise RestError(400, "registration-error-email-exists", message)
    username = call.args.get("username") or email.partition("@")[0]
    customer = Customer(
        id=shop.next_id("user"),
        created=shop.now,
        modified=shop.now,
        email=email,
        username=username,
        display_name=username,
    )
    if mail.is_enabled(shop, "customer_new_account"):
        subject = mail.TEMPLATES["customer_new_account"].subject.format(shop=shop.site["title"])
        shop.emails.append(Email(email, subject, "customer_new_account"))
    return created(_write(call, customer))


@routes.on("GET", "/{id}")
def get_customer(call: RestRequest) -> Json:
    return _shape(call, find_customer(call))


@routes.on(EDIT, "/{id}", _FIELDS)
def update_customer(call: RestRequest) -> Json:
    shop, customer = call.shop, find_customer(call)
    email = call.args.get("email", customer.email)
    if _owner_of(shop, email) not in (None, customer):
        raise RestError(400, "woocommerce_rest_customer_invalid_email", "Email address is invalid.")
    if email != customer.email:
        shop.emails.append(Email(customer.email, f"[{shop.site['title']}] Email Changed", "email_changed"))
        customer.email = email
    return _write(call, customer)


@routes.on("DELETE", "/{id}", {"force": BOOLEAN})
def delete_customer(call: RestRequest) -> Json:
    require_force(call, "Customers")
    customer = call.shop.customers.pop(find_customer(call).id)
    for order in call.shop.orders_where(lambda order: order.customer_id == customer.id):
        order.customer_id = 0
    return _shape(call, customer)
