"""Writes a release's home folder with a proposal of every kind left waiting in it, once pending and once in review.

Run once for a release, on that release's code: `python -m tests.releases.leave_waiting`. Beside the database and the
demo store's file, the archive has `waiting.json`: each proposal, and what the store shows once it has landed.
"""

import json
import tarfile
import tempfile
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path

import httpx

from tests.support.plugins import TOKEN, Helpdesk
from tests.support.releases import PASSWORD, SECRET_KEY
from tests.support.team import make_environment
from woo_assist.clock import utc_now
from woo_assist.console import Console
from woo_assist.shop.plan import Call
from woo_assist.tools.catalog import WRITES

POINTS = "wp-abilities/v1/abilities/loyalty/get-points/run?input[email]="
REPLIES = "the helpdesk's replies"


def store_api(console):
    demo = console.demo_store()
    return httpx.Client(base_url=f"{demo.url}/wp-json/", auth=(demo.user, demo.application_password), trust_env=False)


def changes(api, word, email):
    """Each is a tool, its arguments, and what each route then holds. No two are about one record."""

    def make(route, **fields):
        return api.post(f"wc/v3/{route}", json=fields).raise_for_status().json()["id"]

    def order(**fields):
        address = {"first_name": "Ann", "address_1": "1 Old Road", "city": "Fresno", "state": "CA", "country": "US"}
        address["postcode"] = "93701"
        return make("orders", status="processing", billing=address | {"email": email}, shipping=address, **fields)

    def product(route="products", **fields):
        return make(route, regular_price="20", manage_stock=True, stock_quantity=5, **fields)

    def on_orders(ids, held, below=""):
        return {f"wc/v3/orders/{id}{below}": held for id in ids}

    a, b, c, d, e, f, g = (order() for _ in range(7))
    yield "orders_update", {"order": str(a), "status": "completed"}, on_orders([a], {"status": "completed"})
    edit = {"shipping": {"address_1": "9 New Road"}, "customer_note": "Ring twice"}
    held = edit | {"billing": {"email": "lee@example.com"}}
    yield "orders_update", {"order": str(b), "billing_email": "lee@example.com", **edit}, on_orders([b], held)
    held = {"status": "on-hold"}
    yield "orders_bulk_update", {"orders": [str(c), str(d)], **held}, on_orders([c, d], held)
    note = {"order": str(e), "note": "Zoë rang", "to_customer": True}
    yield "order_notes_add", note, on_orders([e], [{"note": "Zoë rang", "customer_note": True}], "/notes")
    held = [{"note": 'Email "Order details" sent.'}]
    yield "orders_resend_email", {"order": str(f)}, on_orders([f], held, "/notes")
    yield "undo", {"order": str(g), "status": "on-hold"}, on_orders([g], {"status": "processing"})

    a, b, c = (product(name=f"Mug {word} {number}") for number in range(3))
    held = {"name": f"Cup {word}", "sale_price": "15.00", "stock_quantity": 8}
    edit = {"id": a, "name": f"Cup {word}", "sale_price": "15", "stock_change": 3}
    yield "products_update", edit, {f"wc/v3/products/{a}": held}
    held = {f"wc/v3/products/{id}": {"sale_price": "18.00"} for id in (b, c)}
    yield "products_bulk_update", {"ids": [b, c], "discount_percent": 10}, held

    sizes = {"name": "Size", "variation": True, "options": ["S", "M", "L"]}
    shirt = make("products", name=f"Shirt {word}", type="variable", attributes=[sizes])
    route = f"products/{shirt}/variations"
    a, b, c = (product(route, attributes=[{"name": "Size", "option": size}]) for size in sizes["options"])
    edit = {"regular_price": "24.00", "sku": f"SHIRT-{word}"}
    yield "product_variations_update", {"product_id": shirt, "id": a, **edit}, {f"wc/v3/{route}/{a}": edit}
    held = {f"wc/v3/{route}/{id}": {"stock_quantity": 9} for id in (b, c)}
    yield "product_variations_bulk_update", {"product_id": shirt, "ids": [b, c], "stock_quantity": 9}, held

    held = {f"wc/v3/coupons?code=sorry-{word}": [{"amount": "7.50", "email_restrictions": [email]}]}
    yield "coupons_create", {"code": f"sorry-{word}", "amount": "7.50", "email": email}, held
    coupon = make("coupons", code=f"more-{word}", amount="5", usage_limit=1)
    yield "coupons_update", {"code": f"more-{word}", "usage_limit": 3}, {f"wc/v3/coupons/{coupon}": {"usage_limit": 3}}

    old, new = (product(name=f"Sock {word} {size}", sku=f"SOCK-{word}-{size}") for size in "SL")
    a, b, c, d, e = (order(line_items=[{"product_id": old, "quantity": 1}], set_paid=True) for _ in range(5))
    held = [{"meta_data": [{"key": "_tracking_number", "value": f"1Z999AA1012345{a}"}]}]
    tracking = {"order": str(a), "number": f"1Z999AA1012345{a}", "carrier": "UPS"}
    yield "order_tracking_add", tracking, on_orders([a], held, "/fulfillments")
    swap = {"order": str(b), "remove": [{"sku": f"id:{old}"}], "add": [{"sku": f"id:{new}"}]}
    yield "order_items_update", swap, on_orders([b], {"line_items": [{"product_id": new}]})
    replacement = {"for_order": str(c), "items": [{"sku": f"id:{new}"}], "reason": "Torn"}
    yield "orders_create", replacement, {f"wc/v3/orders?parent={c}": [{"total": "0.00"}]}
    held = [{"note": "[Woo Assist] Refund request 1…"}]
    yield "refunds_request", {"order": str(d), "reason": "Late"}, on_orders([d], held, "/notes")
    returned = order(line_items=[{"product_id": old, "quantity": 1}], set_paid=True)
    api.put(f"wc/v3/orders/{returned}", json={"status": "completed"}).raise_for_status()
    held = [{"note": "[Woo Assist] Return 1…"}]
    back = {"order": str(returned), "reason": "Too small", "last_day": f"{utc_now().date() + timedelta(days=20)}"}
    yield "returns_update", back, on_orders([returned], held, "/notes")
    monthly = {"billing_period": "month", "billing_interval": 1, "next_payment_date": "2099-01-10 10:00:00"}
    subscription = make("subscriptions", parent_id=e, status="active", customer_id=2, **monthly)
    held = {f"wc/v3/subscriptions/{subscription}": {"status": "on-hold"}}
    yield "subscriptions_update", {"id": subscription, "action": "pause"}, held

    points = api.get(POINTS + email).raise_for_status().json()["points"]
    yield "loyalty/add-points", {"email": email, "points": 10}, {POINTS + email: {"points": points + 10}}
    yield "helpdesk/reply_to_ticket", {"number": 7, "text": word}, {REPLIES: [word]}


