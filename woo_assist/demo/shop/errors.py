"""The one error of the demo store: a refusal in WordPress's wire format."""

from typing import Any

from woo_assist.demo.shop.records import Json


class RestError(Exception):
    def __init__(self, status: int, code: str | int, message: str, **data: Any) -> None:
        super().__init__(message)
        self.status = status
        self.body: Json = {"code": code, "message": message, "data": {"status": status, **data}}


class RefundRefusal(RestError):
    """WooCommerce reports a refund that it will not make as a 500 whose `data` is a bare number."""

    def __init__(self, message: str) -> None:
        super().__init__(500, "woocommerce_rest_cannot_create_order_refund", message)
        self.body["data"] = 500
