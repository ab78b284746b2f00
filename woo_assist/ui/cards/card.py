"""A card on the page: a row that opens, and costs nothing more until it does."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from importlib.resources import files

import streamlit as st

from woo_assist.cards.analytics import AnalyticsCard
from woo_assist.cards.base import Card, Fold, Headline
from woo_assist.cards.customer import CustomerCard
from woo_assist.cards.forms import Form
from woo_assist.cards.order import REPLY, OrderCard
from woo_assist.cards.product import ProductCard
from woo_assist.cards.subscription import SubscriptionCard
from woo_assist.errors import Conflict, NotFound, Unavailable
from woo_assist.tools.catalog import forms_of
from woo_assist.tools.products.update import ProductVariationsUpdate
from woo_assist.ui.cards.chart import show_chart
from woo_assist.ui.cards.forms import show_form
from woo_assist.ui.cards.place import Place
from woo_assist.ui.cards.proposing import show_made, show_open_proposals
from woo_assist.ui.cards.reply import show_reply
from woo_assist.ui.cards.row import is_open, label_of, reveal_if_just_opened, set_open, show_row
from woo_assist.ui.reveal import REVEAL_STYLE, reveal
from woo_assist.ui.session import guarded, notify, staff
from woo_assist.ui.text import literal
from woo_assist.values import Reference

CHANGED_SINCE = ":orange-badge[:material/history: Changed since]"
_FORMS_IN_VIEW = 3
_BUYER = "buyer"


@cache
def card_style() -> str:
    """For `st.html`, once on a page that has cards."""
    return f"<style>{files(__package__).joinpath('cards.css').read_text(encoding='utf-8')}{REVEAL_STYLE}</style>"


def show_card(
    card: Card,
    place: Place,
    *,
    start_open: bool = False,
    footer: Callable[[], None] | None = None,
    headline: Headline | None = None,
) -> Sequence[str]:
    """`footer` draws more beside its links. Gives the ids of the proposals that it drew."""
    key = place.key_of(card.reference)
    if card.erased:
        place = replace(place, read=None)
    if is_open(key, at_first=start_open):
        card = _brought_up_to_date(card, place)
    label = label_of(headline or card.headline()) + (f" {CHANGED_SINCE}" if _changed_since(card, place) else "")
    row = show_row(key, label, f":material/{card.icon}:", place.on_open and partial(place.on_open, card))
    if not is_open(key):
        return ()
    with row:
        return _inside(card, place, footer or partial(_related, card, place, key))


def _brought_up_to_date(card: Card, place: Place) -> Card:
    """Reads it again if the console has changed its record, or it came without its notes.

    Each cause is tried once, so that a store that is down does not slow every run of the page.
    """
    lacks_notes = isinstance(card, OrderCard) and not card.notes_read
    cause, tried = _changed_since(card, place) or lacks_notes, f"{place.key_of(card.reference)}-tried"
    if place.read and cause and st.session_state.get(tried) != cause:
        st.session_state[tried] = cause
        with suppress(Unavailable, Conflict):
            return place.read(card.reference)
    return card


def _inside(card: Card, place: Place, footer: Callable[[], None]) -> Sequence[str]:
    key = place.key_of(card.reference)
    with st.container(gap="xsmall", key=f"inside-{key}"):
        # In a container of their own, so that a form below keeps what was typed as they come and go.
        with st.container(gap="xsmall", key=f"notices-{key}"):
            if card.erased:
                st.info("A customer's details were erased from this card. To work on the record, look it up again.")
            if _changed_since(card, place):
                st.warning("This record was changed after this card was read.", icon=":material/history:")
            if card.family not in ("analytics", "customer"):
                show_open_proposals(card, place, key)
        st.html(card.body().html)
        if isinstance(card, AnalyticsCard):
            show_chart(card, f"{key}-chart")
            st.caption(literal(card.caption))
        _panes(card, place, key)
        made = show_made(place, key) if place.read else ()
        _footer(card, place, key, footer)
        reveal_if_just_opened(key)
    return made


def _changed_since(card: Card, place: Place) -> str:
    """The time of the last change that the card may not show, or nothing."""
    read_at = card.read_at or place.since
    changed = read_at and place.changed_after(read_at, card.records())
    return changed.isoformat() if changed else ""


def _panes(card: Card, place: Place, key: str) -> None:
    """One thing at a time under the body: more to read, or a form."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        row = st.container(width="content")
        target = _target(card, place, key)
        forms = {form.name: form for form in forms_of(target) if place.read and form.target.tool in place.reach.writes}
        folds = {fold.name: fold for fold in card.folds() if not (place.in_ticket and fold.name == REPLY)}
        labels = {name: _fold_label(fold) for name, fold in folds.items()}
        if isinstance(card, OrderCard) and card.customer and place.read:
            labels[_BUYER] = "Buyer's history"
        folded = _folded(forms, card, key)
        labels |= {name: f":material/edit: {form.label}" for name, form in forms.items() if name not in folded}
        if not labels:
            return
        pane = row.pills(
            "More",
            labels,
            default=card.opens_on if card.opens_on in labels else None,
            format_func=labels.__getitem__,
            key=f"{key}-pane",
            label_visibility="collapsed",
            wrap=True,
        )
        if folded:
            st.button(
                f"More actions ({len(folded)})",
                key=f"{key}-unfold",
                icon=":material/more_horiz:",
                type="tertiary",
                size="small",
                help=", ".join(forms[name].label for name in folded),
                on_click=st.session_state.update,
                args=({f"{key}-unfolded": True},),
            )
    if pane:
        with st.container(key=f"{key}-pane-{pane}"):
            reveal()
            if pane in forms:
                show_form(forms[pane], target, place, key)
            elif pane == REPLY and isinstance(card, OrderCard) and card.reply and card.reply.resolution:
                show_reply(card, card.reply, place, key)
            elif pane == _BUYER and isinstance(card, OrderCard):
                _show_buyer(card, place, key)
            else:
                _show_fold(folds[pane])


