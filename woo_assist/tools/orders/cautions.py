"""What to know before an order's status changes, beyond what WooCommerce itself does: shipments and plugins."""

import asyncio
import re

from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.delivery import read_delivery
from woo_assist.lookup.display import day
from woo_assist.lookup.subscriptions import last_renewal_id, subscriptions_of
from woo_assist.shop.delivery import Delivery
from woo_assist.shop.effects.base import Effect
from woo_assist.shop.effects.orders import (
    GatewayMayAct,
    ParcelNotStopped,
    PluginsMayAct,
    StatusPluginMayAct,
    UntestedVersion,
)
from woo_assist.shop.effects.subscriptions import (
    ActivatesSubscription,
    EndsSubscriptionLater,
    EndsSubscriptionNow,
    PausesSubscription,
    SubscriptionGoesOn,
)
from woo_assist.woo.orders import CORE_STATUSES, Order
from woo_assist.woo.profile import TESTED_UP_TO
from woo_assist.woo.setup import Setup
from woo_assist.woo.subscriptions import Subscription

_GOES_OUT = ("processing", "completed")
_UNPAID = ("pending", "on-hold", "failed")
_ENDED = ("pending-cancel", "cancelled", "expired", "switched", "trash")
OFFLINE_GATEWAYS = ("", "bacs", "cheque", "cod", "other")
_CAPTURES_ON_COMPLETION = re.compile("klarna|kco|mollie|amazon|ppcp|riverty|billie|svea|nets|quickpay|vipps")
_PREVIEWED = re.compile(
    r"woocommerce|woocommerce-subscriptions|woo-advanced-shipment-tracking|.*\bsequential-order\b.*"
)
_GATEWAY = re.compile(
    r"woocommerce-(gateway-.+|payments|paypal-payments|square)|.+-payment-gateway(-for-woocommerce)?"
    r"|(mollie-payments|klarna-payments|klarna-checkout)-for-woocommerce|woo-stripe-payment"
)
_IDLE = re.compile(
    r"\b(seo|cache|rocket|(aut)?optimi[sz](e|er|ation)|backups?|updraftplus|security|wordfence|akismet|jetpack|hello"
    r"|cookies?|smtp|editor|elementor|gutenberg|blocks|(wp|gravity)?forms?|redirect(s|ion)?|translat(e|epress|ion)"
    r"|polylang|images?|gallery|slider|swatches|search|filters?|menus?|custom-fields)\b"
)
"""By their folders: plugins whose part in a change of status is previewed here, gateways, and those that have none."""


async def status_cautions(order: Order, status: str, context: ToolContext) -> list[Effect]:
    setup = await context.setup()
    shipped, subscriptions = await asyncio.gather(
        _shipped(order, status, context), _subscriptions(order, status, context)
    )
    return [*shipped, *subscriptions, *_others(order, status, setup), *_untested(context)]


def sends_goods(status: str | None, context: ToolContext) -> bool:
    return status in _GOES_OUT or context.status_meanings.get(status or "") == "shipped"


def parcel_warning(effect: type[ParcelNotStopped], delivery: Delivery) -> Effect:
    return effect(state=delivery.state, numbers=[each.number for each in delivery.shipments], delivery=str(delivery))


async def _shipped(order: Order, status: str, context: ToolContext) -> list[Effect]:
    if status not in ("cancelled", *_UNPAID) or not (delivery := await read_delivery(order, context)).has_left:
        return []
    return [parcel_warning(ParcelNotStopped, delivery)]


async def _subscriptions(order: Order, status: str, context: ToolContext) -> list[Effect]:
    live = [each for each in await subscriptions_of(order, context) if each.status not in _ENDED]
    return [effect for each in live if (effect := await _follows(each, order, status, context))]


async def _follows(subscription: Subscription, order: Order, status: str, context: ToolContext) -> Effect | None:
    id, is_first = subscription.id, subscription.parent_id == order.id
    if is_first and status == "cancelled":
        due = subscription.next_payment_date_gmt
        # A paused one keeps its prepaid time only if it owes nothing, and a cancelled first order counts as owing.
        if subscription.status == "active" and due and due > context.now():
            return EndsSubscriptionLater(subscription=id, day=day(due, context))
        return EndsSubscriptionNow(subscription=id)
    if not is_first and status != "cancelled" and order.id != await last_renewal_id(subscription, context):
        return None
    if subscription.status != "on-hold" and (status == "failed" or (is_first and status == "on-hold")):
        return PausesSubscription(subscription=id)
    if subscription.status != "active" and status in _GOES_OUT and order.status in _UNPAID:
        return ActivatesSubscription(subscription=id)
    return SubscriptionGoesOn(subscription=id) if status == "cancelled" else None


def _others(order: Order, status: str, setup: Setup) -> list[Effect]:
    """A gateway captures an authorised payment, or voids it, when the status moves."""
    gateway = order.payment_method
    captures = status in _GOES_OUT and (order.status == "on-hold" or _CAPTURES_ON_COMPLETION.search(gateway))
    voids = status == "cancelled" and order.status not in ("pending", "failed")
    effects: list[Effect] = []
    if gateway not in OFFLINE_GATEWAYS and (captures or voids):
        effects.append(GatewayMayAct(gateway=order.payment_method_title or gateway, voids=voids))
    if plugins := sorted(each.name or each.plugin for each in setup.plugins if _may_act(each.plugin)):
        effects.append(PluginsMayAct(names=plugins))
    elif status not in CORE_STATUSES:
        effects.append(StatusPluginMayAct())
    return effects


def _may_act(plugin: str) -> bool:
    folder = plugin.partition("/")[0].lower().replace("_", "-")
    return not (_PREVIEWED.fullmatch(folder) or _GATEWAY.fullmatch(folder) or _IDLE.search(folder))


def _untested(context: ToolContext) -> list[Effect]:
    tested = "{}.{}".format(*TESTED_UP_TO)
    return [UntestedVersion(version=context.store.version, tested=tested)] if context.store.is_newer_than_tested else []
