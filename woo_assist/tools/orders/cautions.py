"""What to know before an order's status changes, beyond what WooCommerce itself does: shipments, notes and plugins."""

import asyncio
import re
from collections.abc import Sequence

from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.delivery import read_delivery
from woo_assist.lookup.display import clip, day
from woo_assist.lookup.orders import read_notes
from woo_assist.lookup.subscriptions import last_renewal_id, subscriptions_of
from woo_assist.phrases import joined
from woo_assist.shop.plan import Sign
from woo_assist.tools.orders.writing import Effect, caution
from woo_assist.woo.orders import CORE_STATUSES, Note, Order
from woo_assist.woo.profile import TESTED_UP_TO
from woo_assist.woo.setup import Setup
from woo_assist.woo.subscriptions import Subscription

_GOES_OUT = ("processing", "completed")
_UNPAID = ("pending", "on-hold", "failed")
_ENDED = ("pending-cancel", "cancelled", "expired", "switched", "trash")
OFFLINE_GATEWAYS = ("", "bacs", "cheque", "cod", "other")
_CAPTURES_ON_COMPLETION = re.compile("klarna|kco|mollie|amazon|ppcp|riverty|billie|svea|nets|quickpay|vipps")
_HOLDS = re.compile(
    r"\b(hold|held|wait|stop|fraud|cancel|charge-?back|(do not|don.?t|not to|no) (ship|send|dispatch|complete|fulfil)"
    r"|nicht (ver)?s(end|chick)|zurückhalt|warte|ne pas |attend|no enviar|reten|esper|non spedire|niet verz)",
    re.IGNORECASE,
)
_FORETOLD = re.compile(r"woocommerce|woocommerce-subscriptions|woo-advanced-shipment-tracking|.*\bsequential-order\b.*")
_GATEWAY = re.compile(
    r"woocommerce-(gateway-.+|payments|paypal-payments|square)|.+-payment-gateway(-for-woocommerce)?"
    r"|(mollie-payments|klarna-payments|klarna-checkout)-for-woocommerce|woo-stripe-payment"
)
_IDLE = re.compile(
    r"\b(seo|cache|rocket|(aut)?optimi[sz](e|er|ation)|backups?|updraftplus|security|wordfence|akismet|jetpack|hello"
    r"|cookies?|smtp|editor|elementor|gutenberg|blocks|(wp|gravity)?forms?|redirect(s|ion)?|translat(e|epress|ion)"
    r"|polylang|images?|gallery|slider|swatches|search|filters?|menus?|custom-fields)\b"
)
"""By their folders: plugins whose part in a change of status is foretold here, gateways, and those that have none."""
_GRAVE = re.compile(
    r"does not (stop|redirect) a parcel|Read the latest note first.*|(Ends|Pauses|Makes) subscription #\d+\b"
)
"""The words of a warning of a shipment, a hold or a subscription. The first are also those of 0.1.0."""
_PLUGINS_NAMED = 3


async def status_cautions(order: Order, status: str, context: ToolContext) -> list[Effect]:
    setup = await context.setup()
    shipped, held, subscriptions = await asyncio.gather(
        _shipped(order, status, context), _held(order, status, context), _subscriptions(order, status, context)
    )
    return [*shipped, *held, *subscriptions, *_others(order, status, setup), *_untested(context)]


def grave_warnings_missing(shown: Sequence[str], effects: Sequence[str]) -> list[str]:
    """Those of the effects that warn of a shipment, a hold or a subscription, where nothing that was shown did."""
    warned = {found[0] for text in shown if (found := _GRAVE.search(text))}
    return [text for text in effects if (found := _GRAVE.search(text)) and found[0] not in warned]


async def note_remarks(order: Order, status: str, context: ToolContext) -> list[str]:
    """A note in any language may matter. Only one that reads as a hold is a warning, which can make it stale."""
    note = await _latest_note(order, status, context)
    return (
        [f"When this was proposed, the latest note was {_quoted(note, context)}"] if note and not _is_hold(note) else []
    )


async def _shipped(order: Order, status: str, context: ToolContext) -> list[Effect]:
    if status not in ("cancelled", *_UNPAID) or not (delivery := await read_delivery(order, context)).has_left:
        return []
    return [caution(f"The order has {delivery}. This does not stop a parcel.")]


