"""The files that a customer can still download."""

from datetime import UTC
from urllib.parse import urlencode

from woo_assist.demo.rest.dates import wall_time
from woo_assist.demo.rest.routing import RestRequest, Routes
from woo_assist.demo.routes.customers import find_customer
from woo_assist.demo.shop.records import Download, Json, StoredOrder

routes = Routes("/wc/v3/customers/{id}/downloads")


def _shape(call: RestRequest, order: StoredOrder, download: Download) -> Json:
    file = download.file
    query = {
        "download_file": download.product_id,
        "order": order.key,
        "email": order.billing["email"],
        "key": file["id"],
    }
    return {
        "download_id": file["id"],
        "download_url": f"{call.home}/?{urlencode(query)}",
        "product_id": download.product_id,
        "product_name": call.shop.products[download.product_id].name,
        "download_name": file["name"],
        "order_id": order.id,
        "order_key": order.key,
        "downloads_remaining": "unlimited" if download.remaining is None else str(download.remaining),
        "access_expires": wall_time(download.expires, call.shop.zone) or "never",
        "access_expires_gmt": wall_time(download.expires, UTC) or "never",
        "file": {"name": file["name"], "file": file["file"]},
    }


@routes.on("GET")
def list_downloads(call: RestRequest) -> list[Json]:
    """Those that are used up or expired are left out, with no sign that they were there."""
    shop, customer = call.shop, find_customer(call)
    return [
        _shape(call, order, download)
        for order in shop.orders.values()
        if order.customer_id == customer.id and order.status in ("processing", "completed")
        for download in order.downloads or []
        if download.remaining != 0
        and (download.expires or shop.now) >= shop.now
        and download.product_id in shop.products
    ]
