"""The one place where links are built: from the store's address and a typed reference, never from text."""

from typing import Literal

from woo_assist.woo.profile import StoreProfile

Screen = Literal["order", "product", "coupon", "customer", "orders", "customers", "revenue", "top_sellers", "dashboard"]

_PATHS: dict[Screen, str] = {
    "order": "admin.php?page=wc-orders&action=edit&id={id}",
    "product": "post.php?post={id}&action=edit",
    "coupon": "post.php?post={id}&action=edit",
    "customer": "user-edit.php?user_id={id}",
    "orders": "admin.php?page=wc-orders",
    "customers": "admin.php?page=wc-admin&path=/customers",
    "revenue": "admin.php?page=wc-admin&path=/analytics/revenue",
    "top_sellers": "admin.php?page=wc-admin&path=/analytics/products",
    "dashboard": "admin.php?page=wc-admin",
}
_POST_STORAGE_PATHS: dict[Screen, str] = {
    "order": "post.php?post={id}&action=edit",
    "orders": "edit.php?post_type=shop_order",
}


def admin_url(store: StoreProfile, screen: Screen, id: int = 0) -> str:
    paths = _PATHS if store.hpos else _PATHS | _POST_STORAGE_PATHS
    return f"{store.url}/wp-admin/{paths[screen].format(id=int(id))}"
