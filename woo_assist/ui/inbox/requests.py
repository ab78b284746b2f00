"""What a ticket asks for: as the model read it, or for staff to pick. Every click plans the ticket again."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, get_args
from zlib import crc32

import streamlit as st

from woo_assist.cards.order import OrderCard
from woo_assist.tickets.requests import FIELDS, LABELS, TOPICS, NewAddress, Request, RequestedItem, SubscriptionAction
from woo_assist.tickets.ticket import Ticket
from woo_assist.ui.inbox.moving import act
from woo_assist.ui.text import literal

Change = Callable[..., None]
"""Plans the ticket again, with these fields of one request changed."""

_TEXTS = {
    "instead": ("Instead", "A size, a colour or a SKU"),
    "coupon": ("Coupon code", ""),
    "company": ("Company on the invoice", "Only if it is to change"),
    "about": ("About", "Keywords, such as mug dishwasher"),
}
_ADDRESS = {
    "address_1": "Street",
    "address_2": "Second line",
    "city": "City",
    "state": "State",
    "postcode": "Postcode",
    "country": "Country",
    "first_name": "First name",
    "last_name": "Last name",
}
_KEPT = "country", "first_name", "last_name"
_ALL_UNLESS_PICKED = "lost", "return", "cancel", "discount"
_MOST_COUNTED = 50


def show_requests(ticket: Ticket, card: OrderCard | None, *, can_edit: bool) -> None:
    requests = ticket.requests
    if not (requests or can_edit):
        return
    source = f" · read by {literal(ticket.read_by)}" if ticket.read_by and not ticket.corrected else ""
    st.caption(f"**The customer asks for**{source}")
    if not can_edit:
        st.markdown(" ".join(f":violet-badge[{LABELS[each.kind]}]" for each in requests))
        return
    # With the reading in their keys, the widgets always start from what is stored.
    key = f"asks-{ticket.id}-{ticket.order_id}-{crc32(repr(requests).encode())}"

    def plan(wanted: Sequence[str | Request]) -> None:
        act(lambda inbox: inbox.prepare(ticket.id, requests=wanted or ["other"]))

    def pick() -> None:
        chosen = st.session_state[key]
        kinds = chosen if isinstance(chosen, list) else [chosen] if chosen else []
        kept = [each for each in requests if each.kind in kinds]
        # A correction of the kind keeps the items that were read.
        carried = requests[0].items if len(requests) == 1 and requests[0].kind != "add_item" else ()
        new = [kind for kind in kinds if kind not in [each.kind for each in kept]]
        takes = {kind: "items" in FIELDS.get(kind, ()) and kind != "add_item" for kind in new}
        plan([*kept, *(Request(kind=kind, items=carried if takes[kind] else ()) for kind in new)])

    kinds = list(dict.fromkeys(each.kind for each in requests))
    shared: dict[str, Any] = {"format_func": LABELS.__getitem__, "key": key, "on_change": pick, "size": "small"}
    shared |= {"label_visibility": "collapsed", "wrap": True}
    if len(kinds) > 1:
        st.pills("What the customer asks for", LABELS, selection_mode="multi", default=kinds, **shared)
    else:
        st.pills("What the customer asks for", LABELS, default=next(iter(kinds), None), **shared)
    for at, request in enumerate(requests):

        def change(at: int = at, **fields: object) -> None:
            plan([each.model_copy(update=fields) if place == at else each for place, each in enumerate(requests)])

        if request.kind in FIELDS:
            with st.container(border=True, gap="xsmall"):
                if len(requests) > 1:
                    st.caption(LABELS[request.kind])
                _show_details(request, card, f"{key}-{at}", change)
    if len(kinds) == 1:
        st.menu_button(
            "Add a second request",
            [kind for kind in LABELS if kind not in kinds],
            format_func=LABELS.__getitem__,
            key=f"{key}-add",
            icon=":material/add:",
            type="tertiary",
            size="small",
            on_click=lambda: plan([*requests, st.session_state[f"{key}-add"]]),
        )


def _show_details(request: Request, card: OrderCard | None, key: str, change: Change) -> None:
    for name in FIELDS[request.kind]:
        field = f"{key}-{name}"

        def changed(name: str = name, field: str = field) -> None:
            value = st.session_state[field]
            change(**{name: value.strip() if isinstance(value, str) else value})

        if not _applies(name, request):
            continue
        if name == "items" and request.kind == "add_item":
            _item_to_add(request, field, change)
        elif name == "items" and card:
            _items(request, card, field, change)
        elif name == "topic":
            _choice("About", TOPICS[request.kind], request.topic, field, changed)
        elif name == "action":
            actions = {action: action.capitalize() for action in get_args(SubscriptionAction)}
            _choice("What to do", actions | {"move": "Move the next payment"}, request.action, field, changed)
        elif name == "prefers_refund":
            st.toggle("A refund, and no replacement", request.prefers_refund, key=field, on_change=changed)
        elif name == "day":
            st.date_input("Next payment", request.day, key=field, on_change=changed)
        elif name == "address":
            _address(request, field, change)
        elif name in _TEXTS:
            label, hint = _TEXTS[name]
            value = getattr(request, name)
            st.text_input(label, value, 200, field, placeholder=hint, autocomplete="off", on_change=changed)


def _applies(name: str, request: Request) -> bool:
    match name, request.kind:
        case "day", _:
            return request.action == "move"
        case "address", "question":
            return request.topic == "shipping_cost"
        case "about", _:
            return request.topic != "shipping_cost"
        case "items", "discount":
            return request.topic == "price_drop"
        case "coupon", _:
            return request.topic != "price_drop"
    return True


def _choice(label: str, options: Mapping[Any, str], chosen: str | None, key: str, changed: Callable[[], None]) -> None:
    st.pills(
        label,
        options,
        default=chosen if chosen in options else None,
        format_func=options.__getitem__,
        key=key,
        on_change=changed,
        size="small",
        label_visibility="collapsed",
        wrap=True,
    )


def _items(request: Request, card: OrderCard, key: str, change: Change) -> None:
    lines = {line.item: line for line in card.items if line.item}
    chosen = {
        handle: item
        for item in request.items
        for handle, line in lines.items()
        if item.sku.casefold() in (handle.casefold(), line.sku.casefold())
    }

    def pick() -> None:
        items = tuple(chosen.get(handle) or RequestedItem(sku=handle) for handle in st.session_state[key])
        change(items=items, items_unclear=False)

    st.pills(
        "Which items, if not all" if request.kind in _ALL_UNLESS_PICKED else "Which items",
        lines,
        selection_mode="multi",
        default=list(chosen),
        format_func=lambda handle: literal(lines[handle].name),
        key=key,
        on_change=pick,
        size="small",
        wrap=True,
    )
    for handle, item in chosen.items():
        if (most := lines[handle].count) > 1:
            field = f"{key}-{handle}"

            def count(handle: str = handle, field: str = field) -> None:
                counted = chosen | {handle: RequestedItem(sku=handle, quantity=st.session_state[field])}
                change(items=tuple(counted.values()))

            now, label = min(item.quantity or most, most), f"How many of {literal(lines[handle].name)}"
            counts = sorted({*range(1, min(most, _MOST_COUNTED) + 1), now, most})
            if len(counts) > 6:
                st.selectbox(label, counts, counts.index(now), key=field, on_change=count)
            else:
                st.segmented_control(label, counts, default=now, required=True, key=field, on_change=count)


def _item_to_add(request: Request, key: str, change: Change) -> None:
    first, *rest = request.items or [None]

    def add() -> None:
        sku, quantity = st.session_state[key].strip(), st.session_state[f"{key}-count"]
        change(
            items=(*([RequestedItem(sku=sku, quantity=quantity)] if sku else []), *filter(None, rest)),
            items_unclear=False,
        )

    now = (first and first.quantity) or 1
    counts = sorted({*range(1, _MOST_COUNTED + 1), now})
    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        value = first.sku if first else ""
        st.text_input("Item to add", value, 200, key, placeholder="A name or a SKU", autocomplete="off", on_change=add)
        st.selectbox("How many", counts, counts.index(now), key=f"{key}-count", on_change=add, width=90)
    for item in filter(None, rest):
        st.caption(literal(f"And {item.quantity or 1} × {item.sku}"))


def _address(request: Request, key: str, change: Change) -> None:
    given = request.address or NewAddress()
    names = ["state", "postcode", "country"] if request.kind == "question" else list(_ADDRESS)

    def use() -> None:
        address = given.model_copy(update={name: st.session_state[f"{key}-{name}"].strip() for name in names})
        change(address=address if address != NewAddress() else None)

    written = ", ".join(filter(None, given.model_dump().values()))
    label = literal(written) or ("Where to" if request.kind == "question" else "The new address")
    is_needed = not written and request.kind != "subscription"
    with st.expander(label, is_needed, key=key, type="compact"), st.form(f"{key}-form", border=False):
        with st.grid(2, min_column_width=100, gap="xsmall"):
            for name in names:
                hint = "As it is" if name in _KEPT and request.kind != "question" else None
                value, field = getattr(given, name), f"{key}-{name}"
                st.text_input(_ADDRESS[name], value, 200, field, placeholder=hint, autocomplete="off")
        st.form_submit_button("Use this address", key=f"{key}-use", on_click=use)
