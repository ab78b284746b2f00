"""Records to propose changes to, and shorthand for proposing them."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

import httpx
from sqlmodel import select

from tests.support.toolbox import TLS
from woo_assist.db.tables.access import AccountRow, AuditRow
from woo_assist.db.tables.stores import StoreRow
from woo_assist.shop.plan import Call

OUTSIDE = {"x-from": "outside"}


class BackOffice:
    """Someone working in the store itself. Their requests are marked, to tell them from the console's."""

    def __init__(self, api, host):
        self._api, self._host = api, host

    def get(self, route, **params):
        return self._api.get(route, params=params).raise_for_status().json()

    def put(self, route, **body):
        return self._api.put(route, json=body).raise_for_status().json()

    def post(self, route, **body):
        return self._api.post(route, json=body).raise_for_status().json()

    def unshipped_order(self):
        address = {"address_1": "1 Oak St", "state": "OR", "country": "US"}
        items = [{"product_id": self.product(stock=5), "quantity": 1}]
        return str(self.post("orders", status="processing", shipping=address, line_items=items)["id"])

    def goods_call(self, tool, order):
        """Arguments with which a write of goods works on an `unshipped_order`."""
        held = [f"id:{self.get(f'orders/{order}')['line_items'][0]['product_id']}"]
        other = self.product(stock=5, price="25.00")
        return {
            "order_tracking_add": {"order": order, "number": f"PARCEL{other}", "carrier": "UPS"},
            "order_items_update": {"order": order, "remove": held, "add": [f"id:{other}"]},
            "orders_create": {"for_order": order, "items": [f"id:{other}"], "reason": "Lost"},
        }[tool]

    def orders(self, count):
        """The numbers of orders in Processing, which on the demo store are their ids."""
        rows = self.get("orders", status="processing,completed", per_page=count, _fields="id,status")
        moving = [{"id": row["id"], "status": "processing"} for row in rows if row["status"] != "processing"]
        if moving:
            self._api.post("orders/batch", json={"update": moving}).raise_for_status()
        return [str(row["id"]) for row in rows]

    def order(self):
        return self.orders(1)[0]

    def product(self, *, stock, price="20.00"):
        body = {"name": "Enamel mug", "regular_price": price, "manage_stock": True, "stock_quantity": stock}
        return self._api.post("products", json=body).raise_for_status().json()["id"]

    def paid_order(self, **fields):
        """Of 50.00: two mugs and 10.00 of shipping, with no tax."""
        body = {
            "line_items": [{"product_id": self.product(stock=9), "quantity": 2}],
            "shipping_lines": [{"method_id": "flat_rate", "method_title": "Flat rate", "total": "10"}],
            "shipping": {"country": "US", "state": "OR"},
            "set_paid": True,
        }
        return str(self._api.post("orders", json=body | fields).raise_for_status().json()["id"])

    def refund(self, order, amount):
        self._api.post(f"orders/{order}/refunds", json={"amount": amount, "api_refund": False}).raise_for_status()

    def status(self, order):
        return self.get(f"orders/{order}")["status"]

    def stock(self, product):
        return self.get(f"products/{product}")["stock_quantity"]

    def notes(self, order, text):
        return [note for note in self.get(f"orders/{order}/notes") if text in note["note"]]

    @property
    def console_writes(self):
        """Without the notes that say who made a change."""
        return [request for request in self._host.writes if from_console(request) and not is_console_note(request)]


def is_console_note(request):
    return b"[Woo Assist]" in request.body


def from_console(request):
    return "x-from" not in request.headers


@contextmanager
def back_office(shop, host):
    auth = shop.key, shop.secret
    with httpx.Client(base_url=f"{shop.url}/wp-json/wc/v3/", auth=auth, headers=OUTSIDE, verify=TLS, timeout=60) as api:
        yield BackOffice(api, host)


def propose(actions, tool, /, store="shop", **arguments):
    return actions.propose(store, Call(tool=tool, arguments=arguments), words="Please see to this")


def waiting_for(console, user):
    return console.as_user(user).banner.read().waiting


def set_options(console, slug="shop", **options):
    with console.services.db.write() as session:
        row = session.get_one(StoreRow, slug)
        row.options = row.options | options


def change_store(console, slug="shop", **values):
    with console.services.db.write() as session:
        session.get_one(StoreRow, slug).sqlmodel_update(values)


def change_account(console, name, **values):
    with console.services.db.write() as session:
        session.get_one(AccountRow, name).sqlmodel_update(values)


def audit_text(console):
    with console.services.db.read() as session:
        return "\n".join(session.exec(select(AuditRow.detail).where(AuditRow.action.startswith("proposal."))))


def audit_trail(console, proposal):
    with console.services.db.read() as session:
        rows = session.exec(select(AuditRow).where(AuditRow.subject == proposal.id).order_by(AuditRow.id))
        return [(row.actor, row.action.removeprefix("proposal.")) for row in rows]


class Channel(BaseHTTPRequestHandler):
    """The far end of the webhook."""

    def do_POST(self):
        self.server.posts.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        if self.server.status:
            self.send_response(self.server.status)
            self.end_headers()

    def log_message(self, *_):
        pass