def leave_waiting(console, helpdesk, api):
    console.as_user().admin.add_user("admin", "admin", PASSWORD)
    admin = console.as_user("admin")
    admin.admin.add_user("agent", "agent", PASSWORD)
    admin.tools.discover("demo")
    admin.tools.enable("demo", "loyalty/add-points")
    admin.tools.add_server(["demo"], "helpdesk", helpdesk.url, TOKEN)
    admin.tools.enable("demo", "helpdesk/reply_to_ticket")
    agent = console.as_user("agent").approvals

    def propose(tool, arguments):
        if tool == "undo":
            return agent.undo(agent.approve(propose("orders_update", arguments).id).id)
        return agent.propose("demo", Call(tool=tool, arguments=arguments), words="Please see to this")

    buyers = (customer["email"] for customer in api.get("wc/v3/customers").json())
    waiting = [
        {"id": propose(tool, arguments).id, "kind": tool, "state": state, "lands": lands}
        for state in ("pending", "awaiting_review")
        for tool, arguments, lands in changes(api, state.partition("_")[0], next(buyers))
    ]
    assert {one["kind"] for one in waiting} >= {write.tool for write in WRITES}
    admin.stores.set_options("demo", two_person=True)
    for one in waiting:
        if one["state"] == "awaiting_review":
            agent.approve(one["id"])
    admin.stores.set_options("demo", two_person=False)
    return waiting


def main():
    with tempfile.TemporaryDirectory() as folder, Helpdesk() as helpdesk:
        environment = make_environment(Path(folder), secret_key=SECRET_KEY)
        with Console(environment=environment) as console, store_api(console) as api:
            record = {"proposals": leave_waiting(console, helpdesk, api), "helpdesk": helpdesk.url}
        record["written_at"] = console.services.clock().isoformat()
        Path(folder, "waiting.json").write_text(json.dumps(record))
        with tarfile.open(Path(__file__).with_name(f"{version('woo-assist')}-waiting.tar.xz"), "x:xz") as archive:
            for file in sorted(Path(folder).iterdir()):
                archive.add(file, file.name)


if __name__ == "__main__":
    main()
