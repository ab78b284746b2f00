import pytest

from woo_assist.extensions.barred import manual_argument, why_barred
from woo_assist.extensions.definition import PluginDefinition


def verdict(name, *, kind="ability", safe=False, arguments=(), **more):
    return why_barred(PluginDefinition(kind=kind, name=name, **more), {name: {} for name in arguments}, is_safe=safe)


@pytest.mark.parametrize(
    ("name", "more", "reason"),
    [
        ("acme/delete-booking", {"safe": True}, "deletes"),
        ("acme/drop", {"annotations": {"destructive": True, "idempotent": True}}, "deletes"),
        ("acme/refund-order", {"safe": True}, "refunds"),
        ("refunds/create", {}, "refunds"),
        ("acme/money-back", {"description": "Issue a full refund for an order."}, "refunds"),
        ("acme/tidy", {"label": "Trash old bookings"}, "deletes"),
        ("pay/createRefund", {"kind": "mcp", "safe": True}, "refunds"),
        ("pay/list_refunds", {"kind": "mcp"}, "refunds"),
        ("woocommerce/order-add-note", {}, "WooCommerce's orders"),
        ("woocommerce/product-update", {"annotations": {"destructive": True}}, "WooCommerce's products"),
        ("shop/woocommerce-orders-update", {"kind": "mcp", "safe": True}, "WooCommerce's orders"),
        ("wp/mcp-adapter-execute-ability", {"kind": "mcp", "safe": True}, "runs other tools"),
        ("acme/do", {"arguments": ["toolName"], "safe": True}, "runs other tools"),
        ("acme/do", {"arguments": ["name", "arguments"]}, "runs other tools"),
        ("acme/request", {"arguments": ["method", "path"]}, "runs other tools"),
    ],
)
def test_barred(name, more, reason):
    assert reason in verdict(name, **more)


@pytest.mark.parametrize(
    ("name", "more"),
    [
        ("woocommerce/orders-query", {"safe": True}),
        ("acme/refund-policy", {"safe": True}),
        ("pay/list_refunds", {"kind": "mcp", "safe": True}),
        ("acme/cancel-booking", {"description": "Cancels it. Does not refund.", "annotations": {"destructive": True}}),
        ("carrier/create_order_label", {"kind": "mcp", "arguments": ["method", "name"]}),
        ("woocommerce-bookings/move-booking", {}),
    ],
)
def test_left_to_the_admin(name, more):
    assert verdict(name, **more) is None


@pytest.mark.parametrize(
    ("given", "argument"),
    [
        ({"status": "refunded"}, "status"),
        ({"newStatus": " WC-Refunded "}, "newStatus"),
        ({"orders": [{"id": 1, "post_status": "trash"}]}, "orders[0].post_status"),
        ({"field": "status", "value": "trash"}, "value"),
        ({"refund_amount": "5.00"}, "refund_amount"),
        ({"delete": [4]}, "delete[0]"),
        ("trash", "input"),
        ({"status": "completed", "note": "refunded", "refund": False, "refund_id": 4, "state": ""}, None),
        ({"status": "not-refunded", "refund_amount": "0.00", "reason": "refund"}, None),
    ],
)
def test_arguments_that_refund_or_delete(given, argument):
    assert manual_argument(given, {}) == argument


def test_a_default_counts_as_given():
    assert manual_argument({}, {"refund": {"default": True}}) == "refund"
    assert manual_argument({"refund": False}, {"refund": {"default": True}}) is None
