"""The Attention page's rows: each opens its order's card, and can be selected or put off."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

import streamlit as st

from woo_assist.access.actor import Role
from woo_assist.cards.base import Card, Headline
from woo_assist.cards.markup import dotted
from woo_assist.cards.order import REPLY, OrderCard
from woo_assist.errors import SignedOut, WooAssistError
from woo_assist.lookup.attention_items import REASONS, Reason
from woo_assist.phrases import counted
from woo_assist.stores.store import Store
from woo_assist.tickets.attention import AttentionList, ListedItem
from woo_assist.ui.cards.bulk import TickedOrders
from woo_assist.ui.cards.card import show_card
from woo_assist.ui.cards.place import Place
from woo_assist.ui.cards.row import is_open, label_of, set_open, show_row
from woo_assist.ui.cards.watch import Watch
from woo_assist.ui.dialogs import dialog, field_key
from woo_assist.ui.session import actor, guarded, notify, staff
from woo_assist.ui.text import literal
from woo_assist.values import Reference
from woo_assist.woo.store_time import day_text

_COLOURS: dict[Reason, str] = {
    "disputed": "red",
    "held": "red",
    "refund_failed": "red",
    "authorised": "violet",
    "withdrawn": "violet",
    "duplicate": "violet",
    "unshipped": "orange",
    "partly_shipped": "orange",
    "unpaid": "yellow",
    "payment_failed": "red",
    "refund_due": "violet",
    "refund_requested": "blue",
    "return_overdue": "orange",
    "return_received": "blue",
}


def show_rows(listed: Sequence[ListedItem], found: AttentionList) -> None:
    """A row that is open stays when its item leaves the list, since it may hold the result that resolved it."""
    in_view = {_key(each): each for each in listed}
    stores = {reading.store.slug: reading.store for reading in found.readings}
    kept = {key: each for key, each in st.session_state.get("attention-open", {}).items() if each.store.slug in stores}
    rows = sorted((kept | in_view).values(), key=lambda each: each.item.since)
    watch, still_listed = Watch(), {_key(each) for each in found.items}
    # A store's bulk proposal stays in view after its rows have left.
    slugs = dict.fromkeys([*(each.store.slug for each in rows), *st.session_state.get("attention-selecting", ())])
    selections = {slug: _selection(stores[slug], rows, found, watch) for slug in slugs if slug in stores}
    st.session_state["attention-selecting"] = [slug for slug, each in selections.items() if each.is_in_use]
    ticked: set[tuple[str, int]] = set()
    may_put_off = actor().at_least(Role.AGENT)
    st.session_state["attention-open"] = {}
    with st.container(gap="xxsmall", key="attention-rows"):
        for each in rows:
            selection, order = selections[each.store.slug], (each.store.slug, each.item.order_id)
            with selection.row("" if order in ticked else str(each.item.order_id)):
                headline = _headline(each, found.now, len(stores) > 1, is_resolved=_key(each) not in still_listed)
                _show_item(each, headline, replace(selection.place, key=_key(each)), _key(each) in kept, may_put_off)
            ticked.add(order)
    for selection in selections.values():
        if len(selections) == 1 or selection.is_in_use:
            selection.show()
    watch.start()


def show_put_off(listed: Sequence[ListedItem]) -> None:
    if not listed:
        return
    with show_row("attention-put-off", f"Put off ({len(listed)})", ":material/snooze:"):
        for each in listed:
            item, later = each.item, each.put_off
            assert later
            with st.container(horizontal=True, vertical_alignment="center"):
                what = dotted(each.store.name, f"Order #{item.number}", REASONS[item.reason], item.amount)
                why = dotted(f"Put off by {later.by} until {day_text(later.until)}", later.note)
                st.markdown(f"{literal(what)}  \n:gray[{literal(why)}]", width="stretch")
                if actor().at_least(Role.AGENT):
                    bring_back = guarded(lambda each: staff().attention.bring_back(each.store.slug, each.item))
                    st.button("Bring back", key=f"{_key(each)}-back", size="small", on_click=bring_back, args=(each,))


def _key(each: ListedItem) -> str:
    return f"attention-{each.store.slug}-{each.item.reason}-{each.item.order_id}"


def _selection(store: Store, rows: Sequence[ListedItem], found: AttentionList, watch: Watch) -> TickedOrders:
    items = [each.item for each in rows if each.store.slug == store.slug]
    changed = staff().approvals.last_changed(store.slug, [item.reference for item in items])
    reading = next(each for each in found.readings if each.store.slug == store.slug)
    is_outdated = reading.read_at and any(at > reading.read_at for at in changed.values())
    if is_outdated and not reading.problem and staff().attention.refresh(store.slug, asked=True):
        st.rerun()
    reach, read = staff().search.reach(store.slug), partial(_read, store.slug)
    place = Place(f"attention-{store.slug}", store, reach, watch, changed, read=read)
    return TickedOrders(place, {str(item.order_id): item.number for item in items})


def _headline(each: ListedItem, now: datetime, names_store: bool, *, is_resolved: bool) -> Headline:
    item, zone = each.item, each.store.zone
    days = (now.astimezone(zone).date() - item.since.astimezone(zone).date()).days
    age = counted(days, "day") if days > 1 else "yesterday" if days == 1 else "today"
    details = dotted(age, item.amount, item.detail, item.buyer, each.store.name * names_store)
    badge = ("No longer listed", "green") if is_resolved else (REASONS[item.reason], _COLOURS[item.reason])
    return Headline(f"Order #{item.number}", *badge, details)


def _show_item(each: ListedItem, headline: Headline, place: Place, was_open: bool, may_put_off: bool) -> None:
    slug, reference = each.store.slug, each.item.reference
    key = place.key_of(reference)
    footer: Callable[[], None] = partial(_show_footer, each, key) if may_put_off else lambda: None
    if is_open(key) and not was_open:
        try:
            _read(slug, reference)
            st.session_state[f"{key}-pane"] = REPLY
        except SignedOut:
            raise
        except WooAssistError as error:
            st.session_state.setdefault("attention-cards", {})[slug, reference] = str(error)
    if not is_open(key):
        show_row(key, label_of(headline), f":material/{OrderCard.icon}:").caption("Reading the order…")
        return
    st.session_state["attention-open"][_key(each)] = each
    card = st.session_state["attention-cards"][slug, reference]
    if isinstance(card, Card):
        show_card(card, place, headline=headline, footer=footer)
        return
    # The row stays open with the reason, so that a store that is down is asked again only on a click.
    with show_row(key, label_of(headline), f":material/{OrderCard.icon}:"):
        st.error(literal(f"The order could not be read. {card}"), icon=":material/error:")
        with st.container(horizontal=True, vertical_alignment="center"):
            forget = partial(st.session_state["attention-open"].pop, _key(each), None)
            st.button("Try again", key=f"{key}-again", icon=":material/refresh:", type="tertiary", on_click=forget)
            footer()


def _read(store: str, reference: Reference) -> Card:
    card = staff().search.card(store, reference)
    st.session_state.setdefault("attention-cards", {})[store, reference] = card
    return card


def _show_footer(each: ListedItem, key: str) -> None:
    if st.button("Put off", key=f"{key}-put-off", icon=":material/snooze:", type="tertiary", size="small"):
        _put_off(each, key)
    if each.item.is_gone and actor().at_least(Role.APPROVER):
        with st.popover("Close as settled", icon=":material/done:", type="tertiary", size="small", key=f"{key}-ask"):
            st.markdown("This ends all open refund requests and returns of this order. Nothing is refunded.")
            label = f"Close them on {literal(each.store.name)}"
            st.button(label, key=f"{key}-close", on_click=_close, args=(each,))


@guarded
def _close(each: ListedItem) -> None:
    staff().attention.close(each.store.slug, each.item)
    st.session_state["attention-open"].pop(_key(each), None)
    st.rerun()


@dialog("Put this off")
def _put_off(each: ListedItem, card_key: str) -> None:
    item, today = each.item, staff().attention.list(each.store.slug).now.astimezone(each.store.zone).date()
    st.caption(literal(dotted(each.store.name, f"Order #{item.number}", REASONS[item.reason])))
    with st.form(field_key("put-off"), border=False):
        tomorrow = today + timedelta(days=1)
        until = st.date_input("List it again on", tomorrow, min_value=tomorrow, key=field_key("put-off-until"))
        note = st.text_input("Note for the team", key=field_key("put-off-note"), autocomplete="off")
        if st.form_submit_button("Put off", key=field_key("put-off-save"), type="primary"):
            staff().attention.put_off(each.store.slug, item, until, note)
            set_open(card_key, False)
            st.session_state["attention-open"].pop(_key(each), None)
            notify(f"Order #{item.number} is put off until {day_text(until)}.")
            st.rerun()
