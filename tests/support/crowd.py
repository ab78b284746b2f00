"""Fills a demo store with orders, far faster than its API would."""

from contextlib import closing
from dataclasses import replace
from datetime import timedelta

from woo_assist.clock import utc_now
from woo_assist.demo.storage import ShopFile


def buyer(first, last, **billing):
    return {"first_name": first, "last_name": last, "email": f"{first}.{last}@example.net".lower(), **billing}


def add_orders(store, buyers):
    """A completed guest's order for each billing address, newest first, all older than the store's own."""
    with closing(ShopFile(store.data_file, utc_now)) as file, file.writing() as shop:
        model = next(order for order in shop.orders.values() if order.status == "completed" and not order.refunds)
        start = min(order.created for order in shop.orders.values())
        for age, billing in enumerate(buyers, 1):
            id, billing = shop.next_id("post"), model.billing | {"company": "", "phone": ""} | billing
            shipping = {name: billing[name] for name in model.shipping}
            placed = start - timedelta(minutes=age)
            shop.orders[id] = replace(
                model, id=id, customer_id=0, billing=billing, shipping=shipping, created=placed, modified=placed
            )
        return model.total
