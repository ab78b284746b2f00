"""Makes Stripe's and ShipStation's plugins act on an order.

A real store is called as their services call it, so that the plugins' own code writes each state.
"""

import hashlib
import hmac
import json
import time
from decimal import Decimal

import httpx

from tests.support.api import as_meta
from tests.support.toolbox import TLS
from woo_assist.demo.shop import shipstation, stripe


class RealPlugins:
    def __init__(self, url, api, webhook_secret):
        self._url, self._api, self._secret = url, api, webhook_secret

    def charge(self, id, *, captured):
        # The plugin acts at once only for some kinds of payment. For a card it schedules the same work.
        self._api.change(f"orders/{id}", meta_data=as_meta({"_stripe_upe_payment_type": "blik"}))
        charge = {"id": f"ch_{id}", "status": "succeeded", "captured": captured}
        event = "payment_intent.succeeded" if captured else "payment_intent.amount_capturable_updated"
        self._tell(event, id=f"pi_{id}", metadata={"order_id": id}, charges={"data": [charge]})
        self._api.change(f"orders/{id}", meta_data=as_meta({"_stripe_intent_id": f"pi_{id}"}))

    def open_dispute(self, id):
        self._tell("charge.dispute.created", charge=f"ch_{id}", status="needs_response")

    def open_review(self, id):
        self._tell("review.opened", charge=f"ch_{id}", reason="rule")

    def close_dispute(self, id, *, lost):
        self._tell("charge.dispute.closed", charge=f"ch_{id}", status="lost" if lost else "won")

    def refund_in_dashboard(self, id, amount):
        self._refund = {"id": f"re_{id}", "amount": int(Decimal(amount) * 100)}
        charge = {"id": f"ch_{id}", "captured": True, "currency": "usd", "amount_refunded": self._refund["amount"]}
        self._tell("charge.refunded", **charge, refunds={"data": [self._refund]})

    def fail_refund(self, id):
        failure = {"status": "failed", "failure_reason": "expired_or_canceled_card"}
        self._tell("charge.refund.updated", charge=f"ch_{id}", **self._refund, **failure)

    def ship(self, id, number, quantity):
        line = self._api.read(f"orders/{id}")["line_items"][0]
        items = [{"line_item_id": line["id"], "description": line["name"], "quantity": quantity}]
        parcel = {"notification_id": number, "order_id": id, "tracking_number": number, "carrier_code": "UPS"}
        sent = parcel | {"ship_date": time.strftime("%Y-%m-%d"), "items": items}
        self._api.create("/wc-shipstation/v1/orders/shipments", notifications=[sent])

    def _tell(self, event, **fields):
        now = int(time.time())
        body = json.dumps({"id": "evt_1", "type": event, "created": now, "data": {"object": fields}})
        signature = hmac.new(self._secret.encode(), f"{now}.{body}".encode(), hashlib.sha256).hexdigest()
        headers = {"Stripe-Signature": f"t={now},v1={signature}", "Content-Type": "application/json"}
        with httpx.Client(verify=TLS, trust_env=False, timeout=60) as client:
            assert client.post(f"{self._url}/?wc-api=wc_stripe", content=body, headers=headers).status_code == 200


class DemoPlugins:
    def __init__(self, store):
        self._store = store

    def __getattr__(self, event):
        def act(id, *amounts, **options):
            with self._store.writing() as shop:
                getattr(stripe, event)(shop, shop.orders[id], *map(Decimal, amounts), **options)

        return act

    def ship(self, id, number, quantity):
        with self._store.writing() as shop:
            shipstation.ship(shop, shop.orders[id], "UPS", number, [(shop.orders[id].items[0], quantity)])
