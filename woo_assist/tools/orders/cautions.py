"""What a change of an order's status brings beside WooCommerce's own stock and mail: money, parcels and plugins."""

import re

from woo_assist.lookup.concerns import concerns_of, gateway_name
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import day, money, still_to_ship
from woo_assist.lookup.subscriptions import last_renewal_id, subscriptions_of
from woo_assist.shop.delivery import Delivery, DeliveryState
from woo_assist.shop.effects.base import Effect
from woo_assist.shop.effects.orders import (
    ParcelNotStopped,
    PartStillToShip,
    PluginsMayAct,
    StatusPluginMayAct,
    UntestedVersion,
)
from woo_assist.shop.effects.payments import (
    AuthorisationStays,
    BuyerWithdrew,
    ChargesBuyer,
    GatewayMayAct,
    GatewayUnknown,
    GetsPaidDate,
    MarkedPaid,
    NoMoneyMoves,
    OnlyAuthorised,
    PaymentKept,
    RefundStays,
    ReleasesAuthorisation,
)
from woo_assist.shop.effects.subscriptions import (
    ActivatesSubscription,
    EndsSubscriptionLater,
    EndsSubscriptionNow,
    PausesSubscription,
    SubscriptionGoesOn,
)
from woo_assist.shop.order import OrderFacts
from woo_assist.shop.payment import MoneyMove, PaymentState, gets_paid_date
from woo_assist.shop.status import Stage, Statuses, is_core, takes_payment
from woo_assist.shop.subscriptions import is_active, is_paused, may_bill
from woo_assist.woo.profile import TESTED_UP_TO
from woo_assist.woo.setup import Setup
from woo_assist.woo.subscriptions import Subscription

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


async def status_cautions(
    facts: OrderFacts, status: str, statuses: Statuses, context: ToolContext, *, ships_the_rest: bool = False
) -> list[Effect]:
    """`ships_the_rest` says that the same write records a shipment."""
    stage, delivery = statuses.stage(status), facts.delivery
    # `money_effects` says what becomes of an authorisation, and a withdrawal is no reason against cancelling.
    told = (OnlyAuthorised,) if stage.gives_goods else (OnlyAuthorised, BuyerWithdrew)
    effects: list[Effect] = [x for x in concerns_of(facts, context, with_notes=True) if not isinstance(x, told)]
    if stage.is_waiting or stage.is_called_off:
        effects += parcel_warning(ParcelNotStopped, delivery)
    if stage.is_done and delivery.state is DeliveryState.PARTLY_SHIPPED and not ships_the_rest:
        effects.append(PartStillToShip(items=still_to_ship(delivery)))
    live = [each for each in await subscriptions_of(facts.order, context) if may_bill(each.status)]
    effects += [effect for each in live if (effect := await _follows(each, facts, status, stage, context))]
    return [*effects, *_plugins(status, await context.setup()), *_untested(context)]


def parcel_warning(effect: type[ParcelNotStopped], delivery: Delivery) -> list[Effect]:
    parcels = [*delivery.shipments] or delivery.mentions
    numbers, named = [each.number for each in parcels], ", ".join(filter(None, map(str, parcels)))
    return [effect(state=delivery.state, numbers=numbers, parcels=named)] if delivery.may_have_left else []


def money_effects(facts: OrderFacts, status: str, statuses: Statuses, context: ToolContext) -> list[Effect]:
    """One statement of what becomes of the money, beside what the order's records will say."""
    order, payment, gateway = facts.order, facts.payment, gateway_name(facts)
    stage, move = statuses.stage(status), payment.move_on(status, statuses)
    kept = money(order, payment.kept, context) if payment.kept and payment.state is PaymentState.PAID else ""
    total = money(order, order.total - order.refunded, context)
    records: list[Effect] = [GetsPaidDate()] if gets_paid_date(order, status) else []
    said: Effect
    if move is MoneyMove.CHARGES:
        by_default = bool(payment.gateway and payment.gateway.capture_is_a_setting)
        said = ChargesBuyer(gateway=gateway, amount=total, by_default=by_default)
    elif move is MoneyMove.RELEASES:
        said = ReleasesAuthorisation(gateway=gateway, amount=total)
    elif move is MoneyMove.UNKNOWN:
        said = GatewayUnknown(gateway=gateway)
    elif move is not MoneyMove.NONE:
        said = GatewayMayAct(gateway=gateway, move=move)
    elif payment.state is PaymentState.AUTHORISED:
        said = AuthorisationStays(gateway=gateway, amount=total)
    elif records and not payment.is_paid and not (payment.is_in_doubt and payment.is_online):
        records, said = [], MarkedPaid(total=money(order, order.total, context))
    elif kept and stage in (Stage.CANCELLED, Stage.FAILED, Stage.AWAITING_PAYMENT):
        said = PaymentKept(amount=kept, is_cancelled=stage is Stage.CANCELLED)
    else:
        said = NoMoneyMoves()
    stays = [RefundStays(amount=money(order, order.refunded, context))] if facts.stage is Stage.REFUNDED else []
    return [*records, said, *stays]


async def _follows(
    subscription: Subscription, facts: OrderFacts, status: str, stage: Stage, context: ToolContext
) -> Effect | None:
    id, is_first, cancels = subscription.id, subscription.parent_id == facts.order.id, stage is Stage.CANCELLED
    if is_first and cancels:
        due = subscription.next_payment_date_gmt
        # A paused one keeps its prepaid time only if it owes nothing, and a cancelled first order counts as owing.
        if is_active(subscription.status) and due and due > context.now():
            return EndsSubscriptionLater(subscription=id, day=day(due, context))
        return EndsSubscriptionNow(subscription=id)
    if not (is_first or cancels) and facts.order.id != await last_renewal_id(subscription, context):
        return None
    if not is_paused(subscription.status) and (stage is Stage.FAILED or (is_first and stage is Stage.ON_HOLD)):
        return PausesSubscription(subscription=id)
    if not is_active(subscription.status) and takes_payment(status) and facts.stage.is_waiting:
        return ActivatesSubscription(subscription=id)
    return SubscriptionGoesOn(subscription=id) if cancels else None


def _plugins(status: str, setup: Setup) -> list[Effect]:
    if plugins := sorted(each.name or each.plugin for each in setup.plugins if _may_act(each.plugin)):
        return [PluginsMayAct(names=plugins)]
    return [] if is_core(status) else [StatusPluginMayAct()]


def _may_act(plugin: str) -> bool:
    folder = plugin.partition("/")[0].lower().replace("_", "-")
    return not (_PREVIEWED.fullmatch(folder) or _GATEWAY.fullmatch(folder) or _IDLE.search(folder))


def _untested(context: ToolContext) -> list[Effect]:
    tested = "{}.{}".format(*TESTED_UP_TO)
    return [UntestedVersion(version=context.store.version, tested=tested)] if context.store.is_newer_than_tested else []