async def _held(order: Order, status: str, context: ToolContext) -> list[Effect]:
    note = await _latest_note(order, status, context)
    if not (note and _is_hold(note)):
        return []
    return [caution(f"Read the latest note first, {_quoted(note, context)}")]


async def _latest_note(order: Order, status: str, context: ToolContext) -> Note | None:
    if status not in _GOES_OUT and context.status_meanings.get(status) != "shipped":
        return None
    notes = await context.once(("notes before", order.model_dump_json()), lambda: read_notes(order.id, context))
    return next((note for note in notes if note.by_person and not note.customer_note), None)


def _is_hold(note: Note) -> bool:
    return bool(_HOLDS.search(note.note))


def _quoted(note: Note, context: ToolContext) -> str:
    return f"from {day(note.date_created_gmt, context)}: “{clip(' '.join(note.note.split()), 300)}”"


async def _subscriptions(order: Order, status: str, context: ToolContext) -> list[Effect]:
    live = [each for each in await subscriptions_of(order, context) if each.status not in _ENDED]
    return [effect for each in live for effect in await _follows(each, order, status, context)]


async def _follows(subscription: Subscription, order: Order, status: str, context: ToolContext) -> list[Effect]:
    name, is_first = f"subscription #{subscription.id}", subscription.parent_id == order.id

    def becomes(state: str, text: str, irreversible: str = "") -> list[Effect]:
        path = f"subscriptions.{subscription.id}"
        along = (Sign(field=f"{path}.{field}") for field in ("*_date*", "suspension_count", "meta.*_pre_cancellation"))
        signs = Sign(field=f"{path}.status", becomes=state), *along
        return [Effect(text, irreversible=irreversible, signs=signs, is_warning=True)]

    if is_first and status == "cancelled":
        due, lasting = subscription.next_payment_date_gmt, f"Reopening the order does not bring back {name}."
        # A paused one keeps its prepaid time only if it owes nothing, and a cancelled first order counts as owing.
        if subscription.status == "active" and due and due > context.now():
            return becomes("pending-cancel", f"Ends {name} on {day(due, context)}, with no more payments.", lasting)
        return becomes("cancelled", f"Ends {name} at once.", lasting)
    if not is_first and status != "cancelled" and order.id != await last_renewal_id(subscription, context):
        return []
    if subscription.status != "on-hold" and (status == "failed" or (is_first and status == "on-hold")):
        return becomes("on-hold", f"Pauses {name}.")
    if subscription.status != "active" and status in _GOES_OUT and order.status in _UNPAID:
        return becomes("active", f"Makes {name} active, which can move its next payment.")
    return [caution(f"Does not end {name}.")] if status == "cancelled" else []


def _others(order: Order, status: str, setup: Setup) -> list[Effect]:
    """A gateway captures an authorised payment, or voids it, when the status moves."""
    gateway = order.payment_method
    captures = status in _GOES_OUT and (order.status == "on-hold" or _CAPTURES_ON_COMPLETION.search(gateway))
    voids = status == "cancelled" and order.status not in ("pending", "failed")
    actors = []
    moves_money = gateway not in OFFLINE_GATEWAYS and bool(captures or voids)
    if moves_money:
        how = "voiding or refunding" if voids else "capturing"
        actors.append(f"the gateway ({order.payment_method_title or gateway}), by {how} the payment")
    plugins = sorted(each.name or each.plugin for each in setup.plugins if _may_act(each.plugin))
    if plugins:
        more = [f"{len(plugins) - _PLUGINS_NAMED} more"] if len(plugins) > _PLUGINS_NAMED else []
        actors.append(f"the plugin{'s' * (len(plugins) > 1)} {joined([*plugins[:_PLUGINS_NAMED], *more])}")
    elif status not in CORE_STATUSES:
        actors.append("the plugin that adds this status")
    return [Effect(f"May also act on this: {'; '.join(actors)}.", is_warning=moves_money)] if actors else []


def _may_act(plugin: str) -> bool:
    folder = plugin.partition("/")[0].lower().replace("_", "-")
    return not (_FORETOLD.fullmatch(folder) or _GATEWAY.fullmatch(folder) or _IDLE.search(folder))


def _untested(context: ToolContext) -> list[Effect]:
    tested = "{}.{}".format(*TESTED_UP_TO)
    text = f"The store runs WooCommerce {context.store.version}, and previews are tested up to {tested}."
    return [Effect(text)] if context.store.is_newer_than_tested else []
