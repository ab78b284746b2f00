"""The built-in operations, by the name that stored plans use. A released name never changes."""

from woo_assist.tools.coupons import operation as coupons
from woo_assist.tools.operations.protocol import Operation
from woo_assist.tools.orders import notes, resend
from woo_assist.tools.orders import operation as orders
from woo_assist.tools.products import operation as products

OPERATIONS: dict[str, Operation] = {
    orders.OPERATION: orders.OrderUpdate(),
    notes.OPERATION: notes.NoteAdding(),
    resend.OPERATION: resend.EmailResending(),
    products.OPERATION: products.ProductUpdate(),
    coupons.OPERATION: coupons.CouponCreate(),
}
