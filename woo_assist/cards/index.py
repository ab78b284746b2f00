"""Each family's card, and what builds it."""

from woo_assist.cards.analytics import AnalyticsCard, resolve_reports
from woo_assist.cards.base import Card, Resolver
from woo_assist.cards.coupon import CouponCard, resolve_coupons
from woo_assist.cards.customer import CustomerCard, resolve_customers
from woo_assist.cards.order import OrderCard, resolve_orders
from woo_assist.cards.product import ProductCard, VariationCard, resolve_items
from woo_assist.cards.subscription import SubscriptionCard, resolve_subscriptions
from woo_assist.values import Family, JsonObject

_FAMILIES: dict[Family, tuple[type[Card], Resolver]] = {
    "order": (OrderCard, resolve_orders),
    "customer": (CustomerCard, resolve_customers),
    "product": (ProductCard, resolve_items),
    "variation": (VariationCard, resolve_items),
    "coupon": (CouponCard, resolve_coupons),
    "subscription": (SubscriptionCard, resolve_subscriptions),
    "analytics": (AnalyticsCard, resolve_reports),
}
RESOLVERS = {family: resolver for family, (_, resolver) in _FAMILIES.items()}


def read_cards(ui_structured: JsonObject) -> list[Card]:
    return [_FAMILIES[card["family"]][0].model_validate(card) for card in ui_structured.get("cards", ())]