def _show_buyer(card: OrderCard, place: Place, key: str) -> None:
    """What they have spent and been given. It is read once for each reading of the order."""
    name, reading = f"{key}-buyer", (card.as_of, card.read_at)
    if st.session_state.get(name, (None,))[0] != reading:
        try:
            buyer = staff().search.card(place.store.slug, Reference("customer", card.customer))
        except (Unavailable, NotFound) as error:
            st.error(literal(str(error)), icon=":material/error:")
            return
        st.session_state[name] = reading, buyer.body().html
    st.html(st.session_state[name][1])


def _folded(forms: Mapping[str, Form], card: Card, key: str) -> list[str]:
    """The forms that do not suit the record as it is, where there are enough to be in the way."""
    if len(forms) <= _FORMS_IN_VIEW or st.session_state.get(f"{key}-unfolded"):
        return []
    asked_for = card.opens_on, st.session_state.get(f"{key}-pane")
    return [name for name, form in forms.items() if not form.prominent and name not in asked_for]


def _fold_label(fold: Fold) -> str:
    return f":material/content_copy: {fold.label}" if isinstance(fold.content, str) else fold.label


def _show_fold(fold: Fold) -> None:
    if isinstance(fold.content, str):
        st.code(fold.content, language=None, wrap_lines=True)
    else:
        st.html(fold.content.html)
    if fold.advice:
        st.caption(literal(fold.advice))


def _target(card: Card, place: Place, key: str) -> Card:
    """What the forms change: the record, or the variation that is chosen."""
    if not (isinstance(card, ProductCard) and card.variations and place.read):
        return card
    if ProductVariationsUpdate.tool not in place.reach.writes:
        return card
    variations = {variation.id: variation for variation in card.variations}
    chosen = st.selectbox(
        "Variation to change",
        variations,
        None,
        lambda id: variations[id].options or variations[id].title,
        key=f"{key}-variation",
        placeholder="Change a variation",
        label_visibility="collapsed",
        width=220,
    )
    return variations[chosen] if chosen else card


def _footer(card: Card, place: Place, key: str, more: Callable[[], None]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        for number, link in enumerate(card.links()):
            place.show_link(link, f"{key}-link-{number}")
        if place.read:
            more()
        st.caption(literal(f"As of {card.as_of}"), text_alignment="right")
        if place.read:
            _small_button("Refresh", "refresh", f"{key}-refresh", place, card.reference)


def _related(card: Card, place: Place, key: str) -> None:
    if isinstance(card, OrderCard | SubscriptionCard) and card.customer:
        _small_button("Customer", "person", f"{key}-customer", place, Reference("customer", card.customer))
    if isinstance(card, OrderCard) and not card.downloads_read:
        _small_button("Downloads", "download", f"{key}-downloads", place, card.reference, _read_downloads)
    for each in card.subscriptions if isinstance(card, OrderCard | CustomerCard) else ():
        reference = Reference("subscription", each.id)
        _small_button(
            f"Subscription #{each.id}", SubscriptionCard.icon, f"{key}-subscription-{each.id}", place, reference
        )
    for order in card.linked if isinstance(card, OrderCard) else ():
        label = literal(f"Order #{order.number}")
        _small_button(label, OrderCard.icon, f"{key}-linked-{order.id}", place, Reference("order", order.id))
    if isinstance(card, CustomerCard | SubscriptionCard) and card.recent_orders:
        numbers, menu = {str(order.id): order.number for order in card.recent_orders}, f"{key}-orders"
        st.menu_button(
            "Show an order",
            numbers,
            key=menu,
            format_func=lambda id: literal(f"#{numbers[id]}"),
            icon=f":material/{OrderCard.icon}:",
            type="tertiary",
            size="small",
            on_click=lambda: _read(place, Reference("order", st.session_state[menu])),
        )


def _small_button(
    label: str,
    icon: str,
    key: str,
    place: Place,
    reference: Reference,
    read: Callable[[Place, Reference], None] | None = None,
) -> None:
    st.button(
        label,
        key=key,
        icon=f":material/{icon}:",
        type="tertiary",
        size="small",
        on_click=read or _read,
        args=(place, reference),
    )


@guarded
def _read(place: Place, reference: Reference) -> None:
    if place.read:
        set_open(place.key_of(place.read(reference).reference))


@guarded
def _read_downloads(place: Place, reference: Reference) -> None:
    if place.read and isinstance(card := place.read(reference), OrderCard) and not card.downloads:
        notify(f"{card.title} holds no downloads.", icon="info")
